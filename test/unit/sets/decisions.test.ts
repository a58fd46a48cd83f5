import { describe, expect, test } from 'vitest';
import { pointerPath } from '../../../src/core/diff/paths.js';
import { sameSpec } from '../../../src/core/sets/comparable.js';
import { requeueInterval } from '../../../src/core/sets/generators.js';
import { allowedFor } from '../../../src/core/sets/ownership.js';
import { hasStarted, planRollout, rolloutOperation } from '../../../src/core/sets/rollout.js';
import { statusAfter } from '../../../src/core/sets/status.js';
import { updateLimit } from '../../../src/core/sets/steps.js';
import { updateFor } from '../../../src/core/sets/update.js';
import { readSettings } from '../../../src/model/settings.js';

const app = (spec) => ({
  metadata: { name: 'a', namespace: 'n' },
  spec: { project: 'default', destination: {}, ...spec },
});

test.each([
  [{ source: { repoURL: 'r', path: '', helm: { parameters: [] } } }, { source: { repoURL: 'r' } }, true],
  [{ syncPolicy: { automated: { prune: false } } }, { syncPolicy: { automated: {} } }, true],
  [{ syncPolicy: { automated: {} } }, {}, false],
  [{ syncPolicy: { automated: { enabled: false } } }, { syncPolicy: { automated: {} } }, false],
  [{ revisionHistoryLimit: 0 }, {}, false],
  [{ source: { repoURL: 'r', plugin: {} } }, { source: { repoURL: 'r' } }, false],
  [
    { source: { repoURL: 'r', helm: { valuesObject: { on: false } } } },
    { source: { repoURL: 'r', helm: { valuesObject: {} } } },
    false,
  ],
  [{ source: { repoURL: 'r', kustomize: { commonLabels: { a: '' } } } }, { source: { repoURL: 'r' } }, false],
])('the specs %j and %j are the same: %s', (a, b, isSame) => {
  expect([sameSpec(app(a).spec, app(b).spec), sameSpec(app(b).spec, app(a).spec)]).toEqual([isSame, isSame]);
});

describe('an ignored field', () => {
  const updated = (live, desired, inLive, inDesired = inLive) => {
    const paths = (pointers, object) => pointers.map((pointer) => pointerPath(pointer, object)).filter(Boolean);
    return updateFor(app(live), app(desired), {
      live: paths(inLive, app(live)),
      desired: paths(inDesired, app(desired)),
    })?.intent.spec;
  };
  const [a, b] = [{ repoURL: 'a' }, { repoURL: 'b' }];

  test('alone causes no update, and stays absent when another field does', () => {
    const desired = { source: a, syncPolicy: { automated: {} } };
    expect(updated({ source: a }, desired, ['/spec/syncPolicy'])).toBeUndefined();
    expect(updated({ source: b }, desired, ['/spec/syncPolicy'])).toEqual(app({ source: a }).spec);
  });

  test('stays where the template has nothing above it', () => {
    const helm = { parameters: [{ name: 'tag', value: '2' }] };
    expect(updated({ source: { ...b, helm } }, { source: a }, ['/spec/source/helm/parameters']).source).toEqual({
      ...a,
      helm,
    });
    expect(updated({ source: { ...b, helm } }, { sources: [a] }, ['/spec/source/helm'])).toEqual(
      app({ sources: [a] }).spec,
    );
  });

  test('follows its source through a list, and never lands on another', () => {
    const live = { sources: [{ ...a, targetRevision: 'mine' }] };
    const [first, second] = [['/spec/sources/0/targetRevision'], ['/spec/sources/1/targetRevision']];
    const main = (source) => ({ ...source, targetRevision: 'main' });
    expect(updated(live, { sources: [main(b), main(a)] }, first, second).sources).toEqual([main(b), ...live.sources]);
    expect(updated(live, { sources: [main(b)] }, first).sources).toEqual([main(b)]);
  });

  test('may be a whole item of a list', () => {
    const helm = (...values) => ({
      source: { ...a, helm: { parameters: values.map((value) => ({ name: value[0], value })) } },
    });
    expect(updated(helm('a1', 't9'), helm('a2', 't1'), ['/spec/source/helm/parameters/1'])).toMatchObject(
      helm('a2', 't9'),
    );
  });
});

test.each([
  [{}, 'create-only'],
  [{ 'applicationsetcontroller.policy': 'create-update' }, 'create-update'],
  [
    { 'applicationsetcontroller.policy': 'create-update', 'applicationsetcontroller.enable.policy.override': 'true' },
    'create-only',
  ],
  [{ 'applicationsetcontroller.enable.policy.override': 'false' }, 'sync'],
])('with %j a set that asks for create-only gets %s', (data, policy) => {
  const allowed = allowedFor({ spec: { syncPolicy: { applicationsSync: 'create-only' } } }, readSettings(data));
  expect([allowed.policy, allowed.warnings.length]).toEqual([policy, policy === 'create-only' ? 0 : 1]);
});

test('a policy that cannot be read does not become "sync"', () => {
  expect(readSettings({ 'applicationsetcontroller.policy': 'create-onyl' }).blocker).toContain(
    'applicationsetcontroller.policy',
  );
});

test.each([
  [undefined, Infinity],
  [0, 0],
  [3, 3],
  ['0%', 0],
  ['1%', 1],
  ['25%', 2],
  ['100%', 10],
])('maxUpdate %s of 10 apps is %s', (maxUpdate, limit) => {
  expect(updateLimit({ maxUpdate }, 10)).toBe(limit);
});

test('the shortest interval of any generator counts, and 0 means never', () => {
  const nested = (child) => ({
    generators: [{ matrix: { generators: [{ merge: { generators: [child, { plugin: {} }] } }] } }],
  });
  expect(requeueInterval(nested({ git: {} }), 180_000)).toBe(180_000);
  expect(requeueInterval(nested({ git: { requeueAfterSeconds: 0 } }), 180_000)).toBe(1_800_000);
  expect(requeueInterval({ generators: [{ clusters: {} }] }, 180_000)).toBeUndefined();
});

test.each([
  ['old', 'Healthy', { status: 'Waiting', message: 'An earlier step is at another revision' }, 1],
  ['new', 'Degraded', { status: 'Waiting', message: 'a, of an earlier step, is Degraded' }, 0],
  ['new', 'Healthy', { status: 'Pending' }, 0],
])('with its first step passed at %s and %s, a rollout to new leaves the second %j', (first, health, entry, polls) => {
  const [source, destination] = [{ repoURL: 'https://git.example.test/shop' }, { namespace: 'shop' }];
  const member = (name, status, revision) => {
    const desired = { metadata: { name, labels: { name } }, spec: { source, destination } };
    const sync = { status, revision, comparedTo: { source, destination } };
    return { desired, live: { ...desired, status: { sync, health: { status: health } } }, isChanging: false };
  };
  const steps = ['a', 'b'].map((name) => ({ matchExpressions: [{ key: 'name', operator: 'In', values: [name] }] }));
  const members = [member('a', 'Synced', first), member('b', 'OutOfSync', 'new')];
  const passed = { application: 'a', status: 'Healthy', targetRevisions: [first] };
  const { entries, unsettled } = planRollout(steps, members, [passed], 0);
  expect(entries).toMatchObject([{ status: 'Healthy' }, entry]);
  expect(unsettled).toHaveLength(polls);
});

test.each([
  ['in the same second', '2030-01-01T00:00:00Z'],
  ['by a clock that is ahead', '2030-01-01T00:00:05Z'],
])('a sync that began %s is not taken for that of the next turn', (_, startedAt) => {
  const [source, destination] = [{ repoURL: 'https://git.example.test/shop' }, { namespace: 'shop' }];
  const desired = { metadata: { name: 'a' }, spec: { source, destination } };
  const live = { ...desired, status: { sync: { status: 'OutOfSync', revision: 'r', comparedTo: desired.spec } } };
  const turn = () => planRollout([{}], [{ desired, live }], [], Date.parse('2030-01-01T00:00:00.5Z')).entries[0];
  const first = turn();
  live.status.operationState = { phase: 'Failed', startedAt, operation: rolloutOperation(first, live, desired) };
  const second = turn();
  expect([second.status, hasStarted(first, live), hasStarted(second, live)]).toEqual(['Pending', true, false]);
});

test('the status of a rollout of 5,000 apps fits in etcd, and keeps every entry', () => {
  const apps = Array.from({ length: 5000 }, (_, index) => ({
    metadata: { name: `a-service-with-a-long-name-${index}`, namespace: 'argocd' },
    status: { sync: { status: 'OutOfSync' }, health: { status: 'Progressing' } },
  }));
  const entries = apps.map(({ metadata }) => ({
    application: metadata.name,
    status: 'Progressing',
    step: '1',
    message: 'It waits for room under maxUpdate',
    targetRevisions: ['f'.repeat(40)],
    lastTransitionTime: '2026-01-01T00:00:00Z',
  }));
  const outcome = { isGenerated: true, failures: [], warnings: [], rollout: { entries, step: 1 } };
  const status = statusAfter({ spec: {} }, outcome, apps, { maxResources: 5000, now: 0 });
  expect(JSON.stringify(status).length).toBeLessThan(1_400_000);
  expect([status.applicationStatus.length, status.resourcesCount]).toEqual([5000, 5000]);
  expect(statusAfter({ spec: {}, status }, outcome, apps, { maxResources: 5000, now: 9000 })).toEqual(status);
});

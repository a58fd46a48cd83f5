import { describe, expect, test } from 'vitest';
import { decideAutoSync } from '../../src/core/policy/auto-sync.js';
import { misspeltAnnotations, safetyOf } from '../../src/core/safety/annotations.js';
import { obstaclesOf } from '../../src/core/safety/dependencies.js';
import { holdCondition } from '../../src/core/safety/hold.js';
import { proseOf } from '../../src/core/safety/messages.js';
import { isRollback } from '../../src/core/safety/records.js';
import { mayRollBack } from '../../src/core/safety/trial.js';
import { planRollout } from '../../src/core/sets/rollout.js';
import { whatArgoCdWouldUndo } from '../../src/core/switching/handover.js';
import { attemptEnded, startedState } from '../../src/core/sync/operation.js';
import { readSettings } from '../../src/model/settings.js';
import { safely } from '../support/safer.js';

const source = { repoURL: 'https://git.example.test/r.git', path: 'app', targetRevision: 'main' };

function appWith(name, values = {}, { spec, revision = 'r1', namespace = 'argocd' } = {}) {
  const full = { project: 'default', source, destination: {}, ...spec };
  const status = { sync: { status: 'Synced', revision, comparedTo: full }, health: { status: 'Healthy' } };
  return { metadata: { name, namespace, ...safely(values) }, spec: full, status };
}

describe('annotations', () => {
  test('dependencies may be spread over lines, repeated, or in another namespace', () => {
    expect(safetyOf(appWith('a', { 'depends-on': 'b,\r\n team/c , b,\n' })).dependsOn).toEqual([
      { namespace: 'argocd', name: 'b' },
      { namespace: 'team', name: 'c' },
    ]);
    expect(safetyOf(appWith('a', { 'depends-on': '' }))).toMatchObject({ dependsOn: [], mistakes: [] });
  });

  test.each([
    ['depends-on', '["b"]', true],
    ['depends-on', 'b;c', true],
    ['depends-on', '../b', true],
    ['depends-on', Array.from({ length: 51 }, (_, index) => `a${index}`).join(), true],
    ['sync-timeout', '0', true],
    ['sync-timeout', '-5m', true],
    ['sync-timeout', '', true],
    ['auto-rollback', 'true', true],
    ['auto-rollback', '99999999999999h', true],
    ['prune-limit', 'none', false],
    ['supersede', 'yes', false],
  ])('%s: %j is a mistake', (name, value, barsSyncs) => {
    expect(safetyOf(appWith('a', { [name]: value })).mistakes).toEqual([
      { barsSyncs, message: expect.stringMatching(new RegExp(`^holdfast/${name}: ".*": expected .{10,200}$`)) },
    ]);
  });

  test('a near miss of a name is pointed out', () => {
    const annotations = { 'holdfast.io/prune-limit': '1', 'holdfast/sync_timeout': '1m', 'holdfast/other': '' };
    expect(misspeltAnnotations({ metadata: { annotations } }).map((text) => text.split(' ').at(-1))).toEqual([
      'holdfast/prune-limit',
      'holdfast/sync-timeout',
    ]);
  });
});

describe('dependencies', () => {
  const obstacles = (app, ...others) => {
    const find = ({ name }) => [app, ...others].find(({ metadata }) => metadata.name === name);
    return obstaclesOf(app, ['r2'], { find, settleMs: 0, now: 0 }).map(({ message }) => message);
  };
  const a = appWith('a', { 'depends-on': 'b' });

  test.each([
    [{ repoURL: 'https://GIT.example.test/r', targetRevision: 'refs/heads/main' }, ['b is at r1, not r2']],
    [{ targetRevision: 'release' }, []],
    [{ repoURL: 'https://git.example.test/other.git' }, []],
    [{ chart: 'redis' }, []],
  ])('the commit counts only for the same repository and ref: %j', (difference, expected) => {
    expect(obstacles(a, appWith('b', {}, { spec: { source: { ...source, ...difference } } }))).toEqual(expected);
  });

  test('a status from before the sources changed is not believed', () => {
    const b = appWith('b', {}, { revision: 'r2' });
    expect(obstacles(a, b)).toEqual([]);
    b.spec = { ...b.spec, source: { ...source, path: 'other' } };
    expect(obstacles(a, b)).toEqual(['b has not been compared yet']);
  });

  test('nor is one from before its destination changed', () => {
    const b = appWith('b', {}, { revision: 'r2' });
    b.spec = { ...b.spec, destination: { namespace: 'other' } };
    expect(obstacles(a, b)).toEqual(['b has not been compared yet']);
  });

  test.each([
    ['2030-01-01T00:00:04Z', ['b has not been compared yet']],
    ['2030-01-01T00:00:05Z', ['b has only just been synced']],
    ['2030-01-01T00:00:06Z', []],
  ])('nor one from before a sync to another revision: compared at %s', (reconciledAt, expected) => {
    const b = appWith('b', {}, { revision: 'r2' });
    const [finishedAt, syncResult] = ['2030-01-01T00:00:05Z', { source, revision: 'r1' }];
    Object.assign(b.status, { reconciledAt, operationState: { phase: 'Succeeded', finishedAt, syncResult } });
    expect(obstacles(a, b)).toEqual(expected);
  });

  test('a cycle does not show what an app of another project depends on', () => {
    const foreign = { spec: { project: 'other' } };
    expect(
      obstacles(
        a,
        appWith('b', { 'depends-on': 'secret' }, foreign),
        appWith('secret', { 'depends-on': 'a' }, foreign),
      ),
    ).toEqual(['the dependencies form a cycle: a → b → … → a']);
    expect(obstacles(appWith('a', { 'depends-on': 'a' }))).toEqual(['the dependencies form a cycle: a → a']);
  });

  test('calling a sync a rollback does not get it past them', () => {
    const app = { ...a, status: { history: [{ id: 0, source, revision: 'r1' }] } };
    const to = (revision) => ({ info: [{ name: 'Rollback', value: '' }], sync: { source, revision } });
    expect([isRollback(app, to('r1')), isRollback(app, to('r2'))]).toEqual([true, false]);
  });
});

describe('auto-rollback after 5m', () => {
  const settings = readSettings({});
  const START = Date.parse('2030-01-01T00:00:00Z');

  function synced(app, revision, phase, now) {
    const syncResult = { source, revision, resources: [{ status: 'Synced' }] };
    const state = { ...startedState({ sync: { prune: true } }, now), syncResult };
    return attemptEnded(app, state, { phase, message: '' }, now);
  }

  /** Events are `[minute, health, deployed revision, its phase]`. Returns the decision at the last. */
  function play(events, project) {
    let [app, decision, target] = [appWith('a', { 'auto-rollback': '5m' })];
    for (const [minute, health, revision, phase = 'Succeeded'] of events) {
      const now = START + minute * 60_000;
      if (revision) app = synced(app, (target = revision), phase, now);
      decision = decideAutoSync(app, { sync: 'Synced', health, revisions: [target] }, { settings, now, project });
      app = { ...app, status: { ...app.status, conditions: decision.conditions } };
    }
    return decision;
  }

  // prettier-ignore
  test.each([
    ['not before the deadline', [[10, 'Progressing', 'b'], [14.9, 'Progressing']], undefined],
    ['at the deadline', [[10, 'Progressing', 'b'], [15, 'Progressing']], 'a'],
    ['not for a Degraded that may be from before the sync', [[10, 'Degraded', 'b']], undefined],
    ['for a Degraded after a Healthy', [[10, 'Healthy', 'b'], [12, 'Degraded']], 'a'],
    ['not once the trial has passed', [[10, 'Healthy', 'b'], [15, 'Healthy'], [99, 'Degraded']], undefined],
    ['not for scaling at the end of the trial', [[10, 'Healthy', 'b'], [14, 'Progressing'], [15, 'Progressing']], undefined],
    ['for a crash loop after a moment of health', [[10, 'Healthy', 'b'], [11, 'Progressing'], [16, 'Progressing']], 'a'],
    ['not while health is Unknown', [[10, 'Progressing', 'b'], [99, 'Unknown']], undefined],
    ['to a release that was Healthy until the next', [[10, 'Healthy', 'b'], [11, 'Missing', 'c'], [16, 'Missing']], 'b'],
    ['past one that never was', [[10, 'Progressing', 'b'], [11, 'Progressing', 'c'], [16, 'Progressing']], 'a'],
    ['past one whose sync failed', [[10, 'Healthy', 'b', 'Failed'], [20, 'Healthy'], [21, 'Missing', 'c'], [26, 'Missing']], 'a'],
    ['not to the same release', [[10, 'Progressing', 'a'], [15, 'Progressing']], undefined],
  ])('%s', (_, events, expected) => {
    expect(play([[0, 'Healthy', 'a'], ...events]).operation?.sync.revision).toBe(expected);
  });

  test('what may be pruned is counted from the first of the releases that failed', () => {
    const minutes = (events) => {
      const { syncOptions } = play([[0, 'Healthy', 'a'], ...events, [16, 'Missing']]).operation.sync;
      return (Date.parse(syncOptions.at(-1).split('=')[1]) - START) / 60_000;
    };
    const after = (health) =>
      minutes([
        [10, health, 'b'],
        [11, 'Missing', 'c'],
      ]);
    expect([after('Progressing'), after('Healthy')]).toEqual([10, 11]);
  });

  test('an app that is Healthy when it gets the annotation has a revision to return to, whatever is pending', () => {
    const app = appWith('a', { 'auto-rollback': '5m' });
    app.status.history = [{ id: 7, source, revision: 'r1' }];
    const { conditions } = decideAutoSync(app, { sync: 'OutOfSync', health: 'Healthy' }, { settings, now: START });
    expect(conditions.map(proseOf)).toEqual(['The last healthy revision is r1 (history entry 7).']);
  });

  test('a rollback may be due from the end of a sync until it is judged, and while Degraded waits to be believed', () => {
    function judged(app, health, now) {
      const { conditions } = decideAutoSync(app, { sync: 'Synced', health, revisions: ['b'] }, { settings, now });
      return { ...app, status: { ...app.status, health: { status: health }, conditions } };
    }
    const now = START + 60_000;
    const first = judged(synced(appWith('a', { 'auto-rollback': '5m' }), 'a', 'Succeeded', START), 'Healthy', START);
    const ended = synced(first, 'b', 'Failed', now);
    const settling = judged(ended, 'Degraded', now);
    const due = judged(settling, 'Degraded', now + 60_000);
    expect([ended, settling, due].map(mayRollBack)).toEqual([true, true, true]);
    const atRest = [first, judged(ended, 'Progressing', now), { ...due, metadata: { name: 'a' } }];
    expect(atRest.map(mayRollBack)).toEqual([false, false, false]);
  });

  test('a sync window puts it off, and says until when', () => {
    const syncWindows = [{ kind: 'deny', schedule: '0 0 * * *', duration: '1h', applications: ['*'] }];
    const events = [
      [0, 'Healthy', 'a'],
      [10, 'Progressing', 'b'],
      [15, 'Progressing'],
    ];
    const decision = play(events, { metadata: {}, spec: { syncWindows } });
    expect([decision.operation, decision.retryAt]).toEqual([undefined, START + 3_600_000]);
    expect(decision.conditions.map(proseOf)).toEqual([
      'b was not Healthy within 5m, so a rollback to a (history entry 0) is due.',
    ]);
  });
});

describe('a hold', () => {
  const behind = (spec) => {
    const app = appWith('a', {}, { spec, revision: 'r3' });
    app.status.sync.status = 'OutOfSync';
    return app;
  };
  const held = (app) => {
    const hold = holdCondition(app, { id: 0, revision: 'r1' }, { revisions: ['r2'], sources: '' }, 'a reason');
    return { ...app, status: { ...app.status, conditions: [hold] } };
  };

  test("keeps a set's rollout from deploying the release again with the next commit", () => {
    const recorded = [{ application: 'a', status: 'Progressing', targetRevisions: ['r2'] }];
    const entryOf = (live) => planRollout([{}], [{ desired: live, live, isChanging: false }], recorded, 0).entries[0];
    expect(entryOf(behind()).status).toBe('Pending');
    expect(entryOf(held(behind()))).toMatchObject({ status: 'Waiting', message: 'It is held after a rollback' });
  });

  test('keeps an app from being released to an Argo CD that would sync it', () => {
    const automatic = behind({ syncPolicy: { automated: {} } });
    const set = { spec: { strategy: { type: 'RollingSync' } } };
    for (const reason of [whatArgoCdWouldUndo(held(automatic), {}), whatArgoCdWouldUndo(held(behind()), { set })])
      expect(reason).toMatch(/^it is held after a rollback/);
    expect([whatArgoCdWouldUndo(automatic, {}), whatArgoCdWouldUndo(held(behind()), {})]).toEqual([
      undefined,
      undefined,
    ]);
  });
});

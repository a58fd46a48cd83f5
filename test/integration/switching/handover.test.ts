import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { hashSync } from 'bcryptjs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { refuseBesideArgoCd } from '../../../src/cluster/install.js';
import { timestamp } from '../../../src/compat/time.js';
import { ApiUser } from '../../support/api/user.js';
import { ADOPTED, argoWorkload, installArgoCd, SKIP, syncedByArgoCd, tracked } from '../../support/argo-cd.js';
import { BIN, Holdfast } from '../../support/holdfast.js';
import { Installation } from '../../support/installation.js';
import { configMap, inNamespace, job, manifest } from '../../support/manifests.js';
import { inWave } from '../../support/safer.js';
import { list, SetStory } from '../../support/sets.js';
import { automated, CASCADE } from '../../support/story.js';
import { eventually, until } from '../../support/wait.js';

const holdfast = new Holdfast({ args: ['--adopted-only'], settings: { 'timeout.reconciliation': '1h' } });
const { kube, namespace } = holdfast;
const HEALING = automated({ prune: true, selfHeal: true });
const RUNNING = {
  operation: { sync: {} },
  status: { operationState: { operation: { sync: {} }, phase: 'Running', startedAt: timestamp(Date.now() + 5000) } },
};
const ENDED = { operation: null, status: { operationState: { phase: 'Succeeded' } } };
let argoSecret;

beforeAll(async () => {
  await installArgoCd(holdfast);
  const keys = { 'server.secretkey': 'k'.repeat(32), 'admin.password': hashSync('from-argo-cd', 4) };
  argoSecret = await holdfast.putSecret('argocd-secret', keys);
  await holdfast.start();
});
afterAll(() => holdfast.destroy());

const marksOf = async (s) =>
  (({ annotations = {} }) => [annotations[SKIP], annotations[ADOPTED]])((await s.app()).metadata);
const isPending = (s) => until(async () => (await marksOf(s))[1] === 'pending');
const UNMARKED = [undefined, undefined];

async function outcomes(...args) {
  const { code, stdout, stderr } = await holdfast.cli(...args, '-o', 'json');
  expect(stdout, stderr).not.toBe('');
  return {
    code,
    results: JSON.parse(stdout).map(({ result, message }) => [result, message].filter(Boolean).join(': ')),
  };
}

const adopt = (...args) => outcomes('adopt', '--settle', '0', ...args);
const refused = (text) => ({ code: 1, results: [expect.stringMatching(new RegExp(`^refused: .*${text}`))] });

/** A command that is still running. */
function begin(...args) {
  const child = spawn(process.execPath, [BIN, ...args, '--kubeconfig', kube.kubeconfig, '-n', namespace]);
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  const ended = once(child, 'close').then(([code]) => ({ code, output }));
  const says = async (text) => {
    while (!output.includes(text))
      await Promise.race([once(child.stderr, 'data'), ended.then(() => expect(output).toContain(text))]);
  };
  return { child, ended, says };
}

async function argoApp(options, manifests = [configMap('a')]) {
  const s = await holdfast.story();
  return Object.assign(s, { revision: await syncedByArgoCd(s, manifests, options) });
}

describe.concurrent('adopt and release', () => {
  test('hand an app over and back with no apply, hook or history entry, and say so everywhere', async () => {
    const s = await argoApp({ spec: HEALING }, [configMap('a'), job('migrate', { hook: 'PreSync' })]);
    const [before, object] = [await s.app(), await s.get('ConfigMap', 'a')];

    const adopting = begin('adopt', s.name, '--settle', '2');
    await adopting.says('Argo CD skips it; waiting 2 s');
    expect(await adopting.ended).toMatchObject({ code: 0, output: expect.stringMatching(`${s.name} +adopted`) });
    expect(await marksOf(s)).toEqual(['true', 'true']);
    await s.condition('Adopted');
    const status = await s.refresh();
    expect(status).toMatchObject({ sync: { status: 'Synced' }, history: before.status.history });
    expect(status.operationState).toEqual(before.status.operationState);
    expect(await s.get('ConfigMap', 'a')).toEqual(object);
    expect(s.writes()).toEqual([]);
    expect((await holdfast.cli('app', 'list')).stdout).toMatch(new RegExp(`${s.name} .* Adopted`));

    await s.patch('ConfigMap', 'a', { data: { key: 'drifted' } });
    await until(async () => (await s.data('a')).key === 'value');
    await s.patchApp({ spec: { syncPolicy: { syncOptions: ['Misspelt=true'] } } });
    await s.condition('UnsupportedSettingWarning');

    expect(await outcomes('release', s.name)).toEqual({ code: 0, results: ['released'] });
    const released = await s.app();
    expect(released.metadata.annotations).toEqual({ 'argocd.argoproj.io/refresh': 'normal' });
    expect(released.status.conditions).toBeUndefined();
    const admin = await ApiUser.signIn(holdfast.url, 'admin', 'from-argo-cd');
    await eventually(async () => {
      const { items } = await admin.ok(`GET applications/${s.name}/timeline`);
      expect(items.at(-1).wokenBy).toContain('adopted from Argo CD');
      expect(items[0].wokenBy).toContain('released to Argo CD');
      expect((await s.events()).map(({ message }) => message)).toEqual(
        expect.arrayContaining(['The application was adopted from Argo CD', 'The application was released to Argo CD']),
      );
    });
    await (await s.workflow()).result();
    expect(await s.app()).toEqual(released);
  });

  test("adopt waits for Argo CD's sync, and gives the app back for one that Argo CD had queued", async () => {
    const s = await argoApp();
    await s.patchApp(RUNNING);
    expect(await adopt(s.name, '--timeout', '0')).toEqual(refused('a sync is in progress'));

    const adopting = begin('adopt', s.name, '--settle', '3600');
    await adopting.says('waiting: a sync is in progress');
    expect(await marksOf(s)).toEqual(UNMARKED);
    await s.patchApp(ENDED);
    await isPending(s);
    await s.patchApp(RUNNING);
    await eventually(async () => expect(await marksOf(s)).toEqual(UNMARKED));
    await s.patchApp(ENDED);
    await isPending(s);

    adopting.child.kill('SIGINT');
    expect(await adopting.ended).toMatchObject({ code: 1, output: expect.stringMatching(/refused +interrupted/) });
    expect(await marksOf(s)).toEqual(UNMARKED);
    expect(s.writes()).toEqual([]);
  });

  test('an adoption that was killed can be finished, and one whose annotations are removed fails', async () => {
    const [killed, wiped] = await Promise.all([argoApp(), argoApp()]);
    const [first, second] = [killed, wiped].map(({ name }) => begin('adopt', name, '--settle', '3600'));
    await Promise.all([first, second].map(({ says }) => says('Argo CD skips it')));
    expect(await marksOf(killed)).toEqual(['true', 'pending']);
    first.child.kill('SIGKILL');
    await wiped.patchApp({ metadata: { annotations: null } });
    expect((await second.ended).output).toContain('something removed the annotations');
    expect((await killed.app()).status.conditions).toBeUndefined();
    expect(await adopt(killed.name)).toEqual({ code: 0, results: ['adopted'] });
    await killed.condition('Adopted');
  });

  test("adopt outwaits Argo CD's self-heal timer, and takes its time from Argo CD's settings", async () => {
    const [healed, quiet] = await Promise.all([argoApp({ spec: HEALING }), argoApp()]);
    await healed.patchApp({
      status: {
        operationState: {
          finishedAt: timestamp(Date.now() + 3_600_000),
          operation: { sync: { autoHealAttemptsCount: 9 } },
        },
      },
    });
    const adopting = begin('adopt', healed.name, quiet.name, '--timeout', '60');
    await adopting.says(`${quiet.name}: Argo CD skips it; waiting 120 s`);
    adopting.child.kill('SIGINT');
    expect((await adopting.ended).output).toMatch(`${healed.name}  refused  a timer of Argo CD's may run until`);
  });

  test("release waits for Holdfast's sync, and neither moves an app that is being deleted", async () => {
    const s = await argoApp({ metadata: { finalizers: [CASCADE, 'example.test/hold'] } }, [
      configMap('a'),
      job('migrate', { hook: 'PreSync' }),
    ]);
    await adopt(s.name);
    const ended = await s.startSync();
    await s.appears('Job', 'migrate');
    const releasing = begin('release', s.name);
    await releasing.says('waiting: a sync is in progress');
    await s.finishJob('migrate');
    expect((await ended()).phase).toBe('Succeeded');
    expect((await releasing.ended).code).toBe(0);

    await s.deleteApp();
    expect(await adopt(s.name)).toEqual(refused('it is being deleted'));
    await s.patchApp({ metadata: { annotations: { [SKIP]: 'true', [ADOPTED]: 'true' } } });
    expect(await outcomes('release', s.name)).toEqual(refused('it is being deleted'));
  });

  test('adopt refuses an app that Holdfast would change at once, or that someone paused', async () => {
    const [drifted, extra, paused, fine] = await Promise.all([
      argoApp({ spec: HEALING }),
      argoApp(),
      argoApp({ metadata: { annotations: { [SKIP]: 'true' } } }),
      argoApp(),
    ]);
    await drifted.patch('ConfigMap', 'a', { data: { key: 'drifted' } });
    await extra.create(tracked(extra, configMap('b')));
    expect((await adopt(drifted.name, extra.name, fine.name, '--dry-run')).results).toEqual([
      expect.stringMatching(/refused: Holdfast would start a sync at once: self-heal.*ConfigMap.* is OutOfSync/),
      expect.stringContaining(`refused: Holdfast would prune /ConfigMap/${extra.name}/b`),
      'ready',
    ]);
    expect((await adopt(paused.name, fine.name)).results).toEqual([
      expect.stringContaining('refused: someone has paused it'),
      'unchanged: another application was refused',
    ]);
    expect(await marksOf(fine)).toEqual(UNMARKED);
    expect((await adopt(drifted.name, '--no-compare')).code).toBe(0);
    await until(async () => (await drifted.data('a')).key === 'value');
  });

  test("a parent's self-heal keeps a child's annotations, and a parent that would not is refused", async () => {
    const [parent, ...children] = await Promise.all(Array.from({ length: 4 }, () => holdfast.story()));
    const notes = [undefined, { 'sync-options': 'Replace=true' }, { 'skip-reconcile': 'false' }];
    const manifests = children.map(({ name, source, destination, publish }, index) => {
      publish(configMap('a'));
      const spec = { project: 'default', source, destination };
      return inNamespace(namespace, manifest('argoproj.io/v1alpha1', 'Application', name, { spec }, notes[index]));
    });
    await syncedByArgoCd(parent, manifests, { spec: HEALING });
    const [child, replaced, declared] = children;
    expect((await adopt(replaced.name, declared.name)).results).toEqual([
      expect.stringContaining('syncs it with Replace=true'),
      expect.stringContaining(`sets ${SKIP}; remove that in Git`),
    ]);

    expect((await adopt(parent.name, child.name)).results).toEqual(['adopted', 'adopted']);
    await child.patchApp({ spec: { project: 'drifted' } });
    await until(async () => (await child.app()).spec.project === 'default');
    expect(await marksOf(child)).toEqual(['true', 'true']);
  });

  test('a generated app needs a set that preserves both annotations, and the set stays with Argo CD', async () => {
    const set = await SetStory.open(holdfast);
    const { metadata } = await set.create({ generators: [list('a')], preservedFields: { annotations: [SKIP] } });
    const owner = { apiVersion: 'argoproj.io/v1alpha1', kind: 'ApplicationSet', name: set.name, uid: metadata.uid };
    const s = await argoApp({ metadata: { ownerReferences: [{ ...owner, controller: true }] } });
    expect(await adopt(s.name)).toEqual(refused(`the ApplicationSet ${set.name} would remove ${ADOPTED};`));

    const preserving = await set.patch({ spec: { preservedFields: { annotations: [SKIP, ADOPTED] } } });
    expect(await adopt(s.name)).toEqual({ code: 0, results: ['adopted'] });
    await s.condition('Adopted');
    expect([await set.get(), await set.ids()]).toEqual([preserving, []]);
  });

  test('release refuses an app whose sync Holdfast holds back', async () => {
    const annotations = { [SKIP]: 'true', [ADOPTED]: 'true', 'holdfast/depends-on': 'absent' };
    const s = await holdfast.story();
    s.publish(configMap('a'));
    await s.createApp(HEALING, { annotations });
    await s.condition('DependencyError');
    expect(await outcomes('release', s.name)).toEqual(refused('Argo CD would start the sync'));
  });

  test('release refuses an app whose sync ends in a rollback while it waits', async () => {
    const annotations = { [SKIP]: 'true', [ADOPTED]: 'true', 'holdfast/auto-rollback': '1h' };
    const s = await holdfast.story();
    s.publish(configMap('a'));
    await s.createApp(HEALING, { annotations });
    await s.condition('AutoRollbackInfo', 'is Healthy, and on trial');
    s.publish(configMap('a', { key: 'bad' }), job('work'), inWave(1, configMap('never')));
    await s.annotate('refresh', 'normal');
    await s.appears('Job', 'work');
    const releasing = begin('release', s.name);
    await releasing.says('waiting: a sync is in progress');
    await s.finishJob('work', 'Failed');
    expect(await releasing.ended).toEqual({ code: 1, output: expect.stringContaining('it is held after a rollback') });
    expect([await marksOf(s), await s.data('a')]).toEqual([['true', 'true'], { key: 'value' }]);
  });

  test('apps that are hydrated in one commit move together', async () => {
    const stories = await Promise.all([holdfast.story(), holdfast.story()]);
    const { repoURL } = stories[0].source;
    for (const s of stories) {
      const drySource = { repoURL, targetRevision: 'main', path: s.name };
      const sourceHydrator = { drySource, syncSource: { targetBranch: 'live', path: s.name } };
      await s.createApp({ source: undefined, sourceHydrator });
    }
    const names = stories.map(({ name }) => name);
    expect(await adopt(names[0])).toEqual(refused(`hydrated in one commit with ${namespace}/${names[1]}`));
    expect((await adopt(...names)).results).toEqual(['adopted', 'adopted']);
    expect(await outcomes('release', names[1])).toEqual(refused('hydrated in one commit'));
  });
});

test("--adopted-only writes nothing of Argo CD's", async () => {
  const [unmarked, halfMarked, marked] = await Promise.all([holdfast.story(), holdfast.story(), holdfast.story()]);
  for (const { publish } of [unmarked, halfMarked, marked]) publish(configMap('a'));
  const project = await unmarked.createProject({}, { name: 'leaving', finalizers: [CASCADE] });
  await kube.remove('AppProject', namespace, project.metadata.name);
  const others = [
    await unmarked.createApp(HEALING, {}, { operation: { sync: {} } }),
    await halfMarked.createApp(HEALING, { annotations: { [ADOPTED]: 'true' } }),
  ];
  await marked.createApp(HEALING, { annotations: { [SKIP]: 'true', [ADOPTED]: 'true' } });
  await marked.appears('ConfigMap', 'a');
  await marked.is('Synced');

  expect([await unmarked.app(), await halfMarked.app()]).toEqual(others);
  expect([...unmarked.writes(), ...halfMarked.writes()]).toEqual([]);
  expect((await kube.get('AppProject', namespace, 'leaving')).metadata.finalizers).toEqual([CASCADE]);
  expect(await kube.get('Secret', namespace, 'argocd-secret')).toEqual(argoSecret);
});

test("without --adopted-only, Argo CD's other controllers are refused once they have work", async () => {
  const site = new Installation();
  await site.create();
  const refusal = () => refuseBesideArgoCd(kube.client, site.namespace);
  for (const component of ['applicationset-controller', 'notifications-controller'])
    await kube.create(argoWorkload(component), site.namespace);
  await expect(refusal()).resolves.toBeUndefined();
  await kube.create(configMap('argocd-notifications-cm', { 'service.slack': 'token: $token' }), site.namespace);
  await expect(refusal()).rejects.toThrow(/each notification twice.*scale deployment\/argocd-notifications-controller/);
  await (await SetStory.open(site)).create({ generators: [list('a')] });
  await expect(refusal().finally(() => site.destroy())).rejects.toThrow('fight over its ApplicationSets');
});

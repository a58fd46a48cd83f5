// RollingSync, reverse deletion, and both across crashes.
import { describe, expect, test } from 'vitest';
import { repositoryName } from '../../../src/core/sources.js';
import { useHoldfast } from '../../support/holdfast.js';
import { configMap, deployment, job, manifest } from '../../support/manifests.js';
import { expectToReplay } from '../../support/histories.js';
import { list, SetStory } from '../../support/sets.js';
import { automated, CASCADE } from '../../support/story.js';
import { eventually, until } from '../../support/wait.js';

const holdfast = useHoldfast({ settings: { 'controller.sync.wave.delay.seconds': '0' } });
const { kube, namespace } = holdfast;

const step = (env, more) => ({ matchExpressions: [{ key: 'env', operator: 'In', values: [env] }], ...more });

/** Each app deploys its own folder. Its id up to the first digit is its environment. */
async function rolling(files, { steps = [step('dev'), step('prod')], deletionOrder, spec } = {}) {
  const set = await SetStory.open(holdfast);
  set.publish = (changed) =>
    set.s.repository.commit(
      Object.fromEntries(Object.entries(changed).map(([id, content]) => [`${id}/all.yaml`, content])),
    );
  set.revision = set.publish(files);
  const source = { ...set.s.source, path: '{{id}}' };
  set.start = () =>
    set.create({
      generators: [list(...Object.keys(files).map((id) => ({ id, env: id.replace(/\d+$/, '') })))],
      strategy: { type: 'RollingSync', deletionOrder, rollingSync: { steps } },
      template: set.template({ source, ...automated({ prune: true }), ...spec?.(set) }, { labels: { env: '{{env}}' } }),
    });
  set.poll = async () =>
    (await holdfast.temporal()).workflow.getHandle(`repo/default/${repositoryName(source.repoURL)}`).signal('poll');
  set.says = (id, text) => until(async () => (await set.rollout())[id]?.message.includes(text));
  return set;
}

describe.concurrent('a RollingSync', () => {
  test('goes step by step, within maxUpdate, and leaves an app of no step to its owner', async () => {
    const files = {
      dev: deployment('dev'),
      prod1: deployment('prod1'),
      prod2: configMap('prod2'),
      other: configMap('other'),
    };
    const set = await rolling(files, { steps: [step('dev'), step('prod', { maxUpdate: '10%' })] });
    await set.start();
    await set.says('dev', 'It is Progressing');
    await set.stands({ dev: 'Progressing', prod1: 'Waiting', prod2: 'Waiting', other: 'Waiting' });
    await set.condition('RolloutProgressing', 'True', 'step 1');
    expect(await set.s.names('Deployment')).toEqual(['dev']);
    expect((await set.app('prod1')).spec.syncPolicy.automated).toEqual({ prune: true, enabled: false });
    await set.s.makeReady('dev');
    await set.says('prod2', 'maxUpdate');
    await set.says('prod1', 'It is Progressing');
    expect(await set.s.names()).toEqual([]);
    await set.s.makeReady('prod1');
    await set.stands({ dev: 'Healthy', prod1: 'Healthy', prod2: 'Healthy', other: 'Waiting' });
    await set.condition('RolloutProgressing', 'False');
    expect(await set.s.names()).toEqual(['prod2']);
    expect((await set.app('prod2')).status.history).toMatchObject([
      { revision: set.revision, initiatedBy: { automated: true } },
    ]);
  });

  test('holds a later step that hears of a commit first, and one whose earlier step failed in a hook', async () => {
    const set = await rolling(
      { dev: configMap('dev'), prod: configMap('prod') },
      { spec: () => automated({}, { retry: { limit: 0 } }) },
    );
    await set.start();
    await set.stands({ dev: 'Healthy', prod: 'Healthy' });
    set.publish({
      dev: [configMap('dev', { key: 'new' }), job('check', { hook: 'PostSync' })],
      prod: configMap('prod', { key: 'new' }),
    });
    await set.patchApp('prod', { metadata: { annotations: { 'argocd.argoproj.io/refresh': 'normal' } } });
    // No poll is due, so the set has to ask for the one that tells the earlier step.
    await set.s.finishJob('check', 'Failed');
    await set.says('dev', 'Its sync failed');
    expect((await set.app('dev')).status).toMatchObject({ sync: { status: 'Synced' }, health: { status: 'Healthy' } });
    expect(await set.s.data('prod')).toEqual({ key: 'value' });
    const unrelated = set.s.repository.commit({ README: 'unrelated' });
    await set.poll();
    await set.s.finishJob('check', 'Failed');
    await eventually(async () =>
      expect((await set.rollout()).dev).toMatchObject({
        targetRevisions: [unrelated],
        message: expect.stringContaining('Its sync failed'),
      }),
    );
    expect(await set.s.data('prod')).toEqual({ key: 'value' });
    set.publish({ dev: configMap('dev', { key: 'mended' }) });
    await set.poll();
    await eventually(async () => expect(await set.s.data('prod')).toEqual({ key: 'new' }));
  });

  test('empties no app unless its template allows that', async () => {
    const set = await rolling(
      { dev: configMap('dev'), prod: configMap('prod') },
      { spec: () => automated({ prune: true }, { retry: { limit: 0 } }) },
    );
    await set.start();
    await set.stands({ dev: 'Healthy', prod: 'Healthy' });
    set.publish({ dev: '', prod: '' });
    await set.poll();
    await set.says('dev', 'Its sync failed');
    expect((await set.app('dev')).status.operationState.message).toContain('automated.allowEmpty is off');
    expect(await set.s.names()).toEqual(['dev', 'prod']);
    await set.patch({ spec: { template: { spec: automated({ allowEmpty: true }) } } });
    await eventually(async () => expect(await set.s.names()).toEqual([]));
  });

  test('rolls out a change of the template, and waits out a sync window on a timer', async () => {
    const set = await rolling(
      { dev: configMap('dev'), prod: configMap('prod') },
      { spec: ({ name }) => ({ project: name }) },
    );
    await set.s.createProject();
    await set.start();
    await set.stands({ dev: 'Healthy', prod: 'Healthy' });
    set.s.repository.commit({
      'v2/dev/all.yaml': configMap('dev', { key: 'v2' }),
      'v2/prod/all.yaml': configMap('prod', { key: 'v2' }),
    });
    await set.poll();
    const window = { kind: 'deny', schedule: '0 0 1 1 *', applications: ['*-prod'] };
    const lasting = (seconds) => {
      const yearBegan = Date.UTC(new Date().getUTCFullYear());
      return set.s.patchProject({
        syncWindows: [{ ...window, duration: `${Math.ceil((Date.now() - yearBegan) / 1000) + seconds}s` }],
      });
    };
    await lasting(3600);
    await set.patch({ spec: { template: { spec: { source: { path: 'v2/{{id}}' } } } } });
    await set.says('prod', 'A sync window bars it until');
    expect([await set.s.data('dev'), await set.s.data('prod')]).toEqual([{ key: 'v2' }, { key: 'value' }]);
    await lasting(3);
    await set.stands({ dev: 'Healthy', prod: 'Healthy' });
    expect(await set.s.data('prod')).toEqual({ key: 'v2' });
  });

  test.each([
    ['the set is deleted', (set) => set.remove()],
    ['the set drops them', (set) => set.patch({ spec: { generators: [list()] } })],
  ])('deletes in reverse when %s', async (_, drop) => {
    const held = manifest('v1', 'ConfigMap', 'prod');
    held.metadata.finalizers = ['example.test/hold'];
    const set = await rolling({ dev: configMap('dev'), prod: held }, { deletionOrder: 'Reverse' });
    await set.start();
    await set.stands({ dev: 'Healthy', prod: 'Healthy' });
    expect((await set.get()).metadata.finalizers).toEqual([CASCADE]);
    await drop(set);
    await until(async () => (await set.s.get('ConfigMap', 'prod')).metadata.deletionTimestamp);
    expect((await set.app('dev')).metadata.deletionTimestamp).toBeUndefined();
    await set.s.patch('ConfigMap', 'prod', { metadata: { finalizers: null } });
    await set.has();
    const deletions = set.writes().filter(({ verb, resource }) => verb === 'delete' && resource === 'applications');
    expect(deletions.map(({ name }) => name)).toEqual([`${set.name}-prod`, `${set.name}-dev`]);
  });

  test('deletes nothing under --cascade=orphan', async () => {
    const set = await rolling({ dev: configMap('dev') }, { deletionOrder: 'Reverse' });
    await set.start();
    await set.stands({ dev: 'Healthy' });
    await kube.kubectl(['delete', 'applicationset', set.name, '-n', namespace, '--cascade=orphan']);
    expect((await set.app('dev')).metadata).not.toHaveProperty('deletionTimestamp');
  });
});

test("a rollout outlives a crash and the loss of Temporal's database, and syncs each app once", async () => {
  const set = await rolling({ dev: [configMap('dev'), job('check', { hook: 'PreSync' })], prod: configMap('prod') });
  await set.start();
  const { metadata } = await set.s.appears('Job', 'check');
  await holdfast.restart({ loseData: true });
  await set.s.finishJob('check');
  await set.stands({ dev: 'Healthy', prod: 'Healthy' });
  expect((await set.s.get('Job', 'check')).metadata.uid).toBe(metadata.uid);
  for (const app of await set.apps()) expect(app.status.history).toHaveLength(1);

  const workflow = await set.workflow();
  await set.patch({ spec: { generators: [list('a', 'a')] } });
  await set.fails('more than once');
  for (const { runId } = await workflow.describe(); (await workflow.describe()).runId === runId;) await set.refresh();
  await set.remove();
  await workflow.result();
  await expectToReplay(holdfast, 'sets', [workflow.workflowId]);
});

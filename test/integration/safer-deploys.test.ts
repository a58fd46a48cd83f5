import { describe, expect, test } from 'vitest';
import { useHoldfast } from '../support/holdfast.js';
import { configMap, deployment, job } from '../support/manifests.js';
import { inWave, safely, timelineOf, web } from '../support/safer.js';
import { automated, CASCADE, pauseAppsAfterEach } from '../support/story.js';
import { eventually } from '../support/wait.js';

const holdfast = useHoldfast({ settings: { 'timeout.reconciliation': '1s' } });
pauseAppsAfterEach();
const maps = (...names) => names.map((name) => configMap(name));

describe.concurrent('holdfast/depends-on', () => {
  test('an app waits until its dependency is Healthy at the same commit, for every commit', async () => {
    const [db, shop] = [await holdfast.story(), await holdfast.story()];
    const publish = (version) =>
      db.repository.commit({ 'app/all.yaml': web(version), 'shop/all.yaml': configMap('shop', { version }) });
    const first = publish('1');
    await shop.createApp(
      { ...automated(), source: { ...db.source, path: 'shop' } },
      safely({ 'depends-on': ` ${db.name}, ` }),
    );
    await shop.condition('DependencyError', `${db.name} does not exist`);

    await db.createApp(automated());
    await shop.condition('DependencyWarning', `${db.name} is Progressing`);
    expect((await holdfast.cli('app', 'get', shop.name)).stdout).toMatch(/DependencyWarning .* is Progressing/);
    expect(await shop.names()).toEqual([]);
    await db.makeReady('web-1');
    expect((await shop.syncedAt(first)).conditions).toBeUndefined();
    await eventually(async () => expect(await timelineOf(shop)).toContain('it waits for its dependencies'));

    // The dependency is Synced and Healthy all along, but is not told of the commit.
    await db.annotate('skip-reconcile', 'true');
    const second = db.repository.commit({ 'shop/all.yaml': configMap('shop', { version: '2' }) });
    await shop.condition('DependencyWarning', `is at ${first.slice(0, 7)}, not ${second.slice(0, 7)}`);
    expect(await shop.data('shop')).toEqual({ version: '1' });
    await db.annotate('skip-reconcile', null);
    await shop.syncedAt(second);
  });

  test('a sync by hand waits too, learns nothing of another project, and its clock starts afterwards', async () => {
    const [db, shop] = [await holdfast.story(), await holdfast.story()];
    db.publish(web('1'));
    shop.publish(configMap('shop'));
    await db.createProject();
    await db.createApp({ ...automated(), project: db.name });
    await db.hasHealth('Progressing');
    await shop.createApp({}, safely({ 'depends-on': db.name, 'sync-timeout': '10m' }));
    expect((await shop.trySync({ dryRun: true })).phase).toBe('Succeeded');
    const ended = await shop.startSync();
    const { operationState: waiting } = await shop.waitsFor('waiting for its dependencies');
    expect(waiting.message).toBe(`waiting for its dependencies: ${db.name} is not ready`);
    await shop.patchApp({ status: { operationState: { startedAt: '2020-01-01T00:00:00Z' } } });
    await shop.refresh();
    expect(await shop.names()).toEqual([]);

    await db.makeReady('web-1');
    const { phase, startedAt } = await ended();
    expect([phase, startedAt >= waiting.startedAt]).toEqual(['Succeeded', true]);
  });

  test('a cycle is reported by every app on it, refuses a sync at once, and ends with any edge', async () => {
    const [a, b, c] = [await holdfast.story(), await holdfast.story(), await holdfast.story()];
    const revisions = [a, b, c].map((s) => s.publish(configMap('a')));
    await a.createApp(automated(), safely({ 'depends-on': b.name }));
    await b.createApp(automated(), safely({ 'depends-on': c.name }));
    await c.createApp(automated(), safely({ 'depends-on': a.name }));
    await a.condition('DependencyError', `cycle: ${a.name} → ${b.name} → ${c.name} → ${a.name}`);
    await b.condition('DependencyError', 'cycle');
    expect(await a.trySync({ revision: revisions[0] }, { retry: { limit: 3 } })).toMatchObject({
      phase: 'Error',
      message: expect.stringMatching(/^Not started: the dependencies form a cycle/),
    });
    await c.patchApp({ metadata: safely({ 'depends-on': null }) });
    await a.syncedAt(revisions[0]);
  });

  test('a sync that waits does not hold up the deletion of its app', async () => {
    const s = await holdfast.story();
    s.publish(configMap('a'));
    await s.createApp({}, { ...safely({ 'depends-on': 'absent' }), finalizers: [CASCADE] });
    await s.startSync();
    await s.waitsFor('absent does not exist');
    await s.deleteApp();
    await s.appGoes();
    expect(s.writes()).toEqual([]);
  });
});

describe.concurrent('holdfast/supersede', () => {
  test('a sync gives way while it waits for health, but not in a hook, nor for an unrelated commit', async () => {
    const s = await holdfast.story();
    const migrate = job('migrate', { hook: 'PreSync', 'hook-delete-policy': 'HookSucceeded' });
    const publish = (version) => s.publish(migrate, web(version), inWave(1, configMap('last', { version })));
    const first = publish('1');
    await s.createApp(automated({ prune: true }), safely({ supersede: 'true' }));
    const { metadata: firstHook } = await s.appears('Job', 'migrate');
    const second = publish('2');
    const during = await s.status(({ sync }) => sync.revision === second);
    expect(during.operationState).toMatchObject({ phase: 'Running', syncResult: { revision: first } });

    await s.finishJob('migrate');
    await eventually(async () =>
      expect((await s.get('Job', 'migrate'))?.metadata.uid ?? firstHook.uid).not.toBe(firstHook.uid),
    );
    await s.finishJob('migrate');
    await s.waitsFor('healthy state of apps/Deployment/web-2');
    const unrelated = s.repository.commit({ 'README.md': 'text' });
    await s.status(({ sync }) => sync.revision === unrelated);
    expect(await s.data('last')).toBeUndefined();
    await s.makeReady('web-2');
    const { history } = await s.syncedAt(unrelated);
    expect(history.map(({ revision }) => revision)).toEqual([second]);
    await eventually(async () =>
      expect(await timelineOf(s)).toContain(
        `Superseded by ${second.slice(0, 7)} while waiting for healthy state of apps/Deployment/web-1`,
      ),
    );
  });

  test('it gives way to a revert that leaves nothing to sync', async () => {
    const s = await holdfast.story();
    const first = s.publish(inWave(1, configMap('last', { version: '1' })));
    await s.createApp(automated(), safely({ supersede: 'true' }));
    await s.syncedAt(first);
    s.publish(web('1'), inWave(1, configMap('last', { version: '2' })));
    await s.waitsFor('healthy state');
    const reverted = s.publish(inWave(1, configMap('last', { version: '1' })));
    await s.waitsFor(`Superseded by ${reverted.slice(0, 7)}`);
    expect(await s.data('last')).toEqual({ version: '1' });
  });

  test('without the annotation it keeps waiting', async () => {
    const s = await holdfast.story();
    const first = s.publish(web('1'), inWave(1, configMap('last')));
    await s.createApp(automated());
    await s.waitsFor('healthy state');
    const second = s.publish(configMap('last'));
    const { operationState } = await s.status(({ sync }) => sync.revision === second);
    expect(operationState).toMatchObject({ phase: 'Running', syncResult: { revision: first } });
    await s.patchApp({ metadata: safely({ supersede: 'true' }) });
    await s.appears('ConfigMap', 'last');
  });
});

describe.concurrent('holdfast/prune-limit', () => {
  test('it counts all waves, and an approval covers only the deletion that was waiting', async () => {
    const s = await holdfast.story();
    const kept = maps('d', 'e', 'f', 'g', 'h');
    const confirmed = configMap('c', undefined, { 'sync-wave': '2', 'sync-options': 'Prune=confirm' });
    const first = s.publish(configMap('a'), inWave(1, configMap('b')), confirmed, ...kept, ...maps('i', 'j'));
    await s.createApp(automated({ prune: true }), safely({ 'prune-limit': '2' }));
    await s.syncedAt(first);
    await s.syncedAt(s.publish(configMap('a'), inWave(1, configMap('b')), confirmed, ...kept));

    const large = s.publish(...kept, configMap('new'));
    await s.condition('PruneLimitWarning', '3 of 8 resources, more than the 2 that holdfast/prune-limit allows');
    expect(await s.names()).toEqual([...'abcdefgh']);
    expect((await holdfast.cli('app', 'confirm-deletion', s.name)).stdout).toContain('3 of 8 resources');
    expect((await s.syncedAt(large)).conditions).toBeUndefined();
    expect(await s.names()).toEqual([...'defgh', 'new']);
    await eventually(async () => expect(await timelineOf(s)).toContain('waiting for pruning confirmation of 3 of 8'));

    // Not even an approval from a clock that runs ahead counts for the next one.
    await s.annotate('deletion-approved', '2099-01-01T00:00:00Z');
    s.publish(configMap('new'));
    await s.waitsFor('5 of 6 resources');
    const takenBack = s.publish(...kept, configMap('new'));
    expect((await s.syncedAt(takenBack)).operationState.message).toMatch(
      /^Not started: .* came while a deletion waited/,
    );
    expect(await s.names()).toHaveLength(6);
  });

  test('a deletion that grows while it waits has to be approved anew', async () => {
    const s = await holdfast.story();
    s.publish(...maps('a', 'b', 'c'), configMap('d', undefined, { 'sync-options': 'Prune=false' }));
    await s.createApp({}, safely({ 'prune-limit': '25%' }));
    await s.sync();
    s.publish(configMap('a'));
    const ended = await s.startSync({ prune: true });
    const askedAt = async (text) => / of (\S+)\)$/.exec((await s.waitsFor(text)).operationState.message)[1];
    const stale = await askedAt('2 of 4 resources, more than the 25%');
    await s.patch('ConfigMap', 'd', { metadata: { annotations: { 'argocd.argoproj.io/sync-options': null } } });
    await s.annotate('deletion-approved', stale);
    const current = await askedAt('3 of 4 resources');
    await s.refresh();
    expect(await s.names()).toHaveLength(4);
    await s.annotate('deletion-approved', current);
    expect((await ended()).phase).toBe('Succeeded');
    await eventually(async () => expect(await s.names()).toEqual(['a']));
  });

  test('an approval outlasts a closed window, and the dependencies are asked again after it', async () => {
    const [db, s] = [await holdfast.story(), await holdfast.story()];
    db.publish(configMap('db'));
    await db.createApp(automated({ prune: true }));
    await s.createProject();
    const first = s.publish(...maps('a', 'b', 'c'));
    await s.createApp(
      { ...automated({ prune: true }), project: s.name },
      safely({ 'prune-limit': '1', 'depends-on': db.name }),
    );
    await s.syncedAt(first);
    const second = s.publish(configMap('a'));
    await s.waitsFor('2 of 3 resources');
    await s.patchProject({
      syncWindows: [{ kind: 'deny', schedule: '* * * * *', duration: '1h', applications: ['*'] }],
    });
    await db.syncedAt(db.publish(web('1')));
    expect((await s.refresh()).operationState.message).toContain('2 of 3 resources');

    await holdfast.cli('app', 'confirm-deletion', s.name);
    await s.waitsFor('waiting for a sync window; the deletion was approved');
    await s.patchProject({ syncWindows: null });
    await s.waitsFor('waiting for its dependencies');
    expect(await s.names()).toHaveLength(3);
    await db.makeReady('web-1');
    await s.syncedAt(second);
    expect(await s.names()).toEqual(['a']);
  });

  test("the app's own deletion waits too, before its PreDelete hooks, unless it is within the limit", async () => {
    const [large, small] = [await holdfast.story(), await holdfast.story()];
    const spared = configMap('spared', undefined, { 'sync-options': 'Delete=false' });
    const revisions = [
      large.publish(...maps('a', 'b'), spared, job('teardown', { hook: 'PreDelete' })),
      small.publish(configMap('a'), spared),
    ];
    for (const s of [large, small]) await s.createApp(automated(), safely({ 'prune-limit': '1' }));
    for (const [index, s] of [large, small].entries()) await s.syncedAt(revisions[index]);
    await large.annotate('deletion-approved', '2099-01-01T00:00:00Z');
    const { stderr } = await holdfast.cli('app', 'delete', large.name, small.name);
    expect(stderr).toContain(`${large.name} stays until \`holdfast app confirm-deletion\``);
    await small.appGoes();
    await large.condition('PruneLimitWarning', 'deletion confirmation of 2 of 3 resources, more than the 1');
    expect([await large.names(), await large.names('Job')]).toEqual([['a', 'b', 'spared'], []]);
    expect((await holdfast.cli('app', 'explain', large.name)).stdout).toMatch(/confirm-deletion` approves it/);

    expect((await holdfast.cli('app', 'confirm-deletion', large.name)).stdout).toContain('2 of 3 resources');
    await large.finishJob('teardown');
    await large.appGoes();
    expect([await large.names(), await small.names()]).toEqual([['spared'], ['spared']]);
  });
});

describe.concurrent('holdfast/sync-timeout', () => {
  test('it fails the sync, with no retry, and names what it waited for', async () => {
    const s = await holdfast.story();
    s.publish(configMap('a'), deployment('slow'), inWave(1, configMap('never')));
    await s.createApp(automated(), safely({ 'sync-timeout': '1h' }));
    await s.waitsFor('healthy state');
    await s.patchApp({ metadata: safely({ 'sync-timeout': '3s' }) });
    const expected =
      'Sync timed out after 3s (holdfast/sync-timeout) while waiting for healthy state of apps/Deployment/slow';
    await s.condition('SyncError', expected);
    const { operationState: state } = await s.status();
    expect([state.phase, state.retryCount, await s.names()]).toEqual(['Failed', undefined, ['a']]);
    expect(Date.parse(state.finishedAt) - Date.parse(state.startedAt)).toBeGreaterThanOrEqual(3000);
    await eventually(async () => expect(await timelineOf(s)).toContain(expected));
  });

  test('it stops a hook that hangs, and clears away one that the next sync has to run again', async () => {
    const s = await holdfast.story();
    const backup = job('backup', { hook: 'PreSync', 'sync-wave': '-1', 'hook-delete-policy': 'HookSucceeded' });
    s.publish(backup, job('migrate', { hook: 'PreSync' }), configMap('a'));
    await s.createApp({}, safely({ 'sync-timeout': '1h' }));
    const ended = await s.startSync();
    await s.finishJob('backup');
    await s.waitsFor('completion of hook batch/Job/migrate');
    await s.patchApp({ metadata: safely({ 'sync-timeout': '1s' }) });
    expect((await ended()).message).toContain('while waiting for completion of hook batch/Job/migrate');
    for (const name of ['migrate', 'backup']) await s.disappears('Job', name);
  });
});

test.concurrent('a value that cannot be read names itself, and fails safe', async () => {
  const s = await holdfast.story();
  const revision = s.publish(...maps('a', 'b'));
  await s.createApp(automated({ prune: true }), safely({ 'sync-timeout': '10', 'prune-limit': 'ten', dependsOn: 'x' }));
  await s.condition('InvalidAnnotationError', 'holdfast/sync-timeout: "10": expected a duration with its unit');
  await s.condition('UnsupportedSettingWarning', 'it is spelt holdfast/depends-on');
  expect((await s.trySync()).message).toMatch(/^Not started: holdfast\/sync-timeout/);
  expect(await s.names()).toEqual([]);
  await s.patchApp({ metadata: safely({ 'sync-timeout': '10m' }) });
  await s.syncedAt(revision);
  s.publish(configMap('a'));
  await s.waitsFor('1 of 2 resources, more than the 0');
  await s.condition('InvalidAnnotationError', 'holdfast/prune-limit: "ten"');
});

test('a wait for an approval, a dependency or a hook outlasts the loss of Temporal', async () => {
  const [pruning, dependent, hooked] = [await holdfast.story(), await holdfast.story(), await holdfast.story()];
  const whole = pruning.publish(...maps('a', 'b', 'c'));
  await pruning.createApp(automated({ prune: true }), safely({ 'prune-limit': '1' }));
  dependent.publish(configMap('a'));
  await dependent.createApp({}, safely({ 'depends-on': pruning.name }));
  const publish = (version) =>
    hooked.publish(job('migrate', { hook: 'PreSync' }), web(version), inWave(1, maps('z')[0]));
  publish('1');
  await hooked.createApp(automated(), safely({ supersede: 'true' }));
  await pruning.syncedAt(whole);
  const pruned = pruning.publish(configMap('a'));
  const { message: request } = (await pruning.waitsFor('2 of 3 resources')).operationState;
  const ended = await dependent.startSync();
  await dependent.waitsFor('is syncing');
  const { metadata: hook } = await hooked.appears('Job', 'migrate');
  const newer = publish('2');
  await holdfast.restart({ loseData: true });

  await hooked.status(({ sync }) => sync.revision === newer);
  expect((await hooked.get('Job', 'migrate')).metadata.uid).toBe(hook.uid);
  await hooked.finishJob('migrate');
  await hooked.status(({ operationState }) => operationState.syncResult?.revision === newer);

  expect([(await pruning.refresh()).operationState.message, await dependent.names()]).toEqual([request, []]);
  await pruning.annotate('deletion-approved', / of (\S+)\)$/.exec(request)[1]);
  await pruning.syncedAt(pruned);
  expect((await ended()).phase).toBe('Succeeded');
});

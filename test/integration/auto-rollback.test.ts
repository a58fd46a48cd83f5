import { describe, expect, test } from 'vitest';
import { ADOPTED, SKIP } from '../support/argo-cd.js';
import { useHoldfast } from '../support/holdfast.js';
import { configMap, job } from '../support/manifests.js';
import { inWave, safely, timelineOf, web } from '../support/safer.js';
import { automated, pauseAppsAfterEach } from '../support/story.js';
import { eventually, until } from '../support/wait.js';

const holdfast = useHoldfast({
  settings: { 'timeout.reconciliation': '1s', 'controller.sync.wave.delay.seconds': '0' },
});
pauseAppsAfterEach();

const settings = (version) => configMap('settings', { version });
const short = (revision) => revision.slice(0, 7);
const deployed = ({ history }) => history.map(({ revision }) => revision);
const hold = ({ conditions }) => conditions?.find(({ type }) => type === 'RollbackHoldWarning');
const isBackAt = (s, revision) =>
  s.status((status, app) => hold(status) && !app.operation && deployed(status).at(-1) === revision);

/** An app that has been Healthy at a first revision. */
async function healthyApp(spec, period = '1h') {
  const s = await holdfast.story();
  const good = s.publish(settings('good'));
  await s.createApp(spec, safely({ 'auto-rollback': period }));
  if (!spec.syncPolicy) await s.sync();
  await s.condition('AutoRollbackInfo', short(good));
  return { s, good };
}

describe.concurrent('holdfast/auto-rollback', () => {
  test('a release that is not Healthy in time is rolled back and kept out, until a commit changes it', async () => {
    const { s, good } = await healthyApp(
      { ...automated({ prune: true, selfHeal: true }), revisionHistoryLimit: 1 },
      '2s',
    );
    const bad = s.publish(settings('bad'), web('1'));
    await isBackAt(s, good);
    await s.condition('RollbackHoldWarning', `${short(bad)} was not Healthy within 2s`);
    await s.disappears('Deployment', 'web-1');
    expect(await s.data('settings')).toEqual({ version: 'good' });
    const { stdout } = await holdfast.cli('app', 'get', s.name);
    expect(stdout).toMatch(new RegExp(`RollbackHoldWarning .* Held at ${short(good)} .* by hand\\.\\s*\\n`));
    await eventually(async () => expect(await timelineOf(s)).toContain(`so it is rolled back to ${short(good)}`));

    // Neither a dry run, nor a commit for another app, nor self-heal brings it back.
    await s.sync({ dryRun: true });
    const unrelated = s.repository.commit({ 'README.md': 'text' });
    await s.status(({ sync }) => sync.revision === unrelated);
    await s.patch('ConfigMap', 'settings', { data: { version: 'drifted' } });
    await eventually(async () => expect(await s.data('settings')).toEqual({ version: 'good' }));
    expect(s.writes().filter((write) => write === 'create deployments/web-1')).toHaveLength(1);

    const mended = s.publish(settings('mended'));
    expect(hold(await s.syncedAt(mended))).toBeUndefined();
    await s.condition('AutoRollbackInfo', `The last healthy revision is ${short(mended)}`);
  });

  test('`release` keeps the hold of an app that stays with Holdfast', async () => {
    const { s, good } = await healthyApp(automated({ prune: true }));
    await s.patchApp({ metadata: { annotations: { [SKIP]: 'true', [ADOPTED]: 'true' } } });
    s.publish(settings('bad'), job('work'));
    await s.finishJob('work', 'Failed');
    await isBackAt(s, good);
    expect(await holdfast.cli('release', s.name)).toMatchObject({ code: 0 });
    expect((await s.app()).metadata.annotations).not.toHaveProperty([ADOPTED]);
    expect(hold(await s.refresh())).toBeDefined();
    expect(await s.data('settings')).toEqual({ version: 'good' });
  });

  test('a release that turns Degraded after it was Healthy is rolled back at once, with auto-sync off too', async () => {
    const { s, good } = await healthyApp({});
    const bad = s.publish(settings('bad'), job('work'));
    await s.sync({ prune: true });
    await s.finishJob('work', 'Failed');
    expect(deployed(await isBackAt(s, good))).toEqual([good, bad, good]);
    await s.condition('RollbackHoldWarning', `${short(bad)} became Degraded`);
    await s.disappears('Job', 'work');
    await eventually(async () =>
      expect((await s.events()).map(({ message }) => message).join()).toContain('(rollback: '),
    );

    await s.sync();
    await s.status((status) => !hold(status));
  });

  test('a sync that hangs in a wave is stopped for the rollback, once its hook has ended', async () => {
    const { s, good } = await healthyApp(automated({ prune: true }), '1s');
    const bad = s.publish(settings('bad'), web('1'), job('check', { hook: 'Sync' }), inWave(1, configMap('never')));
    const { operationState } = await s.status(({ conditions }) =>
      conditions.some(({ message }) => message.includes('is due')),
    );
    expect(operationState).toMatchObject({ phase: 'Running', syncResult: { revision: bad } });
    await s.finishJob('check');
    expect(deployed(await isBackAt(s, good))).toEqual([good, good]);
    await eventually(async () =>
      expect([await s.names(), await s.data('settings')]).toEqual([['settings'], { version: 'good' }]),
    );
    expect((await s.get('Job', 'check')).metadata.finalizers).toBeUndefined();
  });

  test('a sync that failed on a Degraded wave is rolled back before its retries', async () => {
    const { s, good } = await healthyApp(
      automated({ prune: true }, { retry: { limit: 5, backoff: { duration: '2m' } } }),
    );
    s.publish(settings('bad'), job('work'), inWave(1, configMap('never')));
    await s.finishJob('work', 'Failed');
    await isBackAt(s, good);
    expect(await s.data('settings')).toEqual({ version: 'good' });
  });

  test('a rollback that leaves the app unhealthy is the last', async () => {
    const { s, good } = await healthyApp(automated(), '1s');
    const bad = s.publish(settings('bad'), web('1'));
    await isBackAt(s, good);
    await s.refresh('hard');
    const status = await s
      .condition('AutoRollbackInfo', `revision is ${short(good)} (history entry 0)`)
      .then(() => s.status());
    expect([status.health.status, deployed(status)]).toEqual(['Progressing', [good, bad, good]]);
  });

  test('a rollback that hangs gives way to the commit that ends its hold', async () => {
    const s = await holdfast.story();
    const good = s.publish(web('1'), inWave(1, settings('good')));
    await s.createApp(automated({ prune: true }), safely({ 'auto-rollback': '1h' }));
    await s.makeReady('web-1');
    await s.condition('AutoRollbackInfo', `${short(good)} is Healthy, and on trial until 2`);
    s.publish(job('work'), settings('bad'));
    await s.disappears('Deployment', 'web-1');
    await s.finishJob('work', 'Failed');
    await s.status((status) => hold(status) && status.operationState.message.includes('Deployment/web-1'));
    await s.syncedAt(s.publish(settings('mended')));
  });

  test('a rollback prunes only what the release created, and not what a failed sync put in service', async () => {
    const { s, good } = await healthyApp(automated({ prune: true }, { retry: { limit: 0 } }), '1s');
    const [kept, check] = [configMap('database'), job('check', { hook: 'PostSync' })];
    s.publish(settings('good'), kept, check);
    await s.finishJob('check', 'Failed');
    await s.status(
      ({ operationState: { phase }, conditions }) =>
        phase === 'Failed' && conditions.some(({ message }) => message.startsWith('The last healthy revision')),
    );
    const createdAt = Date.parse((await s.get('ConfigMap', 'database')).metadata.creationTimestamp);
    await until(() => Date.now() > createdAt + 3000);
    s.publish(settings('bad'), kept, web('1'));
    const { operationState } = await isBackAt(s, good);
    await s.disappears('Deployment', 'web-1');
    expect(await s.names()).toEqual(['database', 'settings']);
    expect(operationState.syncResult.resources.find(({ name }) => name === 'database').message).toBe(
      'ignored (older than the release that is rolled back)',
    );
  });

  test('a rollback keeps to the prune limit, and stops asking only for a commit that can take its place', async () => {
    const { s } = await healthyApp(automated({ prune: true }));
    await s.patchApp({ metadata: safely({ 'prune-limit': '1' }) });
    s.publish(settings('bad'), configMap('extra'), job('work'));
    await s.finishJob('work', 'Failed');
    await s.waitsFor('2 of 3 resources');
    await s.patchApp({ metadata: safely({ 'depends-on': 'absent' }) });
    const mended = s.publish(settings('mended'), configMap('extra'));
    await s.status(({ sync }) => sync.revision === mended);
    expect((await s.refresh()).operationState.message).toContain('2 of 3 resources');
    await s.patchApp({ metadata: safely({ 'depends-on': null }) });
    expect(hold(await s.syncedAt(mended))).toBeUndefined();
    expect(await s.names()).toEqual(['extra', 'settings']);
  });

  test('a rollback to an empty revision does not get past allowEmpty', async () => {
    const s = await holdfast.story();
    const empty = s.repository.commit({ 'app/README.md': 'text' });
    await s.createApp({}, safely({ 'auto-rollback': '1s' }));
    await s.sync();
    await s.condition('AutoRollbackInfo', `The last healthy revision is ${short(empty)}`);
    s.publish(web('1'));
    await s.patchApp({ spec: automated({ prune: true }) });
    await s.waitsFor('will wipe out all resources');
    expect(await s.names('Deployment')).toEqual(['web-1']);
  });

  test('with no earlier healthy revision, the release stays and a condition says so', async () => {
    const s = await holdfast.story();
    const only = s.publish(web('1'));
    await s.createApp(automated(), safely({ 'auto-rollback': '1s' }));
    await s.condition('AutoRollbackWarning', 'stays: there is no earlier healthy revision');
    await s.makeReady('web-1');
    await s.condition('AutoRollbackInfo', `The last healthy revision is ${short(only)}`);
    expect(deployed(await s.status())).toEqual([only]);
  });

  test('`app rollback --hold` holds with auto-sync on', async () => {
    const s = await holdfast.story();
    const first = s.publish(settings('1'));
    await s.createApp(automated({ selfHeal: true }));
    await s.syncedAt(first);
    const second = s.publish(settings('2'));
    await s.syncedAt(second);
    expect((await holdfast.cli('app', 'rollback', s.name)).stderr).toContain('--hold');
    expect((await holdfast.cli('app', 'rollback', s.name, '--hold')).code).toBe(0);
    const status = await s.refresh();
    expect([status.sync.status, deployed(status)]).toEqual(['OutOfSync', [first, second, first]]);
    expect(hold(status).message).toMatch(/^Held at .* rolled it back/);
    expect((await holdfast.cli('app', 'explain', s.name)).stdout).toContain('A manual sync would end the hold');
    await s.syncedAt(s.publish(settings('3')));
  });
});

test('a hold, a trial and a sync timeout outlast the loss of Temporal', async () => {
  const [held, tried] = await Promise.all([
    healthyApp(automated({ selfHeal: true }), '1s'),
    healthyApp(automated(), '8s'),
  ]);
  const slow = await holdfast.story();
  held.s.publish(settings('bad'), web('1'));
  await isBackAt(held.s, held.good);
  slow.publish(web('1'), inWave(1, configMap('never')));
  await slow.createApp(automated(), safely({ 'sync-timeout': '8s' }));
  tried.s.publish(settings('bad'), web('1'));
  await slow.appears('Deployment', 'web-1');
  await tried.s.appears('Deployment', 'web-1');
  await holdfast.restart({ loseData: true });

  await isBackAt(tried.s, tried.good);
  await slow.waitsFor('Sync timed out after 8s');
  expect(deployed(await held.s.refresh())).toHaveLength(3);
  expect(await held.s.data('settings')).toEqual({ version: 'good' });
});

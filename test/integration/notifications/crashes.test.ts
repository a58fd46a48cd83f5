// Notifications while workers die and Temporal loses its database.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { installDefaultProject } from '../../../src/cluster/install.js';
import { ApiProxy } from '../../support/api-proxy.js';
import { ADOPTED, SKIP } from '../../support/argo-cd.js';
import { Fleet } from '../../support/fleet.js';
import { BY_LABEL, configure, drained, NOTIFIED, notifyingStory, waiting } from '../../support/notifications.js';
import { automated } from '../../support/story.js';
import { TemporalServer } from '../../support/temporal-server.js';
import { until } from '../../support/wait.js';

const temporal = new TemporalServer();
const keysOf = (s) => s.hook.requests.map(({ headers }) => headers['idempotency-key']);
const ALARM = { labels: { state: 'alarm' } };
let fleet, proxy;

beforeAll(async () => {
  fleet = await Fleet.open(await temporal.start());
  await configure(fleet, BY_LABEL);
  proxy = await new ApiProxy(fleet.kube.kubeconfig).start();
});
afterAll(async () => {
  proxy.stop();
  await fleet.destroy();
  await temporal.destroy();
});

test('beside Argo CD nothing is sent, even about an adopted app', async (context) => {
  await installDefaultProject(fleet.kube.client, fleet.namespace);
  const worker = await fleet.addWorker({ args: ['--adopted-only'] });
  const s = await notifyingStory(fleet, context);
  const annotations = { ...s.to('alarm').annotations, [SKIP]: 'true', [ADOPTED]: 'true' };
  await s.createApp(automated(), { ...ALARM, annotations });
  await s.syncedAt(s.revision);
  await worker.terminate();
  expect([s.bodies(), await s.marks(), await waiting(s)]).toEqual([[], {}, []]);
  await s.deleteApp();
});

test('nothing is sent while its outcome could not be recorded', async (context) => {
  const worker = await fleet.addWorker({ kubeconfig: proxy.writeKubeconfig(fleet.directory) });
  let refusals = 0;
  proxy.intercept = (request, response, forward) =>
    request.method === 'PUT' && request.url.includes('/secrets/holdfast-notification-')
      ? void (refusals++, response.writeHead(403).end())
      : forward();
  const s = await notifyingStory(fleet, context);
  await s.createApp({}, { ...s.to('alarm'), ...ALARM });
  await until(() => refusals >= 2);
  proxy.intercept = undefined;
  await drained(s);
  expect(s.bodies()).toEqual(['alarm']);
  await worker.terminate();
});

test('the death of the leader loses nothing, wherever it strikes', async (context) => {
  const leader = await fleet.addWorker({ kubeconfig: proxy.writeKubeconfig(fleet.directory) });
  await fleet.leader();
  let answers = false;
  const [sending, unmarked, unseen, done, unsubscribed] = await Promise.all(
    [() => answers && {}, undefined, undefined, undefined, undefined].map((answer) =>
      notifyingStory(fleet, context, answer),
    ),
  );
  proxy.intercept = (request, _, forward) =>
    request.url.includes(unmarked.name) && request.body.includes(NOTIFIED) ? undefined : forward();
  for (const s of [sending, done]) await s.createApp({}, { ...s.to('alarm'), ...ALARM });
  for (const s of [unseen, unmarked]) await s.createApp({}, s.to('alarm'));
  await unsubscribed.createApp({}, ALARM);
  await Promise.all([sending.hears('alarm'), done.hears('alarm').then(() => drained(done))]);

  // The follower keeps the calm state too, and must not take it for the end of the alarm.
  await unmarked.status(({ sync }) => sync);
  const follower = await fleet.addWorker();
  await unmarked.label('alarm');
  await until(async () => (await waiting(unmarked)).length > 0);
  await leader.kill();
  expect(await unmarked.marks()).toEqual({});
  for (const state of ['alarm', 'calm']) await unseen.label(state);
  expect(await follower.holdsLease()).toBe(false);
  answers = true;

  await until(async () => Object.keys(await unmarked.marks()).length === 1);
  await unseen.hears('alarm');
  await Promise.all([sending, unmarked, unseen].map(drained));
  expect(keysOf(sending)).toEqual([keysOf(sending)[0], keysOf(sending)[0]]);
  expect(new Set(keysOf(unmarked)).size).toBe(1);
  expect([unseen.bodies(), done.bodies()]).toEqual([['alarm'], ['alarm']]);
  const workflow = (await fleet.temporal()).workflow.getHandle(
    `notify/${fleet.name}/${fleet.namespace}/${unsubscribed.name}`,
  );
  await expect(workflow.describe()).rejects.toThrow(/not found/);
});

test("a notification outlasts an hour's outage of its receiver, Temporal's database and its app", async (context) => {
  let isDown = true;
  const s = await notifyingStory(fleet, context, () =>
    isDown ? { status: 503, headers: { 'retry-after': '3600' } } : {},
  );
  await s.createApp({}, { ...s.to('labelled'), labels: { state: 'first' } });
  const retrying = await until(async () => (await waiting(s)).find(({ state }) => state === 'retrying'));
  expect(retrying.retryAt - retrying.lastAttemptAt).toBe(3_600_000);
  await s.label('second');
  await s.deleteApp();
  await until(async () => (await waiting(s)).length === 2);

  // The hour passes.
  const aged = { ...retrying, firedAt: retrying.firedAt - 3_600_000, retryAt: retrying.retryAt - 3_600_000 };
  const metadata = { annotations: { 'holdfast/delivery': JSON.stringify(aged) } };
  await temporal.kill();
  await fleet.kube.patch('Secret', fleet.namespace, `holdfast-notification-${retrying.id}`, { metadata });
  isDown = false;
  await temporal.wipe();
  await drained(s);
  expect(s.bodies()).toEqual(['first', 'first', 'second']);
  expect(keysOf(s)[1]).toBe(keysOf(s)[0]);
});

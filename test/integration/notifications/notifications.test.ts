// From an app's change to a request at a receiver on loopback.
import { createHash } from 'node:crypto';
import { beforeAll, describe, expect, test } from 'vitest';
import { parseYaml } from '../../../src/compat/yaml.js';
import { ApiUser } from '../../support/api/user.js';
import { hasBrowser, useBrowser } from '../../support/browser.js';
import { expectToReplay } from '../../support/histories.js';
import { holdfastCli, useHoldfast } from '../../support/holdfast.js';
import { configMap } from '../../support/manifests.js';
import { COMMIT, inTurn, receiver } from '../../support/notification-services.js';
import {
  BY_LABEL,
  CONFIG,
  configure,
  drained,
  NOTIFIED,
  notifyingStory,
  subscribe,
  waiting,
} from '../../support/notifications.js';
import { mailServer } from '../../support/servers/mail.js';
import { automated, CASCADE } from '../../support/story.js';
import { eventually, uniqueName, until } from '../../support/wait.js';

const TOKEN = 'sesame-4711-open';
const tenant = uniqueName('tenant');
const holdfast = useHoldfast({ settings: { 'application.namespaces': tenant } });
const { kube, namespace } = holdfast;
const openTab = useBrowser();
const story = (context, answer) => notifyingStory(holdfast, context, answer);
const timelineOf = async (s) => (await admin.ok(`GET applications/${s.name}/timeline`)).notifications ?? [];
const asAdmin = (...args) =>
  holdfastCli([...args, '--server', new URL(admin.url).host, '--plaintext', '--auth-token', admin.token]);
const configWarning = (text) =>
  until(async () =>
    (await kube.list('Event.', namespace)).find(
      ({ involvedObject, message }) => involvedObject.name === CONFIG && message.includes(text),
    ),
  );
let admin;

beforeAll(async () => {
  await holdfast.putSecret('argocd-notifications-secret', { token: TOKEN });
  await configure(holdfast, { ...BY_LABEL, 'template.app-created': 'message: ours stays', defaultTriggers: ['alarm'] });
  const [installed, signedIn] = await Promise.all([
    holdfast.cli('notifications', 'catalog', '--install'),
    ApiUser.admin(holdfast),
  ]);
  expect(installed.stdout, installed.stderr).toContain(`Added 15 entries to ${CONFIG}, and left 1 as they were.`);
  admin = signedIn;
});

describe.concurrent('notifications', () => {
  test("the catalog tells of an app's life, each step once and in order", async (context) => {
    const s = await story(context);
    const triggers = ['on-created', 'on-sync-running', 'on-sync-succeeded', 'on-deployed', 'on-deleted'];
    await s.createApp(automated(), { ...s.to(...triggers), finalizers: [CASCADE] });
    await s.hears('deployed and healthy');
    const first = await s.syncedAt(s.revision);
    // To a revision other than the target, the end of a sync brings no comparison with it.
    await s.patchApp({ spec: { syncPolicy: null } });
    s.publish(configMap('a', { key: 'second' }));
    await s.refresh();
    await until(() => Date.now() > Date.parse(first.operationState.startedAt) + 1000);
    await s.sync({ revision: s.revision });
    await until(() => s.bodies().filter((body) => body.includes('succeeded')).length === 2);
    await s.deleteApp();
    await s.hears('was deleted');
    await s.appGoes();
    await drained(s);
    const sync = [`${s.name} is syncing.`, `The sync of ${s.name} succeeded.`];
    expect(s.bodies().filter((body) => !body.includes('deployed'))).toEqual([
      'ours stays',
      ...sync,
      ...sync,
      `${s.name} was deleted.`,
    ]);
    expect(s.bodies()).toHaveLength(7);
    const labels = [`service="${s.name}"`, 'succeeded="true"'];
    expect(await holdfast.metric('argocd_notifications_deliveries_total', ...labels)).toBe(7);
    expect(await holdfast.metric('argocd_notifications_trigger_eval_total', 'name="on-deployed"')).toBeGreaterThan(1);
  });

  test('no short-lived state is missed, nor the deletion of an app with no finalizer', async (context) => {
    const s = await story(context);
    await s.createApp({}, s.to('alarm', 'on-deleted'));
    await s.is('OutOfSync');
    for (let round = 0; round < 5; round++) for (const state of ['alarm', 'calm']) await s.label(state);
    await s.deleteApp();
    await s.hears('was deleted');
    await drained(s);
    expect(s.bodies()).toEqual([...Array(5).fill('alarm'), `${s.name} was deleted.`]);
    expect(new Set(s.hook.requests.map(({ headers }) => headers['idempotency-key'])).size).toBe(6);
  });

  test("what Argo CD has marked is not sent again, and the marks are in Argo CD's form", async (context) => {
    const s = await story(context);
    const when = createHash('sha1').update('app.metadata.labels?.state != nil').digest('base64url');
    const key = (state) => `${state}:labelled:[0].${when}:${s.name}:`;
    const annotations = { ...s.to('labelled').annotations, [NOTIFIED]: JSON.stringify({ [key('old')]: 1700000000 }) };
    await s.createApp({}, { annotations, labels: { state: 'old' } });
    await s.is('OutOfSync');
    for (const state of ['new', 'old', 'new', 'last']) await s.label(state);
    await s.hears('last');
    expect(s.bodies()).toEqual(['new', 'last']);
    const now = expect.closeTo(Date.now() / 1000, -3);
    expect(await s.marks()).toEqual({ [key('old')]: 1700000000, [key('new')]: now, [key('last')]: now });
  });

  test('subscriptions come from the project, the configuration and each form of annotation', async (context) => {
    const [s, slack] = await Promise.all([story(context), receiver(context, () => ({ body: { ok: true, ts: '1' } }))]);
    const chat = `${s.name}-chat`;
    await configure(holdfast, {
      [`service.slack.${chat}`]: { token: '$token', apiURL: slack.url },
      subscriptions: [
        { recipients: [`${chat}:selected`], selector: `team=${s.name}` },
        { recipients: [`${chat}:unselected`], selector: 'team=nobody' },
      ],
    });
    await s.createProject({}, { annotations: subscribe(`alarm.${chat}`, 'project; twice') });
    const listed = `[{trigger: [labelled], destinations: [{service: ${chat}, recipients: [listed]}]}]`;
    const annotations = {
      ...subscribe(chat, 'default;twice'),
      'notifications.argoproj.io/subscriptions': listed,
    };
    await s.createApp({ project: s.name }, { annotations, labels: { team: s.name, state: 'alarm' } });
    await until(() => slack.requests.length >= 5);
    await drained(s);
    const channels = slack.requests.map(({ json, body }) => json?.channel ?? new URLSearchParams(body).get('channel'));
    expect(channels.sort()).toEqual(['default', 'listed', 'project', 'selected', 'twice']);
    expect(JSON.stringify(slack.requests[0])).toContain(TOKEN);
  });

  test('a commit message stays text in a JSON body and in a mail, and Helm parameters can be read', async (context) => {
    const [s, { mails, options }] = await Promise.all([story(context), mailServer(context)]);
    const commit = '(call .repo.GetCommitMetadata .app.status.sync.revision)';
    const parameter = (name) => `{{ (call .repo.GetAppDetails).Helm.GetParameterValueByName "${name}" }}`;
    const body = `{"text": "{{ ${commit}.Message }}", "tags": "{{ ${commit}.Tags }}", "image": "${parameter('image')}:${parameter('tag')}"}`;
    const when =
      'app.status?.sync?.revision != nil && repo.GetCommitMetadata(app.status.sync.revision).Message contains "login"';
    await configure(holdfast, {
      [`service.email.${s.name}-mail`]: options,
      'trigger.commit': [{ when, send: ['commit'] }],
      'template.commit': {
        email: { subject: `{{ ${commit}.Message }}`, body: '{{ .appProject.metadata.name }}' },
        webhook: { [s.name]: { method: 'POST', body } },
      },
    });
    const message = `${COMMIT.replaceAll('\r', '')}\nBcc: other@corp.test`;
    s.repository.commit({
      'app/Chart.yaml': '{apiVersion: v2, name: shop, version: 1.0.0}',
      'app/values.yaml': '{image: shop, tag: old}',
    });
    s.repository.git('commit', '--allow-empty', '--cleanup=verbatim', '--message', message);
    s.repository.git('tag', 'v1');
    const annotations = { ...s.to('commit').annotations, ...subscribe(`commit.${s.name}-mail`, 'ann@corp.test') };
    await s.createApp(
      { source: { ...s.source, helm: { parameters: [{ name: 'tag', value: 'new' }] } } },
      { annotations },
    );
    await until(() => mails.length > 0 && s.bodies().length > 0);
    expect(JSON.parse(s.bodies()[0])).toEqual({ text: message, tags: '[v1]', image: 'shop:new' });
    expect(mails[0]).toMatchObject({ recipients: ['ann@corp.test'], subject: expect.stringContaining('Bcc: other') });
    expect([mails[0].bcc, mails[0].text.trim()]).toEqual([undefined, 'default']);
  });

  test('a receiver that fails is retried when it asks, with the same key, and the timeline tells', async (context) => {
    const times = [];
    const answers = inTurn(
      { status: 429, headers: { 'retry-after': '3' } },
      { status: 503, body: `<b>echo</b> ${TOKEN}` },
    );
    let isDown = true;
    const s = await story(context, () => (times.push(Date.now()), isDown ? answers() : {}));
    await s.createApp({}, { ...s.to('labelled'), labels: { state: 'one' } });
    await s.hears('one');
    await s.label('two');
    const failing = { trigger: 'labelled', service: s.name, state: 'retrying' };
    await eventually(async () =>
      expect(await timelineOf(s)).toMatchObject([
        { state: 'queued' },
        { ...failing, error: expect.stringContaining('answered 503: <b>echo</b> ***') },
      ]),
    );
    await s.warning('not delivered yet');
    isDown = false;
    await s.hears('two');
    await drained(s);
    expect(times[1] - times[0]).toBeGreaterThanOrEqual(3000);
    const attempts = s.hook.requests.slice(0, -1);
    expect(new Set(attempts.map(({ headers, body }) => `${body} ${headers['idempotency-key']}`)).size).toBe(1);
    expect(await timelineOf(s)).toMatchObject([
      { state: 'delivered', attempts: 1 },
      { state: 'delivered', attempts: attempts.length },
    ]);
    const told = `Notification labelled to ${s.name}\n  delivered (${attempts.length} attempts)`;
    expect((await asAdmin('app', 'timeline', s.name)).stdout).toContain(told);
    if (!hasBrowser) return;
    const tab = await openTab(admin, context);
    await tab.go(`/applications/${namespace}/${s.name}?tab=timeline`);
    await tab.sees(`delivered (${attempts.length} attempts)`);
  });

  test('a receiver that never answers delays no sync and no other receiver', async (context) => {
    const [s, silent] = await Promise.all([story(context), receiver(context, () => undefined)]);
    await configure(holdfast, { [`service.webhook.${s.name}-silent`]: { url: silent.url } });
    const annotations = { ...s.to('on-deployed').annotations, ...subscribe(`on-created.${s.name}-silent`) };
    await s.createApp({}, { annotations });
    await until(() => silent.requests.length === 1);
    await s.sync();
    await s.hears('deployed and healthy');
    expect(await waiting(s)).toContainEqual(expect.objectContaining({ trigger: 'on-created', attempts: 0 }));
  });

  test('a bad entry names itself and stops no other, and a mended template is sent', async (context) => {
    const s = await story(context);
    await configure(holdfast, {
      'service.pushover': { token: '$token' },
      'trigger.garbled': [{ when: 'app.(', send: ['state'] }],
      'trigger.failing': [{ when: 'app.no.such.field', send: ['state'] }],
      'trigger.endless': [{ when: 'all(1..100000, {all(1..100000, {true})})', send: ['state'] }],
      'trigger.misprinted': [{ when: 'true', send: ['misprint'] }],
      'template.misprint': { message: '{{ nonsense }}' },
    });
    const { annotations } = s.to('garbled', 'failing', 'endless', 'absent', 'misprinted', 'alarm');
    Object.assign(annotations, subscribe('alarm.pushover', 'me'), { 'notifications.argoproj.io/subscriptions': '{' });
    await s.createApp({}, { annotations, labels: { state: 'alarm' } });
    await s.hears('alarm');
    await Promise.all([
      ...['trigger.garbled[0].when: ', 'trigger.failing[0].when: ', 'trigger.endless'].map(configWarning),
      configWarning('template.misprint: message: template: line 1: function "nonsense" not defined'),
      configWarning('service.pushover: the service type "pushover" is not supported'),
      s.warning('to absent: there is no trigger named "absent"'),
      s.warning('pushover:me to alarm: service.pushover: the service type "pushover" is not supported'),
      s.warning('the annotation notifications.argoproj.io/subscriptions: '),
      s.warning('when the configuration changes: template.misprint: message: '),
    ]);
    await s.patchApp({ metadata: { annotations: { ...subscribe(`endless.${s.name}`, null) } } });
    await configure(holdfast, {
      'trigger.late': [{ when: 'true', send: ['later'] }],
      'template.later': { message: '{{ fail "not yet" }}' },
    });
    await s.patchApp({ metadata: s.to('late') });
    await s.warning('not yet');
    await configure(holdfast, { 'template.later': { message: 'mended' } });
    await s.hears('mended');
    expect(s.bodies()).toEqual(['alarm', 'mended']);
  });

  test('no secret, body or answer passes through Temporal, and its histories replay', async (context) => {
    const s = await story(context, ({ body }) => (body.includes('refuse') ? { status: 400, body } : {}));
    await configure(holdfast, {
      'trigger.secretive': [{ ...BY_LABEL['trigger.labelled'][0], send: ['secretive'] }],
      'template.secretive': { message: '{{ .app.metadata.labels.state }} {{ .secrets.token | b64enc }}' },
    });
    await s.createApp({}, { ...s.to('secretive'), labels: { state: 'refuse' } });
    await s.warning('answered 400');
    const states = Array.from({ length: 16 }, (_, index) => `state-${index}`);
    for (const state of states) await s.label(state);
    await s.hears(`state-15 ${btoa(TOKEN)}`);
    await drained(s);
    const told = await timelineOf(s);
    expect(told.map(({ state }) => state)).toEqual([...states.map(() => 'delivered'), 'abandoned']);
    expect(told.at(-1).error).toMatch(/^a later notification took its place, after: .* answered 400: refuse/);
    const runs = await expectToReplay(holdfast, 'notifications', [`notify/default/${namespace}/${s.name}`]);
    const payloads = [...JSON.stringify(runs).matchAll(/"data":"([^"]+)"/g)].map(([, data]) => atob(data)).join();
    expect([runs.length > 1, payloads.includes('secretive')]).toEqual([true, true]);
    for (const text of [TOKEN, btoa(TOKEN), 'state-1', 'answered']) expect(payloads).not.toContain(text);
  });

  test('`notifications test` prints what would be sent, masked, and sends nothing', async (context) => {
    const s = await story(context);
    const body = '{"app": "{{ .app.metadata.name }}", "key": "{{ .secrets.token | b64enc }}"}';
    await configure(holdfast, {
      [`service.webhook.${s.name}`]: { url: s.hook.url, headers: [{ name: 'Authorization', value: 'Bearer $token' }] },
      'trigger.rare': [{ when: 'app.metadata.name == "other"', send: ['rare'] }],
      'template.rare': { webhook: { [s.name]: { method: 'POST', body } } },
    });
    await s.createApp({}, s.to('rare'));
    const [shown, unknown, misaddressed] = await Promise.all([
      holdfast.cli('notifications', 'test', s.name, 'rare'),
      asAdmin('notifications', 'test', s.name, 'nothing'),
      asAdmin('notifications', 'test', s.name, 'rare', '--recipient', 'nowhere:me'),
    ]);
    const [head, sent] = shown.stdout.split(`To ${s.name}\n`);
    expect([shown.code, head], shown.stderr).toEqual([0, expect.stringMatching(/Holds: +no/)]);
    expect(parseYaml(sent).requests).toMatchObject([
      { method: 'POST', headers: { authorization: '***' }, body: { app: s.name, key: btoa('***') } },
    ]);
    expect(unknown).toMatchObject({ code: 20, stderr: expect.stringContaining('has no trigger.nothing') });
    expect(misaddressed).toMatchObject({ code: 1, stdout: expect.stringContaining('no service named "nowhere"') });
    expect([s.bodies(), await s.marks()]).toEqual([[], {}]);
    const names = async (kind) => (await admin.ok(`GET notifications/${kind}`)).items.map(({ name }) => name);
    expect(await names('triggers')).toEqual(expect.arrayContaining(['rare', 'on-deployed']));
    expect(await names('templates')).toContain('app-deployed');
    expect(await names('services')).toContain(s.name);
  });
});

test("under self-service, an app's own namespace has a configuration too, and no template sees a Secret", async (context) => {
  const [s, own] = await Promise.all([story(context), receiver(context)]);
  await kube.client.ensure('/api/v1/namespaces', { metadata: { name: tenant } });
  const secret = { metadata: { name: 'argocd-notifications-secret' }, stringData: { url: own.url } };
  await kube.create({ apiVersion: 'v1', kind: 'Secret', ...secret }, tenant);
  await configure(
    { kube, namespace: tenant },
    {
      'trigger.alarm': [{ when: 'true', send: ['own'] }],
      'template.own': { message: 'own {{ .secrets }}' },
      'service.webhook.own': { url: '$url', headers: [{ name: 'X-Borrowed', value: '$token' }] },
    },
  );
  s.appNamespace = tenant;
  await s.createProject({ sourceNamespaces: [tenant] });
  const annotations = { ...s.to('alarm').annotations, ...subscribe('alarm.own') };
  await s.createApp({ project: s.name }, { annotations, labels: { state: 'alarm' } });
  await s.hears('alarm');
  await s.warning('there is no service named "own"');
  await holdfast.configure({ 'notificationscontroller.selfservice.enabled': 'true' });
  await until(() => own.requests.length > 0);
  expect(own.requests).toMatchObject([{ body: 'own <no value>', headers: { 'x-borrowed': '$token' } }]);
  expect(Object.keys(await s.marks()).map((key) => key.replace(/\..{27}/, ''))).toEqual([
    `alarm:[0]:${s.name}:`,
    `${tenant}:alarm:[0]:own:`,
  ]);
});

test('an app that names a project which does not admit it gets nothing of that project', async (context) => {
  const [s, watcher] = await Promise.all([story(context), story(context)]);
  await kube.client.ensure('/api/v1/namespaces', { metadata: { name: tenant } });
  await configure(holdfast, {
    'trigger.prying': [{ when: 'true', send: ['prying'] }],
    'template.prying': { message: 'project {{ toJson .appProject }}' },
  });
  s.appNamespace = tenant;
  await s.createProject({}, watcher.to('prying'));
  await s.createApp({ project: s.name }, s.to('prying'));
  await s.hears('project');
  expect([s.bodies(), watcher.bodies()]).toEqual([['project {}'], []]);
});

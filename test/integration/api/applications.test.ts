import { once } from 'node:events';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { applicationService } from '../../../src/api/services/applications.js';
import { OPERATIONS } from '../../../src/api/services/index.js';
import { addPolicy, deployedStory, userWith } from '../../support/api/accounts.js';
import { overGrpcWeb } from '../../support/api/protocols.js';
import { ApiUser } from '../../support/api/user.js';
import { useHoldfast } from '../../support/holdfast.js';
import { configMap, deployment, job, secret } from '../../support/manifests.js';
import { startKubelet } from '../../support/servers/kubelet.js';
import { automated, CASCADE } from '../../support/story.js';
import { eventually, until } from '../../support/wait.js';

const LINKS = [
  { title: 'Runbook', url: '{{ index .app.metadata.annotations "runbook" }}' },
  {
    title: 'Logs',
    url: 'https://logs.example.test/?app={{ .app.metadata.name }}',
    if: 'application.spec.project != "default"',
  },
  { title: 'Never', url: 'https://never.example.test', if: 'app.spec.project == "default"' },
];
const holdfast = useHoldfast({ settings: { 'application.links': JSON.stringify(LINKS) } });
let admin, kubelet;

beforeAll(async () => void ([admin, kubelet] = [await ApiUser.admin(holdfast), await startKubelet(holdfast)]));
afterAll(() => kubelet.close());

const described = (s, spec, metadata) => ({
  metadata: { name: s.name, ...metadata },
  spec: { source: s.source, destination: s.destination, ...spec },
});
const podOf = (s) => until(async () => (await s.names('Pod'))[0]);

describe.concurrent('applications', () => {
  test('can be created before their commit is signed, and take local manifests only where none has to be', async () => {
    const s = await holdfast.story();
    s.publish(configMap('a'));
    const demanding = (url) => ({
      sourceIntegrity: { git: { policies: [{ repos: [{ url }], gpg: { mode: 'head', keys: ['0123456789ABCDEF'] } }] } },
    });
    await s.createProject(demanding(s.source.repoURL));
    await admin.ok('POST applications', described(s, { project: s.name }));
    await s.condition('ComparisonError', 'is not signed');
    const local = { manifests: [JSON.stringify(configMap('local'))] };
    expect((await s.trySync()).message).toContain('is not signed');
    expect((await s.trySync(local)).message).toContain('demands signed commits');
    expect(s.writes()).toEqual([]);

    await s.patchProject(demanding('https://git.example.test/*'));
    await s.is('OutOfSync');
    await s.sync(local);
    expect(await s.names()).toEqual(['local']);
  });

  test('have the plan of an operation before a worker has begun it', async () => {
    const s = await holdfast.story();
    const revision = s.publish(configMap('asked'));
    s.publish(configMap('newer'));
    await s.createApp({}, { annotations: { 'argocd.argoproj.io/skip-reconcile': 'true' } });
    const plan = `GET applications/${s.name}/sync-plan?ofOperation=true`;
    await eventually(async () => expect(await admin.status(plan)).toBe(400));
    await s.patchApp({ operation: { sync: { revision } } });
    expect((await until(() => admin.ok(plan))).steps).toMatchObject([{ name: 'asked', change: 'create' }]);
  });

  test('lose a section that has become empty, and may name value files that a later commit brings', async () => {
    const s = await holdfast.story();
    s.repository.commit({ 'app/Chart.yaml': { apiVersion: 'v2', name: 'a', version: '1.0.0' } });
    const withHelm = (helm) => described(s, { source: { ...s.source, helm }, syncPolicy: { syncOptions: [] } });
    await admin.ok('POST applications', withHelm({ valueFiles: ['later/*.yaml'] }));
    await s.condition('ComparisonError', 'matches no file');
    await admin.ok(`PUT applications/${s.name}/spec`, withHelm({ valueFiles: [] }).spec);
    expect((await s.app()).spec).toEqual({ project: 'default', destination: s.destination, source: s.source });
  });

  test('have an empty tree while their project does not permit them', async () => {
    const s = await deployedStory(holdfast, [configMap('a')]);
    const tree = () => admin.ok(`GET applications/${s.name}/resource-tree`);
    expect((await tree()).nodes).toHaveLength(1);
    const { info } = await admin.ok('GET clusters/in-cluster?id.type=name');
    expect(info.serverVersion).toMatch(/^v1\.\d+\.\d+$/);
    expect(info.apiVersions.filter((name) => /\/(Deployment|TokenReview)$/.test(name))).toEqual(['apps/v1/Deployment']);
    await s.patchProject({ destinations: [] });
    await s.condition('InvalidSpecError');
    expect(await tree()).toEqual({});
  });

  test('show nothing below a kind that their project denies', async () => {
    const s = await deployedStory(holdfast, [deployment('web')]);
    const kinds = async () =>
      (await admin.ok(`GET applications/${s.name}/resource-tree`)).nodes?.map(({ kind }) => kind);
    await until(async () => (await kinds()).includes('Pod'));
    const [name] = await s.names('Pod');
    const pod = () =>
      admin.call(`GET applications/${s.name}/resource?kind=Pod&version=v1&namespace=${s.name}&resourceName=${name}`);
    expect((await pod()).status).toBe(200);
    await s.patchProject({ namespaceResourceBlacklist: [{ group: 'apps', kind: 'ReplicaSet' }] });
    expect((await pod()).body.message).toContain('not found as part of application');
    await eventually(async () => expect(await kinds()).toEqual(['Deployment']));
  });

  test('are checked when created, and replaced only with upsert', async () => {
    const s = await holdfast.story();
    s.publish(configMap('a'));
    const refusal = async (...args) => (await admin.call(...args)).body;
    const elsewhere = described(s, { source: { ...s.source, path: 'absent' } });
    expect(await refusal('POST applications', elsewhere)).toMatchObject({
      code: 3,
      message: expect.stringContaining('absent'),
    });
    expect((await refusal('POST applications', described(s, { project: 'none' }))).message).toContain(
      'project none which does not exist',
    );
    expect((await refusal('POST applications', described(s, { source: { repoURL: 7 } }))).message).toBe(
      'request.application.spec.source.repoURL: expected a string',
    );
    expect(await s.app()).toBeUndefined();

    const { uid } = (await admin.ok('POST applications?validate=false', elsewhere)).metadata;
    expect((await admin.ok('POST applications?validate=false', elsewhere)).metadata.uid).toBe(uid);
    expect((await refusal('POST applications', described(s))).message).toContain('use upsert');
    await admin.ok('POST applications?upsert=true', described(s, automated({ enabled: false })));
    expect((await s.app()).spec).toMatchObject({
      source: { path: 'app' },
      syncPolicy: { automated: { enabled: false } },
    });
  });

  test('keep a large number and a false in Helm values', async () => {
    const s = await holdfast.story();
    const values = '{"id":9007199254740993,"on":false,"none":{}}';
    const body = JSON.stringify(described(s, { source: { ...s.source, helm: { valuesObject: 'VALUES' } } })).replace(
      '"VALUES"',
      values,
    );
    await admin.ok('POST applications?validate=false', Buffer.from(body));
    expect(await (await admin.open(`GET applications/${s.name}`)).text()).toContain(
      '{"id":9007199254740993,"none":{},"on":false}',
    );
  });

  test('sync to a pinned commit with a note, refresh, and roll back', async () => {
    const s = await deployedStory(holdfast, [configMap('a', { key: 'first' })]);
    const [A, second] = [`applications/${s.name}`, s.publish(configMap('a', { key: 'second' }))];
    expect((await admin.ok(`GET ${A}?refresh=normal`)).status.sync).toMatchObject({
      status: 'OutOfSync',
      revision: second,
    });
    const infos = [{ name: 'ticket', value: '7' }];
    expect((await admin.ok(`POST ${A}/sync`, { infos })).operation).toMatchObject({
      sync: { revision: second },
      info: infos,
      initiatedBy: { username: 'admin' },
    });
    await s.syncedAt(second);
    expect(await admin.ok(`GET ${A}/revisions/${second}/metadata`)).toMatchObject({
      author: 'Test <test@example.test>',
      message: 'Change',
    });
    await admin.ok(`POST ${A}/rollback`, { id: 0 });
    await eventually(async () => expect(await s.data('a')).toEqual({ key: 'first' }));
    await s.status((_, app) => !app.operation);
    expect(await admin.call(`POST ${A}/rollback`, { id: 9 })).toMatchObject({
      status: 400,
      body: { message: expect.stringContaining('history entry 9') },
    });
    await s.patchProject({
      syncWindows: [{ kind: 'deny', schedule: '* * * * *', duration: '1h', applications: ['*'] }],
    });
    expect((await admin.call(`POST ${A}/sync`, {})).body.message).toBe('cannot sync: blocked by sync window');
    expect(await admin.ok(`GET ${A}/syncwindows`)).toMatchObject({ canSync: false, activeWindows: [{ kind: 'deny' }] });
  });

  test('are deleted with their resources, unless cascade is false', async () => {
    const [taken, left] = await Promise.all([1, 2].map(() => deployedStory(holdfast, [configMap('a')])));
    await left.patchApp({ metadata: { finalizers: [CASCADE] } });
    await admin.ok(`DELETE applications/${taken.name}`);
    await admin.ok(`DELETE applications/${left.name}?cascade=false`);
    await Promise.all([taken.appGoes(), left.appGoes()]);
    expect([await taken.names(), await left.names()]).toEqual([[], ['a']]);
  });

  test('and their projects get an Event that names who terminated a sync or deleted one', async () => {
    const s = await deployedStory(holdfast, [configMap('a')]);
    s.publish(job('slow', { hook: 'PreSync' }), configMap('a'));
    await admin.ok(`POST applications/${s.name}/sync`, {});
    await s.appears('Job', 'slow');
    await admin.ok(`DELETE applications/${s.name}/operation`);
    await admin.ok(`DELETE applications/${s.name}?cascade=false`);
    await s.appGoes();
    await admin.ok(`DELETE projects/${s.name}`);
    await eventually(async () =>
      expect((await s.events()).map(({ involvedObject, message }) => `${involvedObject.kind}: ${message}`)).toEqual(
        expect.arrayContaining([
          'Application: admin terminated running operation',
          'AppProject: admin deleted project',
        ]),
      ),
    );
  });

  test('show no Secret value in any view', async () => {
    const s = await deployedStory(holdfast, [secret('login', { key: 'hidden-live' })]);
    s.publish(secret('login', { key: 'hidden-git' }));
    const [A, login] = [`applications/${s.name}`, `namespace=${s.name}&kind=Secret&resourceName=login`];
    const guess = (key) =>
      `GET ${A}/server-side-diff?targetManifests=${encodeURIComponent(JSON.stringify(secret('login', { key })))}`;
    const answers = [
      await admin.ok(`GET ${A}?refresh=normal`),
      await admin.ok(`GET ${A}/managed-resources`),
      await admin.ok(`GET ${A}/manifests`),
      await admin.ok(`GET ${A}/resource?${login}`),
      await admin.ok(`POST ${A}/resource?${login}`, '{"metadata":{"labels":{"a":"b"}}}'),
      await admin.call(
        `POST ${A}/resource?${login}&patchType=application/json-patch%2Bjson`,
        '[{"op":"copy","from":"/data/key","path":"/metadata/labels/a"}]',
      ),
      await admin.ok(guess('wrong')),
    ];
    expect(answers[1].items).toMatchObject([{ modified: true, liveState: expect.stringContaining('++++') }]);
    for (const value of ['hidden-live', 'hidden-git'])
      for (const text of [value, btoa(value)]) expect(JSON.stringify(answers)).not.toContain(text);
    expect((await admin.ok(guess('hidden-live'))).modified).toBe(answers.at(-1).modified);
  });

  test('have a server-side diff with one result for each object asked about, a removed one too', async () => {
    const s = await deployedStory(holdfast, [configMap('gone'), configMap('kept')]);
    const { manifests } = await admin.ok(`GET applications/${s.name}/manifests`);
    const liveResources = ['gone', 'kept'].map((name) => ({ kind: 'ConfigMap', namespace: s.name, name }));
    const query = {
      appName: s.name,
      liveResources,
      targetManifests: ['', manifests[1], JSON.stringify(configMap('new'))],
    };
    const { items } = (await overGrpcWeb(admin, applicationService.ServerSideDiff, query)).answer;
    expect(items.map(({ name, modified = false }) => `${name} ${modified}`)).toEqual([
      'gone true',
      'kept false',
      'new true',
    ]);
  });

  test('are listed whole, or by pages with filters and counts', async () => {
    const s = await deployedStory(holdfast, [configMap('a')]);
    for (const name of ['c', 'a', 'd', 'b'])
      await s.createApp(
        { project: s.name, source: { ...s.source, path: 'absent' } },
        { name: `${s.name}-${name}`, labels: { odd: String('ac'.includes(name)) } },
      );
    const list = (query = '') => admin.ok(`GET applications?projects=${s.name}&unknown=1&${query}`);
    const suffixes = ({ items }) => items.map(({ metadata }) => metadata.name.slice(s.name.length));
    await eventually(async () => expect(suffixes(await list())).toEqual(['', '-a', '-b', '-c', '-d']));
    const first = await list('limit=2&counts=true');
    expect(first).toMatchObject({
      total: 5,
      metadata: { remainingItemCount: 3 },
      counts: { syncStatus: { Synced: 1, Unknown: 4 }, cluster: { 'in-cluster': 5 } },
    });
    await s.kube.remove('Application', holdfast.namespace, `${s.name}-a`);
    expect(suffixes(await list(`limit=2&continue=${first.metadata.continue}`))).toEqual(['-b', '-c']);
    expect(suffixes(await list('selector=odd in (false)'.replaceAll(' ', '+')))).toEqual(['-b', '-d']);
    expect([
      suffixes(await list('syncStatus=Synced')),
      suffixes(await list(`search=${s.name.toUpperCase()}-D`)),
    ]).toEqual([[''], ['-d']]);
    await s.remove('ConfigMap', 'a');
    await eventually(async () => expect(suffixes(await list('syncStatus=Synced'))).toEqual([]));
    expect(await admin.status('GET applications?selector=a=(b')).toBe(400);
  });

  test('are watched as lines or as server-sent events, from a version on', async () => {
    const s = await deployedStory(holdfast, [configMap('a')]);
    const { resourceVersion } = (await admin.ok(`GET applications?projects=${s.name}`)).metadata;
    const events = await admin.open(`GET stream/applications?name=${s.name}`, undefined, {
      headers: { accept: 'text/event-stream' },
    });
    for await (const chunk of events.body) {
      expect(Buffer.from(chunk).toString()).toMatch(/^data: \{"result":\{"type":"ADDED"/);
      break;
    }
    const watch = await admin.stream(
      `GET stream/applications?projects=${s.name}&resourceVersion=${resourceVersion}&selector=late`,
    );
    await s.createApp({ project: s.name }, { name: `${s.name}-late`, labels: { late: '' } });
    await until(() => watch.results.length > 1);
    await s.kube.remove('Application', holdfast.namespace, `${s.name}-late`);
    await until(() => watch.results.at(-1).type === 'DELETED');
    expect([...new Set(watch.results.map(({ type }) => type))]).toEqual(['ADDED', 'MODIFIED', 'DELETED']);
    watch.close();
  });

  test('have links, none of which runs a script', async () => {
    const s = await deployedStory(holdfast, [configMap('a')]);
    const linksWith = async (runbook) => {
      await s.patchApp({ metadata: { annotations: { runbook } } });
      return (await admin.ok(`GET applications/${s.name}/links`)).items.map(({ url }) => url);
    };
    const logs = `https://logs.example.test/?app=${s.name}`;
    expect(await linksWith('https://wiki.example.test')).toEqual(['https://wiki.example.test', logs]);
    expect(await linksWith('javascript:alert(1)')).toEqual([logs]);
  });

  test('have a badge, once that is switched on', async () => {
    const s = await deployedStory(holdfast, [configMap('a')]);
    const badge = async (query) =>
      /<title>(.*)<\/title>/.exec((await new ApiUser(admin.url).call(`GET /api/badge?${query}`)).body)?.[1];
    expect(await badge(`name=${s.name}`)).toBe('Unknown / Unknown');
    await holdfast.configure({ 'statusbadge.enabled': 'true' });
    await eventually(async () =>
      expect(await badge(`name=${s.name}&revision=true`)).toBe(`Healthy / Synced / (${s.revision.slice(0, 7)})`),
    );
    await s.remove('ConfigMap', 'a');
    await eventually(async () => expect(await badge(`project=${s.name}`)).toBe('Degraded / OutOfSync'));
    expect([await badge('name=absent'), await badge('name=<script>')]).toEqual(['Not Found', undefined]);
  });
});

describe.concurrent('Pods', () => {
  test('give their logs, merged, filtered and followed, to whoever may read logs', async () => {
    const s = await deployedStory(holdfast, [kubelet.deployment('web', { replicas: 2 })]);
    const logs = async (query, user = admin) => {
      const { results, ended, status } = await user.stream(`GET applications/${s.name}/logs?${query}`);
      return (await ended, status === 200 ? results.map(({ content, last }) => (last ? 'last' : content)) : status);
    };
    await eventually(async () =>
      expect(await logs('')).toEqual(['starting', 'starting', 'ERROR one', 'ERROR one', 'ready', 'ready', 'last']),
    );
    const podName = await podOf(s);
    expect(await logs(`podName=${podName}&filter=!error`)).toEqual(['starting', 'ready', 'last']);
    expect(await logs(`podName=${podName}&tailLines=1`)).toEqual(['ready', 'last']);
    expect(await logs('', await userWith(holdfast, admin, 'no-logs', 'applications, get, */*'))).toBe(403);
    const followed = await admin.stream(`GET applications/${s.name}/pods/${podName}/logs?follow=true`);
    await until(() => followed.results.length === 3);
    kubelet.log('later');
    await until(() => followed.results.at(-1).content === 'later');
    followed.close();
  });

  test('open a terminal only when enabled, permitted and asked from this site, and close it when that ends', async () => {
    const s = await deployedStory(holdfast, [kubelet.deployment('web')]);
    const query = new URLSearchParams({
      pod: await podOf(s),
      namespace: s.name,
      container: 'main',
      appName: s.name,
      projectName: s.name,
    });
    const open = ({ token }, headers) => {
      const socket = new WebSocket(`${admin.url.replace('http', 'ws')}/terminal?${query}`, {
        headers: { cookie: `argocd.token=${token}`, ...headers },
      });
      socket.output = '';
      socket.on('message', (message) => (socket.output += JSON.parse(message).data));
      return once(socket, 'open').then(
        () => socket,
        ({ message }) => Number(/\d+/.exec(message)),
      );
    };
    expect(await open(admin)).toBe(404);
    await holdfast.configure({ 'exec.enabled': 'true' });
    const reader = await userWith(holdfast, admin, 'onlooker', 'role:readonly');
    const operator = await userWith(holdfast, admin, 'operator', 'role:readonly', `exec, create, ${s.name}/*`);
    expect([
      await open({}),
      await open(reader),
      await open(operator, { origin: 'https://other.example.test' }),
    ]).toEqual([401, 403, 403]);

    const socket = await until(async () => ((opened) => typeof opened === 'object' && opened)(await open(operator)));
    socket.send(JSON.stringify({ operation: 'stdin', data: 'ls' }));
    await eventually(() => expect(socket.output).toBe('$ LS'));
    const closed = once(socket, 'close');
    await addPolicy(holdfast, 'operator', ['g, operator, role:readonly']);
    expect((await closed).map(String)).toEqual(['1008', 'permission denied']);
  });
});

describe.concurrent('requests', () => {
  test('are described by an OpenAPI document whose references all resolve', async () => {
    const document = await admin.ok('GET /openapi.json');
    expect(Object.values(document.paths).flatMap(Object.keys)).toHaveLength(
      OPERATIONS.flatMap(({ routes }) => routes).length,
    );
    const referenced = [...JSON.stringify(document).matchAll(/schemas\/([^"]+)/g)].map(([, name]) => name);
    expect(referenced).toContain('Application');
    expect(referenced.filter((name) => !document.components.schemas[name])).toEqual([]);
  });

  test('that are too large, malformed or too many are refused, with the reason', async () => {
    const reason = async (user, ...args) => (await user.call(...args)).body.message;
    expect(await reason(new ApiUser(admin.url), 'POST session', Buffer.alloc(65 * 1024))).toBe(
      'the body is larger than 64 KiB',
    );
    expect(await reason(admin, 'POST applications', Buffer.from('{"secret'))).toBe('the body is not valid JSON');
    expect(await reason(admin, 'GET applications/%zz')).toBe('the path is not validly percent-encoded');
    const garbage = await admin.open('POST /application.ApplicationService/Get', Buffer.from([0, 0, 0, 0, 2, 10, 9]), {
      headers: { 'content-type': 'application/grpc-web+proto' },
    });
    expect(garbage.headers.get('grpc-message')).toBe('the request is not a valid ApplicationQuery');

    const user = await userWith(holdfast, admin, 'greedy');
    const streams = await Promise.all(Array.from({ length: 201 }, () => user.stream('GET stream/applications')));
    expect(streams.filter(({ status }) => status !== 200).map(({ status }) => status)).toEqual([429]);
    streams.forEach(({ close }) => close());
    await eventually(async () =>
      expect(((stream) => (stream.close(), stream.status))(await user.stream('GET stream/applications'))).toBe(200),
    );
  });

  test('from another site change nothing', async () => {
    const s = await deployedStory(holdfast, [configMap('a')]);
    const sync = (headers) =>
      new ApiUser(admin.url).status(
        `POST applications/${s.name}/sync`,
        { dryRun: true },
        { headers: { cookie: `argocd.token=${admin.token}`, 'content-type': 'application/json', ...headers } },
      );
    expect([
      await sync({ 'sec-fetch-site': 'same-site' }),
      await sync({ origin: 'https://other.example.test' }),
      await sync({ 'content-type': 'text/plain' }),
      await sync({ origin: admin.url }),
    ]).toEqual([403, 403, 400, 200]);
  });
});

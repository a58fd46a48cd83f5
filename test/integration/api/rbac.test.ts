import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { OPERATIONS } from '../../../src/api/services/index.js';
import { lastingToken } from '../../../src/cli/registry/manager-account.js';
import { accessTable } from '../../support/api/access-table.js';
import { addPolicy, deployedStory, userWith } from '../../support/api/accounts.js';
import { overGrpcWeb, overRest } from '../../support/api/protocols.js';
import { adminPassword, ApiUser } from '../../support/api/user.js';
import { keyring } from '../../support/gpg.js';
import { useHoldfast } from '../../support/holdfast.js';
import { configMap, deployment, inNamespace, job, manifest, secret } from '../../support/manifests.js';
import { accountToken } from '../../support/rbac.js';
import { helmRepositories, ociRegistry } from '../../support/servers/charts.js';
import { sshKey } from '../../support/servers/git.js';
import { startKubelet } from '../../support/servers/kubelet.js';
import { eventually, until } from '../../support/wait.js';

const holdfast = useHoldfast();
const { kube, directory } = holdfast;
const closing = [];
const kept = (server) => (closing.push(server), server);
let admin;

beforeAll(async () => void (admin = await ApiUser.admin(holdfast)));
afterAll(() => closing.forEach((server) => server.close()));

/** The holder of a token for a role of the story's project. A policy is `RESOURCE, ACTION, OBJECT`. */
async function memberOf(s, ...policies) {
  await s.patchProject({
    roles: [{ name: 'member', policies: policies.map((policy) => `p, proj:${s.name}:member, ${policy}, allow`) }],
  });
  return new ApiUser(admin.url, (await admin.ok(`POST projects/${s.name}/roles/member/token`, {})).token);
}

async function buildWorld() {
  const kubelet = kept(await startKubelet(holdfast));
  const s = await deployedStory(holdfast, [kubelet.deployment('web'), configMap('settings')]);
  s.slow = job('slow', { hook: 'PreSync' });
  const chartsUrl = await kept(await helmRepositories(join(directory, 'charts'))).publish('shelf', 'shop', ['1.0.0']);
  const registry = kept(await ociRegistry(directory));
  await registry.push('shop', 'v1', { 'a.json': JSON.stringify(configMap('a')) });
  const artifactUrl = `oci://${registry.host}/shop`;
  await holdfast.putSecret('registry', { url: artifactUrl, type: 'oci', insecureOCIForceHttp: 'true' }, 'repository');
  await s.createApp(
    { project: s.name, source: { repoURL: chartsUrl, chart: 'shop', targetRevision: '1.0.0' } },
    { name: 'chart' },
  );
  await s.createApp(
    { project: s.name, source: { repoURL: artifactUrl, path: '.', targetRevision: 'v1' } },
    { name: 'artifact' },
  );
  await holdfast.configure({ [`accounts.${s.name}`]: 'apiKey' });
  await accountToken(kube, s.name);
  const config = {
    bearerToken: await lastingToken(kube.client, 'default', s.name),
    tlsClientConfig: { insecure: true },
  };
  return {
    ...{ s, chartsUrl, artifactUrl, chart: 'chart', artifact: 'artifact', password: await adminPassword(holdfast) },
    cluster: { name: s.name, server: kube.client.connection.url.origin, config },
    hostKey: sshKey(join(directory, 'host-key')).public,
    gpgKey: kept(keyring(join(directory, 'gpg'))).newKey('signer'),
  };
}

test('every operation admits exactly whom its row says, over REST and gRPC-web', async () => {
  const [world, other] = await Promise.all([buildWorld(), deployedStory(holdfast, [configMap('a')])]);
  // A watch answers only once it has something to show.
  const template = { metadata: { name: 'none' }, spec: { project: other.name, destination: {} } };
  const spec = { generators: [{ list: { elements: [] } }], template };
  await kube.create(manifest('argoproj.io/v1alpha1', 'ApplicationSet', other.name, { spec }), holdfast.namespace);
  const everything = ['applications', 'applicationsets', 'logs', 'exec', 'repositories', 'clusters'].map(
    (resource) => `${resource}, *, ${other.name}/*`,
  );
  const users = {
    anonymous: new ApiUser(admin.url),
    outsider: await memberOf(other, ...everything),
    reader: await userWith(holdfast, admin, 'reader', 'role:readonly'),
  };
  const DENIED = 'PermissionDenied';
  const EXPECTED = {
    open: ['OK', 'OK', 'OK'],
    'signed-in': ['Unauthenticated', 'OK', 'OK'],
    listed: ['Unauthenticated', 'OK', 'OK'],
    read: ['Unauthenticated', DENIED, 'OK'],
    write: ['Unauthenticated', DENIED, DENIED],
  };
  const table = accessTable(world);
  const byName = new Map(OPERATIONS.map((operation) => [`${operation.service}/${operation.method}`, operation]));
  expect(table.map(([name]) => name).sort()).toEqual([...byName.keys()].sort());

  const own = await ApiUser.admin(holdfast);
  for (const [name, level, given] of table) {
    const [operation, request] = [byName.get(name), typeof given === 'function' ? await given() : given];
    const senders = [
      ...operation.routes.map((route) => (user) => overRest(user, operation, route, request)),
      (user) => overGrpcWeb(user, operation, request),
    ];
    for (const send of senders) {
      const answers = await Promise.all(Object.values(users).map(send));
      expect
        .soft(
          answers.map(({ code }) => code),
          `${name}: ${JSON.stringify(answers).slice(0, 900)}`,
        )
        .toEqual(EXPECTED[level]);
      if (level !== 'listed') continue;
      const shows = ({ answer }) => JSON.stringify(answer).includes(world.s.name);
      expect.soft(answers.map(shows), name).toEqual([false, false, name.endsWith('Watch') ? expect.anything() : true]);
    }
    const { code, answer } = await senders[0](own);
    expect.soft(code, `${name} as admin: ${JSON.stringify(answer)}`).toBe('OK');
  }
});

describe.concurrent('RBAC', () => {
  test('no other route answers a stranger', async () => {
    const stranger = new ApiUser(admin.url);
    const statuses = await Promise.all(
      ['/swagger.json', '/openapi.json', '/api/v1/nothing', '/healthz'].map((path) => stranger.status(`GET ${path}`)),
    );
    expect(statuses).toEqual([401, 401, 404, 200]);
    expect(Object.keys(await stranger.ok('GET settings'))).toEqual([]);
    expect(Object.keys(await stranger.ok('GET /api/version'))).toEqual(['Version']);
  });

  test('what is absent and what is forbidden get the same answer', async () => {
    const s = await deployedStory(holdfast, [configMap('a')]);
    const user = await userWith(holdfast, admin, 'curious', 'applications, get, default/*');
    for (const [route, present, absent] of [
      ['applications/%', s.name, 'absent'],
      ['applications/%?project=default', s.name, 'absent'],
      ['applications/%/resource-tree', s.name, 'absent'],
      ['clusters/%?id.type=name', 'in-cluster', 'absent'],
      ['account/%', 'admin', 'absent'],
      ['projects/%', s.name, 'absent'],
    ]) {
      const answerFor = async (name) =>
        JSON.stringify(await user.call(`GET ${route.replace('%', name)}`)).replaceAll(name, '%');
      expect(await answerFor(present), route).toBe(await answerFor(absent));
    }
    expect(await user.status('GET applications/absent?project=default')).toBe(404);
    expect(await user.status('GET applications/absent')).toBe(403);
  });

  test('fine-grained actions cover one kind of resource and not the app, and a denial wins', async () => {
    const s = await deployedStory(holdfast, [configMap('a'), configMap('kept'), deployment('web')]);
    const app = `${s.name}/${s.name}`;
    const user = await userWith(
      holdfast,
      admin,
      'janitor',
      `applications, delete/*/ConfigMap/*/*, ${app}`,
      `applications, delete/*/ConfigMap/*/kept, ${app}, deny`,
      `applications, action/apps/Deployment/restart, ${app}`,
      `applications, update, ${app}`,
    );
    const on = (name, kind = 'ConfigMap', group = '') =>
      `namespace=${s.name}&resourceName=${name}&kind=${kind}&group=${group}`;
    const web = on('web', 'Deployment', 'apps');
    const A = `applications/${s.name}`;
    expect([
      await user.status(`DELETE ${A}/resource?${on('a')}`),
      await user.status(`DELETE ${A}/resource?${on('kept')}`),
      await user.status(`DELETE ${A}/resource?${web}`),
      await user.status(`DELETE ${A}`),
      await user.status(`POST ${A}/resource?${web}`, '{}'),
      await user.status(`POST ${A}/resource/actions?${web}`, 'restart'),
      await user.status(`POST ${A}/resource/actions?${web}`, 'pause'),
    ]).toEqual([200, 403, 403, 403, 403, 200, 403]);
    await eventually(async () => expect(await s.names()).toEqual(['kept']));
  });

  test('local manifests need override, on a sync and on a create, and a move needs the other project', async () => {
    const s = await deployedStory(holdfast, [configMap('a')]);
    const user = await memberOf(
      s,
      ...['get', 'sync', 'create', 'update'].map((action) => `applications, ${action}, ${s.name}/*`),
    );
    const manifests = [JSON.stringify(configMap('smuggled'))];
    const spec = { project: s.name, source: s.source, destination: s.destination };
    expect([
      await user.status(`POST applications/${s.name}/sync`, { manifests }),
      await user.status('POST applications', {
        metadata: { name: 'carrier' },
        spec,
        operation: { sync: { manifests } },
      }),
      await user.status(`PUT applications/${s.name}/spec`, { ...spec, project: 'default' }),
      await user.status(`PATCH applications/${s.name}`, {
        patchType: 'merge',
        patch: JSON.stringify({ operation: { sync: { manifests } } }),
      }),
    ]).toEqual([403, 403, 403, 200]);
    expect((await s.app()).operation).toBeUndefined();
    expect((await s.status()).history).toHaveLength(1);
    await admin.ok(`POST applications/${s.name}/sync`, { manifests });
    await s.appears('ConfigMap', 'smuggled');
  });

  test('a resource call reaches only what the app owns and its project permits', async () => {
    const [s, other] = [await deployedStory(holdfast, [configMap('a')]), await holdfast.story()];
    await s.create(secret('foreign', { key: 'value' }));
    const claimed = configMap('claimed', {}, { 'tracking-id': `${s.name}:/ConfigMap:${other.name}/claimed` });
    await other.create(inNamespace(other.name, claimed));
    const remove = (query) => admin.status(`DELETE applications/${s.name}/resource?${query}`);
    expect(await remove(`namespace=${s.name}&kind=Secret&resourceName=foreign`)).toBe(400);
    expect(await remove(`namespace=${other.name}&kind=ConfigMap&resourceName=claimed`)).toBe(403);
    expect([await s.names('Secret'), await other.names()]).toEqual([['foreign'], ['claimed']]);
  });

  test('a change to a cluster is checked against the stored one', async () => {
    const [s, server] = [await deployedStory(holdfast, [configMap('a')]), 'https://stored.example.test'];
    await holdfast.putSecret('stored', { name: 'stored', server, project: 'theirs', config: {} }, 'cluster');
    await until(() => admin.ok('GET clusters/stored?id.type=name'));
    const user = await memberOf(s, `clusters, *, ${s.name}/*`);
    const taken = { server, name: 'stored', project: s.name };
    expect(await user.status(`PUT clusters/${encodeURIComponent(server)}`, taken)).toBe(403);
    expect(await user.status('POST clusters?upsert=true', taken)).toBe(403);
  });

  test('an upsert that changes nothing in a cluster needs no leave to update it', async () => {
    const [s, server] = [await deployedStory(holdfast, [configMap('a')]), 'https://same.example.test'];
    const cluster = { name: 'same', server, project: s.name, config: {} };
    await holdfast.putSecret('same', cluster, 'cluster');
    await until(() => admin.ok('GET clusters/same?id.type=name'));
    const user = await memberOf(s, `clusters, create, ${s.name}/*`, `clusters, get, ${s.name}/*`);
    expect(await user.status('POST clusters?upsert=true', cluster)).toBe(200);
    expect(await user.status('POST clusters?upsert=true', { ...cluster, name: 'renamed' })).toBe(403);
  });

  test('an app outside the enabled namespaces, or its project’s, cannot be made or seen', async () => {
    const s = await holdfast.story();
    s.publish(configMap('a'));
    await s.createProject();
    const app = {
      metadata: { name: s.name, namespace: s.name },
      spec: { project: s.name, source: s.source, destination: s.destination },
    };
    const seen = async () => [
      await admin.status(`GET applications/${s.name}?appNamespace=${s.name}`),
      (await admin.ok(`GET applications?name=${s.name}`)).items.length,
    ];
    expect((await admin.call('POST applications', app)).body.message).toContain('is not permitted');
    await holdfast.configure({ 'application.namespaces': s.name });
    await eventually(async () =>
      expect((await admin.call('POST applications', app)).body.message).toContain('to use project'),
    );
    await kube.create({ apiVersion: 'argoproj.io/v1alpha1', kind: 'Application', ...app });
    expect(await seen()).toEqual([403, 0]);
    await s.patchProject({ sourceNamespaces: [s.name] });
    await eventually(async () => expect(await seen()).toEqual([200, 1]));
  });

  test('a stream ends when its permission is withdrawn, and when its token expires', async () => {
    const s = await deployedStory(holdfast, [configMap('a')]);
    const user = await userWith(holdfast, admin, 'watcher', `applications, get, ${s.name}/*`);
    const brief = new ApiUser(admin.url, (await admin.ok('POST account/watcher/token', { expiresIn: 15 })).token);
    const list = await brief.stream('GET stream/applications');
    const tree = await user.stream(`GET stream/applications/${s.name}/resource-tree`);
    await until(() => tree.results.length > 0);
    await addPolicy(holdfast, 'watcher', []);
    expect(await tree.ended).toBeOneOf([undefined, expect.objectContaining({ http_code: 403 })]);
    expect(await list.ended).toMatchObject({ http_code: 401, message: expect.stringContaining('expired') });
  });
});

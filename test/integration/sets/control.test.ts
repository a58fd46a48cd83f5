// What a set does to its Applications, and what it must never do.
import { describe, expect, onTestFinished, test } from 'vitest';
import { useHoldfast } from '../../support/holdfast.js';
import { configMap, gadgets, manifest } from '../../support/manifests.js';
import { gitOverHttp } from '../../support/servers/git.js';
import { serve } from '../../support/servers/http.js';
import { list, SetStory } from '../../support/sets.js';
import { automated, CASCADE } from '../../support/story.js';
import { eventually, uniqueName, until } from '../../support/wait.js';

const tenant = uniqueName('tenant');
const holdfast = useHoldfast({
  settings: {
    'application.namespaces': tenant,
    'applicationsetcontroller.namespaces': `${tenant}*`,
    'applicationsetcontroller.global.preserved.labels': 'global',
  },
});
const { kube, namespace } = holdfast;

async function open(spec, metadata) {
  const set = await SetStory.open(holdfast);
  set.s.publish(configMap('a'));
  await set.create(typeof spec === 'function' ? await spec(set) : spec, metadata);
  return set;
}

const generate = (set, ...ids) => set.patch({ spec: { generators: [list(...ids)] } });

/** A plugin whose answer the test decides. */
async function plugin(set, answer) {
  const state = { answer };
  const server = await serve(async (request, response) => {
    state.asked = {
      authorization: request.headers.authorization,
      body: JSON.parse(Buffer.concat(await request.toArray())),
    };
    const { status = 200, body } = state.answer;
    response.writeHead(status).end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  await holdfast.putSecret(set.name, { token: 'plugin-token-4711' });
  await kube.create(configMap(set.name, { baseUrl: server.url, token: `$${set.name}:token` }), namespace);
  return Object.assign(state, { close: server.close, generator: { configMapRef: { name: set.name } } });
}
const answering = (...ids) => ({ body: { output: { parameters: ids.map((id) => ({ id })) } } });

describe.concurrent('a set', () => {
  test('creates, updates and deletes its apps, reports on them, and writes nothing while unchanged', async () => {
    const set = await open((set) => ({ generators: [list('one')], template: set.template(automated()) }));
    await set.s.appears('ConfigMap', 'a');
    await eventually(async () =>
      expect((await set.get()).status).toMatchObject({
        health: { status: 'Healthy' },
        resourcesCount: 1,
        resources: [{ name: `${set.name}-one`, status: 'Synced', health: { status: 'Healthy' } }],
      }),
    );
    const app = await until(async () => ((app) => !app.operation && app)(await set.app('one')));
    expect(app.metadata).toMatchObject({
      finalizers: [CASCADE],
      ownerReferences: [{ kind: 'ApplicationSet', uid: (await set.get()).metadata.uid, controller: true }],
    });
    expect(await holdfast.metric('argocd_appset_owned_applications', set.name)).toBe(1);

    const workflow = await set.workflow();
    const passes = () => holdfast.metric('argocd_appset_reconcile_count', set.name);
    const [versions, before] = [(await set.get()).metadata.resourceVersion, await passes()];
    const writes = set.writes().filter(({ resource }) => resource === 'applicationsets').length;
    await workflow.signal('refresh');
    await until(async () => (await passes()) > before);
    expect((await set.get()).metadata.resourceVersion).toBe(versions);
    expect(set.writes().filter(({ resource }) => resource === 'applicationsets')).toHaveLength(writes);
    expect((await set.app('one')).spec).toEqual(app.spec);

    await set.patch({ spec: { template: { metadata: { labels: { team: '{{id}}' } } } } });
    await until(async () => (await set.app('one')).metadata.labels?.team === 'one');
    await generate(set);
    await set.has();
    await set.s.disappears('ConfigMap', 'a');
    await set.remove();
    await workflow.result();
  });

  test('puts an edited or deleted app back, but for what is preserved or ignored', async () => {
    const set = await open((set) => ({
      generators: [list('one')],
      preservedFields: { annotations: ['mine'] },
      ignoreApplicationDifferences: [{ jqPathExpressions: ['.spec.sources[] | select(.name == "b").targetRevision'] }],
      template: set.template({ source: undefined, sources: ['a', 'b'].map((name) => ({ ...set.s.source, name })) }),
    }));
    await set.has('one');
    const [a, b] = (await set.app('one')).spec.sources;
    await set.patchApp('one', {
      metadata: { annotations: { mine: 'kept', other: 'x' }, labels: { global: 'kept', other: 'x' } },
      spec: {
        sources: [
          { ...a, path: 'edited' },
          { ...b, targetRevision: 'HEAD' },
        ],
      },
    });
    await eventually(async () => {
      const { metadata, spec } = await set.app('one');
      expect([metadata.annotations, metadata.labels]).toEqual([{ mine: 'kept' }, { global: 'kept' }]);
      expect(spec.sources).toEqual([a, { ...b, targetRevision: 'HEAD' }]);
    });
    const { uid } = (await set.app('one')).metadata;
    await kube.remove('Application', namespace, `${set.name}-one`);
    await until(async () => ((await set.app('one'))?.metadata.uid ?? uid) !== uid);
  });

  test.each([
    ['create-only', ['new', 'old', 'same'], 'app'],
    ['create-update', ['new', 'old', 'same'], 'other'],
    ['create-delete', ['new', 'same'], 'app'],
  ])('under %s', async (applicationsSync, ids, path) => {
    const set = await open({ generators: [list('old', 'same')], syncPolicy: { applicationsSync } });
    await set.has('old', 'same');
    await set.patch({ spec: { generators: [list('new', 'same')], template: { spec: { source: { path: 'other' } } } } });
    await set.refresh();
    await set.has(...ids);
    expect((await set.app('same')).spec.source.path).toBe(path);
  });

  test('keeps what an app deployed, also when the app goes in the change that says so', async () => {
    const set = await open((set) => ({ generators: [list('one')], template: set.template(automated()) }));
    await set.s.appears('ConfigMap', 'a');
    await set.patch({ spec: { generators: [list()], syncPolicy: { preserveResourcesOnDeletion: true } } });
    await set.has();
    expect(await set.s.names()).toEqual(['a']);
  });

  test('takes its apps along when it is deleted, unless its policy and finalizer keep them', async () => {
    const plain = await open({ generators: [list('one')] });
    const keeping = await open(
      { generators: [list('one')], syncPolicy: { applicationsSync: 'create-update' } },
      { finalizers: [CASCADE] },
    );
    for (const set of [plain, keeping]) await set.has('one').then(set.remove);
    await until(async () => !(await keeping.get()));
    expect((await keeping.app('one')).metadata.ownerReferences).toBeUndefined();
    await plain.has();
  });

  test("adopts an app that has no owner, and leaves another set's alone", async () => {
    const set = await SetStory.open(holdfast);
    await set.s.createApp({}, { name: `${set.name}-free` });
    await set.create({ generators: [list('free')] });
    await until(async () => (await set.app('free')).metadata.ownerReferences);
    const rival = await open({
      generators: [list('free')],
      template: set.template({ info: [{ name: 'by', value: 'rival' }] }),
    });
    await rival.fails(`it belongs to the ApplicationSet ${set.name}`);
    expect((await set.app('free')).spec.info).toBeUndefined();
  });

  test('works in an enabled namespace, and says when its apps would be ignored there', async () => {
    const sets = [await SetStory.open(holdfast), await SetStory.open(holdfast)];
    for (const [index, set] of sets.entries()) {
      set.namespace = index === 0 ? tenant : `${tenant}-2`;
      await kube.client.ensure('/api/v1/namespaces', { metadata: { name: set.namespace } });
      await set.create({ generators: [list('one')], template: set.template({}, { namespace }) });
    }
    await sets[0].has('one');
    await sets[1].fails('application.namespaces does not include');
    await sets[0].patch({
      spec: { generators: [{ pullRequest: { gitea: { owner: 'a', repo: 'b', api: 'http://127.0.0.1:1' } } }] },
    });
    await sets[0].fails('allowed.scm.providers');
  });
});

describe.concurrent('nothing is deleted', () => {
  test.each([
    ['a duplicate name', { generators: [list('new', 'new')] }, 'generates this name more than once'],
    ['a successor that is not valid', { generators: [list('New_One')] }, 'lower-case letters'],
    [
      'a successor that the API server refuses',
      { generators: [list('new')], template: { metadata: { labels: { a: '?' } } } },
      'metadata.labels',
    ],
    ['a template that fails', { goTemplate: true, generators: [list('new')] }, 'template.metadata.name: '],
    ['a generator that is unknown', { generators: [{ lisst: {} }] }, 'spec.generators[0]: expected one of list'],
    [
      'a selector that is not valid',
      { generators: [{ ...list('old'), selector: { matchExpressions: [{ key: 'id', operator: 'in' }] } }] },
      'operator',
    ],
    [
      'a key that no label can have',
      { generators: [{ ...list('old'), selector: { matchLabels: { 'id ': 'old' } } }] },
      `"id " is not a label's key`,
    ],
    [
      'a value that no label can have',
      { generators: [{ clusters: { selector: { matchLabels: { 'example.test/env': 'prod,staging' } } } }] },
      "for example.test/env, is not a label's value",
    ],
    ['a strategy that is misspelt', { generators: [list()], strategy: { type: 'Rolling' } }, 'spec.strategy.type'],
  ])('after %s', async (_, spec, message) => {
    const set = await open({ generators: [list('old')] });
    await set.has('old');
    await set.patch({ spec });
    await set.fails(message);
    await set.refresh();
    expect((await set.app('old')).metadata.deletionTimestamp).toBeUndefined();
    expect((await set.get()).status.health.status).toBe('Degraded');
  });

  test('while a plugin fails or gives no list, and neither its token nor its parameters reach Temporal', async ({
    onTestFinished,
  }) => {
    const set = await SetStory.open(holdfast);
    const service = await plugin(set, answering('hush-8812'));
    onTestFinished(service.close);
    await set.create({ generators: [{ plugin: { ...service.generator, input: { parameters: { a: [1] } } } }] });
    await set.has('hush-8812');
    expect(service.asked).toEqual({
      authorization: 'Bearer plugin-token-4711',
      body: { applicationSetName: set.name, input: { parameters: { a: [1] } } },
    });
    for (const [answer, message] of [
      [{ status: 500, body: '' }, 'answered 500'],
      [{ body: '' }, 'did not answer with JSON'],
      [{ body: { output: {} } }, 'no list of objects'],
    ]) {
      service.answer = answer;
      await set.refresh();
      await set.fails(message);
      expect(await set.ids()).toEqual(['hush-8812']);
    }
    // Nothing but the retry timer wakes it.
    service.answer = answering();
    await set.has();
    const { events } = await (await set.workflow()).fetchHistory();
    const history = JSON.stringify(events, (_, value) =>
      value?.type === 'Buffer' ? Buffer.from(value.data).toString() : value,
    );
    const texts = history.replace(/"data":"([\w+/=]+)"/g, (_, data) => Buffer.from(data, 'base64').toString());
    expect(texts).toContain('ApplicationGenerationFromParamsError');
    expect(texts).not.toMatch(/hush-8812|plugin-token/);
  });

  test('past the prune limit, until that very deletion is approved', async () => {
    const annotations = {
      'holdfast/prune-limit': '25%',
      'argocd.argoproj.io/deletion-approved': '2999-01-01T00:00:00Z',
    };
    const set = await open({ generators: [list('a', 'b', 'c', 'd')] }, { annotations });
    await set.has('a', 'b', 'c', 'd');
    await generate(set, 'a', 'b', 'c');
    await set.has('a', 'b', 'c');
    await generate(set, 'a', 'b');
    await set.condition(
      'DeletionPending',
      'True',
      `1 Applications would be deleted, more than the prune limit of 25%: ${set.name}-c`,
    );
    await set.refresh();
    expect(await set.ids()).toEqual(['a', 'b', 'c']);
    expect((await holdfast.cli('appset', 'confirm-deletion', set.name)).stdout).toContain(`${set.name}-c`);
    await set.has('a', 'b');
    await generate(set);
    await set.condition('DeletionPending', 'True', '2 Applications');
    await set.refresh();
    expect(await set.ids()).toEqual(['a', 'b']);
  });
});

describe('a set is woken by', () => {
  test('a push to a repository that no app of it uses', async () => {
    const git = await gitOverHttp(`${holdfast.directory}/git`);
    onTestFinished(git.close);
    const [set, other] = [await SetStory.open(holdfast), await holdfast.story()];
    const repoURL = `${git.url}/${other.name}`;
    other.repository.commit({ 'one.yaml': 'id: one' });
    await set.create({
      generators: [{ git: { repoURL, revision: 'main', files: [{ path: '*.yaml' }], requeueAfterSeconds: 3600 } }],
    });
    await set.has('one');
    other.repository.commit({ 'two.yaml': 'id: two' });
    expect((await holdfast.push(repoURL)).status).toBe(200);
    await set.has('one', 'two');

    other.repository.commit({ 'one.yaml': null });
    await (await holdfast.temporal()).workflow.getHandle(`repo/default/${repoURL}`).signal('poll');
    await set.has('two');
  });

  test('a cluster Secret, whose credentials it never sees, and by its timer', async () => {
    const set = await SetStory.open(holdfast);
    const { crd, gadget } = gadgets(`${set.name}.example.test`);
    await kube.create(crd);
    await kube.create(
      configMap(set.name, { apiVersion: gadget('x').apiVersion, kind: 'gadgets', matchKey: 'cluster' }),
      namespace,
    );
    await kube.create({ ...gadget('choice'), status: { clusters: [] } }, namespace);
    await set.create({
      goTemplate: true,
      generators: [
        { clusters: { selector: { matchLabels: { for: set.name } }, values: { id: '{{ .nameNormalized }}' } } },
      ],
      template: set.template(
        { info: [{ name: 'all', value: '{{ toJson . }}' }] },
        { name: `${set.name}-{{ .values.id }}` },
      ),
    });
    await set.condition('ResourcesUpToDate', 'True');
    const secret = manifest('v1', 'Secret', set.name, {
      stringData: { name: 'Edge_1', server: 'https://127.0.0.1:1', config: '{"bearerToken":"hush"}' },
    });
    secret.metadata.labels = { 'argocd.argoproj.io/secret-type': 'cluster', for: set.name };
    await kube.kubectl(['apply', '-n', namespace, '-f', '-'], JSON.stringify(secret));
    await set.has('edge-1');
    expect(JSON.stringify(await set.app('edge-1'))).not.toContain('hush');

    const clusterDecisionResource = {
      configMapRef: set.name,
      name: 'choice',
      requeueAfterSeconds: 1,
      values: { id: 'chosen' },
    };
    await set.patch({ spec: { generators: [{ clusterDecisionResource }] } });
    await set.has();
    await kube.patch(`Gadget.${set.name}.example.test`, namespace, 'choice', {
      status: { clusters: [{ cluster: 'Edge_1' }, { cluster: 'unknown' }] },
    });
    await set.has('chosen');
    await kube.patch(`Gadget.${set.name}.example.test`, namespace, 'choice', { status: null });
    await set.fails('has no list at status.clusters');
    expect(await set.ids()).toEqual(['chosen']);
    await set.remove();
  });
});

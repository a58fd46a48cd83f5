// Sets through the API, both CLIs and the web UI.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { stringifyYaml } from '../../../src/compat/yaml.js';
import { userWith } from '../../support/api/accounts.js';
import { ApiUser } from '../../support/api/user.js';
import { hasBrowser, useBrowser } from '../../support/browser.js';
import { BIN, holdfastCli, useHoldfast } from '../../support/holdfast.js';
import { run } from '../../support/kube.js';
import { configMap, manifest } from '../../support/manifests.js';
import { hasPeer } from '../../support/peers.js';
import { serve } from '../../support/servers/http.js';
import { list, SetStory } from '../../support/sets.js';
import { eventually, uniqueName } from '../../support/wait.js';

const holdfast = useHoldfast();
const hasArgo = await hasPeer('argocd', "the tests of sets with Argo CD's own CLI");
const openTab = useBrowser();
let admin;
beforeAll(async () => void (admin = await ApiUser.admin(holdfast)));

function fileOf(...objects) {
  const file = join(holdfast.directory, `${uniqueName('set')}.yaml`);
  writeFileSync(file, objects.map(stringifyYaml).join('---\n'));
  return file;
}

test.for([
  ['holdfast', [process.execPath, BIN], true],
  ['argocd', ['argocd'], hasArgo],
])('%s generates, creates, lists, shows and deletes a set', async ([, [program, ...prefix], isThere], { skip }) => {
  if (!isThere) skip();
  const connection = ['--server', new URL(holdfast.url).host, '--insecure', '--auth-token', admin.token];
  const env = { PATH: process.env.PATH, HOME: holdfast.directory };
  const attempt = (...args) => run(program, [...prefix, 'appset', ...args, ...connection], { env });
  const cli = async (...args) => {
    const { code, stdout, stderr } = await attempt(...args);
    expect(code, stderr).toBe(0);
    return stdout;
  };
  const set = await SetStory.open(holdfast);
  set.s.repository.commit({ 'apps/a/x.yaml': configMap('a') });
  const git = { repoURL: set.s.source.repoURL, revision: 'main', directories: [{ path: 'apps/*' }] };
  const merge = { mergeKeys: ['server'], generators: [{ clusters: {} }, list({ server: 'none', n: 1 })] };
  const spec = {
    goTemplate: true,
    generators: [{ matrix: { generators: [{ git }, { merge }] } }],
    strategy: { type: 'RollingSync', rollingSync: { steps: [{ maxUpdate: 0 }, { maxUpdate: '50%' }] } },
    template: set.template({}, { name: `${set.name}-{{ .path.basename }}-{{ .name }}` }),
  };
  const file = fileOf(set.manifest(spec));
  const generated = [JSON.parse(await cli('generate', file, '-o', 'json'))].flat();
  expect(generated).toMatchObject([{ kind: 'Application', metadata: { name: `${set.name}-a-in-cluster` } }]);
  await cli('create', file, '--dry-run');
  expect(await set.get()).toBeUndefined();
  await cli('create', file);
  await set.has('a-in-cluster');
  expect((await set.get()).spec).toMatchObject(spec);
  await set.condition('ResourcesUpToDate', 'True');
  expect((await set.get()).status.conditions.map(({ type }) => type)).not.toContain('UnsupportedSettingWarning');
  await cli('create', file);
  expect(await cli('list')).toContain(set.name);
  expect(JSON.parse(await cli('get', set.name, '-o', 'json')).status.resources).toMatchObject([
    { name: `${set.name}-a-in-cluster` },
  ]);
  const changed = fileOf(set.manifest({ generators: [list('b')] }));
  expect((await attempt('create', changed)).stderr).toContain('use upsert flag');
  await cli('create', changed, '--upsert');
  await set.has('b');
  await cli('delete', set.name, '--yes', '--wait');
  expect(await set.get()).toBeUndefined();
});

test('`generate` needs no cluster for a list, a folder, or objects in a file', async () => {
  const set = await SetStory.open(holdfast);
  const env = { PATH: process.env.PATH, HOME: holdfast.directory, KUBECONFIG: join(holdfast.directory, 'absent') };
  const generate = (generator, ...flags) =>
    holdfastCli(['appset', 'generate', fileOf(set.manifest({ generators: [generator] })), '-o', 'json', ...flags], {
      env,
    });
  const names = async (...args) =>
    JSON.parse((await generate(...args)).stdout).map(({ metadata }) => metadata.name.slice(set.name.length + 1));
  set.s.repository.commit({ 'a.yaml': 'id: committed' });
  writeFileSync(join(set.s.repository.path, 'a.yaml'), 'id: edited');
  const git = { repoURL: set.s.source.repoURL, revision: 'main', files: [{ path: '*.yaml' }] };
  const secret = manifest('v1', 'Secret', 'edge', {
    stringData: { name: 'edge', server: 'https://edge.example.test' },
  });
  secret.metadata.labels = { 'argocd.argoproj.io/secret-type': 'cluster' };
  const clusters = { values: { x: 'y' }, template: { metadata: { name: `${set.name}-{{name}}` } } };
  expect(
    await Promise.all([
      names(list('a', 'b')),
      names({ git }),
      names({ git }, '--local', set.s.repository.path),
      names({ clusters }, '--objects', fileOf(secret)),
    ]),
  ).toEqual([['a', 'b'], ['committed'], ['edited'], ['edge', 'in-cluster']]);
  expect(await generate({ clusters })).toMatchObject({ code: 20, stderr: expect.stringMatching(/kubeconfig|absent/i) });
  expect((await generate(list('a', 'a'))).stderr).toContain('more than once');
  expect((await generate({ lisst: {} })).stderr).toContain('spec.generators.0.lisst: there is no such field');
});

test('the API lends no Secret to a preview, takes no templated project, and hides what RBAC hides', async () => {
  const set = await SetStory.open(holdfast);
  const provider = await serve((_, response) =>
    response.writeHead(200, { 'content-type': 'application/json' }).end('[]'),
  );
  onTestFinished(provider.close);
  await holdfast.putSecret(set.name, { token: 'hush' });
  const pullRequest = {
    gitea: { owner: 'a', repo: 'b', api: provider.url, tokenRef: { secretName: set.name, key: 'token' } },
  };
  const ask = (user, verb, spec) => user.call(`POST applicationsets/${verb}`, { applicationSet: set.manifest(spec) });
  expect((await ask(admin, 'generate', { generators: [{ pullRequest }] })).body.message).toContain('scm-creds');
  expect(provider.seen('')).toEqual([]);
  expect((await ask(admin, 'generate', { generators: [], template: set.template({ project: '{{p}}' }) })).status).toBe(
    400,
  );

  await set.create({ generators: [list('old')] });
  await set.has('old');
  const user = await userWith(holdfast, admin, set.name, 'applicationsets, *, default/*');
  const preview = async (who) => (await ask(who, 'preview', { generators: [list('new')] })).body.changes;
  expect(await preview(admin)).toMatchObject([
    { change: 'create' },
    { change: 'delete', before: { spec: { project: 'default' } } },
  ]);
  expect((await preview(user))[1]).toEqual({ name: `${set.name}-old`, change: 'delete' });
  await set.s.createProject();
  const inProject = (project) => ({ generators: [{ list: { ...list('a').list, template: { spec: { project } } } }] });
  const statusOf = async (who, project) => (await ask(who, 'generate', inProject(project))).status;
  expect([await statusOf(user, set.name), await statusOf(admin, '{{id}}'), await statusOf(admin, set.name)]).toEqual([
    403, 400, 200,
  ]);
  const byKey = {
    goTemplate: true,
    generators: [list('a')],
    template: set.template({ '{{ "project" }}': set.name }, { name: 'a' }),
  };
  expect(JSON.stringify((await ask(user, 'generate', byKey)).body)).not.toContain(`"project":"${set.name}"`);
  const stranger = await userWith(holdfast, admin, `${set.name}-2`, 'applicationsets, *, other/*');
  expect(await stranger.call(`GET applicationsets/${set.name}`)).toEqual(
    await stranger.call('GET applicationsets/absent'),
  );
});

test("a pull request's webhook makes its app, and a failing page removes none", async () => {
  const set = await SetStory.open(holdfast);
  const pulls = [];
  const provider = await serve((request, response) => {
    const isSecond = new URL(request.url, provider.url).searchParams.get('page') === '2';
    if (isSecond && provider.breaks) return response.writeHead(404).end();
    const link =
      isSecond || pulls.length < 2
        ? {}
        : { link: `<${provider.url}${request.url.replace(/&page=\d+/, '')}&page=2>; rel="next"` };
    response
      .writeHead(200, { 'content-type': 'application/json', ...link })
      .end(JSON.stringify(isSecond ? pulls.slice(1) : pulls.slice(0, 1)));
  });
  onTestFinished(provider.close);
  const open = (number) =>
    pulls.push({
      id: number,
      number,
      title: 't',
      labels: [],
      user: { login: 'u' },
      head: { ref: 'b', sha: 'a'.repeat(40) },
      base: { ref: 'main' },
    });
  open(1);
  const pullRequest = { github: { owner: 'shop', repo: set.name, api: provider.url }, values: { of: '{{number}}' } };
  await set.create({
    generators: [{ pullRequest }],
    template: set.template({}, { name: `${set.name}-{{values.of}}` }),
  });
  await set.has('1');
  const repository = { name: set.name, owner: { login: 'shop' }, url: `${provider.url}/repos/shop/${set.name}` };
  const announce = () =>
    admin.open(
      'POST /api/webhook',
      { action: 'opened', repository },
      { headers: { 'x-github-event': 'pull_request' } },
    );
  open(2);
  expect((await announce()).status).toBe(200);
  await set.has('1', '2');
  provider.breaks = true;
  await announce();
  await set.fails('404');
  expect(await set.ids()).toEqual(['1', '2']);
  await set.remove();
});

describe.runIf(hasBrowser)('the web UI', () => {
  test('previews, creates, follows, edits and deletes a set', async () => {
    const set = await SetStory.open(holdfast);
    set.s.publish(configMap('a'));
    const yaml = (...ids) =>
      stringifyYaml(set.manifest({ generators: [list(...ids)] }, { annotations: { 'holdfast/prune-limit': '0' } }));
    const tab = await openTab(admin);
    await tab.go('/');
    await tab.page.getByRole('link', { name: 'Sets' }).click();
    await tab.press('New set');
    await tab.fill({ Manifest: yaml('a', 'b', 'b') });
    await tab.press('Preview');
    await tab.sees('the set generates this name more than once');
    await tab.fill({ Manifest: yaml('a', 'b') });
    await tab.press('Create');
    await tab.closes();
    await tab.sees(set.name);
    await tab.audit('sets');
    await tab.page.getByRole('link', { name: set.name }).click();
    await tab.sees('OutOfSync');

    await tab.press('Edit and preview');
    await tab.fill({ Manifest: yaml('a', 'c') });
    await tab.press('Preview');
    await tab.sees('would wait for approval');
    await tab.card(`Application/${set.name}-c`).scrollIntoViewIfNeeded();
    await tab.audit('set-preview');
    expect(await set.ids()).toEqual(['a', 'b']);
    await tab.press('Save');
    await tab.closes();
    await tab.sees('1 Applications would be deleted');
    await tab.audit('set');
    await tab.press('Confirm deletion');
    await tab.press('Delete');
    await eventually(async () =>
      expect(await tab.page.locator('[data-column=Name] a').allInnerTexts()).toEqual([
        `${set.name}-a`,
        `${set.name}-c`,
      ]),
    );

    tab.tolerate(/404/);
    await tab.press('Delete');
    await tab.fill({ [`Type “${set.name}” to confirm`]: set.name });
    await tab.press('Delete');
    await tab.page.getByRole('link', { name: set.name, exact: true }).waitFor({ state: 'detached' });
    await eventually(async () => expect(await set.get()).toBeUndefined());
  });
});

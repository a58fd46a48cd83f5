// What a branch would change, through apps, sets and an app of apps.
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { asMarkdown } from '../../src/cli/preview/markdown.js';
import { userWith } from '../support/api/accounts.js';
import { ApiUser } from '../support/api/user.js';
import { hasBrowser, useBrowser } from '../support/browser.js';
import { useHoldfast } from '../support/holdfast.js';
import { configMap, manifest, secret } from '../support/manifests.js';
import { serve } from '../support/servers/http.js';
import { list, SetStory } from '../support/sets.js';
import { automated, CASCADE } from '../support/story.js';
import { eventually } from '../support/wait.js';

const holdfast = useHoldfast();
const openTab = useBrowser();
let [admin, set, s, child, inner] = [];

function branch(name, files, repository = s.repository) {
  repository.git('checkout', '--quiet', '-b', name, 'main');
  repository.commit(files);
  repository.git('checkout', '--quiet', 'main');
}

const ask = (user, revision, repo = s.source.repoURL) =>
  user.ok(`GET previews/branch?${new URLSearchParams({ repo, revision })}`);
const outline = ({ applications }) =>
  Object.fromEntries(
    applications.map(({ name, change, resources }) => [
      name.replace(s.name, ''),
      [change, ...resources.map((one) => `${one.change} ${one.name}`)],
    ]),
  );

beforeAll(async () => {
  admin = await ApiUser.admin(holdfast);
  set = await SetStory.open(holdfast);
  ({ s } = set);
  const from = (path) => ({ source: { ...s.source, path } });
  child = (path) => ({
    ...manifest('argoproj.io/v1alpha1', 'Application', '', {
      spec: { project: 'default', destination: s.destination, ...from(path) },
    }),
    metadata: { name: `${s.name}-child`, finalizers: [CASCADE] },
  });
  inner = (...generators) =>
    set.manifest({ generators, template: set.template(from('{{id}}')) }, { name: `${s.name}-inner` });
  s.repository.commit({
    'app/all.yaml': [
      configMap('a'),
      configMap('old'),
      configMap('stays', {}, { 'sync-options': 'Prune=false' }),
      secret('s', { key: 'first-hush' }),
    ],
    'teams/red/all.yaml': configMap('red'),
    'teams/blue/all.yaml': configMap('blue'),
    'parent/all.yaml': [child('one'), inner(list('one'))],
    'one/all.yaml': configMap('one'),
    'two/all.yaml': configMap('two'),
  });
  s.repository.git('tag', 'v1');
  await s.createProject();
  await s.createApp({ project: s.name, ...automated({ prune: true }) });
  await s.createApp({ source: { ...s.source, targetRevision: 'v1' } }, { name: `${s.name}-pinned` });
  await s.createApp(
    { ...from('parent'), destination: { ...s.destination, namespace: holdfast.namespace }, ...automated() },
    { name: `${s.name}-parent` },
  );
  await set.create({
    generators: [{ git: { repoURL: s.source.repoURL, revision: 'HEAD', directories: [{ path: 'teams/*' }] } }],
    template: set.template(from('{{path}}'), { name: `${s.name}-{{path.basename}}` }),
  });
  await set.has('blue', 'child', 'one', 'parent', 'pinned', 'red');
  await s.is('Synced');
  await eventually(async () =>
    expect((await set.apps()).filter(({ status, operation }) => operation || !status?.sync)).toEqual([]),
  );
});

test('lists every app that a branch changes, with masked diffs and deletions, and writes nothing', async () => {
  branch('feature', {
    'app/all.yaml': [configMap('a', { key: '```\n@everyone <b>' }), secret('s', { key: 'second-hush' })],
    'teams/red': null,
    'teams/green/all.yaml': configMap('green'),
    'parent/all.yaml': [child('two'), inner(list('two'))],
  });
  s.repository.commit({ 'README.md': 'Newer on main', 'teams/blue/more.txt': 'not a manifest' });
  const [specs, writes] = [(await set.apps()).map(({ spec }) => spec), s.writes()];
  const preview = await ask(admin, 'feature');
  expect(outline(preview)).toEqual({
    '': ['update', 'update a', 'delete old', 'keep stays', 'update s'],
    '-child': ['update', 'delete one', 'create two'],
    '-green': ['create', 'create green'],
    '-one': ['delete', 'delete one'],
    '-parent': ['update', `update ${s.name}-child`, `update ${s.name}-inner`],
    '-red': ['delete', 'delete red'],
    '-two': ['create', 'create two'],
  });
  expect(preview).toMatchObject({
    base: 'main',
    isBehind: true,
    notes: ["1 of this repository's apps do not follow main"],
  });
  expect(preview.applications[0].resources[3].diff).toMatch(/^-.*key: \+{8}\n\+.*key: \+{12}$/m);

  const { stdout, code } = await holdfast.cli('preview', '--repo', s.source.repoURL, '--revision', 'feature');
  expect(code).toBe(0);
  expect(stdout).toContain('### Merging changes 7 Applications, with 6 deletions and 0 errors');
  expect(stdout).toContain(`- \`ConfigMap ${s.name}/old\` of \`${s.name}\`, by auto-sync`);
  expect(stdout).toContain('````diff');
  expect(stdout + JSON.stringify(preview)).not.toMatch(/hush|c2Vjb25k|Zmlyc3Q/);
  expect([(await set.apps()).map(({ spec }) => spec), s.writes()]).toEqual([specs, writes]);

  const short = asMarkdown(preview, 1200);
  expect(short.length).toBeLessThanOrEqual(1200);
  expect(short).toMatch(/Deletions[^]*Not everything fits/);

  const member = await userWith(holdfast, admin, s.name, `applications, get, ${s.name}/*`);
  expect(Object.keys(outline(await ask(member, 'feature')))).toEqual(['']);
});

test('a branch that breaks a render or a set is an error, and no deletion', async () => {
  branch('broken', {
    'app/all.yaml': 'apiVersion: v1\nkind: [',
    'teams/RED/all.yaml': configMap('x'),
    'teams/red': null,
  });
  const { stdout, code } = await holdfast.cli(
    'preview',
    '--repo',
    s.source.repoURL,
    '--revision',
    'broken',
    '-o',
    'json',
  );
  expect(code).toBe(1);
  expect(outline(JSON.parse(stdout))).toEqual({ '': ['error'], '-RED': ['error'], '-red': ['error'] });
  expect((await admin.call(`GET previews/branch?repo=${s.source.repoURL}&revision=absent`)).body.message).toContain(
    '"absent"',
  );
  expect(await admin.status('GET previews/branch?repo=https://git.example.test/other&revision=main')).toBe(403);
});

test('a branch cannot have a token sent to a server of its choice', async () => {
  const server = await serve((_, response) => response.end('[]'));
  onTestFinished(server.close);
  await holdfast.putSecret('token', { token: 'hush' }, 'scm-creds');
  const gitea = { owner: 'a', repo: 'b', api: server.url, tokenRef: { secretName: 'token', key: 'token' } };
  branch('asking', { 'parent/all.yaml': [child('one'), inner({ pullRequest: { gitea } })] });
  const { applications } = await ask(admin, 'asking');
  expect(applications.at(-1)).toMatchObject({
    kind: 'ApplicationSet',
    change: 'error',
    reason: expect.stringContaining('asks a provider nothing'),
  });
  expect(server.seen('')).toEqual([]);
});

test("a change to a generated app's labels is listed, and a name that is generated twice is an error", async () => {
  const labelled = await SetStory.open(holdfast);
  const { repository, source } = labelled.s;
  repository.commit({ 'app/all.yaml': configMap('a'), 'sets/a.yaml': { id: 'a', tier: 'old' } });
  await labelled.create({
    generators: [{ git: { repoURL: source.repoURL, revision: 'main', files: [{ path: 'sets/*.yaml' }] } }],
    template: labelled.template({}, { labels: { tier: '{{tier}}' } }),
  });
  await labelled.has('a');
  async function previewOf(name, files) {
    branch(name, files, repository);
    return (await ask(admin, name, source.repoURL)).applications;
  }
  expect(await previewOf('label', { 'sets/a.yaml': { id: 'a', tier: 'new' } })).toMatchObject([
    { change: 'update', diff: expect.stringMatching(/^\+ +tier: new/m) },
  ]);
  const twin = { 'sets/b.yaml': { id: 'a', tier: 'old' }, 'app/all.yaml': configMap('b') };
  expect(await previewOf('twin', twin)).toMatchObject([
    { change: 'error', reason: expect.stringContaining('more than once') },
  ]);
});

test('a manifest that was never applied is trusted with nothing, and one that its project forbids is not followed', async () => {
  const [server, tenant] = [await serve((_, response) => response.end('[]')), await holdfast.story()];
  onTestFinished(server.close);
  await holdfast.putSecret('unlabelled', { token: 'hush' });
  const gitea = { owner: 'a', repo: 'b', api: server.url, tokenRef: { secretName: 'unlabelled', key: 'token' } };
  const posing = (requeueAfterSeconds) =>
    set.manifest({ generators: [{ pullRequest: { gitea, requeueAfterSeconds } }] }, { namespace: holdfast.namespace });
  tenant.publish(posing(60));
  branch('asking', { 'app/all.yaml': posing(120) }, tenant.repository);
  await tenant.createProject();
  await tenant.createApp({ project: tenant.name });
  await tenant.status();
  const preview = async () => (await ask(admin, 'asking', tenant.source.repoURL)).applications;
  expect(await preview()).toMatchObject([{ name: tenant.name, reason: expect.stringContaining('is not permitted') }]);

  await tenant.patchProject({ destinations: [{ server: '*', namespace: '*' }] });
  await eventually(async () =>
    expect((await preview()).at(-1)).toMatchObject({ kind: 'ApplicationSet', change: 'error' }),
  );
  expect(server.seen('')).toEqual([]);
});

test('an app whose other repository is down is an error, and not one that the branch leaves alone', async () => {
  const [down, app] = [await serve((_, response) => response.writeHead(503).end()), await holdfast.story()];
  onTestFinished(down.close);
  app.publish(configMap('a'));
  branch('emptying', { 'app/all.yaml': '' }, app.repository);
  await app.createApp({ sources: [app.source, { repoURL: `${down.url}/other`, path: '.' }] });
  await app.status();
  expect((await ask(admin, 'emptying', app.source.repoURL)).applications).toMatchObject([
    { change: 'error', reason: expect.stringContaining('503') },
  ]);
});

test.runIf(hasBrowser)('the web UI shows the same, with deletions first', async () => {
  branch('shown', { 'teams/red': null, 'teams/blue/all.yaml': configMap('blue', { key: '<img src=x>' }) });
  const tab = await openTab(admin);
  await tab.go('/');
  await tab.page.getByRole('link', { name: 'Preview a branch' }).click();
  await tab.fill({ 'Repository URL': s.source.repoURL, Branch: 'shown' });
  await tab.press('Preview');
  await tab.sees('2 applications would change');
  expect(await tab.page.locator('section h2').allInnerTexts()).toEqual([`${s.name}-red`, `${s.name}-blue`]);
  await tab.page.reload();
  await tab.page.getByText('ConfigMap/blue').click();
  await tab.sees(/^\+ +key: <img src=x>/);
  await tab.audit('preview');
});

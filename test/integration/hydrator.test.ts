import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { repositoryName } from '../../src/core/sources.js';
import { parseManifests } from '../../src/sources/manifests.js';
import { useHoldfast } from '../support/holdfast.js';
import {
  BRANCH,
  HydratedRepository,
  hydratingStory,
  NOTES,
  randomChart,
  WRITER,
  writableGit,
} from '../support/hydration.js';
import { configMap } from '../support/manifests.js';
import { linkTo } from '../support/repository.js';
import { basic, serve } from '../support/servers/http.js';
import { automated } from '../support/story.js';
import { eventually, until } from '../support/wait.js';

const holdfast = useHoldfast();
const root = join(holdfast.directory, 'git');
const git = await writableGit(root);
afterAll(git.close);
// Only the repositories of stories, whose names start with app-, have credentials from the start.
beforeAll(() => holdfast.putSecret('writer', { url: `${git.url}/app-`, ...WRITER }, 'repo-write-creds'));

const story = (repository) => hydratingStory(holdfast, git, repository);
const workflowOf = async ({ url }, branch = BRANCH) =>
  (await holdfast.temporal()).workflow.getHandle(`hydrate/default/${repositoryName(url)}@${branch}`);

describe.concurrent('a dry source', () => {
  test('is committed with its metadata and note, and deployed from the sync branch', async () => {
    const s = await story();
    const { repository } = s;
    const dry = repository.commitSaying(
      'Bump the image\n\nIt is faster.\n\nArgocd-reference-commit-sha: abc1234\nArgocd-reference-commit-author: Ann <ann@example.test>',
      { 'app/all.yaml': [configMap('a', { key: 'only-in-git' }), configMap('b')] },
    );
    await s.createHydrating(automated({ prune: true }));
    const { hydratedSHA, sourceHydrator } = await s.hydratedAt(dry);
    const status = await s.syncedAt(hydratedSHA);
    expect(await s.names()).toEqual(['a', 'b']);
    expect(status.conditions).toBeUndefined();
    expect(status.sourceHydrator).toMatchObject({
      lastComparedDryRevision: dry,
      lastSuccessfulOperation: { drySHA: dry, hydratedSHA: repository.head(), sourceHydrator },
    });
    expect(repository.files()).toEqual([
      '.gitattributes',
      'hydrator.metadata',
      'out/README.md',
      'out/hydrator.metadata',
      'out/manifest.yaml',
    ]);
    expect(parseManifests(repository.show('out/manifest.yaml'))).toEqual([
      configMap('a', { key: 'only-in-git' }),
      configMap('b'),
    ]);
    expect(JSON.parse(repository.show('out/hydrator.metadata'))).toEqual({ repoURL: repository.url, drySha: dry });
    expect(JSON.parse(repository.show('hydrator.metadata'))).toMatchObject({
      drySha: dry,
      author: 'Test <test@example.test>',
      subject: 'Bump the image',
      body: 'It is faster.\n\n',
      references: [{ commit: { sha: 'abc1234', author: '"Ann" <ann@example.test>' } }],
    });
    expect(repository.git('log', '--format=%an <%ae>%n%B', BRANCH)).toBe(
      `Argo CD <argo-cd@example.com>\n${dry.slice(0, 7)}: Bump the image\n\nIt is faster.\n\nCo-authored-by: "Ann" <ann@example.test>\nCo-authored-by: Test <test@example.test>`,
    );
    expect(repository.note()).toEqual({ drySha: dry });

    const unrelated = await s.announce(repository.commit({ 'README.md': 'unrelated' }));
    expect(await s.hydratedAt(unrelated)).toMatchObject({ hydratedSHA });
    expect([repository.head(), repository.note()]).toEqual([hydratedSHA, { drySha: unrelated }]);

    const smaller = await s.announce(s.publish(configMap('b')));
    await s.syncedAt((await s.hydratedAt(smaller)).hydratedSHA);
    expect(await s.names()).toEqual(['b']);
    expect(repository.subjects()).toHaveLength(2);
    await eventually(async () =>
      expect((await s.events()).map(({ message }) => message)).toContain(
        `Hydrated ${smaller.slice(0, 7)} to ${BRANCH} at ${repository.head().slice(0, 7)}`,
      ),
    );

    const workflow = await workflowOf(repository);
    const encoded = JSON.stringify((await workflow.fetchHistory()).events).matchAll(/"data":"([^"]*)"/g);
    const payloads = [...encoded].map(([, data]) => Buffer.from(data, 'base64')).join();
    expect(payloads).toContain(smaller);
    expect(payloads).not.toMatch(/only-in-git|write-sesame|It is faster/);
    await s.deleteApp();
    await workflow.result();
    expect(repository.files()).toContain('out/manifest.yaml');
  });

  test('that several apps share gets one commit, or none while one of them does not render', async () => {
    const plain = await story();
    const { repository } = plain;
    const [chart, overlay] = [await story(repository), await story(repository)];
    const all = [plain, chart, overlay];
    const version = (key) => ({
      'app/all.yaml': configMap('a', { key }),
      'chart/Chart.yaml': { apiVersion: 'v2', name: 'chart', version: '1.0.0' },
      'chart/templates/all.yaml': configMap('a', { key, colour: '{{ .Values.colour }}' }),
      'overlay/kustomization.yaml': { resources: ['all.yaml'] },
      'overlay/all.yaml': configMap('a', { key }),
    });
    const first = repository.commit(version('one'));
    await Promise.all([
      plain.createHydrating(),
      chart.createHydrating({
        dry: { path: 'chart', helm: { parameters: [{ name: 'colour', value: 'red' }] } },
        sync: { path: 'out/nested' },
      }),
      overlay.createHydrating({
        dry: { repoURL: `${repository.url}.git`, path: 'overlay', kustomize: { namePrefix: 'x-' } },
        sync: { path: './grün "x"/' },
      }),
    ]);
    await Promise.all(all.map((s) => s.hydratedAt(first)));
    expect(repository.show('out/nested/manifest.yaml')).toContain('colour: red');
    expect(repository.show('grün "x"/manifest.yaml')).toContain('name: x-a');
    expect(JSON.parse(repository.show('grün "x"/hydrator.metadata')).commands).toEqual([
      'kustomize edit set nameprefix -- x-',
      'kustomize build ./overlay',
    ]);
    const before = repository.head();

    await plain.announce(repository.commit({ ...version('two'), 'overlay/all.yaml': null }));
    expect(await overlay.failsWith('all.yaml')).toMatch(/^Failed to hydrate: /);
    for (const s of [plain, chart]) await s.failsWith(`application ${holdfast.namespace}/${overlay.name} has an error`);
    expect(repository.head()).toBe(before);

    const mended = await plain.announce(repository.commit(version('two')));
    for (const s of all) expect(await s.hydratedAt(mended)).toMatchObject({ hydratedSHA: repository.head() });
    expect(repository.head(`${BRANCH}^`)).toBe(before);

    // An edit of one app needs no dry commit, and leaves the others alone.
    await chart.patchApp({
      spec: { sourceHydrator: { drySource: { helm: { parameters: [{ name: 'colour', value: 'blue' }] } } } },
    });
    await until(() => repository.show('out/nested/manifest.yaml').includes('colour: blue'));
    expect(repository.changed()).toEqual([
      'out/nested/README.md',
      'out/nested/hydrator.metadata',
      'out/nested/manifest.yaml',
    ]);
  });

  test('goes to hydrateTo in another repository, and is deployed once someone promotes it', async () => {
    const s = await story();
    const target = new HydratedRepository(root, git, `${s.name}-target`);
    const dry = s.publish(configMap('a'));
    await s.createHydrating({ sync: { repoURL: target.url }, hydrateTo: { targetBranch: 'env/next' }, ...automated() });
    const { hydratedSHA } = await s.hydratedAt(dry);
    expect(target.subjects('env/next')).toEqual([`${dry.slice(0, 7)}: Change`, `Initial commit for ${BRANCH}`]);
    expect([target.files(), s.repository.pushes]).toEqual([[], []]);
    await s.condition('ComparisonError', `waiting for an external process to update ${BRANCH} from env/next`);

    target.git('update-ref', `refs/heads/${BRANCH}`, hydratedSHA);
    await holdfast.push(target.url);
    await s.syncedAt(hydratedSHA);
    const next = await s.hydratedAt(await s.announce(s.publish(configMap('b'))));
    expect([target.head('env/next'), target.head(), await s.names()]).toEqual([next.hydratedSHA, hydratedSHA, ['a']]);
  });

  test('is rendered again only for a change under manifest-generate-paths, or when asked', async () => {
    const s = await story();
    const first = s.repository.commit(randomChart(1));
    await s.createHydrating({}, { annotations: { 'argocd.argoproj.io/manifest-generate-paths': '.; /shared/*.txt' } });
    await s.hydratedAt(first);
    const unrelated = await s.announce(s.repository.commit({ 'shared/other.md': 'x' }));
    await s.status(({ sourceHydrator }) => sourceHydrator.lastComparedDryRevision === unrelated);
    await s.annotate('hydrate', 'normal');
    await s.hydratedAt(first);
    expect(s.repository.pushes).toEqual([`refs/heads/${BRANCH}`, NOTES]);

    const related = s.repository.commit({ 'shared/one.txt': 'x' });
    await s.refresh();
    const { hydratedSHA } = await s.hydratedAt(related);
    await s.annotate('hydrate', 'hard');
    await s.hydratedAt(related);
    expect(s.repository.head(`${BRANCH}^`)).toBe(hydratedSHA);
  });

  test('in a local folder needs no credentials, and its commit is in the audit log', async () => {
    const s = await story();
    const dry = s.publish(configMap('a'));
    await s.createHydrating({ dry: { repoURL: pathToFileURL(s.repository.path).href } });
    const { hydratedSHA } = await s.hydratedAt(dry);
    expect([s.repository.head(), s.repository.note()]).toEqual([hydratedSHA, { drySha: dry }]);
    await eventually(() => expect(holdfast.output).toMatch(new RegExp(`"action":"hydrate".*${hydratedSHA}`)));
  });

  test('that is unreachable, gone or empty has nothing pruned', async () => {
    const s = await story();
    const target = new HydratedRepository(root, git, `${s.name}-target`);
    const first = s.publish(configMap('a'));
    await s.createHydrating({ sync: { repoURL: target.url }, ...automated({ prune: true }) });
    const { hydratedSHA } = await s.hydratedAt(first);
    await s.syncedAt(hydratedSHA);

    git.backend.handlers[s.name] = (_, response) => response.writeHead(503).end();
    await s.annotate('hydrate', 'normal');
    await s.failsWith(s.repository.url);
    s.repository.commit({ app: null });
    delete git.backend.handlers[s.name];
    await s.failsWith('app does not exist');
    expect(target.head()).toBe(hydratedSHA);

    await s.hydratedAt(await s.announce(s.repository.commit({ 'app/.keep': '' })));
    await s.condition('SyncError');
    expect([target.show('out/manifest.yaml'), await s.names()]).toEqual(['', ['a']]);
  });

  test('is rendered again once an outage ends, when a hard request met it', async () => {
    const s = await story();
    const dry = s.repository.commit(randomChart(1));
    await s.createHydrating();
    const { hydratedSHA } = await s.hydratedAt(dry);
    git.backend.handlers[s.name] = (_, response) => response.writeHead(503).end();
    await s.annotate('hydrate', 'hard');
    await s.failsWith('503');
    delete git.backend.handlers[s.name];
    await s.hydratedAt(dry);
    expect(s.repository.head(`${BRANCH}^`)).toBe(hydratedSHA);
  });

  test('that answers late does not fail what another worker has hydrated meanwhile', async () => {
    const s = await story();
    const dry = s.publish(configMap('a'));
    await s.createHydrating();
    await s.hydratedAt(dry);
    const held = [];
    git.backend.handlers[s.name] = (_, response) => held.push(response);
    await s.annotate('hydrate', 'normal');
    await until(() => held.length > 0);
    await s.patchApp({
      metadata: { annotations: null },
      status: { sourceHydrator: { currentOperation: { finishedAt: '2030-01-01T00:00:00Z' } } },
    });
    delete git.backend.handlers[s.name];
    for (const response of held) response.writeHead(503).end();
    await s.hydratedAt(await s.announce(s.publish(configMap('b'))));
    const notes = async () => (await s.events()).filter(({ reason }) => reason === 'HydrationCompleted');
    await eventually(async () => expect((await notes()).map(({ type }) => type)).toEqual(['Normal', 'Normal']));
  });

  test('costs no wake and no write while it does not move', async () => {
    const s = await story();
    const dry = s.publish(configMap('a'));
    await s.createHydrating(automated());
    await s.syncedAt((await s.hydratedAt(dry)).hydratedSHA);
    const [workflow, temporal] = [await workflowOf(s.repository), await holdfast.temporal()];
    const polls = temporal.workflow.getHandle(`repo/default/${repositoryName(s.repository.url)}`);
    const count = async (handle, kind) => (await handle.fetchHistory()).events.filter((event) => event[kind]).length;
    const poll = async () => {
      const before = await count(polls, 'markerRecordedEventAttributes');
      await s.announce();
      await until(async () => (await count(polls, 'markerRecordedEventAttributes')) > before);
    };
    const costs = async () => [
      await count(workflow, 'workflowExecutionSignaledEventAttributes'),
      (await s.app()).status.sourceHydrator,
      s.repository.pushes.length,
    ];
    await poll();
    const before = await costs();
    await poll();
    await poll();
    expect(await costs()).toEqual(before);
  });
});

describe.concurrent('a target branch', () => {
  test('that Argo CD hydrated is carried on with no commit, whatever its README says', async () => {
    const s = await story();
    const dry = s.publish(configMap('a', { count: '1', text: 'two\nlines\n' }));
    const theirs = s.repository.commitTo(BRANCH, {
      '.gitattributes': '*.png binary\n',
      'out/README.md': '# Another text\n',
      'out/hydrator.metadata': '{}',
      'out/manifest.yaml':
        'apiVersion: v1\ndata:\n  count: "1"\n  text: |\n    two\n    lines\nkind: ConfigMap\nmetadata:\n  name: a\n',
      'out/kept.txt': 'by hand',
    });
    // With this many, Git spreads the notes over directories.
    for (const digit of '0123456789abcdef')
      for (const next of '01') s.repository.git('notes', `--ref=${NOTES}`, 'add', '-m', 'x', (digit + next).repeat(20));
    s.repository.git('notes', `--ref=${NOTES}`, 'add', '-m', '{"drySha":"older"}', theirs);
    expect(s.repository.files(NOTES)).toContain(`${theirs.slice(0, 2)}/${theirs.slice(2)}`);
    await s.createHydrating();
    expect(await s.hydratedAt(dry)).toMatchObject({ hydratedSHA: theirs });
    expect([s.repository.pushes, s.repository.note()]).toEqual([[NOTES], { drySha: dry }]);

    await s.hydratedAt(await s.announce(s.publish(configMap('b'))));
    expect(s.repository.changed()).toEqual([
      'hydrator.metadata',
      'out/README.md',
      'out/hydrator.metadata',
      'out/manifest.yaml',
    ]);
  });

  test('keeps the commits and notes of a pusher that gets there first, again and again', async () => {
    const s = await story();
    const { repository } = s;
    const dry = s.publish(configMap('a'));
    const rivals = [];
    repository.onPush = (ref, deliver) => {
      if (ref !== NOTES && rivals.length < 3)
        rivals.push(repository.commitTo(BRANCH, { [`rival-${rivals.length}`]: 'x' }));
      const notes = repository.pushes.filter((pushed) => pushed === NOTES).length;
      if (ref === NOTES && notes <= 2) repository.git('notes', `--ref=${NOTES}`, 'add', '-m', '"rival"', rivals[notes]);
      return deliver();
    };
    await s.createHydrating();
    const { hydratedSHA } = await s.hydratedAt(dry);
    expect(repository.git('rev-list', '--reverse', BRANCH).split('\n')).toEqual([...rivals, hydratedSHA]);
    expect([repository.note(rivals[1]), repository.note(rivals[2]), repository.note()]).toEqual([
      'rival',
      'rival',
      { drySha: dry },
    ]);
    expect(
      (await s.events()).filter(({ reason, type }) => reason === 'HydrationCompleted' && type === 'Warning'),
    ).toEqual([]);
  });

  test('gets one commit when the answer to a push is lost', async () => {
    const s = await story();
    const dry = s.repository.commit(randomChart(1));
    s.repository.onPush = async (_, deliver) => void (await deliver());
    await s.createHydrating();
    await s.hydratedAt(dry);
    expect([s.repository.subjects().length, s.repository.note()]).toEqual([1, { drySha: dry }]);
  });

  test("that is protected fails with the server's reason, and is tried again unasked", async () => {
    const s = await story();
    const hook = join(s.repository.path, '.git/hooks/pre-receive');
    writeFileSync(hook, '#!/bin/sh\necho the branch is protected\nexit 1\n', { mode: 0o755 });
    const dry = s.publish(configMap('a'));
    await s.createHydrating();
    expect(await s.failsWith('the branch is protected')).toContain(`cannot push to ${s.repository.url}`);
    writeFileSync(hook, '#!/bin/sh\n');
    await s.hydratedAt(dry);
  });

  test.each([
    ['/', 'is the root of the repository'],
    ['out/..', 'may not hold ..'],
    ['/out', 'is absolute'],
    ['.GIT/hooks', 'may not have a directory named .GIT'],
    ['other/manifest.yaml', 'may not have a directory named manifest.yaml'],
    ['link/out', 'link is a symbolic link on the target branch'],
    ['file', 'file is a file on the target branch'],
    ['linked', 'linked/manifest.yaml is a symbolic link on the target branch'],
  ])('is not touched for the path %s', async (path, problem) => {
    const s = await story();
    s.publish(configMap('a'));
    s.repository.commitTo(BRANCH, {
      file: 'x',
      'ci/file': 'x',
      link: linkTo('ci'),
      'linked/manifest.yaml': linkTo('../file'),
    });
    await s.createHydrating({ sync: { path } });
    await s.failsWith(problem);
    expect(s.repository.pushes).toEqual([]);
    await s.deleteApp();
  });

  test('keeps a path for the app that has it, and a newcomer holds nobody up', async () => {
    const owner = await story();
    const newcomer = await story(owner.repository);
    const first = owner.repository.commit({ 'app/all.yaml': configMap('a'), 'other/all.yaml': configMap('intruder') });
    await owner.createHydrating();
    await owner.hydratedAt(first);
    await newcomer.createHydrating({ dry: { path: 'other' }, sync: { path: './out/' } });
    await newcomer.failsWith(`application ${holdfast.namespace}/${owner.name} hydrates to the same path, out`);
    await owner.hydratedAt(await owner.announce(owner.publish(configMap('b'))));
    expect(parseManifests(owner.repository.show('out/manifest.yaml'))).toEqual([configMap('b')]);
  });

  test('keeps a path for the app that is promoted to it', async () => {
    const owner = await story();
    const newcomer = await story(owner.repository);
    const first = owner.publish(configMap('a'));
    await owner.createHydrating({ hydrateTo: { targetBranch: 'env/next' } });
    await owner.hydratedAt(first);
    await newcomer.createHydrating();
    await newcomer.failsWith(`application ${holdfast.namespace}/${owner.name} is promoted to the same path, out`);
    expect(owner.repository.files()).toEqual([]);
  });

  test('is refused when it would feed its own dry source', async () => {
    const s = await story();
    s.publish(configMap('a'));
    await s.createHydrating({
      dry: { targetRevision: 'HEAD', directory: { recurse: true } },
      sync: { targetBranch: 'main', path: 'app/out' },
    });
    await s.failsWith('would become part of the dry source');
    expect(s.repository.pushes).toEqual([]);
    await s.deleteApp();
  });

  test('is refused as its own dry source, though it moves during the render', async ({ onTestFinished }) => {
    const s = await story();
    let moved;
    const remote = await serve((_, response) => {
      moved ??= s.repository.commit({ 'app/README.md': 'by hand' });
      response.end(JSON.stringify(configMap('a')));
    });
    onTestFinished(remote.close);
    s.repository.commit({ 'app/kustomization.yaml': { resources: [`${remote.url}/a.yaml`] }, 'other/.keep': '' });
    await s.createHydrating({ sync: { targetBranch: 'main', path: 'app' } });
    await s.failsWith('would become part of the dry source');
    expect([s.repository.pushes, s.repository.head('main')]).toEqual([[], moved]);
    await s.deleteApp();
  });
});

describe.concurrent('permission', () => {
  test("to push comes from a write Secret, and a project's own serves only a group that is all that project's", async () => {
    const repository = new HydratedRepository(root, git);
    const [s, other] = [await story(repository), await story(repository)];
    const { url } = repository;
    const dry = s.publish(configMap('a'));
    await s.createProject();
    await holdfast.putSecret(`${s.name}-read`, { url, ...WRITER }, 'repository');
    await holdfast.putSecret(`${s.name}-reads`, { url, ...WRITER }, 'repo-creds');
    await holdfast.putSecret(`${s.name}-foreign`, { url, project: 'another', ...WRITER }, 'repository-write');
    await s.createHydrating({
      project: s.name,
      sync: { repoURL: url.replace('//', `//${WRITER.username}:${WRITER.password}@`) },
    });
    expect(await s.failsWith('check its repository-write Secret')).not.toContain(WRITER.password);
    expect(repository.pushes).toEqual([]);

    await holdfast.putSecret(`${s.name}-write`, { url: `${url}.git`, project: s.name, ...WRITER }, 'repository-write');
    await s.hydratedAt(dry);
    await other.createHydrating({ sync: { path: 'other' } });
    await other.failsWith('check its repository-write Secret');
    await other.deleteApp();
  });

  test("to read is each project's own, and a newcomer without it holds nobody up", async () => {
    const owner = await story();
    const newcomer = await holdfast.story(`a-${owner.name}`);
    const { repository } = owner;
    git.backend.accepted[owner.name] = [basic(WRITER.username, WRITER.password)];
    await holdfast.putSecret(
      `${owner.name}-read`,
      { url: repository.url, project: owner.name, ...WRITER },
      'repository',
    );
    await owner.createProject();
    const first = owner.publish(configMap('a'));
    const { spec } = await owner.createHydrating({ project: owner.name });
    await owner.hydratedAt(first);
    const sourceHydrator = { ...spec.sourceHydrator, syncSource: { targetBranch: BRANCH, path: 'other' } };
    await newcomer.createApp({ source: undefined, sourceHydrator });
    await newcomer.status(({ sourceHydrator }) => sourceHydrator?.currentOperation.phase === 'Failed');
    await owner.hydratedAt(await owner.announce(owner.publish(configMap('b'))));
    await newcomer.deleteApp();
  });

  test('of the project is needed for both repositories, and for an unsigned dry commit', async () => {
    const s = await story();
    const target = new HydratedRepository(root, git, `${s.name}-target`);
    const dry = s.publish(configMap('a'));
    await s.createProject({ sourceRepos: [target.url] });
    await s.createHydrating({ project: s.name, sync: { repoURL: target.url } });
    await s.failsWith(`${s.repository.url} is not permitted`);
    expect(git.seen(`/${s.name}/`)).toEqual([]);
    await s.patchProject({ sourceRepos: [s.repository.url] });
    await s.failsWith(`${target.url} is not permitted`);
    const policies = [{ repos: [{ url: s.repository.url }], gpg: { mode: 'head', keys: ['0123456789ABCDEF'] } }];
    await s.patchProject({ sourceRepos: ['*'], sourceIntegrity: { git: { policies } } });
    await s.failsWith('not signed');
    expect(target.pushes).toEqual([]);
    await s.patchProject({ sourceIntegrity: null });
    await s.hydratedAt(dry);
  });
});

describe('settings', () => {
  test('give the author, the message and the README, and a bad template commits nothing', async () => {
    const s = await story();
    const dry = s.repository.commitSaying('Say {{ "this" }}', { 'app/all.yaml': configMap('a') });
    await holdfast.configure({ 'sourceHydrator.commitMessageTemplate': '{{ .metadata.subject | nonsense }}' });
    await s.createHydrating();
    await s.failsWith('sourceHydrator.commitMessageTemplate: ');
    expect(s.repository.pushes).toEqual([]);
    await holdfast.configure({
      'commit.author.name': 'Robot',
      'commit.author.email': 'robot@example.test',
      'sourceHydrator.commitMessageTemplate': '{{ .metadata.subject | upper }} ({{ .metadata.drySha }})\n\n\n',
      'sourceHydrator.readmeMessageTemplate': 'From {{ .DrySHA }}{{ if .References }}, and more{{ end }}',
    });
    await s.hydratedAt(dry);
    expect(s.repository.git('log', '--format=%an <%ae> %B', BRANCH)).toBe(
      `Robot <robot@example.test> SAY {{ "THIS" }} (${dry})`,
    );
    expect(s.repository.show('out/README.md')).toBe(`From ${dry}`);
  });

  test('say for how long a dry repository may be unreachable before that shows', async () => {
    const s = await story();
    const dry = s.publish(configMap('a'));
    await s.createHydrating();
    await s.hydratedAt(dry);
    await holdfast.configure({ 'controller.repo.error.grace.period.seconds': '0' });
    git.backend.handlers[s.name] = (_, response) => response.writeHead(503).end();
    await until(
      async () => (await s.announce(), (await s.status()).sourceHydrator.currentOperation.phase === 'Failed'),
    );
    delete git.backend.handlers[s.name];
    await s.hydratedAt(dry);
  });

  test('switch hydration off, and on again', async () => {
    await holdfast.configure({ 'hydrator.enabled': 'false' });
    const s = await story();
    const dry = s.publish(configMap('a'));
    s.repository.commitTo(BRANCH, { 'out/manifest.yaml': configMap('old') });
    await s.createHydrating();
    await s.condition('UnsupportedSettingWarning', 'hydrator.enabled is false');
    expect([(await s.refresh()).sourceHydrator, s.repository.pushes]).toEqual([undefined, []]);
    await holdfast.configure({ 'hydrator.enabled': 'true' });
    await s.hydratedAt(dry);
  });
});

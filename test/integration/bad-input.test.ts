import { describe, expect, test } from 'vitest';
import { useHoldfast } from '../support/holdfast.js';
import { configMap } from '../support/manifests.js';
import { automated, pauseAppsAfterEach } from '../support/story.js';
import { eventually, until } from '../support/wait.js';

const holdfast = useHoldfast({ settings: { 'timeout.reconciliation': '1s' } });
pauseAppsAfterEach();

async function syncedStory() {
  const s = await holdfast.story();
  await s.createProject();
  const revision = s.repository.commit({ 'app/a.yaml': configMap('a'), 'app/b.yaml': configMap('b') });
  await s.createApp({ project: s.name, ...automated({ prune: true, selfHeal: true, allowEmpty: true }) });
  await s.syncedAt(revision);
  return s;
}

async function expectMended(s) {
  await s.status(({ sync, conditions }) => sync.status === 'Synced' && !conditions);
  expect(s.writes().sort()).toEqual(['create configmaps/a', 'create configmaps/b']);
}

describe.concurrent('bad input becomes a condition, deletes nothing, and clears once mended', () => {
  test.for([
    ['broken YAML', 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: b\n bad: indent\n', /app\/b\.yaml: line 5/],
    [
      'a merge conflict',
      '<<<<<<< ours\napiVersion: v1\n=======\nkind: ConfigMap\nmetadata: {name: b}\n>>>>>>> theirs\n',
      /app\/b\.yaml/,
    ],
    ['a manifest with no kind', 'apiVersion: v1\nmetadata: {name: b}\n', /app\/b\.yaml.* no kind/],
    [
      'a label that is a number',
      'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: b, labels: {tier: 1}}\n',
      /metadata\.labels\.tier must be a string/,
    ],
  ])('%s', async ([, text, message]) => {
    const s = await syncedStory();
    s.repository.commit({ 'app/b.yaml': text });
    expect(await s.condition('ComparisonError')).toMatch(message);
    expect((await s.status()).resources.map(({ name, requiresPruning }) => [name, requiresPruning])).toEqual([
      ['a', undefined],
      ['b', undefined],
    ]);
    s.repository.commit({ 'app/b.yaml': configMap('b') });
    await expectMended(s);
  });

  test.for([
    ['a missing path', { source: { path: 'absent' } }, 'ComparisonError', /path: absent does not exist/],
    ['a missing ref', { source: { targetRevision: 'absent' } }, 'ComparisonError', /targetRevision: .*"absent"/],
    ['a URL that reads as an option', { source: { repoURL: '--upload-pack=true' } }, 'ComparisonError', /repoURL/],
    ['an unknown project', { project: 'absent' }, 'InvalidSpecError', /project absent which does not exist/],
    [
      'an unknown cluster',
      { destination: { server: 'https://absent.example.test' } },
      'InvalidSpecError',
      /spec\.destination\.server: .*absent\.example\.test/,
    ],
    [
      'a bad duration',
      { syncPolicy: { retry: { backoff: { duration: 'soon' } } } },
      'InvalidSpecError',
      /spec\.syncPolicy\.retry\.backoff\.duration: "soon"/,
    ],
    [
      'a misspelt sync option',
      { syncPolicy: { syncOptions: ['Prune=False'] } },
      'UnsupportedSettingWarning',
      /Prune=False/,
    ],
  ])('%s', async ([, change, type, message]) => {
    const s = await syncedStory();
    const { spec } = await s.app();
    await s.patchApp({ spec: change });
    expect(await s.condition(type)).toMatch(message);
    await s.patchApp({ spec: { ...spec, syncPolicy: { retry: null, syncOptions: null } } });
    await expectMended(s);
  });

  test.for([
    ['a bad cron', { schedule: '61 * * * *' }, /syncWindows\[0\]\.schedule/],
    ['a bad window duration', { duration: '1 hour' }, /syncWindows\[0\]\.duration: "1 hour"/],
    ['a bad time zone', { timeZone: 'Mars/Olympus' }, /syncWindows\[0\]\.timeZone/],
  ])('%s', async ([, fields, message]) => {
    const s = await syncedStory();
    await s.patchProject({
      syncWindows: [{ kind: 'allow', schedule: '* * * * *', duration: '1h', applications: ['*'], ...fields }],
    });
    expect(await s.condition('SyncError')).toMatch(message);
    await s.patchProject({ syncWindows: null });
    await expectMended(s);
  });

  test('a branch that is deleted and comes back', async () => {
    const s = await syncedStory();
    s.repository.git('branch', '--move', 'elsewhere');
    await s.condition('ComparisonError', '"main"');
    s.repository.git('branch', '--move', 'main');
    await expectMended(s);
  });

  test('a project that is created after its app', async () => {
    const s = await holdfast.story();
    const revision = s.publish(configMap('a'));
    await s.createApp({ project: s.name, ...automated() });
    await s.condition('InvalidSpecError');
    await s.createProject();
    expect((await s.syncedAt(revision)).conditions).toBeUndefined();
  });
});

describe('invalid settings', () => {
  test('keep the last good ones, and are reported', async () => {
    const s = await syncedStory();
    await holdfast.configure({ 'timeout.reconciliation': 'often', 'resource.exclusions': '- kinds: ConfigMap' });
    await until(async () => (await holdfast.metric('holdfast_invalid_settings')) === 2);
    await s.syncedAt(s.repository.commit({ 'app/c.yaml': configMap('c') }));
    await eventually(async () => {
      const messages = (await s.kube.list('Event.', holdfast.namespace))
        .filter(({ reason }) => reason === 'InvalidSettings')
        .map(({ message }) => message);
      expect(messages.sort()).toEqual([
        expect.stringMatching(/resource\.exclusions: \[0\]\.kinds/),
        expect.stringMatching(/timeout\.reconciliation: "often"/),
      ]);
    });
  });

  test('and those that have no effect are named', async () => {
    await holdfast.configure({ 'extension.config': 'extensions: []' });
    const { message } = await until(async () =>
      (await holdfast.kube.list('Event.', holdfast.namespace)).find(({ reason }) => reason === 'UnsupportedSettings'),
    );
    expect(message).toBe('Holdfast has no proxy extensions, so these have no effect: extension.config');
  });

  test('stop comparisons when what is excluded cannot be known after a restart', async () => {
    const s = await syncedStory();
    await holdfast.configure({ 'resource.exclusions': '- kinds: ConfigMap' });
    await holdfast.restart();
    await s.condition('ComparisonError', 'resource.exclusions');
    await holdfast.configure({ 'timeout.reconciliation': '1s', 'resource.exclusions': null });
    await expectMended(s);
  });
});

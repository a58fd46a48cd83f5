// Sets that follow a Git host, through its rate limit and the loss of a repository.
import { expect, test } from 'vitest';
import { useHoldfast } from '../../support/holdfast.js';
import { GENERATORS, gitHost, pull, repository, TOKEN } from '../../support/servers/git-hosts/server.js';
import { list, SetStory } from '../../support/sets.js';

const holdfast = useHoldfast();

async function following(world, names, onTestFinished) {
  const [set, host] = [await SetStory.open(holdfast), await gitHost('github', world)];
  onTestFinished(host.close);
  await holdfast.putSecret(set.name, { token: TOKEN });
  const provider = GENERATORS.github.pulls(host.url, '{{id}}', { tokenRef: { secretName: set.name, key: 'token' } });
  const pullRequest = { ...provider, continueOnRepoNotFoundError: true };
  const generators = [{ matrix: { generators: [list(...names), { pullRequest }] } }];
  await set.create({ generators, template: set.template({}, { name: `${set.name}-{{id}}-{{number}}` }) });
  return [set, host];
}

test.concurrent(
  'a set keeps its apps through a rate limit, and asks again when that ends',
  async ({ onTestFinished }) => {
    const web = repository(1, 'web', { pulls: [pull(1)] });
    const [set, host] = await following([web], ['web'], onTestFinished);
    await set.has('web-1');
    const asked = [];
    host.tamper = (answer) => (asked.push(Date.now()) === 1 ? host.limited(10) : answer);
    web.pulls = [pull(2)];
    await set.refresh();
    await set.has('web-2');
    // Any other error would be tried again after 5 s.
    expect(asked[1] - asked[0]).toBeGreaterThan(8000);
  },
);

test.concurrent(
  'a repository that vanishes keeps its apps, and one that never was holds nothing back',
  async ({ onTestFinished }) => {
    const world = [repository(1, 'web', { pulls: [pull(1), pull(2)] }), repository(2, 'api', { pulls: [pull(1)] })];
    const [set] = await following(world, ['web', 'api', 'planned'], onTestFinished);
    await set.has('api-1', 'web-1', 'web-2');
    await set.condition('UnsupportedSettingWarning', 'True', 'shop/planned');
    world[0].pulls.pop();
    await set.refresh();
    await set.has('api-1', 'web-1');

    world.pop();
    for (let pass = 0; pass < 2; pass++) await set.refresh();
    await set.fails('was not found, so no Application is deleted');
    expect(await set.ids()).toEqual(['api-1', 'web-1']);
    expect((await set.app('api-1')).metadata.deletionTimestamp).toBeUndefined();

    await set.kube.remove('Application', set.namespace, `${set.name}-api-1`);
    await set.condition('ErrorOccurred', 'False');
    expect(await set.ids()).toEqual(['web-1']);
  },
);

test.concurrent(
  'a repository that vanishes while a set may not delete keeps its apps once it may',
  async ({ onTestFinished }) => {
    const world = [repository(1, 'web', { pulls: [pull(1)] }), repository(2, 'api', { pulls: [pull(1)] })];
    const [set] = await following(world, ['web', 'api'], onTestFinished);
    await set.has('api-1', 'web-1');
    await set.patch({ spec: { syncPolicy: { applicationsSync: 'create-update' } } });
    world.pop();
    for (let pass = 0; pass < 2; pass++) await set.refresh();
    await set.condition('ErrorOccurred', 'False');
    await set.patch({ spec: { syncPolicy: null } });
    await set.fails('was not found, so no Application is deleted');
    expect((await set.app('api-1')).metadata.deletionTimestamp).toBeUndefined();
  },
);

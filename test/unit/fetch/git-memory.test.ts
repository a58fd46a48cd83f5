import { AsyncLocalStorage } from 'node:async_hooks';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { textAt, useWorkbench } from '../../support/fetching.js';

const bench = useWorkbench();
const sourceOf = ({ name }) => ({ repoURL: `file://${bench.path('git', name)}` });
const topOf = (store) => store.list(store.root);
const pass = (seconds) => vi.setSystemTime(Date.now() + seconds * 1000);

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');
const heapMiB = () => (collectGarbage(), process.memoryUsage().heapUsed / 2 ** 20);

beforeEach(() => void vi.useFakeTimers({ toFake: ['Date'] }));
afterEach(() => void vi.useRealTimers());

/** Opens a new commit, and lists its top directory. */
async function push(fetcher, repository, text) {
  pass(1);
  repository.commit({ file: text });
  const store = await fetcher.open(sourceOf(repository));
  return { store, top: await topOf(store) };
}

test('a steady flow of commits to a wide repository leaves the heap as it was', async () => {
  const repository = bench.repository(Object.fromEntries(Array.from({ length: 3000 }, (_, n) => [`app-${n}`, 'same'])));
  const fetcher = bench.fetcher();
  const heapAfter = async (round, commits) => {
    for (let count = 0; count < commits; count++) {
      pass(30);
      await push(fetcher, repository, `${round} ${count}`);
    }
    return heapMiB();
  };
  const before = await heapAfter('warm-up', 10);
  // One copy of the top directory for each commit would be 15 MiB.
  expect((await heapAfter('more', 40)) - before).toBeLessThan(3);
});

test('a new commit lets go of the idle commits of its repository, which stay readable', async () => {
  const [repository, quiet, fetcher] = [bench.repository(), bench.repository(), bench.fetcher()];
  const others = [await push(fetcher, quiet, 'first'), await push(fetcher, quiet, 'second')];
  const [idle, pinned] = [await push(fetcher, repository, 'idle'), await push(fetcher, repository, 'pinned')];
  pass(61);
  await topOf(pinned.store);
  await push(fetcher, repository, 'listed after the pinned one');
  await push(fetcher, repository, 'newest');
  const isKept = async ({ store, top }) => (await topOf(store)) === top;
  expect(await Promise.all([idle, pinned, ...others].map(isKept))).toEqual([false, true, true, true]);
  expect(await textAt(idle.store, 'file')).toBe('idle');
});

test('after a quiet hour, a new commit still finds the directories of the one before', async () => {
  const [repository, fetcher] = [bench.repository(), bench.fetcher()];
  const { store, top } = await push(fetcher, repository, 'before');
  pass(3600);
  await push(fetcher, repository, 'after');
  expect(await topOf(store)).toBe(top);
});

test('an open commit does not hold on to the context of the activity that opened it', async () => {
  const [repository, fetcher] = [bench.repository(), bench.fetcher()];
  const commits = [repository.first, repository.commit({ file: 'two' }), repository.commit({ file: 'three' })];
  const open = (commit) => fetcher.repositories.open(sourceOf(repository), commit, 'default');
  await open(commits[0]);
  const activity = new AsyncLocalStorage();
  const [context, store] = await activity.run({}, async () => [
    new WeakRef(activity.getStore()),
    await open(commits[1]),
  ]);
  await open(commits[2]);
  await expect.poll(() => (collectGarbage(), context.deref() !== undefined), { timeout: 20_000 }).toBe(false);
  expect(await open(commits[1])).toBe(store);
});

/** The files below a directory that are deleted, and that a child of this process still has mapped. */
function deletedMappings(directory) {
  const children = readdirSync('/proc/self/task').flatMap((task) => readProc(`self/task/${task}/children`).split(' '));
  return children
    .flatMap((pid) => readProc(`${pid}/maps`).split('\n'))
    .filter((line) => line.includes(directory) && line.endsWith('(deleted)'));
}

function readProc(path) {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    return ''; // The process has ended.
  }
}

test.runIf(process.platform === 'linux')('the packs that a repack replaced are let go', async () => {
  const [repository, fetcher] = [bench.repository(), bench.fetcher()];
  for (let count = 1; count <= 53; count++) await push(fetcher, repository, `${count}`);
  const [mirror] = fetcher.mirrors();
  expect(readdirSync(join(mirror, 'objects', 'pack')).filter((name) => name.endsWith('.pack')).length).toBeLessThan(5);
  await expect.poll(() => deletedMappings(mirror).length, { timeout: 20_000 }).toBe(0);
  expect(await fetcher.read(sourceOf(repository))).toBe('53');
});

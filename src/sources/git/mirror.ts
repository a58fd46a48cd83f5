// One bare copy of one repository. However many apps ask, each commit is fetched once. It is only a cache: when it is
// damaged or evicted, even under a reader, it is fetched again.
import { existsSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import type { Access } from '../fetch/access.js';
import { FAILURE_MEMORY_MS } from '../fetch/listings.js';
import { DamagedMirrorError, type GitObject, GitObjects } from './objects.js';
import { ProgramError, run, type RunOptions } from './run.js';
import { type Transport, TransportError } from './transport.js';

const ALL_REFS = ['+refs/heads/*:refs/remotes/origin/*', '+refs/tags/*:refs/tags/*'];
const FETCHES_BETWEEN_REPACKS = 50;
const DAMAGE =
  /corrupt|bad (object|config|tree)|unable to (read|unpack)|not a git repository[: ]|\.lock'|cannot lock|necessary objects|unresolved delta|inflate|packfile|index file|packed-refs|shallow/i;
const NO_SUCH_OBJECT = /not our ref|unadvertised object|couldn't find remote ref|no such remote ref/;

export type GitObserver = (request: { url: string; type: 'ls-remote' | 'fetch'; seconds: number }) => void;

export interface MirrorOptions {
  directory: string;
  /** 0 for the whole history. */
  depth: number;
  idLength: number;
  transport: Transport;
  observe: <T>(access: Access, type: 'fetch', request: Promise<T>) => Promise<T>;
  onGrowth: () => Promise<void>;
}

export class Mirror {
  readonly directory: string;
  readonly #objects: GitObjects;
  readonly #oneWriter = pLimit(1);
  readonly #obtaining = new Map<string, Promise<string>>();
  readonly #failures = new LRUCache<string, Error>({ max: 1000, ttl: FAILURE_MEMORY_MS });
  /** Counts the times that the directory was removed, so that readers of one damaged copy remove it once. */
  #generation = 0;
  #fetches = 0;

  constructor(private readonly options: MirrorOptions) {
    this.directory = options.directory;
    this.#objects = new GitObjects(options.directory);
  }

  get isBusy(): boolean {
    return this.#oneWriter.activeCount + this.#oneWriter.pendingCount > 0;
  }

  /** Fetches a commit or tag unless it is here, and returns its full id. `id` may be shortened. */
  obtain(access: Access, id: string): Promise<string> {
    const key = `${access.id} ${id}`;
    const failure = this.#failures.get(key);
    if (failure) return Promise.reject(failure);
    let obtaining = this.#obtaining.get(key);
    if (!obtaining) {
      obtaining = this.#obtain(access, id).finally(() => this.#obtaining.delete(key));
      obtaining.catch((error: Error) => this.#failures.set(key, error));
      this.#obtaining.set(key, obtaining);
    }
    return obtaining;
  }

  /** An object that `commit` leads to. */
  read(access: Access, commit: string, name: string): Promise<GitObject> {
    return this.#mending(access, commit, async () => {
      const object = await this.#objects.read(name);
      if (!object) throw new DamagedMirrorError(`the Git object ${name} of ${access.url} is missing`);
      return object;
    });
  }

  /** Runs a Git command that reads `commit` and its history. */
  inspect(access: Access, commit: string, args: string[], options: RunOptions = {}): ReturnType<typeof run> {
    return this.#mending(access, commit, async () => {
      await this.obtain(access, commit);
      return this.#git(args, options).catch((error: unknown) => {
        throw error instanceof ProgramError && /^fatal: /m.test(error.stderr) && DAMAGE.test(error.stderr)
          ? new DamagedMirrorError(error.message)
          : error;
      });
    });
  }

  /** Runs something that adds to the directory, while nothing else does. */
  async write<T>(work: () => Promise<T>): Promise<T> {
    const result = await this.#oneWriter(async () => (await this.#create(), work()));
    await this.options.onGrowth();
    return result;
  }

  /** The server has just answered, so what failed a moment ago is worth another try. */
  forgetFailures(): void {
    this.#failures.clear();
  }

  evict(): Promise<void> {
    return this.#oneWriter(() => this.#remove());
  }

  close(): void {
    this.#objects.close();
  }

  async #mending<T>(access: Access, commit: string, attempt: () => Promise<T>): Promise<T> {
    for (let attempts = 1; ; attempts++) {
      const generation = this.#generation;
      try {
        return await attempt();
      } catch (error) {
        if (!(error instanceof DamagedMirrorError) || attempts === 3 || this.options.transport.signal.aborted)
          throw error;
        // After an eviction the commit is merely absent.
        if (await this.#find(commit))
          await this.#oneWriter(() => (generation === this.#generation ? this.#remove() : undefined));
        await this.obtain(access, commit);
      }
    }
  }

  async #find(id: string): Promise<string | undefined> {
    if (!existsSync(this.directory)) return undefined;
    const name = id.length < this.options.idLength ? `${id}^{commit}` : id;
    const object = await this.#objects.read(name).catch((error: unknown) => {
      if (!(error instanceof DamagedMirrorError)) throw error;
    });
    return object?.id;
  }

  async #obtain(access: Access, id: string): Promise<string> {
    const found = (await this.#find(id)) ?? (await this.write(() => this.#fetchMending(access, id)));
    if (!found) throw new Error(`targetRevision: ${access.url} has no branch, tag or commit named "${id}"`);
    return found;
  }

  async #fetchMending(access: Access, id: string): Promise<string | undefined> {
    try {
      return await this.#fetchUntilFound(access, id);
    } catch (error) {
      if (!(error instanceof DamagedMirrorError)) throw error;
      await this.#remove();
      await this.#create();
      return this.#fetchUntilFound(access, id);
    }
  }

  async #fetchUntilFound(access: Access, id: string): Promise<string | undefined> {
    const { depth, idLength, directory } = this.options;
    // By id, a fetch also reaches a pull request's commit, or one that a force-push left behind.
    const byId = (): Promise<void> =>
      this.#fetch(access, depth ? [`--depth=${depth}`] : [], [`+${id}:refs/holdfast/latest`]);
    const byRefs = (): Promise<void> =>
      this.#fetch(access, existsSync(join(directory, 'shallow')) ? ['--prune', '--unshallow'] : ['--prune'], ALL_REFS);
    for (const fetch of id.length < idLength ? [byRefs] : depth ? [byId, byRefs] : [byRefs, byId]) {
      const found = await this.#find(id);
      if (found) return found;
      await fetch();
    }
    const found = await this.#find(id);
    // Git skips what it believes it has, so a commit that is here but unreadable would never come again.
    if (
      !found &&
      id.length === idLength &&
      (await this.#git(['cat-file', '-e', id]).then(
        () => true,
        () => false,
      ))
    )
      throw new DamagedMirrorError(`the Git object ${id} is damaged`);
    return found;
  }

  async #fetch(access: Access, flags: string[], refspecs: string[]): Promise<void> {
    const { transport, observe, directory } = this.options;
    const args = ['fetch', '--force', '--no-tags', '--no-auto-gc', '--no-write-fetch-head', '--progress', ...flags];
    // A pack appears whole. Loose objects would show a reader a commit before its files.
    const options: RunOptions = { env: { GIT_DIR: directory }, config: [['fetch.unpackLimit', '1']] };
    try {
      await observe(access, 'fetch', transport.run(access, 'git', [...args, '--', access.url, ...refspecs], options));
    } catch (error) {
      const reason = error instanceof TransportError ? error.localReason : '';
      if (NO_SUCH_OBJECT.test(reason)) return;
      throw DAMAGE.test(reason) ? new DamagedMirrorError((error as Error).message) : error;
    }
    if (++this.#fetches % FETCHES_BETWEEN_REPACKS === 2) this.#repackLater();
  }

  /** Git decides whether it is needed. A failure costs only space. */
  #repackLater(): void {
    const config: RunOptions['config'] = [['gc.autoDetach', 'false']];
    this.#oneWriter(() => this.#git(['gc', '--auto'], { config, silenceLimitMs: 1_800_000 }))
      .catch(() => undefined)
      // A reader keeps every pack that it has seen, in memory and on disk, even once the pack is deleted.
      .finally(() => this.#objects.close());
  }

  async #create(): Promise<void> {
    const isReadable = (): Promise<boolean> =>
      this.#objects.read('HEAD').then(
        () => true,
        () => false,
      );
    if (existsSync(join(this.directory, 'HEAD')) && (await isReadable())) return;
    await this.#remove();
    await mkdir(this.directory, { recursive: true, mode: 0o700 });
    const format = this.options.idLength === 64 ? 'sha256' : 'sha1';
    await this.#git(['init', '--bare', '--quiet', '--template=', `--object-format=${format}`]);
    this.#objects.close();
  }

  async #remove(): Promise<void> {
    await rm(this.directory, { recursive: true, force: true, maxRetries: 3 });
    this.#objects.close();
    this.#generation++;
  }

  #git(args: string[], options: RunOptions = {}): ReturnType<typeof run> {
    const env = { ...options.env, GIT_DIR: this.directory };
    return run('git', args, { ...options, env, signal: this.options.transport.signal });
  }
}

// Git repositories: their refs, their mirrors, and who may read them.
import { rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { LRUCache } from 'lru-cache';
import { digest } from '../../compat/hash.js';
import { parseBool } from '../../compat/text.js';
import { readDuration } from '../../model/setting-values.js';
import { type Access, onwardAccess } from '../fetch/access.js';
import type { GitHubAppTokens } from '../fetch/github-app.js';
import { Listings } from '../fetch/listings.js';
import type { TreeStore } from '../tree.js';
import { commitFiles } from './commit-files.js';
import { DiskBudget } from './disk-budget.js';
import { type GitObserver, Mirror } from './mirror.js';
import { isCommitId, isShortCommitId, Refs, type Wanted } from './refs.js';
import { Transport, TransportError } from './transport.js';
import { canonicalUrl, pointsInto, protocolOf, resolveRelative } from './url.js';

const DEFAULT_CACHE_BYTES = 10 * 2 ** 30;
const LISTING_SILENCE_MS = 15_000;
const MAX_SUBMODULE_DEPTH = 10;

export interface GitOptions {
  /** Holds Holdfast's caches, and nothing else. */
  directory: string;
  allowFileUrls: boolean;
  /** For all mirrors together. */
  maxCacheBytes?: number;
  observeGit?: GitObserver;
}

export interface GitRequest {
  access: Access;
  settings: Record<string, string>;
}

function setting<T>({ settings }: GitRequest, key: string, read: (value: string) => T | undefined): T | undefined {
  const text = settings[key]?.trim();
  if (text === undefined) return undefined;
  try {
    const value = read(text);
    if (value !== undefined) return value;
  } catch {
    // Reported below.
  }
  throw new Error(`invalid setting ${key}: "${text}"`);
}

export class GitSources {
  readonly #directory: string;
  readonly #transport: Transport;
  readonly #budget: DiskBudget;
  readonly #mirrors = new Map<string, Mirror>();
  readonly #listings = new Listings<Refs>();
  readonly #keys = new WeakMap<Access, string>();
  /** The last refs of each server, by credentials that it has accepted and not refused since. */
  readonly #admitted = new LRUCache<string, Refs>({ max: 5000 });
  /** A promise is replaced by its result, because it holds on to the context of the activity that made it. */
  readonly #stores = new LRUCache<string, TreeStore | Promise<TreeStore>>({ max: 2000 });

  constructor(
    private readonly options: GitOptions,
    githubApps: GitHubAppTokens,
  ) {
    this.#directory = resolve(options.directory);
    this.#transport = new Transport(join(this.#directory, 'keys'), githubApps);
    this.#budget = new DiskBudget(this.#directory, options.maxCacheBytes ?? DEFAULT_CACHE_BYTES, (name) =>
      this.#evict(name),
    );
  }

  get transport(): Transport {
    return this.#transport;
  }

  /** The commit that a branch, tag, version range, ref or commit id names. */
  async resolve(request: GitRequest, wanted: Wanted, since: number): Promise<string> {
    const { access } = request;
    const revision = wanted.targetRevision || 'HEAD';
    this.#keyOf(access);
    if (isCommitId(revision)) return revision.toLowerCase();
    const refs = await this.refs(request, since);
    const commit = refs.commitOf(wanted);
    if (commit) return commit;
    if (isShortCommitId(revision)) return this.#mirror(access, 0, refs.idLength).obtain(access, revision.toLowerCase());
    const prefix = wanted.tagPrefix ? ` with tagPrefix "${wanted.tagPrefix}"` : '';
    throw new Error(`targetRevision: ${access.url} has no branch, tag or commit named "${revision}"${prefix}`);
  }

  refs(request: GitRequest, since: number): Promise<Refs> {
    const { access } = request;
    const key = this.#keyOf(access);
    return this.#listings.get(key, since, async () => {
      const silenceLimitMs = setting(request, 'reposerver.git.request.timeout', readDuration) || LISTING_SILENCE_MS;
      const listing = this.#transport.run(access, 'git', ['ls-remote', '--', access.url], { silenceLimitMs });
      const output = await this.#observe(access, 'ls-remote', listing).catch((error: unknown) => {
        if (error instanceof TransportError && error.isDenied) this.#admitted.delete(key);
        throw error;
      });
      const refs = new Refs(output.toString());
      this.#admitted.set(key, refs);
      for (const depth of [0, access.depth])
        this.#mirrors.get(this.#nameOf(access, depth, refs.idLength))?.forgetFailures();
      return refs;
    });
  }

  /** Stands through an outage. */
  async lastRefs(request: GitRequest): Promise<Refs> {
    return this.#admitted.get(this.#keyOf(request.access)) ?? this.refs(request, 0);
  }

  /** A mirror is read only with credentials that its server has accepted. */
  async mirrorFor(request: GitRequest, commit: string, depth = request.access.depth): Promise<Mirror> {
    if (!isCommitId(commit)) throw new Error(`"${commit}" is not a commit id`);
    return this.#mirror(request.access, depth, (await this.lastRefs(request)).idLength);
  }

  async open(request: GitRequest, commit: string, nesting = 0): Promise<TreeStore> {
    const { access } = request;
    const mirror = await this.mirrorFor(request, commit);
    const hasSubmodules = setting(request, 'reposerver.enable.git.submodule', parseBool) ?? true;
    const key = `${this.#keyOf(access)} ${commit} ${hasSubmodules} ${nesting}`;
    let store = this.#stores.get(key);
    if (!store) {
      const openSubmodule = hasSubmodules
        ? (url: string, id: string): Promise<TreeStore> => this.#openSubmodule(request, url, id, nesting + 1)
        : undefined;
      const options = { access, commit, mirror, openSubmodule, transport: this.#transport };
      store = mirror.obtain(access, commit).then(() => commitFiles(options));
      store.then(
        (opened) => this.#stores.set(key, opened),
        () => this.#stores.delete(key),
      );
      this.#stores.set(key, store);
    }
    return store;
  }

  close(): void {
    this.#transport.close();
    for (const mirror of this.#mirrors.values()) mirror.close();
  }

  /** A submodule borrows its parent's access and never a Secret of its own, which the project may not be meant to use. */
  async #openSubmodule(parent: GitRequest, url: string, commit: string, nesting: number): Promise<TreeStore> {
    if (nesting > MAX_SUBMODULE_DEPTH) throw new Error(`submodules are nested more than ${MAX_SUBMODULE_DEPTH} deep`);
    const absolute = resolveRelative(parent.access.url, url).replace(/^\//, 'file:///');
    const access = onwardAccess(parent.access, absolute);
    if (protocolOf(access.url) === 'file' && protocolOf(parent.access.url) !== 'file')
      throw new Error('a remote repository may not name a file:// repository');
    return this.open({ ...parent, access }, commit, nesting);
  }

  /** Also refuses a URL that may not be used. */
  #keyOf(access: Access): string {
    const known = this.#keys.get(access);
    if (known) return known;
    if (protocolOf(access.url) === 'file') {
      if (!this.options.allowFileUrls) throw new Error('repoURL: file:// repositories are switched off');
      if (pointsInto(access.url, this.#directory)) throw new Error("repoURL: Holdfast's own cache is not a repository");
    }
    const key = `${access.id} ${canonicalUrl(access.url)}`;
    this.#keys.set(access, key);
    return key;
  }

  /** A project's own Secret may see more than others do, so it gets its own mirror. */
  #nameOf({ url, scope }: Access, depth: number, idLength: number): string {
    return `${digest([canonicalUrl(url), scope, depth, idLength])}.git`;
  }

  #mirror(access: Access, depth: number, idLength: number): Mirror {
    const name = this.#nameOf(access, depth, idLength);
    const mirror =
      this.#mirrors.get(name) ??
      new Mirror({
        directory: join(this.#directory, name),
        depth,
        idLength,
        transport: this.#transport,
        observe: (...args) => this.#observe(...args),
        onGrowth: () => this.#budget.grew(name),
      });
    this.#mirrors.set(name, mirror);
    this.#budget.used(name);
    return mirror;
  }

  async #evict(name: string): Promise<boolean> {
    const mirror = this.#mirrors.get(name);
    if (mirror?.isBusy) return false;
    await (mirror?.evict() ?? rm(join(this.#directory, name), { recursive: true, force: true }));
    return true;
  }

  #observe<T>({ url }: Access, type: 'ls-remote' | 'fetch', request: Promise<T>): Promise<T> {
    const started = performance.now();
    return request.finally(() =>
      this.options.observeGit?.({ url, type, seconds: (performance.now() - started) / 1000 }),
    );
  }
}

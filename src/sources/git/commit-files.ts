// The files of one commit as a tree. Submodules and LFS objects are fetched when something first looks at them.
import { posix } from 'node:path';
import { LRUCache } from 'lru-cache';
import { naming } from '../contract.js';
import type { Access } from '../fetch/access.js';
import type { TreeNode, TreeStore } from '../tree.js';
import { parseConfigFile } from './config-file.js';
import { DirectoryCache } from './directory-cache.js';
import { lfsPointerIn, readLfsObject } from './lfs.js';
import type { Mirror } from './mirror.js';
import { parseTree } from './objects.js';
import type { Transport } from './transport.js';

export interface CommitOptions {
  access: Access;
  commit: string;
  mirror: Mirror;
  transport: Transport;
  /** Undefined when submodules are switched off. `url` is as .gitmodules gives it. */
  openSubmodule?: (url: string, commit: string) => Promise<TreeStore>;
}

/** A node knows its own commit, so that one store spans submodules. */
interface GitNode extends TreeNode {
  files: CommitFiles;
  objectId: string;
  path: string;
  isSubmodule: boolean;
}

/** Longer than the comparisons and syncs that a commit sets off usually take. */
const IDLE_MS = 60_000;
const CONFIG_FILES = ['.gitmodules', '.lfsconfig'] as const;
type ConfigFile = (typeof CONFIG_FILES)[number];

/** Shared by all commits, which mostly have the same directories. */
const trees = new DirectoryCache<string, TreeNode, CommitFiles>();
const listings = new DirectoryCache<GitNode, GitNode, CommitFiles>();
const configFiles = new LRUCache<string, Map<string, string>>({ max: 200 });
const lastListed = new WeakMap<Mirror, CommitFiles>();

/** Thousands of these stay open, so whatever grows with the repository belongs in the caches above. */
class CommitFiles {
  readonly #configIds: Partial<Record<ConfigFile, string>> = {};
  #usedAt = Date.now();
  /** Equal ids must mean equal content, and content that a cached render may show under these credentials. */
  #idSuffix = '';
  readonly #listing = new Map<GitNode, Promise<Map<string, GitNode>>>();

  constructor(private readonly options: CommitOptions) {}

  async root(): Promise<GitNode> {
    const { mirror, access, commit, openSubmodule } = this.options;
    this.#releaseIdleCommits();
    const tree = await mirror.read(access, commit, `${commit}^{tree}`);
    const top = trees.keep(tree.id, this, parseTree(tree));
    for (const name of CONFIG_FILES) this.#configIds[name] = top.get(name)?.id;
    const modules = openSubmodule && this.#configIds['.gitmodules'];
    this.#idSuffix = modules ? `+${access.id}` : access.lfs ? '+lfs' : '';
    return this.#node('', { type: 'directory', id: tree.id });
  }

  list(directory: GitNode): Promise<Map<string, GitNode>> {
    this.#usedAt = Date.now();
    lastListed.set(this.options.mirror, this);
    const known = listings.get(directory, this);
    if (known) return Promise.resolve(known);
    let listing = this.#listing.get(directory);
    if (!listing) {
      listing = (directory.isSubmodule ? this.#listSubmodule(directory) : this.#listTree(directory))
        .then((nodes) => listings.keep(directory, this, nodes))
        .finally(() => this.#listing.delete(directory));
      this.#listing.set(directory, listing);
    }
    return listing;
  }

  async read({ objectId, type, path }: GitNode): Promise<Buffer> {
    const { mirror, access, commit, transport } = this.options;
    return naming(path, async () => {
      const { content } = await mirror.read(access, commit, objectId);
      const pointer = access.lfs && type !== 'link' && lfsPointerIn(content);
      if (!pointer) return content;
      const endpoint = (await this.#configFile('.lfsconfig')).get('lfs.url');
      return readLfsObject(pointer, { access, endpoint, mirror, transport });
    });
  }

  /**
   * Only a new commit does this, so that polling a quiet repository starts no Git process. The commit listed last stays,
   * since the new one shares most of its directories.
   */
  #releaseIdleCommits(): void {
    const { mirror } = this.options;
    const last = lastListed.get(mirror);
    if (!last) return;
    const idleSince = Date.now() - IDLE_MS;
    const isIdle = (files: CommitFiles): boolean =>
      files.options.mirror === mirror && files !== last && files.#usedAt < idleSince;
    trees.release(isIdle);
    listings.release(isIdle);
  }

  #node(path: string, { type, id }: TreeNode): GitNode {
    const isSubmodule =
      type === 'submodule' && this.options.openSubmodule !== undefined && this.#configIds['.gitmodules'] !== undefined;
    return {
      type: isSubmodule ? 'directory' : type,
      id: id + this.#idSuffix,
      files: this,
      objectId: id,
      path,
      isSubmodule,
    };
  }

  async #listTree({ objectId, path }: GitNode): Promise<Map<string, GitNode>> {
    const { mirror, access, commit } = this.options;
    const tree =
      trees.get(objectId, this) ?? trees.keep(objectId, this, parseTree(await mirror.read(access, commit, objectId)));
    return new Map([...tree].map(([name, node]) => [name, this.#node(path ? `${path}/${name}` : name, node)]));
  }

  #listSubmodule({ objectId, path }: GitNode): Promise<Map<string, GitNode>> {
    return naming(`submodule ${path}`, async () => {
      const modules = await this.#configFile('.gitmodules');
      const declares = ([key, value]: [string, string]): boolean =>
        /^submodule\..+\.path$/.test(key) && posix.join(value, '.') === path;
      const url = modules.get([...modules].find(declares)?.[0].replace(/path$/, 'url') ?? '');
      const store = url && (await this.options.openSubmodule?.(url, objectId));
      if (!store) throw new Error('.gitmodules gives no URL for it');
      return (await store.list(store.root)) as Map<string, GitNode>;
    });
  }

  async #configFile(name: ConfigFile): Promise<Map<string, string>> {
    const { mirror, access, commit } = this.options;
    const id = this.#configIds[name];
    if (!id) return new Map();
    const values =
      configFiles.get(id) ?? (await parseConfigFile(name, (await mirror.read(access, commit, id)).content));
    configFiles.set(id, values);
    return values;
  }
}

export async function commitFiles(options: CommitOptions): Promise<TreeStore> {
  return {
    root: await new CommitFiles(options).root(),
    list: (directory) => (directory as GitNode).files.list(directory as GitNode),
    read: (file) => (file as GitNode).files.read(file as GitNode),
  };
}

// Parsed directories of commits. Each commit brings new ones, so those that only idle commits use are let go.
import { LRUCache } from 'lru-cache';

const MAX_ENTRIES = 200_000;

export class DirectoryCache<Key extends object | string, Node, Commit> {
  readonly #directories = new LRUCache<Key, { entries: Map<string, Node>; lastUser: Commit }>({
    maxSize: MAX_ENTRIES,
    sizeCalculation: ({ entries }) => entries.size + 1,
  });

  get(key: Key, user: Commit): Map<string, Node> | undefined {
    const directory = this.#directories.get(key);
    if (directory) directory.lastUser = user;
    return directory?.entries;
  }

  keep(key: Key, user: Commit, entries: Map<string, Node>): Map<string, Node> {
    this.#directories.set(key, { entries, lastUser: user });
    return entries;
  }

  release(isIdle: (lastUser: Commit) => boolean): void {
    const idle = [...this.#directories.entries()].filter(([, { lastUser }]) => isIdle(lastUser));
    for (const [key] of idle) this.#directories.delete(key);
  }
}

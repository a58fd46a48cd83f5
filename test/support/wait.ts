import { setTimeout as sleep } from 'node:timers/promises';
import { vi } from 'vitest';

export { sleep };

const MAX_PAUSE_MS = 200;

/** Repeats `check` until it neither throws nor returns false or undefined, and returns its value. For assertions, see `eventually`. */
export function until(check, timeout = 60_000) {
  const startedAt = Date.now();
  async function attempt() {
    try {
      const value = await check();
      if (value === false || value === undefined) throw new Error(`still not true: ${check}`);
      return value;
    } catch (error) {
      // Many tests wait at once, and their polls take CPU from what they wait for.
      await sleep(Math.min((Date.now() - startedAt) / 10, MAX_PAUSE_MS));
      throw error;
    }
  }
  return vi.waitFor(attempt, { timeout, interval: 50 });
}

let counter = 0;

/** A DNS label that no other test uses. */
export const uniqueName = (prefix) =>
  `${prefix}-${process.pid.toString(36)}${Math.random().toString(36).slice(2, 5)}${counter++}`;

/** Repeats assertions until they hold. */
export const eventually = (assertions) => until(async () => (await assertions(), true));

// Moves one Application from one controller to the other, so that there is no moment at which both act on it.
import { setTimeout as sleep } from 'node:timers/promises';
import type { ControlPlane } from '../cluster/control-plane.js';
import { timestamp } from '../compat/time.js';
import { mayRollBack } from '../core/safety/trial.js';
import { type Custody, custodyOf } from '../core/switching/adoption.js';
import {
  asArgoCds,
  comparisonLimit,
  type Keepers,
  lastTimer,
  whatArgoCdWouldUndo,
  withMark,
  withoutMarks,
  workInFlight,
} from '../core/switching/handover.js';
import type { Application } from '../model/application.js';
import type { Settings } from '../model/settings.js';

/** It only looks at the watch's copy. */
const LOOK_MS = 200;

export interface HandoverTerms {
  argo: Settings;
  /** How long Argo CD must have been skipping an app before Holdfast may start. */
  settleMs: number;
  /** When to stop waiting for an app to come to rest. */
  deadline: number;
  interrupted: AbortSignal;
}

export class Handover {
  #said?: string;

  constructor(
    private readonly control: ControlPlane,
    private readonly app: Application,
    private readonly terms: HandoverTerms,
    private readonly report: (progress: string) => void,
  ) {}

  async untilAtRest(): Promise<Application> {
    for (; ; await sleep(LOOK_MS)) {
      const app = this.#current();
      // What Argo CD may have begun, only Argo CD can finish.
      if (workInFlight(app) && !this.control.client.isReadOnly) await this.#giveBackIfPending();
      if (app.metadata.deletionTimestamp) throw new Error('it is being deleted');
      const pauseAt = this.#quietAt(app) - this.terms.settleMs;
      const timer = `a timer of Argo CD's may run until ${timestamp(this.#quietAt(app))}`;
      const reason = workInFlight(app) ?? (pauseAt > Date.now() ? timer : undefined);
      if (!reason) return app;
      this.#wait(reason, pauseAt);
    }
  }

  /** `check` throws if the app, at rest, must not be adopted. Whatever fails, the app goes back to Argo CD. */
  async adopt(check: (app: Application) => Promise<void>): Promise<void> {
    try {
      while (custodyOf(this.#current()) !== 'adopted') {
        const rested = await this.untilAtRest();
        await check(rested);
        const mark = this.terms.settleMs > 0 ? 'pending' : 'true';
        const isSame = (app: Application): boolean =>
          ['unmarked', 'pending'].includes(custodyOf(app)) && isStill(app, rested);
        const marked = await this.#change((app) => (isSame(app) ? withMark(app, mark) : app));
        if (custodyOf(marked) === 'paused') throw new Error('someone has paused it meanwhile');
        if (custodyOf(marked) === 'pending') await this.#settle(rested);
      }
    } finally {
      await this.#giveBackIfPending();
    }
  }

  /** For when Holdfast has the app already, and the marks change nothing yet. */
  async mark(): Promise<void> {
    await this.#change((app) => withMark(app, 'true'));
  }

  /** Likewise. Its conditions stay, since they are the record of its trial and its hold. */
  async unmark(): Promise<void> {
    await this.#change(withoutMarks);
  }

  /** One write is enough: each of Holdfast's own carries the version that it saw, and checks the marks. */
  async release(keepers: Keepers): Promise<void> {
    const workOf = (app: Application): string | undefined =>
      workInFlight(app) ?? (mayRollBack(app) ? 'a rollback may be due' : undefined);
    const released = (app: Application): Application => {
      if (custodyOf(app) !== 'adopted') return asArgoCds(app);
      if (app.metadata.deletionTimestamp) throw new Error('it is being deleted');
      if (workOf(app)) return app;
      // The sync that was waited for may have ended in a rollback.
      const obstacle = whatArgoCdWouldUndo(app, keepers);
      if (obstacle) throw new Error(obstacle);
      return asArgoCds(app);
    };
    for (; ; await sleep(LOOK_MS)) {
      const app = await this.#change(released);
      if (custodyOf(app) === 'unmarked') return;
      this.#wait(workOf(app) ?? '');
    }
  }

  /** Leaves the app pending if it has stirred meanwhile. */
  async #settle(rested: Application): Promise<void> {
    const settledAt = Date.now() + this.terms.settleMs;
    this.#say(`Argo CD skips it; waiting ${Math.round(this.terms.settleMs / 1000)} s for what it had queued`);
    const isIn = (app: Application, custody: Custody): boolean => custodyOf(app) === custody;
    for (let app = this.#current(); isStill(app, rested) && !isIn(app, 'adopted'); app = this.#current()) {
      if (!isIn(app, 'pending')) throw new Error('something removed the annotations, so it stays with Argo CD');
      this.#stopIfInterrupted();
      if (Date.now() < settledAt) await sleep(LOOK_MS);
      else await this.#change((now) => (isIn(now, 'pending') && isStill(now, rested) ? withMark(now, 'true') : now));
    }
    if (isIn(this.#current(), 'pending')) this.#wait('it stirred meanwhile, so the handover starts again');
  }

  #quietAt(app: Application): number {
    const { argo, settleMs } = this.terms;
    const timer = settleMs > 0 ? lastTimer(app, argo) : 0;
    return timer && timer + Math.min(comparisonLimit(argo), settleMs);
  }

  #current(): Application {
    const app = this.control.app(this.app.metadata);
    if (app?.metadata.uid !== this.app.metadata.uid) throw new Error('it was deleted');
    return app;
  }

  async #change(change: (app: Application) => Application): Promise<Application> {
    const stored = await this.control.applicationsForUsers.change(this.#current(), change);
    return stored ?? Promise.reject(new Error('it was deleted'));
  }

  async #giveBackIfPending(): Promise<void> {
    await this.#change((app) => (custodyOf(app) === 'pending' ? asArgoCds(app) : app));
  }

  #stopIfInterrupted(): void {
    if (this.terms.interrupted.aborted) throw new Error('interrupted');
  }

  #wait(reason: string, until = 0): void {
    this.#stopIfInterrupted();
    if (Math.max(Date.now(), until) >= this.terms.deadline) throw new Error(`${reason}; try later, or raise --timeout`);
    this.#say(`waiting: ${reason}`);
  }

  #say(progress: string): void {
    if (progress !== this.#said) this.report((this.#said = progress));
  }
}

/** No sync, hydration or deletion has begun since. A whole sync can pass between two looks. */
function isStill(app: Application, rested: Application): boolean {
  const isSameSync = app.status?.operationState?.startedAt === rested.status?.operationState?.startedAt;
  return isSameSync && !workInFlight(app) && !app.metadata.deletionTimestamp;
}

// `holdfast/auto-rollback`: each sync is on trial until it has been Healthy at the end of the period that follows it.
import { timestamp } from '../../compat/time.js';
import type { Application, Condition, HealthStatus, HistoryEntry } from '../../model/application.js';
import type { Comparison } from '../compare/comparison.js';
import { revisionsOf, shortRevisions, sourcesOf } from '../sources.js';
import { isUnderWay } from '../sync/operation.js';
import { type Duration, safetyOf } from './annotations.js';
import { conditionOf, recording } from './messages.js';
import { hasDeployed, isRollback, isSameRelease, recordedWatch, releaseOf, type Trial, type Watch } from './records.js';

export interface TrialContext {
  period: Duration;
  /** For so long after a sync, a status may still be from before it. */
  settleMs: number;
  now: number;
}

export interface Judgement {
  condition: Condition;
  /** When the judgement may change with nothing but time. */
  reviewAt?: number;
  /** Set when the release on trial has failed, and there is a healthy one to return to. */
  rollback?: { entry: HistoryEntry; from: Trial; reason: string };
  /** Whether the last operation is the one on trial. */
  concernsOperation?: boolean;
}

/** Takes in a sync that has begun to write, and the end of the one on trial. */
function afterOperation(app: Application, watch: Watch, now: number): Watch {
  const state = app.status?.operationState;
  let { good, seen, trial } = watch;
  if (state && !state.operation.sync?.dryRun && isRollback(app, state.operation)) return { good, seen };
  const release = releaseOf(sourcesOf(state?.syncResult), revisionsOf(state?.syncResult));
  const isDeploy = state !== undefined && release.revisions.length > 0 && hasDeployed(app, state);
  if (isDeploy && (state.startedAt !== seen || (trial && !isSameRelease(trial, release)))) {
    // A release that was Healthy until the next one came has passed.
    if (trial?.entry !== undefined && trial.unwellSince === undefined) [good, trial] = [trial.entry, undefined];
    [seen, trial] = [state.startedAt, { ...release, since: trial?.since ?? state.startedAt, unwellSince: now }];
  }
  const isOwn = state !== undefined && state.startedAt === seen;
  if (trial && trial.endedAt === undefined && !(isOwn && isUnderWay(state))) {
    const entry = isOwn && isDeploy && state.phase === 'Succeeded' ? app.status?.history?.at(-1)?.id : undefined;
    trial = { ...trial, entry, endedAt: (isOwn && Date.parse(state.finishedAt ?? '')) || now };
  }
  return { good, seen, trial };
}

function afterHealth(app: Application, watch: Watch, health: HealthStatus, { period, now }: TrialContext): Watch {
  const { good, seen, trial } = watch;
  const { operationState: state, history } = app.status ?? {};
  if (health === 'Unknown') return watch;
  if (health !== 'Healthy') return { good, seen, trial: trial && { ...trial, unwellSince: trial.unwellSince ?? now } };
  if (trial?.endedAt !== undefined && now >= trial.endedAt + period.ms) return { good: trial.entry ?? good, seen };
  if (trial) return { good, seen, trial: { ...trial, unwellSince: undefined } };
  const hasReturned = state?.phase === 'Succeeded' && !state.operation.sync?.dryRun && isRollback(app, state.operation);
  const isFirstSight = seen === undefined;
  return hasReturned || isFirstSight ? { good: history?.at(-1)?.id, seen } : watch;
}

/** When a trial that is not Healthy counts as failed. A running sync may be about to mend what is Degraded. */
function failsAt(app: Application, { seen, trial }: Watch, health: HealthStatus, context: TrialContext): number {
  const state = app.status?.operationState;
  const deadline = (trial?.unwellSince ?? context.now) + context.period.ms;
  if (health !== 'Degraded') return deadline;
  // `endedAt` is rounded down to a second.
  if (trial?.endedAt !== undefined) return Math.min(deadline, trial.endedAt + 1000 + context.settleMs);
  const awaitsRetry = state !== undefined && state.startedAt === seen && state.finishedAt !== undefined;
  return awaitsRetry ? context.now : deadline;
}

const DUE = ' is due.';

/** Whether a rollback is due, or may be once the sync that has just ended is judged. */
export function mayRollBack(app: Application): boolean {
  const watch = recordedWatch(app);
  if (!watch || !safetyOf(app).autoRollback) return false;
  const warning = conditionOf(app, 'AutoRollbackWarning');
  if (warning?.message.includes(DUE)) return true;
  const { seen, trial } = afterOperation(app, watch, 0);
  const isJudged = seen === watch.seen && trial?.endedAt === watch.trial?.endedAt;
  const isSettling = !warning && trial !== undefined && app.status?.health?.status === 'Degraded';
  return !isJudged || isSettling;
}

const nameOf = (entry: HistoryEntry): string => `${shortRevisions(revisionsOf(entry))} (history entry ${entry.id})`;

export function judgeTrial(app: Application, comparison: Comparison, context: TrialContext): Judgement {
  const { period, now } = context;
  const { health } = comparison;
  const watch = afterHealth(app, afterOperation(app, recordedWatch(app) ?? {}, now), health, context);
  const { trial } = watch;
  const info = (prose: string): Condition => recording('AutoRollbackInfo', prose, watch);
  const warning = (prose: string): Condition => recording('AutoRollbackWarning', prose, watch);
  const entry = app.status?.history?.find((known) => known.id === watch.good && revisionsOf(known).length > 0);
  if (app.spec?.revisionHistoryLimit === 0)
    return { condition: warning('spec.revisionHistoryLimit is 0, so there is never a revision to return to.') };
  if (!trial)
    return {
      condition: info(entry ? `The last healthy revision is ${nameOf(entry)}.` : 'No revision has been Healthy yet.'),
    };

  const release = shortRevisions(trial.revisions);
  const back = entry && !isSameRelease(releaseOf(sourcesOf(entry), revisionsOf(entry)), trial) ? entry : undefined;
  const otherwise = back
    ? `If it fails, the app returns to ${nameOf(back)}.`
    : 'There is no earlier healthy revision to return to.';
  if (health === 'Unknown')
    return { condition: warning(`${release} is not judged while its health is Unknown. ${otherwise}`) };
  if (health === 'Healthy') {
    const reviewAt = trial.endedAt === undefined ? undefined : trial.endedAt + period.ms;
    const until = reviewAt === undefined ? `${period.text} after its sync` : timestamp(reviewAt);
    return { condition: info(`${release} is Healthy, and on trial until ${until}. ${otherwise}`), reviewAt };
  }
  const reviewAt = failsAt(app, watch, health, context);
  if (now < reviewAt)
    return { condition: info(`${release} has to be Healthy by ${timestamp(reviewAt)}. ${otherwise}`), reviewAt };
  const reason =
    health === 'Degraded' ? `${release} became Degraded` : `${release} was not Healthy within ${period.text}`;
  if (!back) return { condition: warning(`${reason}, and stays: there is no earlier healthy revision to return to.`) };
  return {
    condition: warning(`${reason}, so a rollback to ${nameOf(back)}${DUE}`),
    rollback: { entry: back, from: trial, reason },
    concernsOperation: app.status?.operationState?.startedAt === watch.seen,
  };
}

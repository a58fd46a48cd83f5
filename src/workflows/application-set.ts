// The long-lived workflow of one ApplicationSet: generate, apply, and wait for a signal or a timer.
import {
  continueAsNew,
  defineSignal,
  patched,
  setCurrentDetails,
  setHandler,
  TemporalFailure,
} from '@temporalio/workflow';
import type { Applied } from '../activities/sets/apply.js';
import type { GenerationReport } from '../activities/sets/generation.js';
import type { AppName } from '../model/application.js';
import { SIGNAL } from '../model/reconcile.js';
import { mergeSetWake, type SetSignal, type SetWake } from '../model/set-reconcile.js';
import { backoff, isHistoryLong, longStep, plainText, step, waitUntil } from './steps.js';

/** The workflow of a set that was deleted while no worker was watching ends by this. */
const IDLE_LIMIT_MS = 86_400_000;
const WATCH_LAG_MS = 2000;

type Timer = { at: number; reason: string; level: SetWake['level'] };

interface State {
  wake?: SetWake;
  generation?: GenerationReport;
  generatedAt: number;
  /** The `since` of a generation that was asked for and has not run to its end. */
  owedSince?: number;
  failures: number;
  retry?: Timer;
  timer?: Timer;
  details?: string;
}

const refreshSignal = defineSignal<[SetSignal?]>(SIGNAL.refresh);

export async function applicationSet({
  set,
  state = { generatedAt: 0, failures: 0 },
}: {
  set: AppName;
  state?: State;
}): Promise<void> {
  const wake = (signal?: SetSignal): void => void (state.wake = mergeSetWake(state.wake, signal, Date.now()));
  setHandler(refreshSignal, wake);
  setCurrentDetails(state.details ?? 'Starting');

  for (;;) {
    await waitUntil(() => state.wake !== undefined, state.timer);
    if (state.timer && (!state.wake || state.timer.at <= Date.now()))
      wake({ reason: `timer: ${state.timer.reason}`, level: state.timer.level });
    const woken = state.wake as SetWake;
    state.wake = undefined;

    const startedAt = Date.now();
    const applied = await reconcile(set, woken, state).catch((error: unknown) => {
      if (error instanceof TemporalFailure) return undefined;
      throw error;
    });
    if (applied?.state === 'gone' && !state.wake) return;
    if (applied?.state === 'more') wake({ reason: 'more is to be done', level: 'apply' });
    noteFailure(state, applied, startedAt);
    state.timer = nextTimer(state, applied);
    setCurrentDetails((state.details = describe(woken, state, applied)));
    if (isHistoryLong()) await continueAsNew<typeof applicationSet>({ set, state });
  }
}

async function reconcile(
  set: AppName,
  { level, since, reasons, appsVersion }: SetWake,
  state: State,
): Promise<Applied> {
  let summary = `Woken by: ${reasons.join('; ')}`;
  const note = (generation: GenerationReport | null | undefined): void => {
    if (generation) Object.assign(state, { generation, generatedAt: Date.now() });
  };
  if (level === 'generate' || (state.owedSince !== undefined && patched('owed-generation'))) {
    // Refs from before the last generation, which another worker may hold, would undo it.
    state.owedSince = Math.max(since, state.owedSince ?? 0, state.generatedAt);
    note(await step('generateSet', { set, since: state.owedSince }, summary));
    state.owedSince = undefined;
    summary = state.generation?.failure ?? `${state.generation?.apps ?? 0} Applications were generated`;
  }
  for (let run = step; ; run = longStep) {
    const applied = await run('applySet', { set, digest: state.generation?.digest, appsVersion }, summary);
    note(applied.generation);
    if (applied.state !== 'more' || isHistoryLong() || state.wake?.level === 'generate') return applied;
    summary = applied.summary;
  }
}

/** Only a retry that was due lengthens the wait. A provider's own word on when to come back counts most. */
function noteFailure(state: State, applied: Applied | undefined, startedAt: number): void {
  if (applied && !applied.failure) return void Object.assign(state, { failures: 0, retry: undefined });
  const isDue = (state.retry?.at ?? 0) <= startedAt;
  const at = isDue ? Date.now() + backoff(++state.failures, 5000, 180_000) : (state.retry?.at ?? 0);
  const limitEndsAt = state.generation?.retryAt ?? 0;
  // An app that is not valid is judged again without asking the generators.
  const level =
    applied && !state.generation?.failure && applied.failure !== 'ApplicationGenerationFromParamsError'
      ? 'apply'
      : 'generate';
  state.retry =
    limitEndsAt > at
      ? { at: limitEndsAt, reason: "the provider's rate limit ends", level }
      : { at, reason: 'trying again after an error', level };
}

function nextTimer({ generation, generatedAt, retry }: State, applied: Applied | undefined): Timer {
  const requeueAt = Math.max(generatedAt + (generation?.requeueMs ?? IDLE_LIMIT_MS), generation?.retryAt ?? 0);
  const timers: (Timer | undefined)[] = [
    { at: Math.max(requeueAt, Date.now() + 1000), reason: 'the generators are due', level: 'generate' },
    retry,
    applied?.timer && { ...applied.timer, level: 'apply' },
    applied?.state === 'behind'
      ? { at: Date.now() + WATCH_LAG_MS, reason: 'the watch was behind', level: 'apply' }
      : undefined,
  ];
  return timers.filter((timer) => timer !== undefined).reduce((first, timer) => (timer.at < first.at ? timer : first));
}

function describe(
  { reasons }: SetWake,
  { generation, generatedAt, timer }: State,
  applied: Applied | undefined,
): string {
  const done = Object.entries(applied?.counts ?? {}).filter(([, count]) => count > 0);
  const lines = [
    `Last woken at ${new Date().toISOString()} by: ${reasons.join('; ')}`,
    ...(generation
      ? [
          `Generated at ${new Date(generatedAt).toISOString()}: ${generation.failure ?? `${generation.apps} Applications`}`,
        ]
      : []),
    ...(done.length > 0 ? [`Last step: ${done.map(([what, count]) => `${count} ${what}`).join(', ')}`] : []),
    ...(timer ? [`Next timer at ${new Date(timer.at).toISOString()}: ${timer.reason}`] : []),
  ];
  return [
    `**${plainText(applied?.summary ?? 'A step failed')}**\n`,
    ...lines.map((line) => `- ${plainText(line)}`),
  ].join('\n');
}

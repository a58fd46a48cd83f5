// Everything that can end a sync before its first write.
import type { Pair } from '../../core/compare/comparison.js';
import { isRollback } from '../../core/safety/records.js';
import { isRolloutSync } from '../../core/sets/rollout.js';
import { fitted } from '../../core/status.js';
import { dryRun } from '../../core/sync/dry-run.js';
import { withOperationState } from '../../core/sync/operation.js';
import { syncOption } from '../../core/sync/options.js';
import type { Task } from '../../core/sync/plan.js';
import { type Outcome, Progress } from '../../core/sync/progress.js';
import { describeFailures, whyNotPruned } from '../../core/sync/steps.js';
import { apiVersionOf, type ResourceRef } from '../../model/object.js';
import type { OperationPhase, SyncOperation } from '../../model/operation.js';
import { sharedResourceWarnings } from '../compare/warnings.js';
import { describeTask, type Execution } from './execute.js';
import type { OperationRecord } from './record.js';

/** The results of fewer tasks than this always fit in an Application. */
const ALWAYS_FITS = 100;

export type End = { kind: 'end'; phase: OperationPhase; message: string };

const end = (phase: OperationPhase, message: string): End => ({ kind: 'end', phase, message });

/** Auto-sync judged the commit that it began with. A retry with `refresh`, a rollback or a rollout may come to an empty one. */
function wouldWipeOut({ app, state }: OperationRecord, tasks: Task[], pairs: Pair[]): boolean {
  const { initiatedBy, retry, sync } = state.operation;
  const isUnjudged =
    Boolean(retry?.refresh && state.retryCount) || isRollback(app, state.operation) || isRolloutSync(state.operation);
  if (!initiatedBy?.automated || !isUnjudged || !sync?.prune || app.spec.syncPolicy?.automated?.allowEmpty)
    return false;
  return pairs.every(({ target }) => !target) && tasks.some(({ action }) => action === 'prune');
}

async function invalidTasks({ scope: { cluster }, gate, sync }: Execution, tasks: Task[]): Promise<[Task, string][]> {
  if (tasks.some(({ ref }) => !cluster.api.find(ref))) await cluster.rediscover();
  const kindOf = (ref: ResourceRef): string => `${apiVersionOf(ref)}/${ref.kind}`;
  const served = new Map(tasks.filter(({ ref }) => cluster.api.find(ref)).map(({ ref }) => [kindOf(ref), ref]));
  const schemas = new Map(
    await Promise.all([...served].map(async ([kind, ref]) => [kind, await cluster.schemas.of(ref)] as const)),
  );
  return dryRun(tasks, {
    sync,
    absenceOf: (ref) => cluster.api.absenceOf(ref),
    refuse: (ref) => gate.refusal(ref),
    schemaOf: (ref) => schemas.get(kindOf(ref)),
  });
}

function resultsWouldFit({ app, state }: OperationRecord, tasks: Task[]): boolean {
  if (tasks.length < ALWAYS_FITS || !state.syncResult) return true;
  const finished = new Progress();
  for (const task of tasks) finished.record(task, { status: 'Synced', phase: 'Succeeded' });
  const listed = app.status?.resources ?? [];
  const resources =
    tasks.length > listed.length ? tasks.map(({ ref }) => ({ ...ref, status: 'OutOfSync' as const })) : listed;
  const syncResult = { ...state.syncResult, resources: finished.results };
  const largest = withOperationState({ ...app, status: { ...app.status, resources } }, { ...state, syncResult });
  return fitted(largest) !== undefined;
}

function dryOutcome(task: Task, sync: SyncOperation): Outcome {
  if (task.action !== 'prune') {
    const message = describeTask(task, `${task.live ? 'configured' : 'created'} (dry run)`);
    return { status: 'Synced', phase: 'Succeeded', message };
  }
  const reason = whyNotPruned(task, sync);
  return { status: reason ? 'PruneSkipped' : 'Pruned', phase: 'Succeeded', message: reason ?? 'pruned (dry run)' };
}

/** Undefined when the sync may write. The results of invalid tasks, and of a dry run, go into `progress`. */
export async function preflight(
  execution: Execution,
  record: OperationRecord,
  { tasks, pairs }: { tasks: Task[]; pairs: Pair[] },
  progress: Progress,
): Promise<End | undefined> {
  const { scope, sync } = execution;
  const guarded = pairs.filter(({ target }) => syncOption('FailOnSharedResource', target, sync.syncOptions) === 'true');
  const [shared] = sharedResourceWarnings(scope, guarded);
  if (shared) return end('Failed', `Shared resource found: ${shared.message}`);
  if (wouldWipeOut(record, tasks, pairs))
    return end('Failed', 'auto-sync will wipe out all resources, and automated.allowEmpty is off');

  const invalid = await invalidTasks(execution, tasks);
  for (const [task, message] of invalid) progress.record(task, { status: 'SyncFailed', phase: 'Failed', message });
  if (invalid.length > 0)
    return end('Failed', describeFailures('one or more synchronization tasks are not valid', progress.results));
  if (!resultsWouldFit(record, tasks)) {
    return end(
      'Error',
      `the results for ${tasks.length} resources would not fit in the 1.5 MiB that etcd stores; split the Application`,
    );
  }
  if (!sync.dryRun) return undefined;
  for (const task of tasks) if (task.phase !== 'SyncFail') progress.record(task, dryOutcome(task, sync));
  return end('Succeeded', 'successfully synced (dry run)');
}

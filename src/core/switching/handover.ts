// When an Application may change hands. Argo CD looks at skip-reconcile when it queues work, and not when it runs it.
import { own, parseJson, valueAt } from '../../compat/json.js';
import { parseBool } from '../../compat/text.js';
import { type Application, appKey } from '../../model/application.js';
import type { ApplicationSet } from '../../model/application-set.js';
import { Annotation, FIELD_MANAGER } from '../../model/names.js';
import { readDuration } from '../../model/setting-values.js';
import type { Settings } from '../../model/settings.js';
import { isAutomated, selfHealDelay } from '../policy/auto-sync.js';
import { holdOf } from '../safety/hold.js';
import { repositoryName } from '../sources.js';
import { hasOperation, retryDelay } from '../sync/operation.js';
import { syncOption } from '../sync/options.js';
import { ADOPTED, custodyOf, MARKS } from './adoption.js';

const PRESERVED_KEY = 'applicationsetcontroller.global.preserved.annotations';

/** Argo CD replaces only the conditions that it knows, so any other would stay for good. */
const ARGO_CONDITION =
  /^((Comparison|Deletion|InvalidSpec|Sync|Unknown)Error|(Excluded|Orphaned|Repeated|Shared)ResourceWarning)$/;

/** Each keeps a sync from starting. Argo CD knows nothing of them, and would start it. */
const RESTRAINT = /^(RollbackHoldWarning|PruneLimitWarning|Dependency(Warning|Error)|InvalidAnnotationError)$/;

export function withMark(app: Application, mark: 'pending' | 'true'): Application {
  const annotations = { ...app.metadata.annotations, [Annotation.skipReconcile]: 'true', [ADOPTED]: mark };
  return { ...app, metadata: { ...app.metadata, annotations } };
}

/** Asks for a refresh too, since Argo CD's cached tree and diff are as old as the adoption. */
export function withoutMarks(app: Application): Application {
  const kept = Object.entries(app.metadata.annotations ?? {}).filter(([name]) => !MARKS.includes(name));
  const annotations = { [Annotation.refresh]: 'normal', ...Object.fromEntries(kept) };
  return { ...app, metadata: { ...app.metadata, annotations } };
}

export function asArgoCds(app: Application): Application {
  const conditions = app.status?.conditions?.filter(({ type }) => ARGO_CONDITION.test(type));
  return {
    ...withoutMarks(app),
    status: app.status && { ...app.status, conditions: conditions?.length ? conditions : undefined },
  };
}

export function workInFlight(app: Application): string | undefined {
  if (hasOperation(app)) return 'a sync is in progress';
  const isHydrating = app.spec.sourceHydrator && app.status?.sourceHydrator?.currentOperation?.phase === 'Hydrating';
  return isHydrating ? 'it is being hydrated' : undefined;
}

/** How long Argo CD waits for its repo-server, and so about the longest that one comparison takes. */
export const comparisonLimit = ({ accepted }: Settings): number =>
  readDuration(accepted['controller.repo.server.timeout.seconds'] ?? '60');

/** A periodic refresh lies in Argo CD's queue for up to the jitter, and then runs. */
export const settleTime = (argo: Settings): number => argo.pollJitter + comparisonLimit(argo);

/** The latest moment at which a timer from the last sync can make Argo CD look at the app. 0 when there is none. */
export function lastTimer({ spec, status }: Application, argo: Settings): number {
  const state = status?.operationState;
  if (!state) return 0;
  const { operation, retryCount, phase, startedAt, finishedAt = startedAt } = state;
  const heals = spec.syncPolicy?.automated?.selfHeal;
  const waits = [
    heals ? selfHealDelay(operation.sync?.autoHealAttemptsCount ?? 0, argo) : 0,
    retryCount && phase !== 'Succeeded' ? retryDelay(operation.retry, retryCount) : 0,
  ];
  const timers = waits.filter((wait) => wait > 0).map((wait) => Date.parse(finishedAt) + wait);
  return Math.max(0, ...timers, argo.syncTimeout > 0 ? Date.parse(startedAt) + argo.syncTimeout : 0);
}

/** What else writes to the Application. */
export interface Keepers {
  /** The ApplicationSet that generated it. */
  set?: ApplicationSet;
  /** The app that deploys it. */
  parent?: Application;
}

export function whySetWouldUnmark(set: ApplicationSet, argo: Settings): string | undefined {
  const preserved = [...(set.spec.preservedFields?.annotations ?? []), ...argo.setPreservedAnnotations];
  const missing = MARKS.filter((mark) => !preserved.includes(mark));
  if (missing.length === 0) return undefined;
  return `the ApplicationSet ${set.metadata.name} would remove ${missing.join(' and ')}; list both annotations in its spec.preservedFields.annotations, or in the setting ${PRESERVED_KEY}`;
}

export function whyNotAdopt(app: Application, { set, parent }: Keepers, argo: Settings): string | undefined {
  if (app.metadata.deletionTimestamp) return 'it is being deleted';
  if (custodyOf(app) === 'paused')
    return `someone has paused it with ${Annotation.skipReconcile}, and adopting it would end the pause; remove that annotation first`;
  if (set) return whySetWouldUnmark(set, argo);
  if (!parent) return undefined;
  const name = appKey(parent.metadata);
  if (syncOption('Replace', app, parent.spec.syncPolicy?.syncOptions) === 'true')
    return `its parent ${name} syncs it with Replace=true, which would remove the annotations`;
  const declared = declaredMarks(app);
  return declared.length > 0 ? `its parent ${name} sets ${declared.join(' and ')}; remove that in Git` : undefined;
}

function appliedAnnotations({ metadata }: Application): unknown {
  try {
    return valueAt(parseJson(metadata.annotations?.[Annotation.lastApplied] ?? '{}'), 'metadata', 'annotations');
  } catch {
    return undefined;
  }
}

/** The marks that a parent's manifest holds, by its last client-side or server-side apply. */
function declaredMarks(app: Application): string[] {
  const applies = (app.metadata.managedFields ?? []).filter(
    ({ manager, operation }) => manager === FIELD_MANAGER && operation === 'Apply',
  );
  return MARKS.filter(
    (mark) =>
      valueAt(appliedAnnotations(app), mark) !== undefined ||
      applies.some(({ fieldsV1 }) => valueAt(fieldsV1, 'f:metadata', 'f:annotations', `f:${mark}`)),
  );
}

export function whatArgoCdWouldUndo(app: Application, { set }: Keepers): string | undefined {
  if (holdOf(app) && (isAutomated(app) || set?.spec.strategy?.type === 'RollingSync'))
    return 'it is held after a rollback, which Argo CD would undo; mend it in Git, or sync it by hand';
  const restraint = app.status?.conditions?.find(({ type }) => RESTRAINT.test(type));
  if (restraint && isAutomated(app) && app.status?.sync?.status === 'OutOfSync')
    return `Argo CD would start the sync that Holdfast holds back (${restraint.type}); resolve that, or switch auto-sync off`;
  return undefined;
}

export function whyNotUnmark(app: Application, { set, parent }: Keepers): string | undefined {
  // Nobody has begun the deletion of an app that is still pending.
  if (app.metadata.deletionTimestamp && custodyOf(app) === 'adopted') return 'it is being deleted';
  const template = set?.spec.template.metadata.annotations;
  if (set && parseBool(own(template, Annotation.skipReconcile)))
    return `the template of the ApplicationSet ${set.metadata.name} would put the annotations back; remove them there`;
  return parent && declaredMarks(app).length > 0
    ? `its parent ${appKey(parent.metadata)} would put the annotations back; remove them in Git`
    : undefined;
}

/**
 * The same for apps that Argo CD hydrates in one commit. It does that for all of them, skipped or not, whenever one that
 * it handles needs it. So they can only change hands together.
 */
export function hydrationGroupOf({ spec: { sourceHydrator } }: Application): string | undefined {
  if (!sourceHydrator) return undefined;
  const { drySource, syncSource, hydrateTo } = sourceHydrator;
  return JSON.stringify([
    repositoryName(drySource.repoURL),
    drySource.targetRevision,
    repositoryName(syncSource.repoURL || drySource.repoURL),
    hydrateTo?.targetBranch ?? syncSource.targetBranch,
  ]);
}

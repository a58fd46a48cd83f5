// A RollingSync: from the apps and what `status.applicationStatus` last recorded, where each stands and which may start.
import { digest } from '../../compat/hash.js';
import { jsonEqual, withoutEmpty } from '../../compat/json.js';
import { timestamp } from '../../compat/time.js';
import type { Application } from '../../model/application.js';
import type { GeneratedApp, RolloutEntry, RolloutStatus } from '../../model/application-set.js';
import type { Operation } from '../../model/operation.js';
import type { Project } from '../../model/project.js';
import { checkWindows } from '../policy/windows.js';
import { holdOf } from '../safety/hold.js';
import {
  comparedRevisions,
  hasMany,
  repositoriesOf,
  repositoryName,
  revisionFields,
  revisionsOf,
  sameSources,
  sourcesOf,
} from '../sources.js';
import { hasOperation } from '../sync/operation.js';
import { NO_STEP, type Step, stepOf, updateLimit } from './steps.js';

const INITIATOR = 'applicationset-controller';
const TICKET = 'Rollout';

export interface Member {
  desired: GeneratedApp;
  /** Absent until it has been created. */
  live?: Application;
  /** Its spec is not yet what the set wants. */
  isChanging: boolean;
  project?: Project;
}

export interface Rollout {
  entries: RolloutEntry[];
  /** The step under way, counted from 1. Absent once all are done. */
  step?: number;
  /** When a sync window next lets an app start. */
  lookAgainAt?: number;
  /** The repositories in which steps are at different revisions, until a poll brings them all to the newest. */
  unsettled?: string[];
}

type Placed = Member & { step: number; revisions?: string[]; entry?: RolloutEntry };

/** The revisions of a comparison that was made with the spec as it is now. */
function currentRevisions({ live, isChanging }: Member): string[] | undefined {
  if (!live || isChanging || live.metadata.deletionTimestamp) return undefined;
  const compared = live.status?.sync?.comparedTo?.destination;
  return jsonEqual(withoutEmpty(compared), withoutEmpty(live.spec.destination)) ? comparedRevisions(live) : undefined;
}

/** Names one turn of one app, so that an activity that runs twice starts its sync once. */
const ticketOf = ({ lastTransitionTime, targetRevisions }: RolloutEntry, { spec }: Application): string =>
  digest([lastTransitionTime, targetRevisions, sourcesOf(spec), spec.destination]).slice(0, 12);

export function hasStarted(entry: RolloutEntry, app: Application): boolean {
  const state = app.status?.operationState;
  const ticket = ticketOf(entry, app);
  const infos = [app.operation, state?.operation].flatMap((operation) => operation?.info ?? []);
  return (
    infos.some(({ name, value }) => name === TICKET && value === ticket) ||
    Date.parse(state?.startedAt ?? '') > Date.parse(entry.lastTransitionTime ?? '')
  );
}

/** Times are whole seconds, and clocks differ. The turn's is put off until the app's last sync cannot pass for its own. */
function newTurn(entry: RolloutEntry, app: Application, now: number): RolloutEntry {
  const turnAt = (time: number): RolloutEntry => ({
    ...entry,
    status: 'Pending',
    message: 'Its sync is starting',
    lastTransitionTime: timestamp(time),
  });
  const earliest = Math.max(now, Date.parse(app.status?.operationState?.startedAt ?? '') || 0);
  return turnAt(hasStarted(turnAt(earliest), app) ? earliest + 1000 : earliest);
}

export const isRolloutSync = ({ info = [] }: Operation): boolean => info.some(({ name }) => name === TICKET);

/** It is pinned to the revisions that the earlier steps have passed. */
export function rolloutOperation(entry: RolloutEntry, app: Application, desired: GeneratedApp): Operation {
  const { automated, retry = { limit: 5 }, syncOptions } = desired.spec.syncPolicy ?? {};
  return {
    initiatedBy: { username: INITIATOR, automated: true },
    info: [
      { name: 'Reason', value: `Step ${entry.step} of its ApplicationSet's rollout` },
      { name: TICKET, value: ticketOf(entry, app) },
    ],
    retry,
    sync: {
      ...revisionFields(entry.targetRevisions ?? [], hasMany(app.spec)),
      prune: (automated?.enabled !== false && automated?.prune) || undefined,
      syncOptions,
    },
  };
}

type Standing = [RolloutStatus, message: string];

/** A failed hook leaves an app Synced and Healthy. */
function lastSyncFailed({ status }: Application): boolean {
  const last = status?.operationState;
  return (last?.phase === 'Failed' || last?.phase === 'Error') && !last.operation.sync?.dryRun;
}

/** A commit that changes nothing in an app does not make up for its failed sync, so it gets another. */
function needsSync(app: Application, revisions: string[]): boolean {
  const result = app.status?.operationState?.syncResult;
  const isOfThis = jsonEqual(revisionsOf(result), revisions) && sameSources(sourcesOf(result), sourcesOf(app.spec));
  return app.status?.sync?.status !== 'Synced' || (lastSyncFailed(app) && !isOfThis);
}

/** Of an app whose sync has begun, or that needs none. */
function progressOf(app: Application): Standing {
  const { sync, health } = app.status ?? {};
  if (hasOperation(app)) return ['Progressing', 'Syncing'];
  if (holdOf(app) && sync?.status !== 'Synced') return ['Progressing', 'It is held after a rollback'];
  if (lastSyncFailed(app)) return ['Progressing', 'Its sync failed; mend it, or sync it by hand'];
  if (sync?.status !== 'Synced') return ['Progressing', 'It is still OutOfSync after its sync'];
  return health?.status === 'Healthy' ? ['Healthy', 'Synced and Healthy'] : ['Progressing', `It is ${health?.status}`];
}

function standingOf({ isChanging, revisions }: Placed, app: Application, last?: RolloutEntry): Standing {
  if (isChanging) return ['Waiting', 'Its spec has changed'];
  if (!revisions) return ['Waiting', 'It has not been compared yet, or cannot be'];
  const status = last && jsonEqual(last.targetRevisions, revisions) ? last.status : 'Waiting';
  if (status === 'Healthy') return [status, last?.message ?? ''];
  if (status === 'Pending' && !hasStarted(last as RolloutEntry, app)) return [status, last?.message ?? ''];
  if (status === 'Waiting' && (needsSync(app, revisions) || hasOperation(app))) return ['Waiting', 'It has changes'];
  return progressOf(app);
}

/** For each source, the repository and ref that it follows, and the revision that it is at. */
function positionsOf({ live, revisions = [] }: Placed): [ref: string, revision: string][] {
  return sourcesOf(live?.spec).map(({ repoURL, chart, targetRevision }, index) => [
    JSON.stringify([repositoryName(repoURL), chart ?? '', targetRevision || 'HEAD']),
    revisions[index] ?? '',
  ]);
}

class Planner {
  lookAgainAt?: number;
  readonly unsettled = new Set<string>();
  /** The revisions at which the earlier steps' apps are, by ref. */
  readonly #passed = new Map<string, Set<string>>();
  /** An app of an earlier step that has gone bad since it passed. */
  #degraded?: string;

  constructor(private readonly now: number) {}

  admit(step: Step, members: Placed[]): void {
    const isUpdating = ({ entry, live }: Placed): boolean =>
      entry?.status === 'Pending' || entry?.status === 'Progressing' || (live !== undefined && hasOperation(live));
    let room = updateLimit(step, members.length) - members.filter(isUpdating).length;
    for (const member of members) {
      const { entry, live, revisions } = member;
      if (entry?.status !== 'Waiting' || !live || !revisions || hasOperation(live)) continue;
      const obstacle = this.#obstacle(member, live) ?? (room > 0 ? undefined : 'It waits for room under maxUpdate');
      member.entry = obstacle ? { ...entry, message: obstacle } : newTurn(entry, live, this.now);
      if (!obstacle) room--;
    }
    for (const [ref, revision] of members.flatMap(positionsOf))
      this.#passed.set(ref, (this.#passed.get(ref) ?? new Set<string>()).add(revision));
    this.#degraded ??= members.find(({ live }) => live?.status?.health?.status === 'Degraded')?.desired.metadata.name;
  }

  #obstacle(member: Placed, app: Application): string | undefined {
    // A commit for another app would deploy again what was rolled back.
    if (holdOf(app)) return 'It is held after a rollback';
    // Apps hear of a commit in no set order. Until an earlier step has, its "Healthy" is about the commit before.
    const isAhead = positionsOf(member).some(([ref, revision]) =>
      [...(this.#passed.get(ref) ?? [])].some((passed) => passed !== revision),
    );
    if (isAhead) {
      for (const repository of repositoriesOf(app)) this.unsettled.add(repository);
      return 'An earlier step is at another revision';
    }
    if (this.#degraded) return `${this.#degraded}, of an earlier step, is Degraded`;
    const windows = member.project && checkWindows(member.project, app, { manual: false }, this.now);
    if (windows?.permitted !== false) return undefined;
    if (windows.invalid !== undefined) return windows.invalid;
    if (windows.until === Infinity) return 'A sync window bars it';
    this.lookAgainAt = Math.min(this.lookAgainAt ?? Infinity, windows.until);
    return `A sync window bars it until ${timestamp(windows.until)}`;
  }
}

export function planRollout(steps: Step[], members: Member[], recorded: RolloutEntry[], now: number): Rollout {
  const earlier = new Map(recorded.map((entry) => [entry.application, entry]));
  const placed = members.map((member): Placed => {
    const { desired, live } = member;
    const one: Placed = { ...member, step: stepOf(steps, desired.metadata), revisions: currentRevisions(member) };
    if (!live) return one;
    const last = earlier.get(desired.metadata.name);
    const [status, message] = standingOf(one, live, last);
    const targetRevisions = one.revisions ?? [];
    const isSame = last?.status === status && jsonEqual(last.targetRevisions, targetRevisions);
    one.entry = {
      application: desired.metadata.name,
      step: String(one.step === NO_STEP ? NO_STEP : one.step + 1),
      status,
      message: one.step === NO_STEP && status === 'Waiting' ? 'No step selects it; sync it by hand' : message,
      targetRevisions,
      lastTransitionTime: isSame ? last.lastTransitionTime : timestamp(now),
    };
    return one;
  });
  const planner = new Planner(now);
  const current = steps.findIndex((step, index) => {
    const own = placed.filter((member) => member.step === index);
    planner.admit(step, own);
    return own.some(({ entry }) => entry?.status !== 'Healthy');
  });
  return {
    entries: placed.flatMap(({ entry }) => entry ?? []),
    step: current < 0 ? undefined : current + 1,
    lookAgainAt: planner.lookAgainAt,
    unsettled: [...planner.unsettled],
  };
}

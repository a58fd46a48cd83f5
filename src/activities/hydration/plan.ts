// The `planHydration` activity: finds the apps of a target branch that are behind their dry source, and marks them.
import { jsonEqual } from '../../compat/json.js';
import { groupBy } from '../../compat/lists.js';
import { messageOf } from '../../compat/text.js';
import { groupKey, type Hydrating, isEstablished } from '../../core/hydration/branches.js';
import {
  asCompared,
  asFailed,
  asHydrating,
  awaits,
  failedToRepeat,
  isHydrated,
  operationOf,
  requestOf,
  withoutRequest,
} from '../../core/hydration/status.js';
import type { Application } from '../../model/application.js';
import { Annotation } from '../../model/names.js';
import { RepositoryUnavailableError } from '../../sources/contract.js';
import type { Services } from '../services.js';
import { membersOf, projectNameOf, resolveDry } from './members.js';
import { blockedBy, changeApps } from './record.js';

export interface DueGroup {
  group: string;
  drySHA: string;
  hard: boolean;
}

export interface HydrationPlan {
  apps: number;
  due: DueGroup[];
  /** A dry revision did not resolve, which may pass by itself. */
  retry: boolean;
}

async function isDue({ sources }: Services, app: Hydrating, drySHA: string): Promise<boolean> {
  const operation = operationOf(app);
  if (operation?.phase !== 'Hydrated' || !operation.drySHA || requestOf(app) === 'hard') return true;
  if (operation.drySHA === drySHA) return false;
  const generatePaths = app.metadata.annotations?.[Annotation.manifestGeneratePaths];
  if (!generatePaths) return true;
  const located = { source: app.spec.sourceHydrator.drySource, project: projectNameOf(app) };
  // The earlier commit may have been pushed away.
  return sources
    .ask('changesPaths', { ...located, generatePaths, commits: [operation.drySHA, drySHA] })
    .catch(() => true);
}

/** A plan that is late leaves alone what a later one has done. */
const answering = (
  services: Services,
  apps: Hydrating[],
  change: (current: Application, seen: Hydrating) => Application,
): Promise<void> =>
  changeApps(services, apps, (current, seen) =>
    jsonEqual(operationOf(current), operationOf(seen))
      ? withoutRequest(change(current, seen), requestOf(seen))
      : current,
  );

/** Each project reads with its own credentials. The apps of one that cannot are failed, and returned as `unread`. */
async function resolveGroup(services: Services, apps: Hydrating[]): Promise<{ drySHA?: string; unread: Hydrating[] }> {
  const since = Date.now();
  const errors = new Map<Hydrating, unknown>();
  let drySHA: string | undefined;
  for (const members of groupBy(apps, projectNameOf).values()) {
    try {
      const resolved = await resolveDry(services, members[0] as Hydrating, since);
      drySHA ??= resolved;
    } catch (error) {
      for (const app of members) errors.set(app, error);
    }
  }
  const unread = [...errors.keys()];
  // What has been hydrated stands through an outage.
  const stands = (app: Hydrating): boolean =>
    !drySHA && errors.get(app) instanceof RepositoryUnavailableError && isHydrated(app);
  await answering(
    services,
    unread.filter((app) => !stands(app)),
    (app, seen) => asFailed(app, messageOf(errors.get(seen)), undefined, Date.now()),
  );
  return { drySHA, unread };
}

/** `blockers` have files on the branch and cannot be hydrated, so a commit without them would mix two dry revisions. */
async function planGroup(
  services: Services,
  apps: Hydrating[],
  drySHA: string,
  blockers: Hydrating[],
): Promise<Omit<DueGroup, 'group'> | undefined> {
  const verdicts = await Promise.all(apps.map((app) => isDue(services, app, drySHA)));
  const due = new Set(apps.filter((_, index) => verdicts[index]));
  await answering(services, apps, (app, seen) => {
    if (!due.has(seen)) return asCompared(app, drySHA);
    if (blockers.length > 0) return asFailed(app, blockedBy(blockers), drySHA, Date.now());
    // An unasked retry shows only its outcome.
    return awaits(app, drySHA) && requestOf(seen) === undefined ? app : asHydrating(app, drySHA, Date.now());
  });
  return due.size > 0 && blockers.length === 0
    ? { drySHA, hard: apps.some((app) => requestOf(app) === 'hard' || failedToRepeat(app, drySHA)) }
    : undefined;
}

export async function planHydration(
  services: Services,
  { branch, mayHaveNew }: { branch: string; mayHaveNew: boolean },
): Promise<HydrationPlan> {
  const { admitted, refused } = await membersOf(services, branch, mayHaveNew);
  await answering(services, [...refused.keys()], (app, seen) =>
    asFailed(app, refused.get(seen) ?? '', undefined, Date.now()),
  );
  const plan: HydrationPlan = { apps: admitted.length + refused.size, due: [], retry: false };
  for (const group of new Set(admitted.map(({ spec }) => groupKey(spec.sourceHydrator)))) {
    const isInGroup = ({ spec }: Hydrating): boolean => groupKey(spec.sourceHydrator) === group;
    const members = admitted.filter(isInGroup);
    const { drySHA, unread } = await resolveGroup(services, members);
    plan.retry ||= unread.length > 0;
    const blockers = [...refused.keys(), ...unread].filter(isInGroup).filter(isEstablished);
    const readers = members.filter((app) => !unread.includes(app));
    const found = drySHA && (await planGroup(services, readers, drySHA, blockers));
    if (found) plan.due.push({ group, ...found });
  }
  return plan;
}

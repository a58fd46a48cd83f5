// The part of a repository's poll that looks at dry sources. A target branch is woken only when its dry revision moved.
import { LRUCache } from 'lru-cache';
import { branchKey, type Hydrating, isHydrating } from '../../core/hydration/branches.js';
import { operationOf, withRequest } from '../../core/hydration/status.js';
import { repositoryName, shortRevisions } from '../../core/sources.js';
import type { Application } from '../../model/application.js';
import { HYDRATE_SIGNAL, type HydrateSignal, HYDRATION_SHARD, HYDRATION_WORKFLOW } from '../../model/hydration.js';
import { RepositoryUnavailableError } from '../../sources/contract.js';
import type { Services } from '../services.js';
import { refusalOf, resolveDry } from './members.js';
import { changeApps } from './record.js';

/** By the app's UID, when this worker's polls began to fail. Losing one only starts the grace period again. */
const failingSince = new LRUCache<string, number>({ max: 20_000 });

export function wakeBranch({ workflows }: Services, branch: string, signal: HydrateSignal): Promise<void> {
  return workflows.wake(HYDRATION_WORKFLOW, branch, HYDRATION_SHARD, { branch }, [HYDRATE_SIGNAL, signal]);
}

async function reasonToWake(services: Services, app: Hydrating, since: number): Promise<string | undefined> {
  if (app.metadata.deletionTimestamp || refusalOf(services, app)) return undefined;
  try {
    const drySHA = await resolveDry(services, app, since);
    failingSince.delete(app.metadata.uid);
    const isKnown = drySHA === app.status?.sourceHydrator?.lastComparedDryRevision;
    return isKnown ? undefined : `new dry revision ${shortRevisions([drySHA])}`;
  } catch (error) {
    if (operationOf(app)?.phase !== 'Hydrated') return undefined;
    if (!(error instanceof RepositoryUnavailableError)) return 'the dry revision no longer resolves';
    const began = failingSince.get(app.metadata.uid) ?? Date.now();
    failingSince.set(app.metadata.uid, began);
    if (Date.now() - began < services.control.settings.repoErrorGrace) return undefined;
    // Unasked, a plan would let the app stand as Hydrated.
    await changeApps(services, [app], (current) => withRequest(current, 'normal'));
    return 'the dry repository stays unreachable';
  }
}

export async function pollDrySources(
  services: Services,
  apps: Application[],
  repository: string,
  since: number,
): Promise<void> {
  if (!services.control.settings.hydratorEnabled) return;
  const signals = new Map<string, HydrateSignal>();
  const own = apps
    .filter(isHydrating)
    .filter(({ spec }) => repositoryName(spec.sourceHydrator.drySource.repoURL) === repository);
  await Promise.all(
    own.map(async (app) => {
      const reason = await reasonToWake(services, app, since);
      if (reason) signals.set(branchKey(app.spec.sourceHydrator), { reason, gather: !operationOf(app) });
    }),
  );
  await Promise.all([...signals].map(([branch, signal]) => wakeBranch(services, branch, signal)));
}

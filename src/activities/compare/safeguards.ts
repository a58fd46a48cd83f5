// What a comparison has to find out for an app with dependencies, a hold or a prune limit. Any other app costs nothing here.
import { jsonEqual } from '../../compat/json.js';
import type { Comparison, Pair } from '../../core/compare/comparison.js';
import { isAutomated } from '../../core/policy/auto-sync.js';
import { SafetyAnnotation, safetyOf } from '../../core/safety/annotations.js';
import { type Obstacle, obstaclesOf, type Surroundings } from '../../core/safety/dependencies.js';
import { heldEntry, holdOf, withSourcesOf } from '../../core/safety/hold.js';
import { awaitedByCascade } from '../../core/safety/prune-approval.js';
import { type Hold, releaseOf } from '../../core/safety/records.js';
import { repositoriesOf, revisionsOf, sameSources, sourcesOf } from '../../core/sources.js';
import { hasOperation } from '../../core/sync/operation.js';
import type { Application } from '../../model/application.js';
import type { Source } from '../../model/source.js';
import { isMissingRevision } from '../../sources/contract.js';
import { renderRequest, type Scope } from '../scope.js';
import type { ReadServices, Services } from '../services.js';

export const surroundings = ({ control }: ReadServices): Surroundings => ({
  find: (name) => (control.isEnabledNamespace(name.namespace) ? control.app(name) : undefined),
  settleMs: control.settings.waveDelay,
  now: Date.now(),
});

/** Brings the dependencies in memory up to date. Like a wave's advance, a start is confirmed against the API server. */
export async function readDependencies({ control }: ReadServices, app: Application): Promise<void> {
  const names = safetyOf(app).dependsOn.filter(({ namespace }) => control.isEnabledNamespace(namespace));
  await Promise.all(names.map((name) => control.applications.read(name)));
}

/** A dependency at another commit would otherwise learn of this one only at the next poll, if polling is on at all. */
export function hurryDependencies(services: Services, app: Application, obstacles: Obstacle[] = []): void {
  const signal = { reason: 'a sync waits for its dependencies', since: Date.now() };
  for (const repository of obstacles.some(({ kind }) => kind === 'commit') ? repositoriesOf(app) : [])
    services.poll(repository, signal).catch(() => undefined);
}

/** Whether the spec's sources at `revisions` give other manifests than `earlier` did. A failure proves no change. */
export async function changesManifests(
  services: ReadServices,
  scope: Scope,
  revisions: string[],
  earlier: { sources: Source[]; revisions: string[] },
): Promise<boolean> {
  // A chart with random values may differ even from itself.
  if (jsonEqual(revisions, earlier.revisions) && sameSources(sourcesOf(scope.app.spec), earlier.sources)) return false;
  const render = async (sources: Source[], at: string[]): Promise<unknown> =>
    (await services.sources.render(renderRequest(scope, sources, at))).map(({ manifests }) => manifests);
  try {
    return !jsonEqual(
      await render(sourcesOf(scope.app.spec), revisions),
      await render(earlier.sources, earlier.revisions),
    );
  } catch (error) {
    // A revision that is gone was pushed away or withdrawn, and can never be compared again.
    return isMissingRevision(error);
  }
}

/** In a shared repository most commits are for other apps, and each would deploy the bad release again. */
async function isOutlived(
  services: ReadServices,
  scope: Scope,
  { sync, revisions }: Comparison,
  hold: Hold,
): Promise<boolean> {
  if (sync === 'Unknown') return false;
  const sources = sourcesOf(scope.app.spec);
  if (releaseOf(sources, revisions).sources !== hold.sources) return true;
  return changesManifests(services, scope, revisions, { sources, revisions: hold.revisions });
}

export async function withSafeguards(
  services: ReadServices,
  app: Application,
  { comparison, resources: pairs, scope }: { comparison: Comparison; resources: Pair[]; scope?: Scope },
  compareWith: (app: Application, revisions: string[]) => Promise<Comparison>,
): Promise<Comparison> {
  const hasDependencies = app.metadata.annotations?.[SafetyAnnotation.dependsOn] !== undefined;
  const found: Comparison = {
    ...comparison,
    obstacles: hasDependencies ? obstaclesOf(app, comparison.revisions, surroundings(services)) : undefined,
    cascadeAwaits: awaitedByCascade(app, pairs, Date.now()),
  };
  const hold = holdOf(app);
  if (!hold || !scope) return found;
  if (await isOutlived(services, scope, comparison, hold)) return { ...found, outlivesHold: true };
  const entry = heldEntry(app, hold);
  if (!entry || !isAutomated(app) || !app.spec.syncPolicy?.automated?.selfHeal || hasOperation(app)) return found;
  const { resources } = await compareWith(withSourcesOf(app, entry), revisionsOf(entry));
  return {
    ...found,
    driftFromHeld: resources.filter(({ status, requiresPruning }) => status === 'OutOfSync' && !requiresPruning),
  };
}

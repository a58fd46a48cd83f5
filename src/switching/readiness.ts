// Finds what stands in the way of handing Applications over, before anything is written.
import { assess } from '../activities/publish.js';
import type { ReadServices } from '../activities/services.js';
import { setPath } from '../cluster/application-sets.js';
import { applicationPath } from '../cluster/applications.js';
import type { ControlPlane } from '../cluster/control-plane.js';
import { setNameOf } from '../core/sets/ownership.js';
import { isAdopted } from '../core/switching/adoption.js';
import {
  hydrationGroupOf,
  type Keepers,
  whatArgoCdWouldUndo,
  whyNotAdopt,
  whyNotUnmark,
} from '../core/switching/handover.js';
import { appNameOf, ownerOf } from '../core/tracking.js';
import { type Application, appKey } from '../model/application.js';
import type { ApplicationSet } from '../model/application-set.js';
import type { Settings } from '../model/settings.js';
import { judge } from './judge.js';

export async function keepersOf(control: ControlPlane, app: Application): Promise<Keepers> {
  const [{ namespace }, name] = [app.metadata, setNameOf(app)];
  const instance = ownerOf(app, control.settings);
  return {
    set: name === undefined ? undefined : await control.client.find<ApplicationSet>(setPath({ namespace, name })),
    parent: instance === undefined ? undefined : control.app(appNameOf(instance, control.namespace)),
  };
}

/** The watch keeps no managed fields, which say what a parent has applied. */
async function withManagedFields({ client }: ControlPlane, app: Application): Promise<Application> {
  return (await client.find<Application>(applicationPath(app.metadata))) ?? app;
}

export async function obstacleToAdopting(
  control: ControlPlane,
  app: Application,
  argo: Settings,
): Promise<string | undefined> {
  const keepers = await keepersOf(control, app);
  return whyNotAdopt(keepers.parent ? await withManagedFields(control, app) : app, keepers, argo);
}

export async function obstacleToReleasing(
  control: ControlPlane,
  app: Application,
  staysOurs: boolean,
): Promise<string | undefined> {
  const [whole, keepers] = [await withManagedFields(control, app), await keepersOf(control, app)];
  return whyNotUnmark(whole, keepers) ?? (staysOurs ? undefined : whatArgoCdWouldUndo(whole, keepers));
}

/** `moving` are the apps that change hands with this one. */
export function splitHydration(
  control: ControlPlane,
  app: Application,
  moving: Application[],
  toAdopted: boolean,
): string | undefined {
  const group = hydrationGroupOf(app);
  if (!group) return undefined;
  const keys = new Set(moving.map(({ metadata }) => appKey(metadata)));
  const left = control
    .apps()
    .filter((other) => hydrationGroupOf(other) === group && isAdopted(other) !== toAdopted)
    .map(({ metadata }) => appKey(metadata))
    .filter((key) => !keys.has(key));
  return left.length > 0 ? `it is hydrated in one commit with ${left.join(', ')}; name them all` : undefined;
}

/** Why Holdfast might not leave the app as Argo CD has it. One that Argo CD never compared has nothing to keep. */
export async function whyItWouldChange(services: ReadServices, app: Application): Promise<string | undefined> {
  if (!app.status?.sync) return undefined;
  const judgement = await judge(services, app);
  const { comparison, difference, deletions } = judgement;
  if (comparison.sync === 'Unknown' && app.status.sync.status !== 'Unknown')
    return `Holdfast cannot compare it from here: ${comparison.conditions[0]?.message}`;
  const [deletion] = deletions.filter(({ argoCdAgrees }) => !argoCdAgrees);
  if (deletion) return `Holdfast would prune ${deletion.resource}, and Argo CD would not`;
  const { operation, reason } = assess(services, app, judgement, Date.now()).decision;
  const [first] = difference?.resources ?? [];
  const detail = first ? `; ${first.resource} is ${first.holdfast}, and ${first.argoCd} to Argo CD` : '';
  if (operation) return `Holdfast would start a sync at once: ${reason}${detail}`;
  return comparison.sync === 'OutOfSync' && app.status.sync.status === 'Synced'
    ? `Holdfast finds it OutOfSync, and Argo CD Synced${detail}`
    : undefined;
}

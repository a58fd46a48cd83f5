// Compares what a set has generated with the Applications that exist. It writes nothing.
import { setImmediate } from 'node:timers/promises';
import { messageOf } from '../../compat/text.js';
import { compareText } from '../../compat/text.js';
import { type Path, pointerPath } from '../../core/diff/paths.js';
import { sameIntent } from '../../core/sets/comparable.js';
import { doubtAbout } from '../../core/sets/missing-repositories.js';
import { allowedFor, controllerOf, isOwnedBy, setNameOf } from '../../core/sets/ownership.js';
import { stepsOf, withoutAutoSync } from '../../core/sets/steps.js';
import { type Update, updateFor, withPreservedFields } from '../../core/sets/update.js';
import type { Generated } from '../../generators/generate.js';
import type { Application } from '../../model/application.js';
import type { ApplicationSet, GeneratedApp } from '../../model/application-set.js';
import { isObjectName } from '../../model/object.js';
import type { ReadServices } from '../services.js';

const APPS_PER_TURN = 200;

export interface Item {
  /** As the template gives it. */
  generated: GeneratedApp;
  /** As it is to be stored. */
  desired: GeneratedApp;
  live?: Application;
  update?: Update;
  /** Why it is neither created nor updated. */
  problem?: string;
}

export interface Plan {
  /** One for each name, in name order. */
  items: Item[];
  /** The set's own apps that it no longer generates. */
  doomed: Application[];
  /** Set when some app that the set should have may be missing from it. Nothing is deleted meanwhile. */
  doubt?: string;
  /** Some of the doomed apps may be those of a repository that was not found. */
  mayBeHidden: boolean;
}

export const appsOf = ({ control }: ReadServices, set: ApplicationSet): Application[] =>
  control.apps().filter((app) => isOwnedBy(set, app));

async function ignoredIn({ scripts }: ReadServices, { spec }: ApplicationSet, app: GeneratedApp): Promise<Path[]> {
  const rules = (spec.ignoreApplicationDifferences ?? []).filter(({ name }) => !name || name === app.metadata.name);
  const object = { apiVersion: app.apiVersion, kind: app.kind, metadata: app.metadata, spec: app.spec };
  const byPointer = rules
    .flatMap(({ jsonPointers = [] }) => jsonPointers)
    .map((pointer) => pointerPath(pointer, object));
  const byJq = await scripts.jqPaths(
    rules.flatMap(({ jqPathExpressions = [] }) => jqPathExpressions),
    object,
  );
  return [...byPointer.filter((path) => path !== undefined), ...byJq];
}

export async function updateOf(
  services: ReadServices,
  set: ApplicationSet,
  desired: GeneratedApp,
  live: Application,
): Promise<Update | undefined> {
  const wanted = withPreservedFields(desired, live, set, services.control.settings);
  if (sameIntent(live, wanted)) return undefined;
  return updateFor(live, wanted, {
    live: await ignoredIn(services, set, live),
    desired: await ignoredIn(services, set, wanted),
  });
}

/** Both are replaced, never changed, so a set of thousands compares only the apps that have changed. */
const compared = new WeakMap<GeneratedApp, Item & { settings: object }>();

async function itemOf(services: ReadServices, set: ApplicationSet, generated: GeneratedApp): Promise<Item> {
  const { settings } = services.control;
  const live = services.control.app(generated.metadata);
  const known = compared.get(generated);
  if (known && known.live === live && known.settings === settings) return known;
  const desired = stepsOf(set.spec, settings).length > 0 ? withoutAutoSync(generated) : generated;
  try {
    const item = { generated, desired, live, update: live && (await updateOf(services, set, desired, live)) };
    compared.set(generated, { ...item, settings });
    return item;
  } catch (error) {
    return { generated, desired, live, problem: `ignoreApplicationDifferences: ${messageOf(error)}` };
  }
}

export function foreignOwner(set: ApplicationSet, live: Application | undefined): string | undefined {
  const owner = live && controllerOf(live);
  return owner && setNameOf(live) !== set.metadata.name ? `it belongs to the ${owner.kind} ${owner.name}` : undefined;
}

function problemOf(
  { control, clusters }: ReadServices,
  set: ApplicationSet,
  { desired: { metadata, spec }, live }: Item,
): string | undefined {
  if (!isObjectName(metadata.name)) return 'a name has up to 253 lower-case letters, digits, dots and hyphens';
  if (!control.ownProject(spec.project)) return `the project ${spec.project} does not exist`;
  try {
    clusters.registry.resolve(spec.destination);
  } catch (error) {
    return messageOf(error);
  }
  return foreignOwner(set, live);
}

/** A project or a cluster that was made a moment before its set may not have come through the watch yet. */
async function catchUp({ control, clusters }: ReadServices, apps: GeneratedApp[]): Promise<void> {
  const projects = [...new Set(apps.map(({ spec }) => spec.project))];
  const unknown = projects.filter((name) => isObjectName(name) && !control.ownProject(name));
  await Promise.all(unknown.slice(0, 10).map((name) => control.readProject(name)));
  if (apps.some(({ spec }) => !clusters.registry.find(spec.destination))) await control.readConfiguration();
}

export async function planSet(
  services: ReadServices,
  set: ApplicationSet,
  { apps, doubts, missingRepositories }: Pick<Generated, 'apps' | 'doubts' | 'missingRepositories'>,
): Promise<Plan> {
  await catchUp(services, apps);
  const items = new Map<string, Item>();
  let [doubt] = doubts;
  for (const [index, app] of apps.entries()) {
    const { name } = app.metadata;
    const twin = items.get(name);
    const item = twin ?? (await itemOf(services, set, app));
    const problem = twin
      ? 'the set generates this name more than once'
      : (problemOf(services, set, item) ?? item.problem);
    items.set(name, { ...item, problem });
    // The app that cannot be made may be the successor of one that would be deleted.
    if (twin || (problem && !(item.live && isOwnedBy(set, item.live)))) doubt ??= `${name} is not valid`;
    if (index % APPS_PER_TURN === APPS_PER_TURN - 1) await setImmediate();
  }
  const doomed = appsOf(services, set).filter(({ metadata }) => !items.has(metadata.name));
  const hidden = doomed.length > 0 ? doubtAbout(missingRepositories, set) : undefined;
  if (allowedFor(set, services.control.settings).delete) doubt ??= hidden;
  return {
    items: [...items.values()].sort((a, b) => compareText(a.desired.metadata.name, b.desired.metadata.name)),
    doomed,
    doubt,
    mayBeHidden: hidden !== undefined,
  };
}

// What a branch would change in one app, or in the apps of one set.
import { admit, InvalidSpecError, openScope, renderRequest } from '../activities/scope.js';
import type { ReadServices } from '../activities/services.js';
import { appsOf } from '../activities/sets/plan.js';
import { digest } from '../compat/hash.js';
import { jsonEqual } from '../compat/json.js';
import { messageOf } from '../compat/text.js';
import { prepareTargets } from '../core/compare/targets.js';
import { refuseResource } from '../core/policy/project.js';
import { type Branch, editedSources, follows } from '../core/preview/branch.js';
import {
  describeChange,
  differingPairs,
  fateOf,
  type ResourceChange,
  type Versions,
} from '../core/preview/resources.js';
import { intentOf, sameIntent } from '../core/sets/comparable.js';
import { allowedFor } from '../core/sets/ownership.js';
import type { Surroundings } from '../generators/context.js';
import type { Generated } from '../generators/generate.js';
import type { Application } from '../model/application.js';
import { type ApplicationSet, SET_KIND } from '../model/application-set.js';
import { Finalizer, IN_CLUSTER_SERVER } from '../model/names.js';
import { isApplication, isKind, type KubeObject, refOf } from '../model/object.js';
import { RepositoryUnavailableError } from '../sources/contract.js';
import { type Change, changesFrom, generateApps } from './sets.js';

export interface AppPreview {
  resources: ResourceChange[];
  /** The Applications and ApplicationSets among those, which lead to further changes. */
  children: Versions<KubeObject>[];
  note?: string;
}

class UnreachableClusterError extends Error {}

async function targetsAt(
  services: ReadServices,
  app: Application | undefined,
  branch: Branch,
  commit: string,
): Promise<KubeObject[]> {
  if (!app) return [];
  const scope = await openScope(services, app).catch((error: unknown) => {
    throw error instanceof InvalidSpecError ? error : new UnreachableClusterError(messageOf(error));
  });
  const { instance, settings, cluster, project } = scope;
  const sources = editedSources(app.spec);
  const wanted = sources.map((source) => (follows(branch, source) ? { ...source, targetRevision: commit } : source));
  const revisions = await services.sources.resolve({ sources: wanted, project: project.metadata.name, since: 0 });
  const rendered = await services.sources.render(renderRequest(scope, sources, revisions));
  const manifests = rendered.flatMap((one) => one.manifests);
  const context = { app, instance, settings, server: cluster.identity.server };
  return prepareTargets(manifests, { ...context, isNamespaced: (kind) => cluster.api.preferred(kind)?.namespaced })
    .targets;
}

/** An outage says nothing of either commit. */
const isOutage = (error: Error): boolean =>
  error instanceof RepositoryUnavailableError || error instanceof UnreachableClusterError;

/** One that the app's project forbids would never exist, so nothing is run or read on its behalf. */
function childrenAmong(
  services: ReadServices,
  app: Application,
  pairs: Versions<KubeObject>[],
): Pick<AppPreview, 'children' | 'note'> {
  const { project, registration } = admit(services, app);
  if (registration.server !== IN_CLUSTER_SERVER) return { children: [] };
  const found = pairs.flatMap((pair) => {
    const object = (pair.after ?? pair.before) as KubeObject;
    const leadsOn = isApplication(object) || isKind(object, 'argoproj.io', SET_KIND);
    return leadsOn ? [{ pair, refusal: refuseResource(project, registration, refOf(object)) }] : [];
  });
  return {
    children: found.flatMap(({ pair, refusal }) => (refusal ? [] : [pair])),
    note: found.find(({ refusal }) => refusal)?.refusal,
  };
}

/** Throws when the branch cannot be rendered. That is never shown as the deletion of everything. */
export async function previewApp(
  services: ReadServices,
  { branch, ...apps }: Versions<Application> & { branch: Branch },
): Promise<AppPreview> {
  const before = await targetsAt(services, apps.before, branch, branch.from).catch((error: Error) => error);
  const after = await targetsAt(services, apps.after, branch, branch.head).catch((error: Error) => error);
  const withoutCommits = (error: Error): string => error.message.replace(/\b[0-9a-f]{7,64}\b/g, '');
  if (after instanceof Error) {
    if (before instanceof Error && !isOutage(after) && withoutCommits(before) === withoutCommits(after))
      return { resources: [], children: [], note: `fails with or without the branch: ${after.message}` };
    throw after;
  }
  if (before instanceof Error && !apps.after) throw before;
  const pairs = differingPairs(before instanceof Error ? [] : before, after).map((pair) => ({
    pair,
    fate: fateOf(pair, apps),
  }));
  const changing = pairs.flatMap(({ pair, fate }) => (fate.change === 'keep' ? [] : [pair]));
  const { children, note } = childrenAmong(services, (apps.after ?? apps.before) as Application, changing);
  return {
    resources: pairs.map(({ pair, fate }) =>
      describeChange(pair, fate, services.control.settings.sensitiveAnnotations),
    ),
    children,
    note:
      before instanceof Error ? `all is shown as new, since it fails without the branch: ${messageOf(before)}` : note,
  };
}

function withItsApps(services: ReadServices, set: ApplicationSet): Change[] {
  const keeps =
    set.metadata.finalizers?.includes(Finalizer.resources) && !allowedFor(set, services.control.settings).delete;
  return keeps
    ? []
    : appsOf(services, set).map((app) => ({ name: app.metadata.name, change: 'delete', before: intentOf(app) }));
}

export async function previewSetBranch(
  services: ReadServices,
  { branch, before, after }: Versions<ApplicationSet> & { branch: Branch },
): Promise<Change[]> {
  const live = await services.control.sets.read(((after ?? before) as ApplicationSet).metadata);
  if (!after) return live ? withItsApps(services, live) : [];
  // A branch has not been reviewed. It may repeat the stored set's questions to a provider, but send no token anywhere new.
  const answers = new Map<string, Promise<unknown>>();
  const at = (commit: string, mayAsk: boolean): Partial<Surroundings> => ({
    revisionFor: (repoURL, targetRevision) => (follows(branch, { repoURL, targetRevision }) ? commit : undefined),
    askProvider: <T>(question: unknown, ask: () => Promise<T>): Promise<T> => {
      const key = digest(question);
      if (mayAsk && !answers.has(key)) answers.set(key, ask());
      return (answers.get(key) ??
        Promise.reject(new Error('a preview asks a provider nothing that the base does not ask'))) as Promise<T>;
    },
  });
  const atBase = (set: ApplicationSet, isTrusted: boolean): Promise<Generated | undefined> =>
    generateApps(services, { set, isTrusted }, at(branch.from, isTrusted)).catch(() => undefined);
  // Only the stored set is trusted: Git may hold a manifest of its name that was never applied.
  const stored = before && live && (await atBase(live, true));
  const earlier = before && live && (jsonEqual(before.spec, live.spec) ? stored : await atBase(before, false));
  const generated = await generateApps(services, { set: after, isTrusted: false }, at(branch.head, false));
  const [was, is] = [earlier?.apps ?? [], generated.apps].map(
    (apps) => new Map(apps.map((app) => [app.metadata.name, app])),
  );
  const set = { ...after, metadata: { ...after.metadata, uid: live?.metadata.uid ?? 'none' } };
  return (await changesFrom(services, set, generated)).filter(({ name, change }) => {
    const [a, b] = [was?.get(name), is?.get(name)];
    const isTwin = change === 'invalid' && generated.apps.filter(({ metadata }) => metadata.name === name).length > 1;
    return change !== 'unchanged' && (isTwin || !earlier || (a && b ? !sameIntent(a, b) : a !== b));
  });
}

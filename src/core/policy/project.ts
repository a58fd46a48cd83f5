// What an AppProject permits. Each check returns the reason for a refusal, or undefined.
import { normalizeGitUrl, withoutUrlCredentials } from '../../compat/git-url.js';
import { globMatch, globOrRegexMatch } from '../../compat/glob.js';
import { matchesSelector } from '../../compat/labels.js';
import type { Application } from '../../model/application.js';
import type { GroupKind, ResourceRef } from '../../model/object.js';
import type { Project, ProjectSpec } from '../../model/project.js';
import type { Settings } from '../../model/settings.js';

/** `project` is set for a cluster that was registered for one project only. */
export type ClusterIdentity = { server: string; name: string; project?: string };

const isDenial = (pattern: string): boolean => pattern.startsWith('!');

function allows(pattern: string, value: string, separator = ''): boolean {
  return isDenial(pattern)
    ? !globMatch(pattern.slice(1), value, separator)
    : pattern === '*' || globMatch(pattern, value, separator);
}

export function permitsSource(spec: Pick<ProjectSpec, 'sourceRepos'>, url: string): boolean {
  const verdicts = (spec.sourceRepos ?? []).map((pattern) => ({
    denial: isDenial(pattern),
    allowed: allows(
      isDenial(pattern) ? `!${normalizeGitUrl(pattern.slice(1))}` : normalizeGitUrl(pattern),
      normalizeGitUrl(url),
      '/',
    ),
  }));
  return verdicts.some(({ allowed }) => allowed) && !verdicts.some(({ denial, allowed }) => denial && !allowed);
}

export function refuseSource({ metadata, spec }: Project, url: string): string | undefined {
  return permitsSource(spec, url)
    ? undefined
    : `application repo ${withoutUrlCredentials(url)} is not permitted in project '${metadata.name}'`;
}

export function permitsDestination({ metadata, spec }: Project, cluster: ClusterIdentity, wanted: string): boolean {
  if (spec.permitOnlyProjectScopedClusters && cluster.project !== metadata.name) return false;
  const verdicts = (spec.destinations ?? []).map(({ server = '', name = '', namespace = '' }) => {
    const byServer = allows(server, cluster.server);
    const byName = cluster.name !== '' && allows(name, cluster.name);
    const inNamespace = allows(namespace, wanted);
    if ((byServer || byName) && inNamespace) return 'allow';
    const deniesCluster = (isDenial(name) && !byName) || (isDenial(server) && !byServer && inNamespace);
    const deniesNamespace = isDenial(namespace) && !inNamespace && (byServer || byName);
    return deniesCluster || deniesNamespace ? 'deny' : 'silent';
  });
  return verdicts.includes('allow') && !verdicts.includes('deny');
}

export function permitsKind({ spec }: Project, ref: GroupKind & { name: string }, namespaced: boolean): boolean {
  const listed = (list: (GroupKind & { name?: string })[]): boolean =>
    list.some(
      ({ group, kind, name }) =>
        globMatch(group, ref.group) && globMatch(kind, ref.kind) && (!name || globMatch(name, ref.name)),
    );
  if (!namespaced) return listed(spec.clusterResourceWhitelist ?? []) && !listed(spec.clusterResourceBlacklist ?? []);
  return (
    (!spec.namespaceResourceWhitelist || listed(spec.namespaceResourceWhitelist)) &&
    !listed(spec.namespaceResourceBlacklist ?? [])
  );
}

export function refuseResource(project: Project, cluster: ClusterIdentity, ref: ResourceRef): string | undefined {
  const { name } = project.metadata;
  if (!permitsKind(project, ref, ref.namespace !== ''))
    return `resource ${ref.group}:${ref.kind} is not permitted in project ${name}`;
  if (ref.namespace === '' || permitsDestination(project, cluster, ref.namespace)) return undefined;
  return `namespace ${ref.namespace} is not permitted in project '${name}'`;
}

export function refuseAppNamespace({ metadata, spec }: Project, app: Application): string | undefined {
  const { namespace, name } = app.metadata;
  if (
    namespace === metadata.namespace ||
    spec.sourceNamespaces?.some((pattern) => globOrRegexMatch(pattern, namespace))
  )
    return undefined;
  return `application '${name}' in namespace '${namespace}' is not permitted to use project '${metadata.name}'`;
}

/** An app that names a project which is not open to its namespace has none. */
export const ifAdmitting = (project: Project | undefined, app: Application): Project | undefined =>
  project && !refuseAppNamespace(project, app) ? project : undefined;

const INHERITED = [
  'clusterResourceWhitelist',
  'clusterResourceBlacklist',
  'namespaceResourceWhitelist',
  'namespaceResourceBlacklist',
  'syncWindows',
  'sourceRepos',
  'destinations',
  'destinationServiceAccounts',
] as const satisfies (keyof ProjectSpec)[];

/** The project, with the lists of every global project that selects it. */
export function withGlobalProjects(
  project: Project,
  settings: Settings,
  find: (name: string) => Project | undefined,
): Project {
  const globals = settings.globalProjects
    .filter(
      ({ projectName, labelSelector }) =>
        projectName !== project.metadata.name && matchesSelector(labelSelector, project.metadata.labels),
    )
    .flatMap(({ projectName }) => find(projectName) ?? []);
  if (globals.length === 0) return project;
  const inherited = INHERITED.filter((field) => globals.some(({ spec }) => spec[field]?.length)).map(
    (field) => [field, [project, ...globals].flatMap(({ spec }): unknown[] => spec[field] ?? [])] as const,
  );
  return { ...project, spec: { ...project.spec, ...Object.fromEntries(inherited) } };
}

export const serviceAccountProblem = (account = ''): string | undefined =>
  /^([\w-]+:)?[\w.-]+$/.test(account)
    ? undefined
    : `defaultServiceAccount ${JSON.stringify(account)} is not a service account name`;

/** The user that an app's writes impersonate; undefined when they use the controller's own identity. */
export function impersonatedUser(
  project: Project,
  app: Application,
  cluster: ClusterIdentity,
  settings: Settings,
): string | undefined {
  if (!settings.impersonation) return undefined;
  const destination = app.spec.destination.namespace ?? '';
  const account = project.spec.destinationServiceAccounts?.find(
    ({ server, namespace = '' }) => globMatch(server, cluster.server) && globMatch(namespace, destination),
  )?.defaultServiceAccount;
  if (account === undefined) {
    if (!settings.impersonationEnforced) return undefined;
    throw new Error(
      `no matching service account found for destination server ${cluster.server} and namespace ${destination}`,
    );
  }
  const problem = serviceAccountProblem(account);
  if (problem) throw new Error(problem);
  return `system:serviceaccount:${account.includes(':') ? account : `${destination || app.metadata.namespace}:${account}`}`;
}

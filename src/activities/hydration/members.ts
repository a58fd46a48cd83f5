// Which apps of a target branch may be hydrated, and with what.
import { secretData } from '../../cluster/control-plane.js';
import { withoutUrlCredentials } from '../../compat/git-url.js';
import {
  appsOfBranch,
  destinationOf,
  destinationProblem,
  type Hydrating,
  isEstablished,
  nameOfRepository,
  pathConflicts,
  promotedTo,
} from '../../core/hydration/branches.js';
import { refuseAppNamespace, refuseSource } from '../../core/policy/project.js';
import { findMalformedField } from '../../core/policy/spec.js';
import { instanceName } from '../../core/tracking.js';
import { appKey } from '../../model/application.js';
import { Annotation } from '../../model/names.js';
import type { RenderRequest } from '../../sources/contract.js';
import { type Access, accessTo, usableBy } from '../../sources/fetch/access.js';
import { shardInCharge } from '../scope.js';
import type { ReadServices } from '../services.js';

const MAX_SINGLE_READS = 50;

export const projectNameOf = ({ spec }: Hydrating): string => spec.project || 'default';

/** The destination cluster has no say: hydration does not use it. */
export function refusalOf({ control }: ReadServices, app: Hydrating): string | undefined {
  const [project, hydrator] = [control.project(app.spec.project), app.spec.sourceHydrator];
  if (!project) return `the project ${projectNameOf(app)} does not exist`;
  return (
    findMalformedField(app) ??
    refuseAppNamespace(project, app) ??
    refuseSource(project, hydrator.drySource.repoURL) ??
    refuseSource(project, destinationOf(hydrator).repoURL) ??
    destinationProblem(hydrator)
  );
}

export interface Members {
  admitted: Hydrating[];
  refused: Map<Hydrating, string>;
  /** Argo CD runs too, and hydrates other apps to this branch. */
  isShared: boolean;
}

/** A list of all apps is costly, and is needed only to find one that the watch has not brought yet. */
async function readMembers({ control }: ReadServices, branch: string, mayHaveNew: boolean): Promise<Hydrating[]> {
  if (!control.settings.hydratorEnabled) return [];
  const known = appsOfBranch(control.apps(), branch);
  if (mayHaveNew || known.length > MAX_SINGLE_READS) return appsOfBranch(await control.readApps(), branch);
  const apps = await Promise.all(known.map(({ metadata }) => control.applications.read(metadata)));
  return appsOfBranch(
    apps.filter((app) => app !== undefined),
    branch,
  );
}

/** As the API server has them now. */
export async function membersOf(services: ReadServices, branch: string, mayHaveNew = false): Promise<Members> {
  const { control } = services;
  const all = await readMembers(services, branch, mayHaveNew);
  const apps = all.filter((app) => shardInCharge(services, app) !== undefined);
  for (const name of new Set(apps.map(projectNameOf))) if (!control.project(name)) await control.readProject(name);
  const refused = new Map<Hydrating, string>();
  const promoted = promotedTo(control.apps(), branch);
  for (const app of apps) {
    const { path } = destinationOf(app.spec.sourceHydrator);
    const owner = isEstablished(app) ? undefined : promoted.get(path);
    const isOthers = owner && owner.metadata.uid !== app.metadata.uid;
    const taken = isOthers ? `application ${appKey(owner.metadata)} is promoted to the same path, ${path}` : undefined;
    const refusal = refusalOf(services, app) ?? taken;
    if (refusal) refused.set(app, refusal);
  }
  const claimants = all.filter((app) => isEstablished(app) || (apps.includes(app) && !refused.has(app)));
  for (const [app, conflict] of pathConflicts(claimants))
    if (apps.includes(app) && !refused.has(app)) refused.set(app, conflict);
  const isShared = Boolean(services.adoptedOnly) && apps.length < all.length;
  return { admitted: apps.filter((app) => !refused.has(app)), refused, isShared };
}

/** As in Argo CD, charts see no cluster's version or APIs, so the result follows from Git and the spec alone. */
export function dryRequest({ control }: ReadServices, app: Hydrating, drySHA: string): RenderRequest {
  const { metadata, spec } = app;
  const { sourceRepos = [], signatureKeys, sourceIntegrity } = control.project(spec.project)?.spec ?? {};
  return {
    sources: [spec.sourceHydrator.drySource],
    revisions: [drySHA],
    app: {
      name: metadata.name,
      instance: instanceName(metadata, control.namespace),
      project: projectNameOf(app),
      destinationNamespace: spec.destination.namespace ?? '',
    },
    cluster: { kubeVersion: '', apiVersions: [] },
    policy: { sourceRepos, signatureKeys, sourceIntegrity },
    generatePaths: metadata.annotations?.[Annotation.manifestGeneratePaths],
  };
}

export async function resolveDry(
  { sources }: ReadServices,
  app: Hydrating,
  since: number,
  revision?: string,
): Promise<string> {
  const { drySource } = app.spec.sourceHydrator;
  const request = {
    sources: [{ ...drySource, targetRevision: revision || drySource.targetRevision }],
    project: projectNameOf(app),
    since,
  };
  return (await sources.resolve(request)).join();
}

/**
 * From the Secrets for writing alone: neither a read Secret nor a password in the spec's URL counts. A project's own
 * Secret is used only when all the apps are that project's.
 */
export function writeAccess({ control }: ReadServices, url: string, apps: Hydrating[]): Access {
  const [project = '', ...others] = new Set(apps.map(projectNameOf));
  const scope = others.length === 0 ? project : '';
  const repositories = control.secretsOfType('repository-write').map(secretData);
  const own = usableBy(scope, repositories).find(
    (secret) => nameOfRepository(secret.url ?? '') === nameOfRepository(url),
  );
  const credentialTemplates = control
    .secretsOfType('repo-write-creds')
    .map(secretData)
    .map((template) => ({ ...template, url: withoutUrlCredentials(template.url ?? '') }));
  return accessTo(own?.url ?? withoutUrlCredentials(url), scope, {
    settings: {},
    repositories,
    credentialTemplates,
    knownHosts: control.configMapData('argocd-ssh-known-hosts-cm'),
    certificates: control.configMapData('argocd-tls-certs-cm'),
    gpgKeys: {},
  });
}

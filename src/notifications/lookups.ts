// Answers `repo.GetCommitMetadata` and `repo.GetAppDetails`.
import { isObject, type JsonObject } from '../compat/json.js';
import { refuseSource } from '../core/policy/project.js';
import { allSourcesOf, comparedRevisions, sourcesOf } from '../core/sources.js';
import type { Application } from '../model/application.js';
import type { Project } from '../model/project.js';
import type { Lookup } from '../scripting/notifications/job.js';
import { RepositoryUnavailableError, type Sources } from '../sources/contract.js';

/** From the first of the app's Git repositories that has the commit. */
async function commitOf(sources: Sources, app: Application, project: Project, revision: string): Promise<JsonObject> {
  const failures: unknown[] = [];
  for (const source of allSourcesOf(app.spec)) {
    if (source.chart || source.repoURL.startsWith('oci://')) continue;
    try {
      const refusal = refuseSource(project, source.repoURL);
      if (refusal) throw new Error(refusal);
      return await sources.ask('commit', { source, revision, project: project.metadata.name });
    } catch (error) {
      failures.push(error);
    }
  }
  const passing = failures.find((error) => error instanceof RepositoryUnavailableError);
  throw passing ?? (failures[0] as Error | undefined) ?? new Error('the application has no Git source');
}

/** Of the first source, at the revision that the app's status describes. */
async function detailsOf(repositories: Sources, app: Application, owner: Project): Promise<JsonObject> {
  const [sources, project, { name }] = [sourcesOf(app.spec), owner.metadata.name, app.metadata];
  for (const { repoURL } of sources) {
    const refusal = refuseSource(owner, repoURL);
    if (refusal) throw new Error(refusal);
  }
  const request = {
    sources,
    revisions: comparedRevisions(app) ?? (await repositories.resolve({ sources, project, since: 0 })),
    app: { name, instance: name, project, destinationNamespace: app.spec.destination.namespace ?? '' },
    policy: { sourceRepos: owner.spec.sourceRepos },
    cluster: { kubeVersion: '', apiVersions: [] },
  };
  const details = await repositories.ask('details', { request, index: 0 });
  return isObject(details.helm)
    ? { ...details, helm: { ...details.helm, overrides: sources[0]?.helm?.parameters } }
    : details;
}

/** Reads only repositories that the app's project permits. */
export async function lookUp(
  sources: Sources,
  app: Application,
  project: Project | undefined,
  lookup: Lookup,
): Promise<JsonObject> {
  if (!project) throw new Error("the application's project does not exist, or does not admit its namespace");
  return lookup.kind === 'commit' ? commitOf(sources, app, project, lookup.revision) : detailsOf(sources, app, project);
}

// Where an app's manifests are hydrated to, and which apps are hydrated together.
import { digest } from '../../compat/hash.js';
import { compareText } from '../../compat/text.js';
import { type Application, appKey } from '../../model/application.js';
import { HydratedFile, type SourceHydrator } from '../../model/hydration.js';
import { repositoryName } from '../sources.js';

export type Hydrating = Application & { spec: { sourceHydrator: SourceHydrator } };

/** Temporal allows 1,000 characters in a workflow id. */
const MAX_KEY_LENGTH = 850;
const ILLEGAL_BRANCH = /^(HEAD|@|)$|^-|(^|\/)(\.|\/|$)|\.lock(\/|$)|\.$|\.\.|@\{|[\p{Cc} ~^:?*[\\]/u;
/** Also as Windows and macOS would read a name. */
const GIT_DIRECTORY = /^(\.git|git~1)[. ]*(:|$)/i;
const RESERVED_NAMES: string[] = [...Object.values(HydratedFile), '.gitmodules'];

/** Another controller's CRD may let in a spec that lacks these. Its condition says so. */
export function isHydrating(app: Application | undefined): app is Hydrating {
  const { drySource, syncSource } = app?.spec?.sourceHydrator ?? {};
  return [drySource?.repoURL, syncSource?.targetBranch, syncSource?.path].every((field) => typeof field === 'string');
}

export interface Destination {
  repoURL: string;
  branch: string;
  syncBranch: string;
  path: string;
}

const branchName = (written = ''): string => written.replace(/^refs\/heads\//, '');
const cleanPath = (written = ''): string =>
  written
    .split('/')
    .filter((part) => part !== '' && part !== '.')
    .join('/');

export function destinationOf({ drySource, syncSource, hydrateTo }: SourceHydrator): Destination {
  return {
    repoURL: syncSource.repoURL || drySource.repoURL,
    branch: branchName((hydrateTo ?? syncSource).targetBranch),
    syncBranch: branchName(syncSource.targetBranch),
    path: cleanPath(syncSource.path),
  };
}

export const nameOfRepository = (url: string): string => repositoryName(url.replace(/\/+$/, ''));

/** Names the target branch, and so its workflow. */
export function branchKey(hydrator: SourceHydrator): string {
  const { repoURL, branch } = destinationOf(hydrator);
  const key = `${nameOfRepository(repoURL)}@${branch}`;
  return key.length > MAX_KEY_LENGTH ? key.slice(0, MAX_KEY_LENGTH) + digest(key) : key;
}

/** The apps of a branch that have one dry repository and revision are a group, and get one commit. */
export const groupKey = ({ drySource }: SourceHydrator): string =>
  digest([nameOfRepository(drySource.repoURL), drySource.targetRevision || 'HEAD']).slice(0, 12);

/** In name order. An app that is being deleted is left out, and its files stay. */
export function appsOfBranch(apps: Application[], branch: string): Hydrating[] {
  return apps
    .filter(isHydrating)
    .filter(({ metadata, spec }) => !metadata.deletionTimestamp && branchKey(spec.sourceHydrator) === branch)
    .sort((a, b) => compareText(appKey(a.metadata), appKey(b.metadata)));
}

export function pathProblem(written: string): string | undefined {
  const parts = written.split('/');
  if (cleanPath(written) === '') return 'is the root of the repository';
  if (written.startsWith('/')) return 'is absolute';
  if (parts.includes('..')) return 'may not hold ..';
  if (/[\p{Cc}\p{Cf}\\]/u.test(written)) return 'may not hold a backslash or a control character';
  const reserved = parts.find((part) => GIT_DIRECTORY.test(part) || RESERVED_NAMES.includes(part));
  return reserved && `may not have a directory named ${reserved}`;
}

export const isBranchName = (name: string): boolean => !ILLEGAL_BRANCH.test(name);

/** Why nothing can be committed for this spec. */
export function destinationProblem(hydrator: SourceHydrator): string | undefined {
  const { branch, syncBranch } = destinationOf(hydrator);
  const { path } = hydrator.syncSource;
  const problem = pathProblem(path);
  if (hydrator.drySource.repoURL.startsWith('oci://')) return 'spec.sourceHydrator.drySource must be a Git repository';
  if (problem) return `spec.sourceHydrator.syncSource.path: "${path}" ${problem}`;
  if (!isBranchName(syncBranch))
    return `spec.sourceHydrator.syncSource.targetBranch: "${syncBranch}" is not a branch name`;
  return isBranchName(branch)
    ? undefined
    : `spec.sourceHydrator.hydrateTo.targetBranch: "${branch}" is not a branch name`;
}

/** Whether the manifests would be read back as part of the dry source, given that its commit heads the target branch. */
export function feedsItself(hydrator: SourceHydrator): boolean {
  const { repoURL, branch, path } = destinationOf(hydrator);
  const { drySource } = hydrator;
  const dryPath = cleanPath(drySource.path);
  return (
    nameOfRepository(repoURL) === nameOfRepository(drySource.repoURL) &&
    ['', 'HEAD', branch].includes(branchName(drySource.targetRevision)) &&
    (path === dryPath || (Boolean(drySource.directory?.recurse) && `/${path}`.startsWith(dryPath && `/${dryPath}/`)))
  );
}

/** Adds to an error of the sync source why its files may be missing. An error that says so already stays as it is. */
export function withPromotionHint({ spec }: Application, error: string): string {
  const { hydrateTo, syncSource } = spec.sourceHydrator ?? {};
  const isMissing = hydrateTo && /^path: .* does not exist$/.test(error);
  return isMissing
    ? `${error} - waiting for an external process to update ${syncSource?.targetBranch} from ${hydrateTo.targetBranch}`
    : error;
}

/** Whether the app's own files are at its destination. */
export function isEstablished({ spec, status }: Hydrating): boolean {
  const last = status?.sourceHydrator?.lastSuccessfulOperation?.sourceHydrator;
  const placeOf = (hydrator: SourceHydrator): string => `${branchKey(hydrator)} ${destinationOf(hydrator).path}`;
  return last !== undefined && placeOf(last) === placeOf(spec.sourceHydrator);
}

/** For each app that may not have its path, why. A newcomer cannot take a path from the app that hydrates to it. */
export function pathConflicts(apps: Hydrating[]): Map<Hydrating, string> {
  const byPath = new Map<string, Hydrating[]>();
  for (const app of apps) {
    const { path } = destinationOf(app.spec.sourceHydrator);
    byPath.set(path, [...(byPath.get(path) ?? []), app]);
  }
  const conflicts = new Map<Hydrating, string>();
  for (const [path, rivals] of byPath)
    for (const app of rivals) {
      const other = rivals.find((rival) => rival !== app && (isEstablished(rival) || !isEstablished(app)));
      if (other) conflicts.set(app, `application ${appKey(other.metadata)} hydrates to the same path, ${path}`);
    }
  return conflicts;
}

/** By path, the apps that hydrate to another branch and are promoted to this one. */
export function promotedTo(apps: Application[], branch: string): Map<string, Hydrating> {
  const promoted = apps.filter(isHydrating).filter((app) => {
    const hydrator = app.spec.sourceHydrator;
    const isElsewhere = hydrator.hydrateTo && branchKey(hydrator) !== branch;
    return isElsewhere && branchKey({ ...hydrator, hydrateTo: undefined }) === branch && isEstablished(app);
  });
  return new Map(promoted.map((app) => [destinationOf(app.spec.sourceHydrator).path, app]));
}

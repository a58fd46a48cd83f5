// What the rest of Holdfast asks of repositories. Requests and answers are plain JSON, so that they can cross an RPC.
import { messageOf } from '../compat/text.js';
import type { KubeObject } from '../model/object.js';
import type { ProjectSpec } from '../model/project.js';
import type { Source, SourceType } from '../model/source.js';
import type { Question, Questions } from './browse/questions.js';

/** The control plane's configuration, as far as fetching and rendering read it. */
export interface SourceConfiguration {
  /** The accepted keys of argocd-cm and argocd-cmd-params-cm. */
  settings: Record<string, string>;
  /** The decoded data of the `repository` and `repo-creds` Secrets. */
  repositories: Record<string, string>[];
  credentialTemplates: Record<string, string>[];
  /** The data of argocd-ssh-known-hosts-cm, argocd-tls-certs-cm and argocd-gpg-keys-cm. */
  knownHosts: Record<string, string>;
  certificates: Record<string, string>;
  gpgKeys: Record<string, string>;
}

export const emptyConfiguration = (): SourceConfiguration => ({
  settings: {},
  repositories: [],
  credentialTemplates: [],
  knownHosts: {},
  certificates: {},
  gpgKeys: {},
});

export interface ResolveRequest {
  sources: Source[];
  project: string;
  /** Refs that were listed before this time, in epoch milliseconds, are listed again. 0 accepts any. */
  since: number;
}

export interface RenderRequest {
  sources: Source[];
  /** One for each source, as `resolve` returned them. */
  revisions: string[];
  app: { name: string; instance: string; project: string; destinationNamespace: string };
  cluster: { kubeVersion: string; apiVersions: string[] };
  /** What the app's project demands of its sources. Checked before any cached render is used. */
  policy?: Pick<ProjectSpec, 'sourceRepos' | 'signatureKeys' | 'sourceIntegrity'>;
  /** The app's `manifest-generate-paths` annotation. */
  generatePaths?: string;
  /** Render again, whatever is cached. */
  hard?: boolean;
}

export interface Rendered {
  /** Shared with the cache, and the very same array while the inputs stay the same: never change it. */
  manifests: KubeObject[];
  /** '' for a source that is only a `ref`. */
  sourceType: SourceType | '';
  /** What the render passed over that its owner may have meant to count. */
  warnings?: string[];
}

export interface Sources {
  /** The commit, chart version or digest that each source points to. */
  resolve(request: ResolveRequest): Promise<string[]>;
  /** One result for each source. */
  render(request: RenderRequest): Promise<Rendered[]>;
  /** True only when it is known, without rendering, that `revisions` give the same manifests as `previous`. */
  isUnchanged(request: RenderRequest, previous: string[]): Promise<boolean>;
  /** What the API's forms and views want to know. */
  ask<Q extends Question>(question: Q, ask: Questions[Q]['ask']): Promise<Questions[Q]['answer']>;
  close(): void;
}

/** Stands for the project in a request that may use no Secret. No real project can have this name. */
export const NO_CREDENTIALS = '(anonymous)';

/** The repository could not be reached. This may pass by itself, unlike a fault in what the repository holds. */
export class RepositoryUnavailableError extends Error {}

/** The spec is sound, and a later commit may bring what this one lacks: a signature, or files that a pattern matches. */
export class AwaitsCommitError extends Error {}

/** Told by the field that its message names, which also survives the way from a repo-server. */
export const isMissingRevision = (error: unknown): boolean =>
  !(error instanceof RepositoryUnavailableError) && /(^|: )targetRevision: /.test(messageOf(error));

/** The same kind of failure, with another message. */
export function reworded(error: unknown, message: string): Error {
  const Kind = [RepositoryUnavailableError, AwaitsCommitError].find((one) => error instanceof one) ?? Error;
  return new Kind(message);
}

/** Puts `subject` before the message of a failure. */
export async function naming<T>(subject: string, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw reworded(error, `${subject}: ${messageOf(error)}`);
  }
}

// What a set's generators are, as far as its spec alone tells.
import { isObject, type JsonObject, objectsAt } from '../../compat/json.js';
import type { Generator, GeneratorKind, GeneratorOf, SetSpec } from '../../model/application-set.js';
import { repositoryName } from '../sources.js';

export const GENERATOR_KINDS: GeneratorKind[] = [
  'list',
  'clusters',
  'git',
  'scmProvider',
  'clusterDecisionResource',
  'pullRequest',
  'matrix',
  'merge',
  'plugin',
];

/** A matrix or merge may hold another, which may hold only the other kinds. */
export const MAX_NESTING = 2;
const PROVIDER_INTERVAL_MS = 1_800_000;

export const kindsOf = (generator: Generator): GeneratorKind[] =>
  GENERATOR_KINDS.filter((kind) => isObject(generator[kind]));

export const isTemplated = (text: unknown): boolean => typeof text === 'string' && text.includes('{{');

/** The templates of the outermost generators, which override the set's. */
export const generatorTemplates = ({ generators }: SetSpec): JsonObject[] =>
  generators.flatMap((generator) => kindsOf(generator).map((kind) => generator[kind]?.template)).filter(isObject);

/** Every generator of a kind, nested ones included. A nested one has not been checked, and may lack any field. */
export function generatorsOf<Kind extends GeneratorKind>(spec: SetSpec, kind: Kind): Partial<GeneratorOf<Kind>>[] {
  const below = (holder: unknown, depth: number): unknown[] =>
    objectsAt(holder, 'generators').flatMap((generator) => [
      ...(isObject(generator[kind]) ? [generator[kind]] : []),
      ...(depth < MAX_NESTING ? [generator.matrix, generator.merge].flatMap((inner) => below(inner, depth + 1)) : []),
    ]);
  return below(spec, 0) as Partial<GeneratorOf<Kind>>[];
}

export const usesAny = (spec: SetSpec, ...kinds: GeneratorKind[]): boolean =>
  kinds.some((kind) => generatorsOf(spec, kind).length > 0);

export const kindsIn = (spec: SetSpec): GeneratorKind[] => GENERATOR_KINDS.filter((kind) => usesAny(spec, kind));

/** How often the generators run when nothing wakes the set. Undefined means never. */
export function requeueInterval(spec: SetSpec, defaultMs: number): number | undefined {
  const intervals = (['git', 'clusterDecisionResource', 'scmProvider', 'pullRequest', 'plugin'] as const)
    .flatMap((kind) =>
      generatorsOf(spec, kind).map(({ requeueAfterSeconds: seconds }) => {
        if (typeof seconds === 'number') return seconds * 1000;
        return kind === 'git' || kind === 'clusterDecisionResource' ? defaultMs : PROVIDER_INTERVAL_MS;
      }),
    )
    .filter((interval) => interval > 0);
  return intervals.length > 0 ? Math.min(...intervals) : undefined;
}

/** The repositories whose polls wake the set. A URL that a matrix fills in is known only to a generation. */
export function polledRepositories(spec: SetSpec): string[] {
  const urls = generatorsOf(spec, 'git').flatMap(({ repoURL, requeueAfterSeconds }) =>
    typeof repoURL === 'string' && !isTemplated(repoURL) && requeueAfterSeconds !== 0 ? [repoURL] : [],
  );
  return [...new Set(urls.map(repositoryName))];
}

// Runs a set's generators and its template. Any failure is the failure of the whole: there is no partial result.
import { type JsonObject, withoutEmpty } from '../compat/json.js';
import { messageOf } from '../compat/text.js';
import { withGeneratorTemplate } from '../core/sets/application.js';
import { GENERATOR_KINDS, kindsOf, MAX_NESTING } from '../core/sets/generators.js';
import { missingWarning } from '../core/sets/missing-repositories.js';
import { flatten, type Params } from '../core/sets/params.js';
import {
  type ApplicationSet,
  type GeneratedApp,
  type Generator,
  type GeneratorKind,
  type GeneratorOf,
  generatorSchema,
  setSpecSchema,
} from '../model/application-set.js';
import { unknownField } from '../model/checked-spec.js';
import { describeIssue } from '../model/fields.js';
import { clusterParams } from './clusters.js';
import { matrixParams, mergeParams, type RunChild } from './combinations.js';
import { checkCount, Context, type GitReading, type Surroundings } from './context.js';
import { decisionParams } from './decisions.js';
import { gitParams } from './git.js';
import { listParams } from './list.js';
import { pluginParams } from './plugin.js';
import { RateLimitError } from './providers/rate-limit.js';
import { pullRequestParams } from './pull-requests.js';
import { scmProviderParams } from './scm.js';
import { testOfParameters } from './selector.js';

export interface Generated {
  apps: GeneratedApp[];
  readings: GitReading[];
  doubts: string[];
  missingRepositories: string[];
  warnings: string[];
}

export class GenerationError extends Error {
  /** When a provider's rate limit ends. */
  readonly retryAt?: number;

  constructor(
    readonly stage: 'parameters' | 'template',
    where: string,
    cause: unknown,
  ) {
    super(`${where}: ${messageOf(cause)}`.replace(/^: /, ''));
    if (cause instanceof RateLimitError) this.retryAt = cause.retryAt;
  }
}

type Runners = {
  [Kind in GeneratorKind]: (spec: GeneratorOf<Kind>, context: Context, run: RunChild) => Promise<Params[]>;
};

const RUNNERS: Runners = {
  list: listParams,
  clusters: clusterParams,
  git: gitParams,
  scmProvider: scmProviderParams,
  pullRequest: pullRequestParams,
  clusterDecisionResource: decisionParams,
  plugin: pluginParams,
  matrix: matrixParams,
  merge: mergeParams,
};

async function at<T>(stage: GenerationError['stage'], where: string, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof GenerationError ? error : new GenerationError(stage, where, error);
  }
}

function knownKinds(generator: Generator, where: string): GeneratorKind[] {
  const kinds = kindsOf(generator);
  if (kinds.length === 0)
    throw new GenerationError('parameters', where, `expected one of ${GENERATOR_KINDS.join(', ')}`);
  return kinds;
}

function childOf(given: JsonObject, where: string, { warnings }: Context): [Generator, GeneratorKind] {
  const { data, error } = generatorSchema.safeParse(given);
  if (error) throw new GenerationError('parameters', '', describeIssue(error, where));
  const [kind, ...others] = knownKinds(data, where) as [GeneratorKind, ...GeneratorKind[]];
  if (others.length > 0) throw new GenerationError('parameters', where, `it has both ${kind} and ${others[0]}`);
  const unknown = unknownField(given, data, where);
  if (unknown) warnings.add(`${unknown}: there is no such field`);
  if (withoutEmpty(data[kind]?.template))
    warnings.add(`${where}.${kind}.template: only an outermost generator's template counts`);
  return [data, kind];
}

function paramsOf(
  [generator, kind]: [Generator, GeneratorKind],
  context: Context,
  place: string,
  depth: number,
): Promise<Params[]> {
  const where = `${place}.${kind}`;
  return at('parameters', where, async () => {
    if ((kind === 'matrix' || kind === 'merge') && depth >= MAX_NESTING)
      throw new Error('a matrix or merge can be nested only once');
    const isSelected = testOfParameters(generator.selector);
    const runChild: RunChild = (child, index) => {
      const below = `${where}.generators[${index}]`;
      return paramsOf(childOf(child, below, context), context, below, depth + 1);
    };
    const all = await RUNNERS[kind](generator[kind] as never, context, runChild);
    checkCount(all.length);
    return generator.selector ? all.filter((params) => isSelected(flatten(params))) : all;
  });
}

/** Throws GenerationError. */
export async function generate(set: ApplicationSet, around: Surroundings): Promise<Generated> {
  const { error } = setSpecSchema.safeParse(set.spec);
  if (error) throw new GenerationError('parameters', '', describeIssue(error, 'spec'));
  const { generators, template, templatePatch: patch, syncPolicy } = set.spec;
  const context = new Context(set, around);
  const how = {
    namespace: set.metadata.namespace,
    preservesResources: syncPolicy?.preserveResourcesOnDeletion ?? false,
  };
  const apps: GeneratedApp[] = [];
  for (const [index, generator] of generators.entries()) {
    const where = `spec.generators[${index}]`;
    for (const kind of knownKinds(generator, where)) {
      const params = await paramsOf([generator, kind], context, where, 0);
      await at('parameters', 'spec.generators', () => checkCount(apps.length + params.length));
      const task = {
        kind: 'application',
        template: withGeneratorTemplate(template, generator[kind]?.template),
        patch,
        ...how,
      } as const;
      for (const { app, dropped } of await at('template', '', () => context.render(task, params))) {
        apps.push(app);
        if (dropped) context.warnings.add(`${dropped}: there is no such field`);
      }
    }
  }
  const missing = [...context.missingRepositories];
  return {
    apps,
    readings: context.readings,
    doubts: [...context.doubts],
    missingRepositories: missing,
    warnings: [...(missing.length > 0 ? [missingWarning(missing)] : []), ...context.warnings].slice(0, 10),
  };
}

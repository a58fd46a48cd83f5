import { secretData } from '../cluster/control-plane.js';
import { normalize } from '../compat/template/set-functions.js';
import { compareText } from '../compat/text.js';
import { stringMap } from '../compat/go/values.js';
import { flatten, type Params } from '../core/sets/params.js';
import type { GeneratorOf } from '../model/application-set.js';
import { Annotation, IN_CLUSTER_NAME, IN_CLUSTER_SERVER } from '../model/names.js';
import { type KubeObject, withoutAnnotation } from '../model/object.js';
import type { Context } from './context.js';
import { selectsAll, testOfLabels } from './selector.js';
import { withValues } from './values.js';

export type KnownCluster = { name: string; server: string; project: string; secret?: KubeObject };

/** In name order. The local cluster is among them, with or without a Secret. */
export async function knownClusters(context: Context): Promise<KnownCluster[]> {
  const secrets = await context.once('clusters', () => context.around.objects.secretsOfType('cluster'));
  const clusters = secrets.map((secret): KnownCluster => {
    const { name = '', server = '', project = '' } = secretData(secret);
    return { name, server, project, secret };
  });
  if (!clusters.some(({ server }) => server === IN_CLUSTER_SERVER))
    clusters.push({ name: IN_CLUSTER_NAME, server: IN_CLUSTER_SERVER, project: '' });
  return clusters.sort((a, b) => compareText(a.name, b.name));
}

function paramsOf({ name, server, project, secret }: KnownCluster, isGo: boolean): Params {
  const params = { name, nameNormalized: normalize(name), server, project };
  if (!secret) return params;
  // kubectl's record repeats the Secret's data.
  const { labels = {}, annotations = {} } = withoutAnnotation(secret, Annotation.lastApplied).metadata;
  if (!isGo) return flatten({ ...params, metadata: { labels, annotations } });
  // `index` fails on a map that is absent, so one is there exactly when the Secret has it.
  const maps = Object.entries({ labels, annotations })
    .filter(([key]) => Object.keys(secret.metadata[key as 'labels' | 'annotations'] ?? {}).length > 0)
    .map(([key, map]) => [key, stringMap(map)]);
  return { ...params, metadata: Object.fromEntries(maps) as Params };
}

export async function clusterParams(
  { selector, values, flatList }: GeneratorOf<'clusters'>,
  context: Context,
): Promise<Params[]> {
  const matches = testOfLabels(selector);
  const chosen = (await knownClusters(context)).filter(({ secret }) =>
    secret ? matches(secret.metadata.labels) : selectsAll(selector),
  );
  const all = await withValues(
    context,
    chosen.map((cluster) => paramsOf(cluster, context.isGo)),
    values,
  );
  return flatList ? [{ clusters: all }] : all;
}

// The cluster decision resource generator: clusters that another controller lists in an object's status.
import { show } from '../compat/go/format.js';
import { isObject, objectsAt, own, stringAt, valueAt } from '../compat/json.js';
import type { Params } from '../core/sets/params.js';
import type { GeneratorOf } from '../model/application-set.js';
import { knownClusters } from './clusters.js';
import type { Context } from './context.js';
import { selectsAll, testOfLabels } from './selector.js';
import { withPlainValues } from './values.js';

type Kind = { apiVersion: string; plural: string; listKey: string; matchKey: string };

async function kindIn(context: Context, name: string): Promise<Kind> {
  const configMap = await context.require('ConfigMap', context.around.namespace, name);
  const read = (key: string, form: RegExp): string => {
    const value = stringAt(configMap, 'data', key);
    if (!form.test(value)) throw new Error(`the ConfigMap ${name} has no valid ${key}`);
    return value;
  };
  return {
    apiVersion: read('apiVersion', /^[a-z0-9][a-z0-9.-]*\/[a-z0-9]+$/),
    plural: read('kind', /^[a-z0-9-]+$/),
    listKey: stringAt(configMap, 'data', 'statusListKey') || 'clusters',
    matchKey: read('matchKey', /./),
  };
}

export async function decisionParams(
  { configMapRef, name, labelSelector, values }: GeneratorOf<'clusterDecisionResource'>,
  context: Context,
): Promise<Params[]> {
  const hasSelector = labelSelector?.matchLabels !== undefined || labelSelector?.matchExpressions !== undefined;
  if (name ? !selectsAll(labelSelector) : !hasSelector) throw new Error('expected either a name or a labelSelector');
  const { apiVersion, plural, listKey, matchKey } = await kindIn(context, configMapRef);
  const matches = testOfLabels(labelSelector, 'labelSelector');
  const all = await context.once([apiVersion, plural], () => context.around.objects.list(apiVersion, plural));
  const chosen = all.filter(({ metadata }) => (name ? metadata.name === name : matches(metadata.labels)));
  if (chosen.length === 0) throw new Error(`none of the ${plural} ${name ? `is named ${name}` : 'has those labels'}`);
  for (const resource of chosen) {
    const list = valueAt(resource, 'status', listKey);
    if (list !== null && !(Array.isArray(list) && list.every(isObject)))
      context.doubts.add(`${plural}/${resource.metadata.name} has no list at status.${listKey}`);
  }
  const clusters = await knownClusters(context);
  return chosen
    .flatMap((resource) => objectsAt(resource, 'status', listKey))
    .flatMap((decision): Params[] => {
      const cluster = clusters.find((known) => known.name === show(own(decision, matchKey)));
      if (!cluster) return [];
      const fields = Object.fromEntries(Object.entries(decision).map(([key, value]) => [key, show(value)]));
      return [withPlainValues(context, { name: cluster.name, server: cluster.server, ...fields }, values)];
    });
}

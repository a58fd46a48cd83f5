// Finds the set that a request names or describes, if the caller may know of it.
import { denied, fail, invalid, required } from '../../../api/errors.js';
import type { GivenSet } from '../../../api/messages/application-set.js';
import type { Of } from '../../../api/wire/types.js';
import type { ApplicationSets } from '../../../cluster/application-sets.js';
import { stringAt } from '../../../compat/json.js';
import { messageOf } from '../../../compat/text.js';
import { generatorTemplates, isTemplated, kindsOf } from '../../../core/sets/generators.js';
import { type ApplicationSet, SET_KIND, setSpecSchema } from '../../../model/application-set.js';
import { describeIssue } from '../../../model/fields.js';
import { API_VERSION } from '../../../model/names.js';
import { isObjectName } from '../../../model/object.js';
import { projectNameOf, rbacName } from '../../app-index.js';
import type { Call } from '../../call.js';

export type NamedSet = { name?: string; appsetNamespace?: string };

export const projectOfSet = ({ spec }: ApplicationSet): string => projectNameOf(spec.template ?? {});

export const objectOfSet = ({ backend }: Call, set: ApplicationSet): string =>
  rbacName(backend.control, projectOfSet(set), set.metadata);

export const setsOf = ({ backend }: Call): Promise<ApplicationSets> =>
  backend.control.sets
    .ready()
    .catch((error: unknown) => fail('FailedPrecondition', `ApplicationSets are not served: ${messageOf(error)}`));

/** One that is absent and one that is forbidden get the same answer, unless the caller may act in every project. */
export async function openSet(
  call: Call,
  action: string,
  { name, appsetNamespace }: NamedSet,
): Promise<ApplicationSet> {
  const { control } = call.backend;
  const wanted = { name: required(name, 'name'), namespace: appsetNamespace || control.namespace };
  call.subject = `applicationsets/${wanted.namespace}/${wanted.name}`;
  const set = isObjectName(wanted.name) && isObjectName(wanted.namespace) ? await control.sets.read(wanted) : undefined;
  if (set) return call.claim('applicationsets', action, objectOfSet(call, set)) ? set : denied();
  return call.can('applicationsets', action, rbacName(control, '*', wanted))
    ? fail('NotFound', `applicationsets.argoproj.io "${wanted.name}" not found`)
    : denied();
}

async function admitInto(call: Call, project: string, { metadata }: ApplicationSet): Promise<void> {
  const { control } = call.backend;
  call.require('applicationsets', 'create', rbacName(control, project, metadata));
  if (isTemplated(project)) {
    // RBAC could not tell in which projects its apps would be. A kubeconfig is not under RBAC.
    if (call.caller.kind !== 'kubeconfig')
      invalid('the API takes no ApplicationSet whose project is a template; apply it with kubectl');
  } else if (!isObjectName(project) || !(await control.readProject(project)))
    invalid(`the ApplicationSet refers to the project ${project}, which does not exist`);
}

/** What a client decides of a set, once the caller is known to be allowed to create it. */
export async function admitted(call: Call, given: Of<typeof GivenSet> | undefined): Promise<ApplicationSet> {
  const { control } = call.backend;
  const { metadata: { name, namespace, labels, annotations, finalizers } = {}, spec } = required(
    given,
    'applicationset',
  );
  const own = { name: required(name, 'metadata.name'), namespace: namespace || control.namespace };
  if (!isObjectName(own.name) || !isObjectName(own.namespace))
    invalid('metadata.name: expected lower-case letters, digits, dots and hyphens');
  const metadata = { ...own, labels, annotations, finalizers };
  const set = { apiVersion: API_VERSION, kind: SET_KIND, metadata, spec: required(spec, 'spec') } as ApplicationSet;
  call.require('applicationsets', 'create', objectOfSet(call, set));
  if (!control.sets.isEnabledNamespace(own.namespace))
    fail('PermissionDenied', `namespace '${own.namespace}' is not permitted`);
  const { error } = setSpecSchema.safeParse(set.spec);
  if (error) invalid(describeIssue(error, 'spec'));
  const unknown = set.spec.generators.findIndex((generator) => kindsOf(generator).length === 0);
  if (unknown >= 0) invalid(`spec.generators[${unknown}] is not a generator that Holdfast knows`);
  const overrides = generatorTemplates(set.spec).map((template) => stringAt(template, 'spec', 'project'));
  for (const project of new Set([projectOfSet(set), ...overrides.filter(Boolean)])) await admitInto(call, project, set);
  return set;
}

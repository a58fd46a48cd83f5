// Follows a branch's changes through apps, sets and the apps that those define, as far as the caller may see.
import pLimit from 'p-limit';
import { SET_SHARD } from '../../activities/sets/polling.js';
import { fail, required, statusOf } from '../../api/errors.js';
import type { BranchPreview, PreviewedApp } from '../../api/messages/preview.js';
import type { Of } from '../../api/wire/types.js';
import { digest } from '../../compat/hash.js';
import { compareText, messageOf } from '../../compat/text.js';
import { permitsSource } from '../../core/policy/project.js';
import { type Branch, editedSources, follows, isIn, mayRead } from '../../core/preview/branch.js';
import { diffOf, type Versions } from '../../core/preview/resources.js';
import { intentOf } from '../../core/sets/comparable.js';
import { generatorsOf, isTemplated } from '../../core/sets/generators.js';
import { askSources } from '../../inspect/inspections.js';
import { type Application, appKey } from '../../model/application.js';
import { type ApplicationSet, SET_KIND } from '../../model/application-set.js';
import { API_VERSION } from '../../model/names.js';
import type { Source } from '../../model/source.js';
import { projectNameOf } from '../app-index.js';
import type { Call } from '../call.js';
import { objectOf } from './applications/access.js';
import { objectOfSet, projectOfSet } from './sets/access.js';

const AT_ONCE = 8;
const MAX_DEPTH = 10;
const MAX_SUBJECTS = 20_000;
const MAX_NOTES = 20;
/** Past this, changes are listed without their diffs. */
const MAX_DIFFS_LENGTH = 16 * 2 ** 20;

type Defined = Application | ApplicationSet;
type Subject = Versions<Defined> & { via?: string; reason?: string };
type Entry = Of<typeof PreviewedApp>;

const eitherOf = <T>({ before, after }: Versions<T>): T => (after ?? before) as T;
const keyOf = ({ kind, metadata }: Defined): string => `${kind}/${appKey(metadata)}`;
const isSet = (object: Defined): object is ApplicationSet => object.kind === SET_KIND;

class Walk {
  readonly notes = new Set<string>();
  readonly #entries = new Map<string, Entry>();
  /** By set, the apps that it would keep or cannot make. Their own visits may come before or after. */
  readonly #verdicts = new Map<string, Entry[]>();
  readonly #seen = new Map<string, string>();
  #room = MAX_DIFFS_LENGTH;

  constructor(
    private readonly call: Call,
    private readonly branch: Branch,
  ) {}

  get examined(): number {
    return this.#seen.size;
  }

  /** In the order of their keys. An error outweighs whatever else was found. */
  get entries(): Entry[] {
    const all = new Map(this.#entries);
    for (const verdict of [...this.#verdicts.values()].flat()) {
      const key = `Application/${verdict.namespace}/${verdict.name}`;
      const own = all.get(key) ?? verdict;
      const { via, reason, change } = verdict;
      if (own.change === 'error') all.set(key, { ...own, via });
      else all.set(key, { ...own, via, reason, change: change === 'error' ? change : own.change });
    }
    return [...all].sort(([a], [b]) => compareText(a, b)).map(([, entry]) => entry);
  }

  /** An app is looked at again once its parent or set turns out to change it. */
  async run(first: Subject[]): Promise<void> {
    for (let [subjects, depth] = [first, 0]; subjects.length > 0; depth++) {
      if (depth > MAX_DEPTH || this.examined + subjects.length > MAX_SUBJECTS)
        fail('ResourceExhausted', `a preview follows up to ${MAX_SUBJECTS} apps, nested up to ${MAX_DEPTH} deep`);
      const fresh = subjects.filter((subject) => this.#isNew(subject));
      subjects = (await pLimit(AT_ONCE).map(fresh, (subject) => this.#visit(subject))).flat();
    }
  }

  #isNew({ before, after }: Subject): boolean {
    const { finalizers, labels, annotations } = after?.metadata ?? {};
    const key = keyOf(eitherOf({ before, after }));
    const mark = digest([before?.spec, after?.spec, finalizers, labels, annotations]);
    return this.#seen.get(key) !== mark && this.#seen.set(key, mark).size > 0;
  }

  #maySee(object: Defined | undefined): boolean {
    if (!object) return true;
    const { call } = this;
    return isSet(object)
      ? call.can('applicationsets', 'get', objectOfSet(call, object))
      : call.can('applications', 'get', objectOf(call, object));
  }

  async #visit(subject: Subject): Promise<Subject[]> {
    this.call.signal.throwIfAborted();
    const { control } = this.call.backend;
    const object = eitherOf(subject);
    const { kind, metadata } = object;
    const entry = { kind, namespace: metadata.namespace, name: metadata.name, via: subject.via, resources: [] };
    const live = isSet(object) ? control.sets.get(metadata) : control.app(metadata);
    for (const found of [this.#entries, this.#verdicts]) found.delete(keyOf(object));
    if (!(isSet(object) ? control.sets : control).isEnabledNamespace(metadata.namespace)) return [];
    try {
      if (![subject.before, subject.after, live].every((one) => this.#maySee(one)))
        return (this.notes.add(`${subject.via} changes what you may not see`), []);
      return await (isSet(object)
        ? this.#visitSet(subject)
        : this.#visitApp(subject, entry, live as Application | undefined));
    } catch (error) {
      if (statusOf(error).code === 'Unavailable') throw error;
      this.#entries.set(keyOf(object), { ...entry, change: 'error', reason: messageOf(error) });
      return [];
    }
  }

  async #visitApp(subject: Subject, entry: Entry, live: Application | undefined): Promise<Subject[]> {
    const { inspect, clusters } = this.call.backend;
    const { after, before: defined } = subject as Versions<Application>;
    // The live app's finalizers decide what its deletion takes along.
    const before = after ? defined : live;
    if (!before && !after) return [];
    const app = eitherOf({ before, after });
    const { resources, children, note } = await inspect(clusters.shardOf(app.spec?.destination), 'previewApp', {
      before,
      after,
      branch: this.branch,
    });
    const diff = diffOf({ before: before && intentOf(before), after: after && intentOf(after) });
    if (resources.length === 0 && !diff) return (note && this.notes.add(`${app.metadata.name} ${note}`), []);
    this.#entries.set(keyOf(app), {
      ...entry,
      change: !before ? 'create' : after ? 'update' : 'delete',
      reason: subject.reason ?? note,
      diff: this.#ifRoom(diff),
      resources: resources.map((resource) => ({ ...resource, diff: this.#ifRoom(resource.diff) })),
    });
    return children.map((pair) => ({ ...(pair as unknown as Subject), via: `Application ${app.metadata.name}` }));
  }

  async #visitSet(subject: Subject): Promise<Subject[]> {
    const { before, after } = subject as Versions<ApplicationSet>;
    const { name: setName, namespace } = eitherOf(subject).metadata;
    const via = `${SET_KIND} ${setName}`;
    const changes = await this.call.backend.inspect(SET_SHARD, 'previewSetBranch', {
      before,
      after,
      branch: this.branch,
    });
    const whole = (intent: object | undefined): Application | undefined =>
      intent && ({ apiVersion: API_VERSION, kind: 'Application', ...intent } as Application);
    const verdicts: Entry[] = [];
    this.#verdicts.set(keyOf(eitherOf(subject)), verdicts);
    return changes.flatMap(({ name, change, reason, ...intents }): Subject[] => {
      if (change !== 'invalid' && change !== 'keep')
        return [{ before: whole(intents.before), after: whole(intents.after), via, reason }];
      const verdict = change === 'keep' ? 'keep' : 'error';
      verdicts.push({ kind: 'Application', namespace, name, resources: [], change: verdict, via, reason });
      return [];
    });
  }

  #ifRoom(diff: string): string | undefined {
    if ((this.#room -= diff.length) >= 0) return diff;
    return void this.notes.add('the diffs together are larger than 16 MiB, so some are left out');
  }
}

function permittedSources({ backend }: Call, app: Application): Source[] {
  const project = backend.control.project(projectNameOf(app));
  return editedSources(app.spec).filter(({ repoURL }) => project && permitsSource(project.spec, repoURL));
}

export async function previewBranch(
  query: { repo?: string; revision?: string; base?: string },
  call: Call,
): Promise<Of<typeof BranchPreview>> {
  const { apps: index, control, inspect } = call.backend;
  const [repoURL, revision] = [required(query.repo, 'repo'), required(query.revision, 'revision')];
  const apps = index
    .visibleTo(call.caller)
    .flatMap(({ app }) => (editedSources(app.spec).some((source) => isIn(repoURL, source)) ? [app] : []));
  await control.sets.ready().catch(() => undefined);
  const sets = control.sets
    .all()
    .filter((set) => mayRead(repoURL, set.spec) && call.can('applicationsets', 'get', objectOfSet(call, set)));
  // The repository is read as an app or a set that the caller can see reads it, and never as the caller spells it.
  const [reader] = [
    ...apps.flatMap((app) => permittedSources(call, app).map((source) => ({ source, project: projectNameOf(app) }))),
    ...sets.flatMap((set) =>
      generatorsOf(set.spec, 'git').map(({ repoURL: url = '' }) => ({
        source: { repoURL: url },
        project: isTemplated(projectOfSet(set)) ? '' : projectOfSet(set),
      })),
    ),
  ].filter(({ source }) => isIn(repoURL, source));
  if (!reader)
    return fail('PermissionDenied', 'no Application or ApplicationSet that you may see uses this repository');
  const fork = await askSources(inspect, 'fork', {
    source: { repoURL: reader.source.repoURL },
    project: reader.project,
    revision,
    base: query.base,
  });
  const branch = { ...fork, repoURL };
  const following = apps.filter(({ spec }) => editedSources(spec).some((source) => follows(branch, source)));
  const walk = new Walk(call, branch);
  if (following.length < apps.length)
    walk.notes.add(`${apps.length - following.length} of this repository's apps do not follow ${fork.base}`);
  await walk.run([...sets, ...following].map((object) => ({ before: object, after: object })));
  return { ...fork, examined: walk.examined, applications: walk.entries, notes: [...walk.notes].slice(0, MAX_NOTES) };
}

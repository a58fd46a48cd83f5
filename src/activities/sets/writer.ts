// A set's writes to its Applications, in batches, each after a fresh look at the set.
import { hasStatus } from '../../cluster/client.js';
import { messageOf } from '../../compat/text.js';
import { looksSameToSet } from '../../core/sets/noticing.js';
import { controllerOf, ownersWith } from '../../core/sets/ownership.js';
import { hasStarted, rolloutOperation } from '../../core/sets/rollout.js';
import type { Failure, FailureReason } from '../../core/sets/status.js';
import { isCascadeFinalizer } from '../../core/sync/cascade.js';
import { hasOperation } from '../../core/sync/operation.js';
import { type Application, appKey } from '../../model/application.js';
import type { ApplicationSet, RolloutEntry } from '../../model/application-set.js';
import { AUTOMATION } from '../../model/audit.js';
import type { Services } from '../services.js';
import { foreignOwner, type Item, updateOf } from './plan.js';

const WRITES_AT_ONCE = 20;
/** More than this many point to one cause, which further tries would only repeat. */
const MAX_FAILURES = 100;

export type Counts = { created: number; updated: number; synced: number; deleted: number };

export class Writer {
  readonly counts: Counts = { created: 0, updated: 0, synced: 0, deleted: 0 };
  readonly failures: Failure[] = [];
  /** Time is up, or something has changed meanwhile. Another pass has to follow. */
  isInterrupted = false;
  #batches = 0;

  constructor(
    private readonly services: Services,
    private readonly set: ApplicationSet,
    private readonly isTimeUp: () => boolean,
  ) {}

  create(items: Item[]): Promise<void> {
    return this.#each(
      items,
      'CreateApplicationError',
      ({ desired }) => desired.metadata.name,
      async ({ desired }) => {
        const metadata = { ...desired.metadata, ownerReferences: ownersWith(this.set) };
        try {
          await this.#applications.create({ ...desired, metadata });
          this.#note('created', desired.metadata.name);
        } catch (error) {
          if (!hasStatus(error, 409)) throw error;
          await this.#applications.read(desired.metadata);
          this.isInterrupted = true;
        }
      },
    );
  }

  /** An app that has no owner becomes the set's. `onlyAdopts` leaves the rest of it alone. */
  update(items: Item[], onlyAdopts: boolean): Promise<void> {
    return this.#each(
      items,
      'UpdateApplicationError',
      ({ desired }) => desired.metadata.name,
      async ({ desired, live, update }) => {
        const stored = await this.#applications.change(live as Application, async (current) => {
          if (current.metadata.deletionTimestamp || foreignOwner(this.set, current)) return current;
          const wanted = onlyAdopts
            ? undefined
            : current === live
              ? update
              : await updateOf(this.services, this.set, desired, current);
          const ownerReferences = ownersWith(this.set, current.metadata.ownerReferences);
          const metadata = { ...current.metadata, ...wanted?.intent.metadata, ownerReferences };
          return { ...current, metadata, spec: wanted?.intent.spec ?? current.spec };
        });
        if (stored) this.#note('updated', desired.metadata.name);
      },
    );
  }

  /** Starts the sync of each app whose turn it is. */
  sync(turns: (Item & { entry: RolloutEntry })[]): Promise<void> {
    return this.#each(
      turns,
      'UpdateApplicationError',
      ({ entry }) => entry.application,
      async ({ entry, live, generated }) => {
        await this.#applications.change(live as Application, (current) => {
          // A change that matters wakes the set again. No other does, so no other may hold the sync back.
          if (!looksSameToSet(live as Application, current, true)) return current;
          if (hasOperation(current) || hasStarted(entry, current)) return current;
          return { ...current, operation: rolloutOperation(entry, current, generated) };
        });
        this.counts.synced++;
      },
    );
  }

  delete(apps: Application[]): Promise<void> {
    const { syncPolicy, template } = this.set.spec;
    // The setting may have come in the same change that dropped the app, which then still has its finalizer.
    const preserves =
      syncPolicy?.preserveResourcesOnDeletion && !template.metadata.finalizers?.some(isCascadeFinalizer);
    return this.#each(
      apps,
      'DeleteApplicationError',
      ({ metadata }) => metadata.name,
      async (app) => {
        let current = await this.#applications.read(app.metadata);
        if (current?.metadata.uid !== app.metadata.uid || !this.#owns(current) || current.metadata.deletionTimestamp)
          return;
        if (preserves)
          current = await this.#applications.change(current, (one) => ({
            ...one,
            metadata: {
              ...one.metadata,
              finalizers: one.metadata.finalizers?.filter((name) => !isCascadeFinalizer(name)),
            },
          }));
        if (!current || !this.#owns(current)) return;
        if (await this.#applications.delete(current)) this.#note('deleted', app.metadata.name);
        else this.isInterrupted = true;
      },
    );
  }

  /** Lets the apps outlive the set. */
  orphan(apps: Application[]): Promise<void> {
    return this.#each(
      apps,
      'UpdateApplicationError',
      ({ metadata }) => metadata.name,
      async (app) => {
        await this.#applications.change(app, (current) => {
          const others = current.metadata.ownerReferences?.filter(({ uid }) => uid !== this.set.metadata.uid);
          return { ...current, metadata: { ...current.metadata, ownerReferences: others } };
        });
      },
    );
  }

  /** An app's own workflow has to take these writes as anyone else's. */
  get #applications(): Services['control']['applications'] {
    return this.services.control.applicationsForUsers;
  }

  #owns(app: Application): boolean {
    return controllerOf(app)?.uid === this.set.metadata.uid;
  }

  #note(action: 'created' | 'updated' | 'deleted', name: string): void {
    const reason = ({ created: 'ResourceCreated', updated: 'ResourceUpdated', deleted: 'ResourceDeleted' } as const)[
      action
    ];
    const { metadata } = this.set;
    this.counts[action]++;
    this.services.events.record(this.set, { reason, message: `${action} the Application ${name}` });
    const subject = `Application/${appKey({ namespace: metadata.namespace, name })}`;
    this.services.audit({
      actor: AUTOMATION,
      action: action.slice(0, -1),
      subject,
      outcome: 'Succeeded',
      details: { set: metadata.name },
    });
  }

  /** The first batch runs even when time is up, so that every pass makes progress. */
  async #mayGoOn(): Promise<boolean> {
    if (this.isInterrupted || (this.#batches++ > 0 && this.isTimeUp())) return false;
    const now = (await this.services.control.sets.read(this.set.metadata))?.metadata;
    const { uid, generation, deletionTimestamp } = this.set.metadata;
    return now?.uid === uid && now.generation === generation && now.deletionTimestamp === deletionTimestamp;
  }

  async #each<T>(
    all: T[],
    reason: FailureReason,
    nameOf: (one: T) => string,
    write: (one: T) => Promise<void>,
  ): Promise<void> {
    for (let start = 0; start < all.length && this.failures.length < MAX_FAILURES; start += WRITES_AT_ONCE) {
      this.isInterrupted = !(await this.#mayGoOn());
      if (this.isInterrupted) return;
      const results = await Promise.allSettled(all.slice(start, start + WRITES_AT_ONCE).map(write));
      for (const [index, result] of results.entries())
        if (result.status === 'rejected')
          this.failures.push({ reason, message: `${nameOf(all[start + index] as T)}: ${messageOf(result.reason)}` });
    }
  }
}

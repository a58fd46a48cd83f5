// The `applySet` activity: brings a set's Applications in line with what it generated, and writes its status.
import { setTimeout as sleep } from 'node:timers/promises';
import { approvalFor, nextToDelete } from '../../core/sets/deletion.js';
import { withAppsLeft } from '../../core/sets/missing-repositories.js';
import { allowedFor, isOwnedBy } from '../../core/sets/ownership.js';
import { planRollout, type Rollout } from '../../core/sets/rollout.js';
import { type Failure, type FailureReason, type Outcome, statusAfter, withRollout } from '../../core/sets/status.js';
import { deletesInReverse, stepsOf } from '../../core/sets/steps.js';
import type { AppName } from '../../model/application.js';
import { type ApplicationSet, SET_REFRESH_ANNOTATION } from '../../model/application-set.js';
import { Annotation, Finalizer } from '../../model/names.js';
import { isNewerVersion } from '../../model/object.js';
import type { Services } from '../services.js';
import { finalizeSet } from './finalize.js';
import { type Generation, type GenerationReport, lastGeneration, regenerate, reportOf } from './generation.js';
import { appsOf, type Plan, planSet } from './plan.js';
import { servesSets } from './polling.js';
import { type Counts, Writer } from './writer.js';

const WATCH_WAIT_MS = 1000;

export interface ApplyInput {
  set: AppName;
  /** Of the generation that the workflow knows. */
  digest?: string;
  appsVersion: string;
}

export interface Applied {
  /** `more`: it has to be called again at once. `behind`: soon, once this worker's watch has caught up. */
  state: 'done' | 'more' | 'behind' | 'gone';
  /** Present when this worker had to run the generators itself. */
  generation?: GenerationReport;
  counts?: Counts;
  /** Its message stays in Kubernetes. */
  failure?: FailureReason;
  summary: string;
  timer?: { at: number; reason: string };
}

/** The set has changed since this pass read it. */
class ChangedError extends Error {}

class Pass {
  readonly #outcome: Outcome = { isGenerated: true, failures: [], warnings: [] };
  readonly #writer: Writer;
  #rollout?: Rollout;

  constructor(
    private readonly services: Services,
    private set: ApplicationSet,
    isTimeUp: () => boolean,
  ) {
    this.#writer = new Writer(services, set, isTimeUp);
  }

  async run({ generated, failure, answersRefresh }: Generation): Promise<Applied> {
    const { control } = this.services;
    const [outcome, writer] = [this.#outcome, this.#writer];
    if (failure) Object.assign(outcome, { isGenerated: false, failures: [failure], rollout: 'kept' });
    else await this.#follow(await planSet(this.services, this.set, generated), generated.warnings);
    if (writer.isInterrupted) outcome.pending = 'Its Applications are being updated';
    await this.#annotate(answersRefresh);
    const limits = { maxResources: control.settings.setMaxResources, now: Date.now() };
    await this.#store(
      control.sets.writeStatus(this.set, statusAfter(this.set, outcome, appsOf(this.services, this.set), limits)),
    );
    const { lookAgainAt, step } = this.#rollout ?? {};
    const standing = outcome.failures[0]?.reason ?? (outcome.pending ? 'Under way' : 'Up to date');
    const waits = outcome.approval?.isGiven === false ? '; a deletion waits for approval' : '';
    return {
      state: writer.isInterrupted ? 'more' : 'done',
      counts: writer.counts,
      failure: outcome.failures[0]?.reason,
      summary: `${standing}${step ? `; rolling out step ${step}` : ''}${waits}`,
      timer:
        lookAgainAt === undefined ? undefined : { at: lookAgainAt, reason: 'a sync window lets the rollout go on' },
    };
  }

  async #follow(plan: Plan, warnings: string[]): Promise<void> {
    const { settings } = this.services.control;
    const [outcome, writer, allowed] = [this.#outcome, this.#writer, allowedFor(this.set, settings)];
    const invalid = plan.items.flatMap(({ desired, problem }): Failure[] =>
      problem ? [{ reason: 'ApplicationValidationError', message: `${desired.metadata.name}: ${problem}` }] : [],
    );
    outcome.warnings = [...(plan.mayBeHidden ? warnings.map(withAppsLeft) : warnings), ...allowed.warnings];
    const valid = plan.items.filter(({ problem, live }) => !problem && !live?.metadata.deletionTimestamp);
    const missing = valid.filter(({ live }) => !live);
    const differing = valid.filter(
      ({ live, update }) => live && ((update && allowed.update) || !isOwnedBy(this.set, live)),
    );
    if (settings.setsDryRun) {
      const deletions = allowed.delete && !plan.doubt ? plan.doomed.length : 0;
      const pending = `Dry run: ${missing.length} to create, ${differing.length} to update and ${deletions} to delete`;
      return void Object.assign(outcome, { failures: invalid, pending, rollout: 'kept' });
    }
    const reverses = deletesInReverse(this.set.spec, settings);
    if (reverses)
      await this.#change(({ finalizers = [] }) => ({ finalizers: [...new Set([...finalizers, Finalizer.resources])] }));
    await this.#recordRollout(plan, allowed.update);
    await writer.create(missing);
    await writer.update(differing, !allowed.update);
    const entries = new Map(this.#rollout?.entries.map((entry) => [entry.application, entry]));
    await writer.sync(
      valid.flatMap((item) => {
        const entry = entries.get(item.desired.metadata.name);
        return entry?.status === 'Pending' ? [{ ...item, entry }] : [];
      }),
    );
    if (allowed.delete) await this.#prune(plan);
    outcome.failures = [...invalid, ...writer.failures];
    if (outcome.failures.length === 0 && plan.doubt)
      outcome.failures.push({ reason: 'ApplicationGenerationFromParamsError', message: plan.doubt });
  }

  /** Recorded before any app changes: the record is all that says an app with a new spec still needs its sync. */
  async #recordRollout({ items }: Plan, mayUpdate: boolean): Promise<void> {
    const { control } = this.services;
    const steps = stepsOf(this.set.spec, control.settings);
    if (steps.length === 0 || !mayUpdate) return;
    const members = items.map(({ desired, live, update, problem }) => ({
      desired,
      live: live && isOwnedBy(this.set, live) ? live : undefined,
      isChanging: Boolean(problem ?? update?.changesSpec),
      project: control.project(desired.spec.project),
    }));
    const rollout = planRollout(steps, members, this.set.status?.applicationStatus ?? [], Date.now());
    this.#outcome.rollout = this.#rollout = rollout;
    await this.#store(control.sets.writeStatus(this.set, withRollout(this.set, rollout)));
    const signal = { reason: 'a rollout waits for its steps to reach one revision', since: Date.now() };
    for (const repository of rollout.unsettled ?? []) this.services.poll(repository, signal).catch(() => undefined);
  }

  async #prune({ doomed, doubt, items }: Plan): Promise<void> {
    const [outcome, writer] = [this.#outcome, this.#writer];
    if (doomed.length === 0) return;
    const them = `${doomed.length} Application${doomed.length === 1 ? '' : 's'}`;
    if (doubt || writer.failures.length > 0)
      return void (outcome.pending = `Until that is mended, the set keeps ${them} that it does not generate`);
    outcome.approval = approvalFor(
      this.set,
      doomed,
      items.map(({ desired }) => desired.metadata.name),
    );
    const isHeld = outcome.approval?.isGiven === false;
    outcome.pending = isHeld ? `The deletion of ${them} waits for approval` : `Deleting ${them}`;
    if (!isHeld) await writer.delete(nextToDelete(this.set, doomed, this.services.control.settings));
  }

  /** An approval is spent once its deletion is done, and one from before a request is no answer to it. */
  async #annotate(answersRefresh: boolean): Promise<void> {
    const { approval } = this.#outcome;
    const wasAsked = this.set.status?.conditions?.some(({ type }) => type === 'DeletionPending');
    const isSpent = approval ? !approval.isGiven : wasAsked;
    const answered = [
      ...(answersRefresh ? [SET_REFRESH_ANNOTATION] : []),
      ...(isSpent ? [Annotation.deletionApproved] : []),
    ];
    if (!answered.some((key) => this.set.metadata.annotations?.[key] !== undefined)) return;
    await this.#change(({ annotations = {} }) => ({
      annotations: Object.fromEntries(Object.entries(annotations).filter(([key]) => !answered.includes(key))),
    }));
  }

  #change(edit: (metadata: ApplicationSet['metadata']) => Partial<ApplicationSet['metadata']>): Promise<void> {
    return this.#store(
      this.services.control.sets.change(this.set, (current) => {
        if (current !== this.set) throw new ChangedError();
        return { ...current, metadata: { ...current.metadata, ...edit(current.metadata) } };
      }),
    );
  }

  async #store(write: Promise<ApplicationSet | undefined>): Promise<void> {
    const stored = await write;
    if (!stored) throw new ChangedError();
    this.set = stored;
  }
}

async function hasSeen({ control }: Services, version: string): Promise<boolean> {
  for (const deadline = Date.now() + WATCH_WAIT_MS; isNewerVersion(version, control.appsVersion); await sleep(20))
    if (Date.now() > deadline) return false;
  return true;
}

export async function applySet(services: Services, input: ApplyInput, isTimeUp: () => boolean): Promise<Applied> {
  if (!servesSets(services)) return { state: 'gone', summary: 'Sets are left to Argo CD' };
  const startedAt = performance.now();
  const isCurrent = await hasSeen(services, input.appsVersion);
  if (services.control.failure) throw new Error('the watch of Applications is failing');
  const set = await services.control.sets.read(input.set);
  if (!set) return { state: 'gone', summary: 'The set is gone' };
  if (set.metadata.deletionTimestamp) return finalizeSet(services, set, isTimeUp);
  // A generation that the workflow does not know may be older than another worker's.
  const known = lastGeneration(set);
  const isKnown = known !== undefined && known.digest === input.digest && known.basis === set.metadata.generation;
  const generation = isKnown ? known : await regenerate(services, set, Date.now());
  const report = isKnown ? undefined : reportOf(services, set, generation);
  // The workflow records it before any write, or a retry on another worker could go back to the one before.
  if (generation.digest !== input.digest)
    return { state: 'more', generation: report, summary: 'It was generated again' };
  const applied = await new Pass(services, set, isTimeUp).run(generation).catch((error: unknown): Applied => {
    if (error instanceof ChangedError) return { state: 'more', summary: 'The set changed meanwhile' };
    throw error;
  });
  if (applied.state === 'done') generation.answersRefresh = false;
  services.metrics.reconciledSet(set, (performance.now() - startedAt) / 1000);
  return {
    ...applied,
    state: applied.state === 'done' && !isCurrent ? 'behind' : applied.state,
    generation: report,
  };
}

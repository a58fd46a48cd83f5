// Reads and writes `status.sourceHydrator`. These functions return the next Application; nothing here stores it.
import { jsonEqual, withoutEmpty } from '../../compat/json.js';
import { truncate } from '../../compat/text.js';
import { timestamp } from '../../compat/time.js';
import type { Application } from '../../model/application.js';
import {
  HYDRATE_ANNOTATION,
  type HydrateOperation,
  type HydrationStatus,
  type SourceHydrator,
} from '../../model/hydration.js';
import { MAX_MESSAGE_LENGTH } from '../status.js';

/** Argo CD drops empty fields when it copies the spec into the status. In Helm values, false and 0 are not empty. */
const comparable = (hydrator: SourceHydrator | undefined): unknown => [
  withoutEmpty(hydrator),
  hydrator?.drySource.helm?.valuesObject ?? {},
];

/** The last or running operation, unless the spec has changed since it began. */
export function operationOf({ spec, status }: Application): HydrateOperation | undefined {
  const operation = status?.sourceHydrator?.currentOperation;
  return jsonEqual(comparable(operation?.sourceHydrator), comparable(spec.sourceHydrator)) ? operation : undefined;
}

export const requestOf = ({ metadata }: Application): string | undefined => metadata.annotations?.[HYDRATE_ANNOTATION];

export const isHydrated = (app: Application): boolean =>
  operationOf(app)?.phase === 'Hydrated' && requestOf(app) === undefined;

/** What people are shown. Until its workflow has seen a new spec, an app is Pending. */
export function hydrationShown(app: Application): HydrateOperation | undefined {
  return app.spec.sourceHydrator && (operationOf(app) ?? { phase: 'Pending', message: '' });
}

export function isKnownDryRevision({ status }: Application, revision: string | undefined): boolean {
  const { currentOperation, lastSuccessfulOperation, lastComparedDryRevision } = status?.sourceHydrator ?? {};
  return [currentOperation?.drySHA, lastSuccessfulOperation?.drySHA, lastComparedDryRevision].includes(revision ?? '');
}

/** Whether the app still waits for this dry commit to be hydrated. */
export function awaits(app: Application, drySHA: string): boolean {
  const operation = operationOf(app);
  return operation?.drySHA === drySHA && operation.phase !== 'Hydrated';
}

/** It was hydrated from this commit and has failed since, as after a hard request. A cached render would not mend that. */
export function failedToRepeat(app: Application, drySHA: string): boolean {
  return operationOf(app)?.phase === 'Failed' && app.status?.sourceHydrator?.lastSuccessfulOperation?.drySHA === drySHA;
}

/** It failed before it had a dry commit. */
export const isUnresolved = (app: Application): boolean =>
  operationOf(app)?.phase === 'Failed' && !operationOf(app)?.drySHA;

function withHydration(app: Application, changes: HydrationStatus): Application {
  return { ...app, status: { ...app.status, sourceHydrator: { ...app.status?.sourceHydrator, ...changes } } };
}

/** A hard request that is still unanswered stays hard. */
export function withRequest(app: Application, kind: string): Application {
  if (requestOf(app) === 'hard') return app;
  return {
    ...app,
    metadata: { ...app.metadata, annotations: { ...app.metadata.annotations, [HYDRATE_ANNOTATION]: kind } },
  };
}

/** A request that has been made since `answered` was read stays. */
export function withoutRequest(app: Application, answered: string | undefined): Application {
  const { [HYDRATE_ANNOTATION]: request, ...annotations } = app.metadata.annotations ?? {};
  return request !== undefined && request === answered ? { ...app, metadata: { ...app.metadata, annotations } } : app;
}

export const asCompared = (app: Application, drySHA: string): Application =>
  withHydration(app, { lastComparedDryRevision: drySHA });

export function asHydrating(app: Application, drySHA: string, now: number): Application {
  const before = operationOf(app);
  const startedAt = before?.phase === 'Hydrating' ? before.startedAt : timestamp(now);
  const currentOperation = {
    phase: 'Hydrating',
    message: '',
    startedAt,
    drySHA,
    sourceHydrator: app.spec.sourceHydrator,
  };
  return withHydration(app, { currentOperation, lastComparedDryRevision: drySHA });
}

function ended(app: Application, now: number): Pick<HydrateOperation, 'startedAt' | 'finishedAt' | 'sourceHydrator'> {
  const before = operationOf(app);
  const startedAt = before?.phase === 'Hydrating' ? before.startedAt : timestamp(now);
  return { startedAt, finishedAt: timestamp(now), sourceHydrator: app.spec.sourceHydrator };
}

/** A retry that fails in the same way changes nothing, and so costs no write. */
export function asFailed(app: Application, reason: string, drySHA: string | undefined, now: number): Application {
  const [before, message] = [operationOf(app), truncate(`Failed to hydrate: ${reason}`, MAX_MESSAGE_LENGTH)];
  if (before?.phase === 'Failed' && before.message === message && before.drySHA === drySHA) return app;
  return withHydration(app, {
    currentOperation: { ...ended(app, now), phase: 'Failed', message, drySHA },
    ...(drySHA && { lastComparedDryRevision: drySHA }),
  });
}

export function asHydrated(app: Application, drySHA: string, hydratedSHA: string, now: number): Application {
  const result = { drySHA, hydratedSHA, sourceHydrator: app.spec.sourceHydrator };
  return withHydration(app, {
    currentOperation: { ...ended(app, now), ...result, phase: 'Hydrated', message: '' },
    lastSuccessfulOperation: result,
    lastComparedDryRevision: drySHA,
  });
}

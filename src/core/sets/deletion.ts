// Which of the apps that a set no longer wants may be deleted now.
import { digest } from '../../compat/hash.js';
import { messageOf } from '../../compat/text.js';
import type { Application } from '../../model/application.js';
import type { ApplicationSet } from '../../model/application-set.js';
import { Annotation } from '../../model/names.js';
import type { Settings } from '../../model/settings.js';
import {
  exceedsPruneLimit,
  formatPruneLimit,
  NO_PRUNING,
  parsePruneLimit,
  PRUNE_LIMIT_ANNOTATION,
  type PruneLimit,
} from '../policy/prune-limit.js';
import { deletesInReverse, stepOf, stepsOf } from './steps.js';

const NAMES_SHOWN = 10;

const isGoing = ({ metadata }: Application): boolean => metadata.deletionTimestamp !== undefined;

/** In reverse order, a step's apps wait until those of the later steps are gone. Apps of no step go last. */
export function nextToDelete({ spec }: ApplicationSet, doomed: Application[], settings: Settings): Application[] {
  const steps = deletesInReverse(spec, settings) ? stepsOf(spec, settings) : [];
  const last = doomed.reduce((highest, app) => Math.max(highest, stepOf(steps, app.metadata)), -1);
  return doomed.filter((app) => stepOf(steps, app.metadata) === last && !isGoing(app));
}

function limitOf(text: string): [PruneLimit, string] {
  try {
    const limit = parsePruneLimit(text);
    return [limit, `more than the prune limit of ${formatPruneLimit(limit)}`];
  } catch (error) {
    return [NO_PRUNING, `and ${PRUNE_LIMIT_ANNOTATION} cannot be read: ${messageOf(error)}`];
  }
}

/** `message` is that of the DeletionPending condition, which dates the request until the deletion is done. */
export type Approval = { isGiven: boolean; message: string };

/**
 * Undefined when the deletion needs no approval. One is good for the result of the generators that was waiting when it
 * was given, and for no other.
 */
export function approvalFor(set: ApplicationSet, doomed: Application[], wanted: string[]): Approval | undefined {
  const { annotations } = set.metadata;
  const text = annotations?.[PRUNE_LIMIT_ANNOTATION];
  const names = doomed.filter((app) => !isGoing(app)).map(({ metadata }) => metadata.name);
  if (text === undefined || names.length === 0) return undefined;
  const mark = `[${digest(wanted.toSorted()).slice(0, 8)}]`;
  const asked = set.status?.conditions?.find(
    ({ type, message }) => type === 'DeletionPending' && message.endsWith(mark),
  );
  const approvedAt = Date.parse(annotations?.[Annotation.deletionApproved] ?? '');
  if (asked && approvedAt >= Date.parse(asked.lastTransitionTime ?? ''))
    return { isGiven: true, message: asked.message };
  const [limit, why] = limitOf(text);
  if (!exceedsPruneLimit(limit, names.length, doomed.length + wanted.length)) return undefined;
  const more = names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : '';
  const list = names.sort().slice(0, NAMES_SHOWN).join(', ') + more;
  return { isGiven: false, message: `${names.length} Applications would be deleted, ${why}: ${list} ${mark}` };
}

// A provider says "not found" both of a repository that is not there and of one that the token can no longer see.
import type { ApplicationSet } from '../../model/application-set.js';

const OPENING = 'repositories that were not found are passed over: ';

export const missingWarning = (repositories: string[]): string =>
  `${OPENING}${repositories.map((name) => JSON.stringify(name)).join(', ')}`;

/** Worded so that `doubtAbout` does not take these for repositories without apps. */
export const withAppsLeft = (warning: string): string =>
  warning.startsWith(OPENING) ? `their Applications may be left over, but ${warning}` : warning;

/** A repository that was missing already when the set last had no error has no apps, so it holds back no deletion. */
export function doubtAbout(repositories: string[], { status }: ApplicationSet): string | undefined {
  const conditions = status?.conditions ?? [];
  const wasSound = conditions.some(({ type, status }) => type === 'ErrorOccurred' && status === 'False');
  const warning = conditions.find(({ message }) => message.startsWith(OPENING))?.message ?? '';
  const newlyMissing = repositories.find((name) => !wasSound || !warning.includes(JSON.stringify(name)));
  return (
    newlyMissing &&
    `the repository ${newlyMissing} was not found, so no Application is deleted; if it is gone for good, delete its Applications`
  );
}

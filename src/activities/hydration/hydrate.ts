// The `hydrate` activity: one group's commit, its note and its status. Each part finds out for itself whether it is done.
import { setTimeout as sleep } from 'node:timers/promises';
import { withoutUrlCredentials } from '../../compat/git-url.js';
import { messageOf } from '../../compat/text.js';
import { destinationOf, feedsItself, groupKey, type Hydrating } from '../../core/hydration/branches.js';
import { asFailed, asHydrated, awaits, isUnresolved, operationOf, withRequest } from '../../core/hydration/status.js';
import { DEFAULT_AUTHOR } from '../../core/hydration/texts.js';
import { repositoryName, revisionsOf } from '../../core/sources.js';
import { appKey } from '../../model/application.js';
import { AUTOMATION } from '../../model/audit.js';
import { WAKES_PER_POLL } from '../../model/reconcile.js';
import type { CommitOutcome, Pushing } from '../../sources/hydration/questions.js';
import { shardInCharge } from '../scope.js';
import type { Services } from '../services.js';
import { type Members, membersOf, resolveDry, writeAccess } from './members.js';
import type { DueGroup } from './plan.js';
import { type Prepared, prepareCommit, RenderFailures } from './prepare.js';
import { blockedBy, changeApps } from './record.js';

const MAX_PUSHES = 10;

export type HydrateInput = DueGroup & { branch: string };

export interface Hydrated {
  group: string;
  drySHA: string;
  apps: number;
  /** A failure's message may quote a manifest, so only the status gets it. */
  outcome: 'committed' | 'unchanged' | 'failed' | 'superseded';
  hydratedSHA?: string;
}

type Pushed = Exclude<CommitOutcome, 'rejected'>;
type Some = [Hydrating, ...Hydrating[]];

const groupIn = ({ admitted }: Members, { group }: DueGroup): Hydrating[] =>
  admitted.filter(({ spec }) => groupKey(spec.sourceHydrator) === group);

async function areStillDue(services: Services, apps: Hydrating[], input: HydrateInput): Promise<boolean> {
  const current = new Map(
    groupIn(await membersOf(services, input.branch), input).map((app) => [app.metadata.uid, app]),
  );
  return apps.every((app) => {
    const now = current.get(app.metadata.uid);
    return now && awaits(now, input.drySHA) && awaits({ ...now, spec: app.spec }, input.drySHA);
  });
}

/**
 * The apps are read again between seeing a head and pushing onto it. So an attempt that was overtaken either learns of
 * that or has its push rejected, and never puts an older render on top of a newer one.
 */
async function push(
  services: Services,
  apps: Some,
  input: HydrateInput,
  commit: Prepared & Pushing,
): Promise<Pushed | undefined> {
  const { access, author } = commit;
  const { branch, syncBranch } = destinationOf(apps[0].spec.sourceHydrator);
  for (let attempt = 1; attempt <= MAX_PUSHES; attempt++) {
    const opened = await services.sources.ask('openBranch', { access, author, branch, syncBranch });
    if (opened !== 'rejected') {
      // The dry branch may have moved since the plan. If it moves from now on, the push is rejected.
      const looping = apps.find(({ spec }) => feedsItself(spec.sourceHydrator));
      if (looping && opened.head === (await resolveDry(services, looping, Date.now())))
        throw new RenderFailures(new Map([[looping, 'the hydrated manifests would become part of the dry source']]));
      if (!(await areStillDue(services, apps, input))) return undefined;
      const outcome = await services.sources.ask('commitHydrated', { ...commit, ...opened, branch });
      if (outcome !== 'rejected') return outcome;
    }
    await sleep(Math.random() * 100 * attempt);
  }
  throw new Error(`others pushed to ${branch} first, ${MAX_PUSHES} times in a row`);
}

/** The sync repository's workflows, on every shard, wake the apps that the commit changes, as after a webhook. */
async function announce(services: Services, apps: Hydrating[], head: string): Promise<void> {
  const polls = new Map<string, { repository: string; shard: number; likely: string[] }>();
  for (const app of apps) {
    const { repoURL, branch, syncBranch } = destinationOf(app.spec.sourceHydrator);
    const [revision] = revisionsOf(app.status?.sync);
    if (revision && (revision === head || branch !== syncBranch)) continue;
    const [repository, shard] = [repositoryName(repoURL), shardInCharge(services, app) ?? 0];
    const poll = polls.get(`${shard} ${repository}`) ?? { repository, shard, likely: [] };
    polls.set(`${shard} ${repository}`, poll);
    if (poll.likely.length < WAKES_PER_POLL) poll.likely.push(appKey(app.metadata));
  }
  for (const { repository, shard, likely } of polls.values())
    await services.workflows.poll(repository, { reason: 'a hydrated commit', since: Date.now(), likely }, shard);
}

function report(services: Services, apps: Some, { drySHA }: DueGroup, { head }: Pushed): void {
  const { repoURL, branch } = destinationOf(apps[0].spec.sourceHydrator);
  const details = { branch, drySHA, hydratedSHA: head, applications: apps.map(({ metadata }) => appKey(metadata)) };
  const subject = `Repository/${withoutUrlCredentials(repoURL)}`;
  services.audit({ actor: AUTOMATION, action: 'hydrate', subject, outcome: 'Pushed', details });
}

async function commitAndNote(
  services: Services,
  members: Members,
  apps: Some,
  input: HydrateInput,
): Promise<Pushed | undefined> {
  const { commitAuthorName, commitAuthorEmail } = services.control.settings;
  const group = groupIn(members, input).filter((app) => !isUnresolved(app)) as Some;
  const prepared = await prepareCommit(services, apps, group[0], input);
  const pushing = {
    access: writeAccess(services, destinationOf(apps[0].spec.sourceHydrator).repoURL, group),
    author: { name: commitAuthorName || DEFAULT_AUTHOR.name, email: commitAuthorEmail || DEFAULT_AUTHOR.email },
  };
  const pushed = await push(services, apps, input, { ...prepared, ...pushing });
  if (!pushed) return undefined;
  if (pushed.changed > 0) report(services, apps, input, pushed);
  await announce(services, apps, pushed.head);
  // Argo CD would take the note to mean that its own apps are done too.
  if (!members.isShared)
    await services.sources.ask('noteHydrated', { ...pushing, commit: pushed.head, drySha: input.drySHA });
  return pushed;
}

export async function hydrate(services: Services, input: HydrateInput): Promise<Hydrated> {
  const { group, drySHA } = input;
  const members = await membersOf(services, input.branch);
  const apps = groupIn(members, input).filter((app) => awaits(app, drySHA)) as Some;
  const result = { group, drySHA, apps: apps.length };
  if (apps.length === 0) return { ...result, outcome: 'superseded' };
  const { repoURL } = destinationOf(apps[0].spec.sourceHydrator);
  const finished = services.metrics.hydrating(repositoryName(repoURL));
  const pushed = await commitAndNote(services, members, apps, input).catch((error: Error) => error);
  finished(pushed instanceof Error);
  if (!pushed) return { ...result, outcome: 'superseded' };
  if (pushed instanceof Error) {
    const reasonFor = (app: Hydrating): string =>
      pushed instanceof RenderFailures
        ? (pushed.reasons.get(app) ?? blockedBy([...pushed.reasons.keys()]))
        : messageOf(pushed);
    await changeApps(services, apps, (app, seen) =>
      awaits(app, drySHA) ? asFailed(app, reasonFor(seen), drySHA, Date.now()) : app,
    );
    return { ...result, outcome: 'failed' };
  }
  await changeApps(services, apps, (app) => {
    if (awaits(app, drySHA)) return asHydrated(app, drySHA, pushed.head, Date.now());
    // A newer hydration overtook this push, and may have found nothing to commit.
    return pushed.changed > 0 && operationOf(app)?.drySHA !== drySHA ? withRequest(app, 'hard') : app;
  });
  return { ...result, outcome: pushed.changed > 0 ? 'committed' : 'unchanged', hydratedSHA: pushed.head };
}

// `holdfast adopt` and `holdfast release`.
import pLimit from 'p-limit';
import type { ReadServices } from '../../activities/services.js';
import type { ControlPlane } from '../../cluster/control-plane.js';
import { runningArgoCd } from '../../cluster/install.js';
import { holderMode } from '../../cluster/lease.js';
import { matchesSelector, parseSelector } from '../../compat/labels.js';
import { messageOf } from '../../compat/text.js';
import { SAFETY_ANNOTATIONS } from '../../core/safety/annotations.js';
import { ADOPTED, custodyOf, isAdopted } from '../../core/switching/adoption.js';
import { settleTime } from '../../core/switching/handover.js';
import { type Application, appKey } from '../../model/application.js';
import type { Settings } from '../../model/settings.js';
import { argoSettings, argoWorkloads } from '../../switching/argo-cd.js';
import { Handover, type HandoverTerms } from '../../switching/handover.js';
import {
  keepersOf,
  obstacleToAdopting,
  obstacleToReleasing,
  splitHydration,
  whyItWouldChange,
} from '../../switching/readiness.js';
import { nameIn } from '../app/apps.js';
import { interruption } from '../lifetime.js';
import { EXIT_FAILED, ExitError, print, printable, table } from '../output.js';
import { type SwitchingFlags, withServices } from './services.js';

const CHECKS_AT_ONCE = 8;

interface HandoverFlags extends SwitchingFlags {
  appNamespace?: string;
  selector?: string;
  project?: string[];
  all?: boolean;
  dryRun?: boolean;
  timeout: number;
  output: string;
  settle?: number;
  compare?: boolean;
}

interface Outcome {
  application: string;
  result: 'adopted' | 'released' | 'unchanged' | 'ready' | 'refused';
  message?: string;
}

/** Each step may throw the reason for a refusal. */
interface Direction {
  done: 'adopted' | 'released';
  /** Why there is nothing to do. */
  needless(app: Application): string | undefined;
  obstacle(app: Application, moving: Application[]): Promise<string | undefined>;
  /** Resolves to a remark. A dry run writes nothing. */
  move(app: Application, handover: Handover, isDryRun: boolean): Promise<string | undefined>;
}

const note = (text: string): void => console.error(printable(text));

function choose(control: ControlPlane, names: string[], flags: HandoverFlags): Application[] {
  const { selector, project, all, appNamespace } = flags;
  if (names.length > 0 === Boolean(selector ?? project ?? all))
    throw new Error('give either names of applications, or --selector, --project or --all');
  const named = names.map((argument) => {
    const { name, appNamespace: namespace = control.namespace } = nameIn(argument, flags);
    const app = control.isEnabledNamespace(namespace) ? control.app({ name, namespace }) : undefined;
    if (!app) throw new Error(`application "${name}" not found in namespace ${namespace}`);
    return app;
  });
  const labels = parseSelector(selector ?? '');
  const isWanted = ({ metadata, spec }: Application): boolean =>
    matchesSelector(labels, metadata.labels) &&
    (project?.includes(spec.project || 'default') ?? true) &&
    metadata.namespace === (appNamespace ?? metadata.namespace);
  const apps = names.length > 0 ? [...new Set(named)] : control.apps().filter(isWanted);
  if (apps.length === 0) throw new Error('no application matches');
  return apps;
}

function termsOf(argo: Settings, settleMs: number, { timeout }: HandoverFlags): HandoverTerms {
  const stop = new AbortController();
  void interruption().then(() => stop.abort());
  return { argo, settleMs, deadline: Date.now() + timeout * 1000, interrupted: stop.signal };
}

/** An obstacle to one app moves none. After that, each app moves when it can. */
async function handOver(
  control: ControlPlane,
  apps: Application[],
  direction: Direction,
  terms: HandoverTerms,
  flags: HandoverFlags,
): Promise<void> {
  const moving = apps.filter((app) => !direction.needless(app));
  const found = await pLimit(CHECKS_AT_ONCE).map(moving, (app) => direction.obstacle(app, moving));
  const obstacles = new Map(moving.map((app, index) => [app, found[index]]));
  const isBlocked = found.some(Boolean);
  const outcomeOf = async (app: Application): Promise<Omit<Outcome, 'application'>> => {
    if (!obstacles.has(app)) return { result: 'unchanged', message: direction.needless(app) };
    if (obstacles.get(app)) return { result: 'refused', message: obstacles.get(app) };
    if (isBlocked) return { result: 'unchanged', message: 'another application was refused' };
    const handover = new Handover(control, app, terms, (progress) => note(`${appKey(app.metadata)}: ${progress}`));
    return direction.move(app, handover, flags.dryRun ?? false).then(
      (message) => ({ result: flags.dryRun ? 'ready' : direction.done, message }),
      (error: unknown) => ({ result: 'refused', message: messageOf(error) }),
    );
  };
  const outcomes = await Promise.all(
    apps.map(async (app): Promise<Outcome> => ({ application: appKey(app.metadata), ...(await outcomeOf(app)) })),
  );
  const rows = outcomes.map(({ application, result, message }) => [application, result, message]);
  print(flags.output, outcomes, () => table(['NAME', 'RESULT', 'MESSAGE'], rows));
  if (outcomes.some(({ result }) => result === 'refused')) throw new ExitError(EXIT_FAILED);
}

/** A controller that runs in another cluster shows only in the statuses that it writes. */
function isSomeoneReconciling(control: ControlPlane, argo: Settings): boolean {
  const since = Date.now() - argo.pollInterval - settleTime(argo);
  return control.apps().some((app) => !isAdopted(app) && Date.parse(app.status?.reconciledAt ?? '') > since);
}

function adopting(services: ReadServices, argo: Settings, isOursAlready: boolean, flags: HandoverFlags): Direction {
  const { control, clusters } = services;
  const limit = pLimit(CHECKS_AT_ONCE);
  const check = async (app: Application): Promise<void> => {
    const reason = flags.compare ? await limit(() => whyItWouldChange(services, app)) : undefined;
    if (reason) throw new Error(`${reason}; --no-compare adopts it all the same`);
  };
  return {
    done: 'adopted',
    needless: (app) => (isAdopted(app) ? 'it is adopted already' : undefined),
    obstacle: async (app, moving) =>
      clusters.registry.find(app.spec.destination)?.skipReconcile
        ? 'its cluster has skip-reconcile, so neither controller handles it'
        : ((await obstacleToAdopting(control, app, argo)) ?? splitHydration(control, app, moving, true)),
    async move(_, handover, isDryRun) {
      if (isOursAlready) await (isDryRun ? undefined : handover.mark());
      else await (isDryRun ? handover.untilAtRest().then(check) : handover.adopt(check));
      return undefined;
    },
  };
}

export function adopt(names: string[], flags: HandoverFlags): Promise<void> {
  return withServices(flags, flags.dryRun ? 'read' : 'write', async (services) => {
    const { control } = services;
    const { client, namespace } = control;
    const apps = choose(control, names, flags);
    const argo = argoSettings(control, await argoWorkloads(control));
    const [controller, mode] = await Promise.all([runningArgoCd(client, namespace), holderMode(client, namespace, 0)]);
    const isOursAlready = mode === 'all' && !controller;
    const isArgoRunning = controller !== undefined || (!isOursAlready && isSomeoneReconciling(control, argo));
    const settleMs = flags.settle === undefined ? (isArgoRunning ? settleTime(argo) : 0) : flags.settle * 1000;
    if (!mode) note('No Holdfast is running. Nothing handles an adopted app until `holdfast up --adopted-only` does.');
    const direction = adopting(services, argo, isOursAlready, flags);
    await handOver(control, apps, direction, termsOf(argo, settleMs, flags), flags);
  });
}

function unheeded({ metadata: { annotations = {} } }: Application): string | undefined {
  const names = SAFETY_ANNOTATIONS.filter((name) => annotations[name] !== undefined);
  return names.length > 0 ? `Argo CD does not heed ${names.join(', ')}` : undefined;
}

export function release(names: string[], flags: HandoverFlags): Promise<void> {
  return withServices(flags, flags.dryRun ? 'read' : 'write', async ({ control }) => {
    const { client, namespace } = control;
    const apps = choose(control, names, flags);
    const [controller, mode] = await Promise.all([runningArgoCd(client, namespace), holderMode(client, namespace, 0)]);
    if (mode === 'all' && controller)
      throw new Error('Holdfast runs without --adopted-only, so both controllers would act on a released app');
    if (mode === 'all') note('Holdfast runs without --adopted-only, so it goes on handling what is released.');
    else if (!controller) note(`No Argo CD controller runs in namespace ${namespace} to handle what is released.`);
    const direction: Direction = {
      done: 'released',
      needless: (app) =>
        custodyOf(app) === 'paused' || !app.metadata.annotations?.[ADOPTED] ? 'it is not adopted' : undefined,
      obstacle: async (app, moving) =>
        (await obstacleToReleasing(control, app, mode === 'all')) ?? splitHydration(control, app, moving, false),
      async move(app, handover, isDryRun) {
        if (!isDryRun) await (mode === 'all' ? handover.unmark() : handover.release(await keepersOf(control, app)));
        return mode === 'all' ? undefined : unheeded(app);
      },
    };
    await handOver(control, apps, direction, termsOf(control.settings, 0, flags), flags);
  });
}

// What an app's subscriptions make of one of its states.
import type { ControlPlane } from '../cluster/control-plane.js';
import { groupBy } from '../compat/lists.js';
import { messageOf } from '../compat/text.js';
import type { Finding } from '../core/notifications/notified.js';
import { hasSubscriptionAnnotation, subscriptionsOf } from '../core/notifications/subscriptions.js';
import { receiverOf } from '../core/notifications/words.js';
import { ifAdmitting } from '../core/policy/project.js';
import type { Application } from '../model/application.js';
import type { Subscription, TriggerCondition } from '../model/notifications.js';
import type { Project } from '../model/project.js';
import { type Configuration, usable } from './configuration.js';
import { Configurations } from './configurations.js';
import { Engine, type EngineServices, occasionOf } from './engine.js';

const READS_THE_CLOCK = /\bNow\b|\bnow\s*\(/;

export interface Plan {
  /** The subscriptions whose trigger and service exist, for each configuration that has any. */
  served: { configuration: Configuration; subscriptions: Subscription[] }[];
  /** Why the others get nothing. */
  problems: string[];
}

export interface Findings {
  findings: Finding[];
  /** Expressions that failed on this state. */
  failures: { namespace?: string; message: string }[];
  /** The same state may give another result later. */
  isProvisional: boolean;
}

const projectOf = (control: ControlPlane, app: Application): Project | undefined =>
  ifAdmitting(control.ownProject(app.spec?.project || 'default'), app);

/** Cheap enough to ask of every change to every app. */
export function mayBeSubscribed(control: ControlPlane, app: Application): boolean {
  return (
    hasSubscriptionAnnotation(app.metadata) ||
    hasSubscriptionAnnotation(projectOf(control, app)?.metadata) ||
    Configurations.of(control)
      .forAppsIn(app.metadata.namespace)
      .some(({ subscriptions }) => subscriptions.length > 0)
  );
}

/** Under self-service an annotation counts for both configurations, and is a problem only if neither serves it. */
export function planOf(control: ControlPlane, app: Application): Plan {
  const project = projectOf(control, app);
  const unserved = new Map<string, string>();
  const names = (one: Subscription): string => `the subscription of ${receiverOf(one)} to ${one.trigger}`;
  const all = Configurations.of(control)
    .forAppsIn(app.metadata.namespace)
    .map((configuration) => {
      const found = subscriptionsOf(app.metadata, project?.metadata, configuration);
      const subscriptions = found.subscriptions.filter((one) => {
        try {
          usable(configuration.services, 'service', one.service);
          return usable(configuration.triggers, 'trigger', one.trigger);
        } catch (error) {
          unserved.set(names(one), messageOf(error));
          return false;
        }
      });
      return { configuration, subscriptions, unread: found.problems };
    });
  for (const one of all.flatMap(({ subscriptions }) => subscriptions)) unserved.delete(names(one));
  const unread = all[0]?.unread.filter((problem) => all.every((other) => other.unread.includes(problem))) ?? [];
  return {
    served: all.filter(({ subscriptions }) => subscriptions.length > 0),
    problems: [...unread, ...[...unserved].map(([name, why]) => `${name}: ${why}`)],
  };
}

export async function findingsOf(
  services: EngineServices & { control: ControlPlane },
  { served }: Plan,
  app: Application,
  now: number,
): Promise<Findings> {
  const all: Findings = { findings: [], failures: [], isProvisional: false };
  for (const { configuration, subscriptions } of served) {
    const { namespace, masker } = configuration;
    const fail = (message: string): number => all.failures.push({ namespace, message: masker.text(message) });
    const byTrigger = groupBy(subscriptions, ({ trigger }) => trigger);
    const triggers = [...byTrigger.keys()].map((name): [string, TriggerCondition[]] => [
      name,
      usable(configuration.triggers, 'trigger', name),
    ]);
    const engine = new Engine(services, occasionOf(services.control, configuration, app, now));
    const evaluated = await engine.evaluate(triggers);
    for (const [name, conditions] of triggers) {
      const results = evaluated.get(name) ?? [];
      all.isProvisional ||=
        results instanceof Error || conditions.some(({ when, oncePer }) => READS_THE_CLOCK.test(`${when} ${oncePer}`));
      if (results instanceof Error) fail(`trigger.${name}: ${results.message}`);
      for (const [index, result] of results instanceof Error ? [] : results.entries()) {
        if (result.error) fail(`trigger.${name}[${index}].${result.error}`);
        const condition = conditions[index] as TriggerCondition;
        for (const subscription of byTrigger.get(name) ?? [])
          all.findings.push({ subscription, namespace, index, condition, result });
      }
    }
  }
  return all;
}

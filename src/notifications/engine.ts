// Runs a configuration's triggers and templates on one state of an app, in a script thread.
import type { ControlPlane } from '../cluster/control-plane.js';
import { messageOf } from '../compat/text.js';
import { ifAdmitting } from '../core/policy/project.js';
import type { Application } from '../model/application.js';
import type { ConditionResult, Message, Receiver, TriggerCondition } from '../model/notifications.js';
import type { Project } from '../model/project.js';
import {
  type Facts,
  keyOfLookup,
  type Lookup,
  type NotificationJob,
  type NotificationReply,
  type NotificationTask,
} from '../scripting/notifications/job.js';
import type { Scripts } from '../scripting/scripts.js';
import { RepositoryUnavailableError, type Sources } from '../sources/contract.js';
import { type Configuration, usable } from './configuration.js';
import { lookUp } from './lookups.js';

const MAX_LOOKUPS = 32;

export interface Occasion {
  configuration: Configuration;
  app: Application;
  project: Project | undefined;
  /** What `.secrets` holds. */
  secrets: Facts['secrets'];
  now: number;
}

/** An error stands for a trigger that could not be evaluated at all, so that nothing is known of its conditions. */
export type TriggerResults = Map<string, ConditionResult[] | Error>;

export type EngineServices = { scripts: Scripts; sources: Sources };

/** Under self-service no template sees a Secret, as in Argo CD. */
export function occasionOf(
  control: ControlPlane,
  configuration: Configuration,
  app: Application,
  now: number,
): Occasion {
  const secrets = control.settings.selfServiceNotifications ? undefined : configuration.secrets;
  return { configuration, app, project: ifAdmitting(control.project(app.spec?.project), app), secrets, now };
}

export class Engine {
  readonly #answers: NotificationJob['answers'] = {};

  constructor(
    private readonly services: EngineServices,
    private readonly occasion: Occasion,
  ) {}

  async evaluate(triggers: [name: string, conditions: TriggerCondition[]][]): Promise<TriggerResults> {
    const names = triggers.map(([name]) => name);
    try {
      const task = { kind: 'triggers' as const, triggers: triggers.map(([, conditions]) => conditions) };
      const { results } = (await this.#run(names, task)) as { results: ConditionResult[][] };
      return new Map(names.map((name, index) => [name, results[index] ?? []]));
    } catch (error) {
      if (triggers.length === 1) return new Map(names.map((name) => [name, error as Error]));
      // One of them spoiled the job for all.
      const separate = await Promise.all(triggers.map((trigger) => this.evaluate([trigger])));
      return new Map(separate.flatMap((results) => [...results]));
    }
  }

  /** Throws RepositoryUnavailableError or OverrunError when another try may succeed. */
  async render({ service, recipient }: Receiver, names: string[]): Promise<Message> {
    const { services, templates } = this.occasion.configuration;
    const { type } = usable(services, 'service', service);
    const task: NotificationTask = {
      kind: 'message',
      to: { type, name: service, recipient },
      templates: names.map((name) => ({ name, template: usable(templates, 'template', name) })),
    };
    return ((await this.#run(names, task)) as { message: Message }).message;
  }

  async #run(names: string[], task: NotificationTask): Promise<NotificationReply> {
    const { configuration, app, project, secrets, now } = this.occasion;
    const facts: Facts = {
      app,
      appProject: project ?? {},
      context: configuration.context,
      secrets,
      now,
    };
    const source = [task.kind, configuration.version, ...names].join(' ');
    const job: NotificationJob = { language: 'notification', source, task, facts, answers: this.#answers };
    for (let lookups = 0; lookups <= MAX_LOOKUPS; lookups++) {
      const reply = await this.services.scripts.notification(job);
      if (!('asks' in reply)) return reply;
      await this.#answer(reply.asks);
    }
    throw new Error(`it asks the repository more than ${MAX_LOOKUPS} questions`);
  }

  async #answer(lookup: Lookup): Promise<void> {
    const { app, project } = this.occasion;
    this.#answers[keyOfLookup(lookup)] = await lookUp(this.services.sources, app, project, lookup).then(
      (value) => ({ value }),
      (error: unknown) => {
        if (error instanceof RepositoryUnavailableError) throw error;
        return { error: messageOf(error) };
      },
    );
  }
}

// One attempt at one notification. Its progress is kept in the outbox, so the attempt may run twice.
import { sealFor } from '../../cluster/sealed-records.js';
import { type Envelope, type Letter, Outbox } from '../../cluster/outbox.js';
import { own, stringAt } from '../../compat/json.js';
import { messageOf, truncate } from '../../compat/text.js';
import { MAX_WAITING_PER_RECEIVER, retryTime, type Turn } from '../../core/notifications/queue.js';
import { describeDelivery } from '../../core/notifications/words.js';
import { API_VERSION } from '../../model/names.js';
import type { Delivery, Message } from '../../model/notifications.js';
import { type Configuration, usable } from '../../notifications/configuration.js';
import { Configurations } from '../../notifications/configurations.js';
import { Engine, occasionOf } from '../../notifications/engine.js';
import { DeliveryError, type Memory, type ServiceConfig } from '../../notifications/services/contract.js';
import { passing, permanent } from '../../notifications/services/failures.js';
import { deliver } from '../../notifications/services/index.js';
import { memoryOf } from '../../notifications/threads.js';
import { OverrunError } from '../../scripting/pool.js';
import { RepositoryUnavailableError } from '../../sources/contract.js';
import type { Services } from '../services.js';
import { inSlot, inTurn } from './slots.js';

const MAX_ERROR_LENGTH = 400;

const WHY_ABANDONED: Record<NonNullable<Turn['abandon']>, string> = {
  superseded: 'a later notification took its place',
  crowded: `${MAX_WAITING_PER_RECEIVER} later notifications wait behind it`,
  expired: 'a day has passed',
};

/** `ended` is set once the delivery is over. `busy` means that no attempt was made. */
export type Attempted = { ended?: Delivery; busy?: boolean };

class Attempt {
  readonly #outbox: Outbox;
  #configuration?: Configuration;

  constructor(
    private readonly services: Services,
    private readonly letter: Letter & { version?: string },
  ) {
    this.#outbox = new Outbox(services.control);
  }

  async make(): Promise<void> {
    // If the outcome could not be recorded, the receiver would get the notification again and again.
    const envelope = (this.letter.envelope = { ...this.letter.envelope, begunAt: Date.now() });
    await this.#save();
    const failure = await this.#send().then(
      () => undefined,
      (error: unknown) => (error instanceof DeliveryError ? error : passing(messageOf(error))),
    );
    const now = Date.now();
    const tried = { firedAt: envelope.firedAt, attempts: envelope.attempts + 1, lastAttemptAt: now };
    this.services.metrics.notifications.attempted(envelope, !failure);
    if (!failure) return this.settle({ ...tried, state: 'delivered', error: undefined });
    const error = truncate(this.#configuration?.masker.text(failure.message) ?? failure.message, MAX_ERROR_LENGTH);
    if (failure.isPermanent) {
      // The next try follows a change to the configuration, which may have mended the template.
      this.letter.content.message = undefined;
      return this.settle({ ...tried, state: 'refused', error, refusedUnder: this.#configuration?.version });
    }
    const retryAt = retryTime(tried, now, Math.random(), failure.retryAfterMs);
    return this.settle({ ...tried, state: retryAt === undefined ? 'abandoned' : 'retrying', error, retryAt });
  }

  async settle(change: Partial<Envelope>): Promise<void> {
    const { letter, services } = this;
    const before = letter.envelope;
    const after = (letter.envelope = { ...before, retryAt: undefined, ...change });
    if (isOver(after)) letter.content = { templates: [] };
    await this.#save();
    if (after.state === before.state) return;
    const subject = { apiVersion: API_VERSION, kind: 'Application', metadata: { ...after.app, uid: after.appUid } };
    const warning = after.state !== 'delivered';
    const reason = warning ? 'NotificationFailed' : 'NotificationDelivered';
    services.events.record(subject, { reason, message: describeDelivery(after), warning });
  }

  async #save(): Promise<void> {
    this.letter.version = await this.#outbox.replace(this.letter, this.letter.version);
  }

  async #send(): Promise<void> {
    const { control } = this.services;
    const { envelope, content } = this.letter;
    const { id, namespace, recipient, firedAt } = envelope;
    const [service, message] = await this.#prepare();
    const progress: Memory = {
      get: (key) => own(content.progress, key),
      set: (key, value) => ((content.progress = { ...content.progress, [key]: value }), this.#save()),
    };
    const owner = [namespace ?? '', service.name, recipient];
    const certificates = control.configMapData('argocd-tls-certs-cm');
    const context = { idempotencyKey: id, firedAt, certificates, progress, memory: memoryOf(control, owner) };
    const send = (): Promise<void> => deliver(service, recipient, message, context);
    // Two apps must not both start the thread that they share.
    const thread = stringAt(message, 'fields', 'groupingKey');
    await (thread ? inTurn(JSON.stringify([...owner, thread]), send) : send());
  }

  async #prepare(): Promise<[ServiceConfig, Message]> {
    const { control } = this.services;
    const { envelope, content } = this.letter;
    const configurations = Configurations.of(control);
    if (envelope.namespace) await configurations.ready();
    const configuration = configurations
      .forAppsIn(envelope.app.namespace)
      .find(({ namespace }) => namespace === envelope.namespace);
    this.#configuration = configuration;
    try {
      if (!configuration) throw new Error(`the namespace ${envelope.namespace} has no configuration any more`);
      const service = usable(configuration.services, 'service', envelope.service);
      const app = content.app ?? control.app(envelope.app);
      if (!app || content.templates.length === 0) throw new Error('what it was to say has been lost');
      const engine = new Engine(this.services, occasionOf(control, configuration, app, envelope.firedAt));
      return [service, (content.message ??= await engine.render(envelope, content.templates))];
    } catch (error) {
      const mayPass = error instanceof RepositoryUnavailableError || error instanceof OverrunError;
      throw (mayPass ? passing : permanent)(messageOf(error));
    }
  }
}

const isOver = ({ state }: Delivery): boolean => state === 'delivered' || state === 'abandoned';

async function summaryOf({ control }: Services, envelope: Envelope): Promise<Delivery> {
  const { id, appUid, trigger, service, recipient, firedAt, state, attempts, lastAttemptAt } = envelope;
  const error = envelope.error && (await sealFor(control, 'notification', appUid, envelope.error));
  return {
    id,
    appUid,
    trigger,
    service,
    recipient: truncate(recipient, 100),
    firedAt,
    state,
    attempts,
    lastAttemptAt,
    error,
  };
}

export async function deliverNotification(
  services: Services,
  { id, abandon }: Pick<Turn, 'id' | 'abandon'>,
): Promise<Attempted> {
  const letter = await new Outbox(services.control).read(id);
  if (!letter) return {};
  const { envelope } = letter;
  if (!isOver(envelope)) {
    const attempt = new Attempt(services, letter);
    if (abandon) {
      const error = [WHY_ABANDONED[abandon], envelope.error].filter(Boolean).join(', after: ');
      await attempt.settle({ state: 'abandoned', error });
    } else if ((envelope.retryAt ?? 0) > Date.now()) return { busy: true };
    else if ((await inSlot(`${envelope.namespace}/${envelope.service}`, () => attempt.make())) === 'busy')
      return { busy: true };
  }
  return isOver(letter.envelope) ? { ended: await summaryOf(services, letter.envelope) } : {};
}

// Notifications that have fired and are not yet done with, one Secret each. They outlast Temporal's database.
import { randomBytes } from 'node:crypto';
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { digest } from '../compat/hash.js';
import { parseJson, stringAt, stringifyJson } from '../compat/json.js';
import { compareText } from '../compat/text.js';
import { type Application, appKey, type AppName } from '../model/application.js';
import type { Delivery, Message } from '../model/notifications.js';
import type { KubeObject } from '../model/object.js';
import { hasStatus, METADATA_ONLY_LIST } from './client.js';
import { type ControlPlane, NOTIFICATION_LABEL } from './control-plane.js';

const APP_LABEL = 'holdfast/notification-app';
const ENVELOPE = 'holdfast/delivery';
/** A Secret holds 1 MiB. */
const MAX_CONTENT_BYTES = 1_000_000;

/** What a list of the outbox tells, with no need to read the Secrets' data. */
export interface Envelope extends Delivery {
  app: AppName;
  /** Its key in the `notified` annotation. */
  mark: string;
  /** The `resourceVersion` of the app that fired it. */
  appVersion?: string;
  /** That of a self-service configuration. */
  namespace?: string;
  /** When the latest attempt began. */
  begunAt?: number;
  /** The version of the configuration under which it was refused. */
  refusedUnder?: string;
}

export interface Content {
  templates: string[];
  /** The app as it was when the trigger fired. */
  app?: Application;
  /** Once rendered, so that every attempt sends the same. */
  message?: Message;
  /** Which of a service's several requests have been made. */
  progress?: Record<string, string>;
}

export type Letter = { envelope: Envelope; content: Content };

let sequence = 0;

/** Ids sort in the order of firing. */
export function newDeliveryId(now: number): string {
  const order = [now.toString(36).padStart(9, '0'), (sequence++ % 36 ** 6).toString(36).padStart(6, '0')];
  return order.join('') + randomBytes(6).toString('hex');
}

const nameOf = (id: string): string => `holdfast-notification-${id}`;

function envelopeOf({ metadata }: KubeObject): Envelope[] {
  try {
    const envelope = JSON.parse(metadata.annotations?.[ENVELOPE] ?? '') as Envelope;
    return nameOf(envelope.id) === metadata.name && envelope.app.name ? [envelope] : [];
  } catch {
    return [];
  }
}

async function packed(content: Content): Promise<string> {
  const bytes = await promisify(gzip)(stringifyJson(content));
  if (bytes.length <= MAX_CONTENT_BYTES) return bytes.toString('base64');
  // An attempt can render again, and can take the app as it then is.
  return packed(content.message ? { ...content, message: undefined } : { templates: content.templates });
}

export class Outbox {
  readonly #secrets: string;

  constructor(private readonly control: ControlPlane) {
    this.#secrets = `/api/v1/namespaces/${control.namespace}/secrets`;
  }

  /** The oldest first. */
  async list(app?: AppName): Promise<Envelope[]> {
    const labelSelector = app ? `${APP_LABEL}=${digest(appKey(app))}` : APP_LABEL;
    const options = { query: { labelSelector }, accept: METADATA_ONLY_LIST };
    const { items } = await this.control.client.list(this.#secrets, options);
    return items.flatMap(envelopeOf).sort((a, b) => compareText(a.id, b.id));
  }

  /** May be repeated. */
  async add(letter: Letter): Promise<void> {
    await this.control.client.request('POST', this.#secrets, { body: await this.#secret(letter) }).catch(unless(409));
  }

  /** `version` is for `replace`. */
  async read(id: string): Promise<(Letter & { version?: string }) | undefined> {
    const secret = await this.control.client.find(`${this.#secrets}/${nameOf(id)}`);
    const [envelope] = secret ? envelopeOf(secret) : [];
    if (!envelope) return undefined;
    const content = await promisify(gunzip)(Buffer.from(stringAt(secret, 'data', 'content'), 'base64')).then(
      (bytes) => parseJson(bytes.toString()) as unknown as Content,
      (): Content => ({ templates: [] }),
    );
    return { envelope, content, version: secret?.metadata.resourceVersion };
  }

  /** Gives the new version. Throws when another attempt has written since `version`. */
  async replace(letter: Letter, version: string | undefined): Promise<string | undefined> {
    const body = await this.#secret(letter, version);
    const path = `${this.#secrets}/${body.metadata.name}`;
    return (await this.control.client.request('PUT', path, { body })).metadata.resourceVersion;
  }

  /** No id is ever used again, so a delete needs no precondition. */
  async remove(id: string): Promise<void> {
    await this.control.client.request('DELETE', `${this.#secrets}/${nameOf(id)}`).catch(unless(404));
  }

  /** It has no owner: the notification of an app's deletion outlives the app. */
  async #secret({ envelope, content }: Letter, resourceVersion?: string): Promise<KubeObject> {
    return {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: {
        name: nameOf(envelope.id),
        resourceVersion,
        labels: { [NOTIFICATION_LABEL]: 'delivery', [APP_LABEL]: digest(appKey(envelope.app)) },
        annotations: { [ENVELOPE]: JSON.stringify(envelope) },
      },
      data: { content: await packed(content) },
    };
  }
}

function unless(status: number): (error: unknown) => void {
  return (error) => {
    if (!hasStatus(error, status)) throw error;
  };
}

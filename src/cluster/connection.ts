// A pooled connection to one API server, whose credentials stay fresh.
import { readFile } from 'node:fs/promises';
import { createSecureContext } from 'node:tls';
import { type Dispatcher, Pool, ProxyAgent } from 'undici';
import { jsonEqual } from '../compat/json.js';
import { hostOf, proxyFor } from '../compat/proxy.js';
import type { Credentials } from './credentials.js';

/** Exec plugins and token files rotate, so credentials are asked for again this often. */
const CREDENTIAL_LIFETIME_MS = 30_000;

/** Each `…Data` is PEM in base64, and wins over its `…File`. */
export interface Endpoint {
  server: string;
  caData?: string;
  caFile?: string;
  skipTLSVerify?: boolean;
  tlsServerName?: string;
  proxyUrl?: string;
}

export interface Identity {
  token?: string;
  tokenFile?: string;
  username?: string;
  password?: string;
  impersonates?: string;
  certData?: string;
  certFile?: string;
  keyData?: string;
  keyFile?: string;
  issue?: () => Promise<Credentials>;
}

export interface ClusterAccess {
  cluster: Endpoint;
  user: Identity;
}

export interface Session {
  dispatcher: Dispatcher;
  headers: Record<string, string>;
}

async function pem(data: string | undefined, file: string | undefined): Promise<Buffer | undefined> {
  return data ? Buffer.from(data, 'base64') : file ? readFile(file) : undefined;
}

async function authorizationOf({ token, tokenFile, username, password = '' }: Identity): Promise<string | undefined> {
  const bearer = tokenFile ? (await readFile(tokenFile, 'utf8')).trim() : token;
  if (bearer) return `Bearer ${bearer}`;
  return username && `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}

/** A Pod reaches its own cluster directly, whatever proxy its environment names. */
const proxyOf = (url: URL, { proxyUrl }: Endpoint): string | undefined =>
  hostOf(url) === process.env.KUBERNETES_SERVICE_HOST ? proxyUrl : proxyFor(url, { proxy: proxyUrl });

export class Connection {
  readonly url: URL;
  readonly #access: ClusterAccess;
  #session?: { value: Promise<Session>; expires: number };
  #transport?: { dispatcher: Dispatcher; identity: string[] };
  #issued?: Credentials;

  constructor(access: ClusterAccess) {
    this.#access = access;
    this.url = new URL(access.cluster.server);
  }

  /** The same cluster, as another user. */
  as(user: Identity): Connection {
    return new Connection({ cluster: this.#access.cluster, user });
  }

  session(): Promise<Session> {
    if (!this.#session || this.#session.expires < Date.now()) {
      this.#session = { value: this.#open(), expires: Date.now() + CREDENTIAL_LIFETIME_MS };
      this.#session.value.catch(() => this.forgetCredentials());
    }
    return this.#session.value;
  }

  forgetCredentials(): void {
    this.#session = this.#issued = undefined;
  }

  async close(): Promise<void> {
    await this.#transport?.dispatcher.destroy();
  }

  async #open(): Promise<Session> {
    const { cluster, user } = this.#access;
    if (!this.#issued || (this.#issued.expiresAt ?? Infinity) < Date.now() + CREDENTIAL_LIFETIME_MS)
      this.#issued = await user.issue?.();
    const issued = this.#issued ?? {};
    const ca = await pem(cluster.caData, cluster.caFile);
    const cert = issued.cert ?? (await pem(user.certData, user.certFile));
    const key = issued.key ?? (await pem(user.keyData, user.keyFile));
    const authorization = await authorizationOf(issued.token ? { token: issued.token } : user);
    const identity = [ca, cert, key].map(String);
    if (!this.#transport || !jsonEqual(identity, this.#transport.identity)) {
      // Each watch holds a socket, and would otherwise parse the key again.
      const secureContext = createSecureContext({ ca, cert, key });
      void this.#transport?.dispatcher.close();
      const servername = cluster.tlsServerName || undefined;
      const tls = { secureContext, servername, ...(cluster.skipTLSVerify && { rejectUnauthorized: false }) };
      const proxy = proxyOf(this.url, cluster);
      const dispatcher = proxy
        ? new ProxyAgent({ uri: proxy, requestTls: tls })
        : new Pool(this.url.origin, { connect: tls, keepAliveTimeout: 60_000 });
      this.#transport = { dispatcher, identity };
    }
    return {
      dispatcher: this.#transport.dispatcher,
      headers: {
        ...(authorization && { Authorization: authorization }),
        ...(user.impersonates && { 'Impersonate-User': user.impersonates }),
      },
    };
  }
}

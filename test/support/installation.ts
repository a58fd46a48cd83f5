import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Kube, run } from './kube.js';
import { Story } from './story.js';
import { uniqueName } from './wait.js';

export const BIN = fileURLToPath(new URL('../../bin/holdfast', import.meta.url));

export const holdfastCli = (args, options) => run(process.execPath, [BIN, ...args], options);

/** The sum of a metric over the series whose labels contain every given text. */
export async function metricAt(url, name, ...labels) {
  const lines = (await (await fetch(`${url}/metrics`)).text()).split('\n');
  const series = lines.filter(
    (line) => /^\w+/.exec(line)?.[0] === name && labels.every((label) => line.includes(label)),
  );
  return series.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
}

/** A namespace of its own for Applications and settings, and a folder for whatever runs them. */
export class Installation {
  namespace = uniqueName('argocd');
  directory = mkdtempSync(join(tmpdir(), 'holdfast-test-'));
  /** The name in workflow ids. */
  name = 'default';
  #temporal;

  /** `settings` become argocd-cm. Keys of argocd-cmd-params-cm work there too. */
  constructor({ settings = {}, kube = new Kube() } = {}) {
    Object.assign(this, { settings, kube });
  }

  async create() {
    const { kube, namespace } = this;
    await kube.client.ensure('/api/v1/namespaces', { metadata: { name: namespace } });
    await kube.client.ensure(`/api/v1/namespaces/${namespace}/configmaps`, {
      metadata: { name: 'argocd-cm' },
      data: this.settings,
    });
  }

  configure = (data) => this.kube.patch('ConfigMap', this.namespace, 'argocd-cm', { data });
  cli = (...args) => holdfastCli([...args, '--kubeconfig', this.kube.kubeconfig, '-n', this.namespace]);
  story = (name) => Story.open(this, name);

  /** Creates a Secret, or replaces its data. `type` is Argo CD's secret-type label. */
  async putSecret(name, data, type) {
    const labels = type && { 'argocd.argoproj.io/secret-type': type };
    const text = (value) => (typeof value === 'string' ? value : JSON.stringify(value));
    const stringData = Object.fromEntries(Object.entries(data).map(([key, value]) => [key, text(value)]));
    const body = { apiVersion: 'v1', kind: 'Secret', metadata: { name, labels }, stringData };
    if (!(await this.kube.get('Secret', this.namespace, name))) return this.kube.create(body, this.namespace);
    return this.kube.client.request('PUT', await this.kube.path('Secret', this.namespace, name), { body });
  }

  temporal() {
    // It takes half a second to load, and most tests never need it.
    return (this.#temporal ??= import('@temporalio/client').then(
      async ({ Client, Connection }) =>
        new Client({ connection: await Connection.connect({ address: this.temporalAddress }) }),
    ));
  }

  async closeTemporal() {
    await (await this.#temporal)?.connection.close();
    this.#temporal = undefined;
  }

  async destroy() {
    await this.closeTemporal();
    rmSync(this.directory, { recursive: true, force: true, maxRetries: 5 });
  }
}

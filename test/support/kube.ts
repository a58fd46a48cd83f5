import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { inject } from 'vitest';
import { KubeClient } from '../../src/cluster/client.js';
import { Connection } from '../../src/cluster/connection.js';
import { loadKubeConfig } from '../../src/cluster/kubeconfig.js';
import { Api, resourcePath } from '../../src/cluster/discovery.js';
import { until } from './wait.js';

/** Runs a program to its end, whatever its exit code. */
export function run(program, args, { input = '', ...options } = {}) {
  return new Promise((resolve) => {
    const child = execFile(program, args, { maxBuffer: 2 ** 28, ...options }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
    child.stdin.on('error', () => undefined).end(input);
  });
}

/** Whole lines only. The log of a test run is too large to decode at each look. */
function linesWith(text, log) {
  const lines = [];
  for (let at = log.indexOf(text), end; at >= 0 && (end = log.indexOf('\n', at)) >= 0; at = log.indexOf(text, end))
    lines.push(log.toString('utf8', log.lastIndexOf('\n', at) + 1, end));
  return lines;
}

/** A user's hands on a cluster. A kind is named as `Kind`, or as `Kind.group` where that is ambiguous. */
export class Kube {
  #api;

  constructor(kubeconfig = inject('kubeconfig'), auditLog = inject('auditLog')) {
    Object.assign(this, { kubeconfig, auditLog, client: new KubeClient(new Connection(loadKubeConfig(kubeconfig))) });
  }

  async path(kind, namespace, name) {
    const find = () =>
      this.#api?.allPreferred.find((resource) => [resource.kind, `${resource.kind}.${resource.group}`].includes(kind));
    const resource = find() ?? (await until(async () => ((this.#api = await Api.discover(this.client)), find())));
    return resourcePath(resource, namespace, name);
  }

  async #write(method, path, body, contentType) {
    return this.client.request(method, path, { body, contentType, query: { fieldManager: 'tester' } });
  }

  get = async (kind, namespace, name) => this.client.find(await this.path(kind, namespace, name));
  list = async (kind, namespace) => (await this.client.list(await this.path(kind, namespace))).items;
  remove = async (kind, namespace, name) =>
    this.#write('DELETE', await this.path(kind, namespace, name), { propagationPolicy: 'Background' });

  async create(object, namespace = object.metadata.namespace) {
    const group = object.apiVersion.includes('/') ? object.apiVersion.split('/')[0] : '';
    return this.#write('POST', await this.path(`${object.kind}.${group}`, namespace), object);
  }

  async patch(kind, namespace, name, patch, subresource = '') {
    return this.#write(
      'PATCH',
      (await this.path(kind, namespace, name)) + subresource,
      patch,
      'application/merge-patch+json',
    );
  }

  kubectl(args, input) {
    return run(
      'kubectl',
      ['--kubeconfig', this.kubeconfig, '--cache-dir', join(dirname(this.kubeconfig), 'kubectl'), ...args],
      { input },
    );
  }

  /** The writes by Holdfast that the API server accepted, oldest first. The tests' own carry another field manager. */
  writes(namespace) {
    return linesWith(`"namespace":"${namespace}"`, readFileSync(this.auditLog))
      .map((line) => JSON.parse(line))
      .filter(
        ({ userAgent, requestURI, responseStatus }) =>
          userAgent === 'holdfast' && !/fieldManager=tester|dryRun=/.test(requestURI) && responseStatus.code < 300,
      )
      .map(({ verb, objectRef, impersonatedUser, stageTimestamp }) => ({
        verb,
        resource: objectRef.resource,
        name: objectRef.name,
        as: impersonatedUser?.username,
        at: Date.parse(stageTimestamp),
      }));
  }
}

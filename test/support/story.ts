import { AsyncLocalStorage } from 'node:async_hooks';
import { randomUUID } from 'node:crypto';
import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { aroundEach, expect } from 'vitest';
import { Repository } from './repository.js';
import { uniqueName, until } from './wait.js';

export const IN_CLUSTER = 'https://kubernetes.default.svc';
export const CASCADE = 'resources-finalizer.argocd.argoproj.io';
export const automated = (policy = {}, more = {}) => ({ syncPolicy: { automated: policy, ...more } });
export const withOptions = (...syncOptions) => ({ syncPolicy: { syncOptions } });

const storiesOfTest = new AsyncLocalStorage();

/** For files that poll every second, where the apps of finished tests would take most of the CPU. */
export function pauseAppsAfterEach() {
  aroundEach(async (runTest) => {
    const stories = [];
    await storiesOfTest.run(stories, runTest);
    await Promise.allSettled(stories.map((story) => story.annotate('skip-reconcile', 'true')));
  });
}

/** One test's Git repository, namespace and Application, which share a name. */
export class Story {
  static async open(holdfast, name = uniqueName('app')) {
    const repository = new Repository(join(holdfast.directory, 'git', name));
    await holdfast.kube.client.ensure('/api/v1/namespaces', { metadata: { name } });
    const story = Object.assign(new Story(), {
      holdfast,
      name,
      repository,
      kube: holdfast.kube,
      appNamespace: holdfast.namespace,
      source: { repoURL: repository.url, targetRevision: 'main', path: 'app' },
      destination: { server: IN_CLUSTER, namespace: name },
    });
    storiesOfTest.getStore()?.push(story);
    return story;
  }

  /** Commits these manifests as all that the app has. */
  publish = (...manifests) => this.repository.commit({ 'app/all.yaml': manifests });

  /** Returns the function that brings the repository back. */
  takeGitAway() {
    const { path } = this.repository;
    renameSync(path, `${path}.away`);
    return () => renameSync(`${path}.away`, path);
  }

  // Objects in the destination namespace

  get = (kind, name) => this.kube.get(kind, this.name, name);
  create = (object) => this.kube.create(object, this.name);
  patch = (kind, name, patch) => this.kube.patch(kind, this.name, name, patch);
  remove = (kind, name) => this.kube.remove(kind, this.name, name);
  data = async (name) => (await this.get('ConfigMap', name))?.data;
  names = async (kind = 'ConfigMap') =>
    (await this.kube.list(kind, this.name))
      .map(({ metadata }) => metadata.name)
      .filter((name) => name !== 'kube-root-ca.crt');
  appears = (kind, name) => until(() => this.get(kind, name));
  disappears = (kind, name) => until(async () => !(await this.get(kind, name)));
  /** Holdfast's writes here, as `verb resource/name`. */
  writes = () => this.kube.writes(this.name).map(({ verb, resource, name }) => `${verb} ${resource}/${name}`);

  async #reportPod(isWanted, status) {
    const pod = await until(async () =>
      (await this.kube.list('Pod', this.name)).find(
        (pod) => pod.status.phase === 'Pending' && isWanted(pod.metadata.labels),
      ),
    );
    await this.kube.patch('Pod', this.name, pod.metadata.name, { status }, '/status');
  }

  makeReady = (name) =>
    this.#reportPod((labels) => labels.name === name, {
      phase: 'Running',
      conditions: [{ type: 'Ready', status: 'True' }],
    });

  /** Ends the Pod of a Job of this name that has not finished yet. */
  async finishJob(name, phase = 'Succeeded') {
    const job = await until(async () =>
      ((job) => (job && !job.status.conditions && !job.metadata.deletionTimestamp ? job : undefined))(
        await this.get('Job', name),
      ),
    );
    await this.#reportPod((labels) => labels['controller-uid'] === job.metadata.uid, { phase });
  }

  // The Application

  createApp(spec = {}, metadata = {}, more = {}) {
    const base = { project: 'default', destination: this.destination, ...(!spec.sources && { source: this.source }) };
    return this.kube.create(
      {
        apiVersion: 'argoproj.io/v1alpha1',
        kind: 'Application',
        metadata: { name: this.name, ...metadata },
        spec: { ...base, ...spec },
        ...more,
      },
      this.appNamespace,
    );
  }

  createProject(spec = {}, metadata = {}) {
    const base = { sourceRepos: ['*'], destinations: [this.destination] };
    return this.kube.create(
      {
        apiVersion: 'argoproj.io/v1alpha1',
        kind: 'AppProject',
        metadata: { name: this.name, ...metadata },
        spec: { ...base, ...spec },
      },
      this.holdfast.namespace,
    );
  }

  app = () => this.kube.get('Application', this.appNamespace, this.name);
  patchApp = (patch) => this.kube.patch('Application', this.appNamespace, this.name, patch);
  patchProject = (spec) => this.kube.patch('AppProject', this.holdfast.namespace, this.name, { spec });
  deleteApp = () => this.kube.remove('Application', this.appNamespace, this.name);
  appGoes = () => until(async () => !(await this.app()));
  annotate = (name, value) => this.patchApp({ metadata: { annotations: { [`argocd.argoproj.io/${name}`]: value } } });
  events = async () =>
    (await this.kube.list('Event.', this.appNamespace)).filter(
      ({ involvedObject }) => involvedObject.name === this.name,
    );

  /** Waits until `holds(status, app)`, and returns that status. */
  status(holds = () => true) {
    return until(async () => {
      const app = await this.app();
      if (app.status && holds(app.status, app)) return app.status;
      const { sync, health, conditions, operationState: state } = app.status ?? {};
      throw new Error(
        `waiting for ${holds}, saw ${JSON.stringify([sync?.status, sync?.revision, health?.status, conditions, state?.phase, state?.message])}`,
      );
    });
  }

  is = (sync) => this.status((status) => status.sync?.status === sync);
  hasHealth = (health) => this.status((status) => status.health?.status === health);
  syncedAt = (revision) =>
    this.status(({ sync }, app) => sync?.status === 'Synced' && sync.revision === revision && !app.operation);
  waitsFor = (text) => this.status(({ operationState }) => operationState?.message.includes(text));

  async condition(type, text = '') {
    const find = ({ conditions }) =>
      conditions?.find((condition) => condition.type === type && condition.message.includes(text));
    return find(await this.status(find)).message;
  }

  async refresh(type = 'normal') {
    await this.annotate('refresh', type);
    return this.status((_, { metadata }) => !metadata.annotations?.['argocd.argoproj.io/refresh']);
  }

  /** Requests a sync. The function that it returns waits for the final operation state. */
  async startSync(sync = {}, more = {}) {
    await this.status((_, app) => !app.operation);
    const info = [{ name: 'request', value: randomUUID() }];
    await this.patchApp({ operation: { sync, info, initiatedBy: { username: 'tester' }, ...more } });
    const hasEnded = ({ operationState: state }, app) =>
      !app.operation && state?.operation.info?.[0].value === info[0].value;
    return async () => (await this.status(hasEnded)).operationState;
  }

  trySync = async (sync, more) => (await this.startSync(sync, more))();

  async sync(sync) {
    const state = await this.trySync(sync);
    expect(state.phase, state.message).toBe('Succeeded');
    return state;
  }

  async workflow() {
    return (await this.holdfast.temporal()).workflow.getHandle(
      `app/${this.holdfast.name}/${this.appNamespace}/${this.name}`,
    );
  }
}

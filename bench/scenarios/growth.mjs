// Whether Holdfast's costs stay in proportion with large apps, with time, and beside a hanging server.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { largestPayload, longestHistory, runningWorkflowIds, withTemporal } from '../histories.mjs';
import { Repository } from '../repository.mjs';
import { total } from '../usage.mjs';
import { configMapApp, CONTROL_NAMESPACE, WebApp } from '../workload.mjs';
import { healOnce, pushOnce, samplePushes } from './latency.mjs';
import { latencyRows } from './sampling.mjs';

const CHURN = { apps: 10, readings: 10 };
const STUCK_APPS = 50;

const workflowIdOf = (app) => `app/default/${CONTROL_NAMESPACE}/${app.name}`;

async function syncLargeApp(bed, size) {
  const app = configMapApp(`large-${size}`, size);
  const repository = new Repository(bed.gitServer, app.name);
  repository.commit([app]);
  await bed.cluster.createNamespaces([app.name]);
  const milliseconds = await bed.time(() => bed.side.deploy([app], repository), bed.done([app], repository.head));
  await bed.settle();
  const rows = [{ scenario: `large-app-${size}`, unit: 'ms per object', value: milliseconds / size }];
  if (bed.side.temporalAddress) {
    const value = await withTemporal(bed.side.temporalAddress, (client) => largestPayload(client, workflowIdOf(app)));
    rows.push({ scenario: `large-app-${size}-payload`, unit: 'bytes', value });
  }
  await bed.side.forget([app]);
  return rows;
}

export async function largeApp(bed) {
  const size = bed.options.objects;
  return [...(await syncLargeApp(bed, Math.ceil(size / 10))), ...(await syncLargeApp(bed, size))];
}

/** A few apps take every commit and drift, so that their histories would grow if nothing bounded them. */
export function churn(bed) {
  const { side, programs, options } = bed;
  const apps = bed.apps.slice(0, CHURN.apps);
  const bystanders = bed.apps.slice(CHURN.apps, 2 * CHURN.apps);
  return withTemporal(side.temporalAddress, async (client) => {
    const others = (await runningWorkflowIds(client)).filter((id) => !id.startsWith('app/'));
    const workflowIds = [...others, ...[...apps, ...bystanders].map(workflowIdOf)];
    const timeline = [];
    const started = Date.now();
    for (let rounds = 0; timeline.length < CHURN.readings;) {
      const due = started + ((timeline.length + 1) / CHURN.readings) * options.churn * 60_000;
      while (Date.now() < due) {
        // The commit resets the self-heal backoff.
        const app = apps[rounds++ % apps.length];
        await pushOnce(bed, app);
        await healOnce(bed, app);
      }
      const { events, kibibytes } = await longestHistory(client, workflowIds);
      const memory = programs.memory();
      timeline.push({
        seconds: (Date.now() - started) / 1000,
        rounds,
        rssMiB: total(memory),
        workerMiB: memory.holdfast,
        temporalMiB: memory.temporal,
        historyEvents: events,
        historyKiB: kibibytes,
        databaseMiB: statSync(join(side.dataDir, 'temporal.db')).size / 2 ** 20,
      });
    }
    const halves = { first: timeline.slice(0, CHURN.readings / 2), second: timeline.slice(CHURN.readings / 2) };
    const peaks = (name, unit, field) =>
      Object.entries(halves).map(([half, readings]) => ({
        scenario: `churn-${name}-${half}-half`,
        unit,
        value: Math.max(...readings.map((reading) => reading[field])),
      }));
    return [
      { scenario: 'churn', unit: 'ms per round', value: (Date.now() - started) / timeline.at(-1).rounds, timeline },
      ...peaks('memory', 'MiB', 'rssMiB'),
      ...peaks('history', 'events', 'historyEvents'),
    ];
  });
}

/** Measures push-one while more apps wait for a server that takes requests and never answers. */
async function pushBesideHanging(bed, name, deploy) {
  const stuck = Array.from({ length: STUCK_APPS }, (_, index) => new WebApp(bed.apps.length + index));
  const hanging = new Repository(bed.gitServer, name);
  hanging.commit(stuck);
  hanging.hang();
  await deploy(stuck, hanging);
  try {
    await bed.settle();
    if (!hanging.hasHeldRequest) throw new Error('nothing is waiting for the hanging server');
    return latencyRows(name, await samplePushes(bed));
  } finally {
    hanging.resume();
    await bed.side.forget(stuck);
  }
}

export const slowRepository = (bed) =>
  pushBesideHanging(bed, 'slow-repository', (stuck, hanging) => bed.side.deploy(stuck, hanging));

/** The stuck apps share the others' repository, so every push concerns them too. */
export const slowCluster = (bed) =>
  pushBesideHanging(bed, 'slow-cluster', async (stuck, { url: server }) => {
    await bed.cluster.create(CONTROL_NAMESPACE, {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'slow-cluster', labels: { 'argocd.argoproj.io/secret-type': 'cluster' } },
      stringData: { server, config: JSON.stringify({ tlsClientConfig: { insecure: true } }) },
    });
    for (const app of stuck) app.server = server;
    await bed.side.deploy(stuck, bed.repository);
  });

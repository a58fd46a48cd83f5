// A set whose steps fail, or whose worker has forgotten what it generated.
import { afterAll, expect, test } from 'vitest';
import { ApiProxy } from '../../support/api-proxy.js';
import { useHoldfast } from '../../support/holdfast.js';
import { Kube } from '../../support/kube.js';
import { SetStory } from '../../support/sets.js';
import { until } from '../../support/wait.js';

const proxy = await new ApiProxy(new Kube().kubeconfig).start();
const holdfast = useHoldfast();
holdfast.args.push('--kubeconfig', proxy.writeKubeconfig(holdfast.directory));
afterAll(() => proxy.stop());

/** An app for each file of its repository. Nothing but a signal makes it look again. */
async function openSet() {
  const set = await SetStory.open(holdfast);
  set.add = (id) => set.s.repository.commit({ [`${id}.yaml`]: `id: ${id}` });
  set.add('a');
  const git = { repoURL: set.s.source.repoURL, revision: 'main', files: [{ path: '*.yaml' }], requeueAfterSeconds: 0 };
  await set.create({ generators: [{ git }] });
  await set.has('a');
  return [set, await set.workflow()];
}

const detailsOf = async (workflow) => (await workflow.query('__temporal_workflow_metadata')).currentDetails;

test('a generation that failed is made up for, though an app wakes the set before the retry', async () => {
  const [set, workflow] = await openSet();
  proxy.intercept = (request, response, forward) =>
    request.url.endsWith(`/applicationsets/${set.name}`) ? void response.writeHead(403).end() : forward();
  set.add('b');
  await workflow.signal('refresh', { reason: 'doomed' });
  await until(async () => /A step failed[^]*doomed/.test(await detailsOf(workflow)));
  proxy.intercept = undefined;
  await workflow.signal('refresh', { level: 'apply' });
  await set.has('a', 'b');
});

test('a worker that has to generate again tells the workflow before it writes', async () => {
  const [set, workflow] = await openSet();
  const { workflowId, taskQueue } = await workflow.describe();
  await workflow.terminate();
  set.add('b');
  const client = await holdfast.temporal();
  await client.workflow.signalWithStart('applicationSet', {
    workflowId,
    taskQueue,
    args: [{ set: { namespace: set.namespace, name: set.name } }],
    signal: 'refresh',
    signalArgs: [{ level: 'apply' }],
  });
  await set.has('a', 'b');
  const { events } = await workflow.fetchHistory();
  const results = events.flatMap(
    ({ markerRecordedEventAttributes: marker, activityTaskCompletedEventAttributes: task }) =>
      (marker?.details.result ?? task?.result)?.payloads.map(({ data }) => JSON.parse(Buffer.from(data))) ?? [],
  );
  expect(results[0]).toMatchObject({ state: 'more', generation: { apps: 2 } });
  expect(results[0]).not.toHaveProperty('counts');
});

// Each timer is set, the worker and its Temporal are killed, and the timer must still fire at its original time.
import { afterAll, describe, expect, test } from 'vitest';
import { useHoldfast } from '../support/holdfast.js';
import { configMap, service } from '../support/manifests.js';
import { automated, pauseAppsAfterEach } from '../support/story.js';
import { until } from '../support/wait.js';

const DELAY_SECONDS = 20;

const holdfast = useHoldfast({
  settings: {
    'timeout.reconciliation': '2s',
    'controller.repo.error.grace.period.seconds': String(DELAY_SECONDS),
    'controller.self.heal.backoff.timeout.seconds': String(DELAY_SECONDS),
  },
});
pauseAppsAfterEach();

const TESTS = 4;
const arrived = [];

/** Restarts once, when every test has its timer set. */
function restartTogether() {
  return new Promise((resolve, reject) => {
    arrived.push({ resolve, reject });
    if (arrived.length === TESTS)
      holdfast.restart().then(
        () => arrived.forEach((test) => test.resolve()),
        (error) => arrived.forEach((test) => test.reject(error)),
      );
  });
}

const startedTimers = async (s) =>
  (await (await s.workflow()).fetchHistory()).events
    .filter((event) => event.timerStartedEventAttributes)
    .map((event) => Buffer.from(event.userMetadata.summary.data).toString());

const timerIsSet = (s, reason) =>
  until(async () => (await startedTimers(s)).some((summary) => summary.includes(reason)));

/** A window of `seconds` that began at the last whole minute in Kathmandu, and when it ends. */
function windowFromNow(seconds) {
  const start = Math.floor(Date.now() / 60_000) * 60_000;
  const end = Math.ceil(Date.now() / 1000) * 1000 + seconds * 1000;
  const local = new Date(start + 345 * 60_000);
  return {
    end,
    window: {
      schedule: `${local.getUTCMinutes()} ${local.getUTCHours()} * * *`,
      duration: `${(end - start) / 1000}s`,
      timeZone: 'Asia/Kathmandu',
      applications: ['*'],
    },
  };
}

describe.concurrent('across a restart', () => {
  afterAll(() => expect(arrived).toHaveLength(TESTS));

  test('a failed sync is retried after its backoff', async () => {
    const s = await holdfast.story();
    s.publish(service('web', { ports: [{ port: 99999 }] }));
    await s.createApp(automated({}, { retry: { limit: 1, backoff: { duration: `${DELAY_SECONDS}s` } } }));
    const { operationState: failed } = await s.waitsFor('Retrying attempt #1');
    await timerIsSet(s, 'sync retry 1');
    await restartTogether();

    const { operationState: ended } = await s.status(({ operationState }) => operationState.phase === 'Failed');
    expect(ended.message).toContain('(retried 1 times)');
    expect(Date.parse(ended.finishedAt) - Date.parse(failed.finishedAt)).toBeGreaterThanOrEqual(DELAY_SECONDS * 1000);
  });

  test('the second self-heal waits for its backoff', async () => {
    const s = await holdfast.story();
    const revision = s.publish(configMap('a'));
    await s.createApp(automated({ selfHeal: true }));
    await s.syncedAt(revision);
    await s.patch('ConfigMap', 'a', { data: { key: 'first' } });
    const healed = (count) =>
      s.status(
        ({ operationState: state }) =>
          state.phase === 'Succeeded' && state.operation.sync.autoHealAttemptsCount === count,
      );
    const first = await healed(1);
    await s.patch('ConfigMap', 'a', { data: { key: 'second' } });
    await timerIsSet(s, 'self-heal backs off');
    await restartTogether();

    const second = await healed(2);
    expect(
      Date.parse(second.operationState.startedAt) - Date.parse(first.operationState.finishedAt),
    ).toBeGreaterThanOrEqual(DELAY_SECONDS * 1000);
    expect(await s.data('a')).toEqual({ key: 'value' });
    expect(second.history).toHaveLength(1);
  });

  test('a deny window holds auto-sync until it closes', async () => {
    const s = await holdfast.story();
    const { window, end } = windowFromNow(DELAY_SECONDS);
    await s.createProject({ syncWindows: [{ kind: 'deny', ...window }] });
    const revision = s.publish(configMap('a'));
    await s.createApp({ project: s.name, ...automated() });
    await timerIsSet(s, 'sync window');
    await restartTogether();

    await s.syncedAt(revision);
    expect(s.kube.writes(s.name)[0].at).toBeGreaterThanOrEqual(end);
  });

  test('a Git outage keeps the last status until the grace period ends, and clears when Git is back', async () => {
    const s = await holdfast.story();
    const revision = s.publish(configMap('a'));
    await s.createApp(automated({ prune: true, selfHeal: true }));
    await s.syncedAt(revision);
    const outageBegan = Date.now();
    const restore = s.takeGitAway();
    await timerIsSet(s, 'grace period');
    // Drift is still healed from the commit that is known.
    await s.remove('ConfigMap', 'a');
    await s.appears('ConfigMap', 'a');
    // A sync that is resumed has to compare, and with a cold cache that ends the grace period.
    await s.syncedAt(revision);
    await until(async () => !(await (await s.workflow()).describe()).raw.pendingWorkflowTask);
    await restartTogether();

    const { conditions } = await s.is('Unknown');
    expect(conditions).toMatchObject([{ type: 'ComparisonError', message: expect.stringContaining('cannot read') }]);
    expect(Date.parse(conditions[0].lastTransitionTime) + 1000 - outageBegan).toBeGreaterThanOrEqual(
      DELAY_SECONDS * 1000,
    );
    restore();
    expect((await s.syncedAt(revision)).conditions).toBeUndefined();
    expect(await s.names()).toEqual(['a']);
  });
});

describe.concurrent('sync windows', () => {
  test('a manual sync waits for a deny window, unless that allows manual syncs', async () => {
    const s = await holdfast.story();
    const deny = { kind: 'deny', schedule: '* * * * *', duration: '1h', namespaces: [s.name] };
    await s.createProject({ syncWindows: [deny] });
    s.publish(configMap('a'));
    await s.createApp({ project: s.name });
    const ended = await s.startSync();
    await s.waitsFor('blocked by sync window');
    expect(s.writes()).toEqual([]);
    await s.patchProject({ syncWindows: [{ ...deny, manualSync: true }] });
    expect((await ended()).phase).toBe('Succeeded');
  });

  test('the poll finds a commit with no webhook and no refresh', async () => {
    const s = await holdfast.story();
    const first = s.publish(configMap('a'));
    await s.createApp(automated());
    await s.syncedAt(first);
    await s.syncedAt(s.publish(configMap('a', { key: 'polled' })));
    expect(await s.data('a')).toEqual({ key: 'polled' });
  });
});

import { fail, invalid } from '../../../api/errors.js';
import type { Reconcile } from '../../../api/messages/insight.js';
import type { insightService } from '../../../api/services/insight.js';
import { revisionsAsked } from '../../../api/sync-request.js';
import type { Of } from '../../../api/wire/types.js';
import { openHeal } from '../../../cluster/heal-records.js';
import { revisionsOf, sourcesOf } from '../../../core/sources.js';
import type { Handlers } from '../../call.js';
import { previewBranch } from '../preview.js';
import { inspectApp, openApp } from './access.js';
import { deliveriesOf } from './deliveries.js';
import { explainApp } from './explanation.js';
import { reconcilesIn } from './timeline.js';

const PAGE = 20;

export const insightHandlers: Handlers<typeof insightService> = {
  PreviewBranch: previewBranch,

  async GetSyncPlan(query, call) {
    const app = await openApp(call, 'get', query);
    const { historyId, ofOperation } = query;
    const { history, operationState: state } = app.status ?? {};
    const sync = { syncOptions: app.spec.syncPolicy?.syncOptions };
    if (historyId === undefined && !ofOperation)
      return inspectApp(call, 'syncPlan', { app, sync, revisions: revisionsAsked(app, query) });
    // An operation that has not begun has only what it asks for.
    const asked = (state?.operation ?? app.operation)?.sync;
    const chosen =
      (ofOperation ? (state?.syncResult ?? asked) : history?.find(({ id }) => id === historyId)) ??
      invalid('the application has no such sync');
    const own = sourcesOf(chosen).length > 0 && {
      sourceHydrator: undefined,
      source: chosen.source,
      sources: chosen.sources,
    };
    return inspectApp(call, 'syncPlan', {
      app: { ...app, spec: { ...app.spec, ...own } },
      sync: { ...sync, ...(ofOperation ? asked : { syncStrategy: { apply: {} } }) },
      revisions: revisionsOf(chosen),
    });
  },

  GetExplanation: async (query, call) => explainApp(call, await openApp(call, 'get', query), query.asCompared),

  async GetTimeline(query, call) {
    const { control, workflows = fail('Unimplemented', 'the timeline needs a server'), temporalUi } = call.backend;
    const app = await openApp(call, 'get', query);
    const { metadata } = app;
    if (query.continue && !/^[0-9a-f-]{36}$/.test(query.continue))
      invalid('continue: expected the value of an earlier answer');
    const ui = control.settings.temporalUi || temporalUi;
    const items: Of<typeof Reconcile>[] = [];
    let next = query.continue;
    const span: { from?: number; to?: number } = {};
    do {
      const run = await workflows.pastRun(metadata, next);
      // The workflow may have served an earlier app of this name, of another project.
      const own = run?.steps.filter(({ startedAt }) => startedAt >= Date.parse(metadata.creationTimestamp ?? '')) ?? [];
      const url = ui && run && ui + workflows.pathInUi(metadata, run.runId);
      const reconciles = await reconcilesIn(own, (record) => openHeal(control, app, record));
      items.push(...reconciles.map((item) => ({ ...item, url })));
      next = own.length === run?.steps.length ? run.previousRunId : undefined;
      if (query.continue) span.to ??= run?.lastEventAt ?? 0;
      span.from = next ? run?.startedAt : undefined;
    } while (next && items.length < PAGE);
    return { items, continue: next, notifications: await deliveriesOf(control, workflows, app, span) };
  },
};

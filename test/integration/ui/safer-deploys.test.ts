// Safer deploys in a browser, on the real stack.
import { describe, expect, test } from 'vitest';
import { ApiUser } from '../../support/api/user.js';
import { hasBrowser, useBrowser } from '../../support/browser.js';
import { useHoldfast } from '../../support/holdfast.js';
import { configMap } from '../../support/manifests.js';
import { safely } from '../../support/safer.js';
import { automated, CASCADE, pauseAppsAfterEach } from '../../support/story.js';

const holdfast = useHoldfast({ settings: { 'timeout.reconciliation': '1s' } });
pauseAppsAfterEach();
const openTab = useBrowser();

describe.skipIf(!hasBrowser)('a user', () => {
  test('sees what a sync waits for, approves a large deletion, and rolls back with auto-sync on', async () => {
    const s = await holdfast.story();
    const first = s.publish(configMap('a'), configMap('b'), configMap('c'));
    const annotations = { 'depends-on': 'absent', 'prune-limit': '1', 'auto-rollback': '1h' };
    await s.createApp(automated({ prune: true }), safely(annotations));
    const tab = await openTab(await ApiUser.admin(holdfast));
    await tab.go(`/applications/${holdfast.namespace}/${s.name}?tab=history`);
    await tab.sees('No sync starts, since absent does not exist');
    await s.patchApp({ metadata: safely({ 'depends-on': null }) });
    await tab.sees(`${first.slice(0, 7)} is Healthy, and on trial`);
    await tab.go('/applications');
    await tab.sees('Deployed');

    const second = s.publish(configMap('a'));
    await tab.sees('A deletion waits for approval');
    await tab.go(`/applications/${holdfast.namespace}/${s.name}?tab=history`);
    await tab.sees('2 of 3 resources, more than the 1');
    await tab.button('Confirm deletion').waitFor();
    await tab.audit('prune-limit');
    await tab.press('Confirm deletion');
    expect(await tab.front.locator('li').allInnerTexts()).toEqual(['ConfigMap/b', 'ConfigMap/c']);
    await tab.press('Delete');
    await s.syncedAt(second);
    await tab.closes();

    await s.patchApp({ metadata: safely({ 'auto-rollback': null }) });
    await tab.press('Roll back');
    await tab.sees('It will hold this revision');
    await tab.press('Roll back');
    await tab.sees('admin rolled it back. The hold ends');
    await tab.sees('and held after a rollback', tab.card('Sync'));
    await s.appears('ConfigMap', 'c');
    expect(await tab.page.locator('main').innerText()).not.toContain('"revisions"');

    await s.patchApp({ metadata: { finalizers: [CASCADE] } });
    await s.deleteApp();
    await tab.press('Confirm deletion');
    await tab.sees('3 of 3 resources, more than the 1', tab.front);
    await tab.press('Delete');
    await s.appGoes();
  });
});

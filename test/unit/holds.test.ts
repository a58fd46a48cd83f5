import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { changesManifests } from '../../src/activities/compare/safeguards.js';
import { emptyConfiguration } from '../../src/sources/contract.js';
import { LocalSources } from '../../src/sources/local-sources.js';
import { configMap } from '../support/manifests.js';
import { Repository } from '../support/repository.js';

const directory = mkdtempSync(join(tmpdir(), 'holdfast-test-'));
const configuration = emptyConfiguration();
const sources = new LocalSources({
  directory: join(directory, 'cache'),
  allowFileUrls: true,
  configuration: () => configuration,
});
afterAll(() => (sources.close(), rmSync(directory, { recursive: true })));

const repository = new Repository(join(directory, 'git'));
const earlier = {
  'gives other manifests': repository.commit({ 'app/all.yaml': configMap('other') }),
  'does not render': repository.commit({ 'app/all.yaml': 'apiVersion: v1\nkind: [' }),
  'gives the same manifests': repository.commit({ 'app/all.yaml': configMap('a') }),
  'is gone': 'f'.repeat(40),
};
const newest = repository.commit({ README: 'unrelated' });

test.each([
  ['gives other manifests', true],
  ['gives the same manifests', false],
  ['does not render', false],
  ['is gone', true],
])('when the held commit %s, a newer one ends the hold: %s', async (which, ends) => {
  const source = { repoURL: repository.url, targetRevision: 'main', path: 'app' };
  const scope = {
    app: { metadata: { name: 'shop' }, spec: { source, destination: {} } },
    instance: 'shop',
    project: { metadata: { name: 'default' }, spec: { sourceRepos: ['*'] } },
    cluster: { api: { kubeVersion: '1.34.0', apiVersions: [] } },
  };
  const held = { sources: [source], revisions: [earlier[which]] };
  expect(await changesManifests({ sources }, scope, [newest], held)).toBe(ends);
});

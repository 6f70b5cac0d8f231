import fs from 'node:fs';
import path from 'node:path';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { nodePlatform } from '../../../main/app/cli/node-platform.ts';
import { Service } from '../../../main/app/service.ts';
import { removeSource } from '../../../main/features/scoring/reconcile/commit-reconciled.ts';
import { MATCH_ALL } from '../../../main/shared/query/tree.ts';
import { compactSegments, planCompaction } from '../../../main/storage/compaction.ts';
import { openWorkspace, type Workspace } from '../../../main/storage/workspace.ts';
import { matchesQuery } from '../../support/store/query-oracle.ts';
import { flowArbitrary, queryArbitrary, storeFlows } from '../../support/store/stored-flows.ts';
import { openTempWorkspace } from '../../support/workspace.ts';

const SOURCE_COUNT = 33;
const FLOWS_PER_SOURCE = 4;

async function createFragmentedWorkspace() {
  const workspace = openTempWorkspace();
  const flows = await fc.sample(flowArbitrary, { numRuns: SOURCE_COUNT * FLOWS_PER_SOURCE });
  const stored = [];
  while (flows.length > 0) stored.push(...(await storeFlows(workspace, flows.splice(0, FLOWS_PER_SOURCE))));
  return { workspace, stored };
}

const listCompactedPaths = ({ directory }: Workspace) => fs.globSync(path.join(directory, 'compacted/*'));
const countFlows = ({ flows }: Workspace) => flows.count({ where: MATCH_ALL });

test('any query returns the same flows after compaction, also through a subset', async () => {
  const { workspace, stored } = await createFragmentedWorkspace();
  expect(await compactSegments(workspace)).toBe(1);
  expect(planCompaction(workspace)).toEqual([]);
  stored.push(...(await storeFlows(workspace, await fc.sample(flowArbitrary, { numRuns: 5 }))));
  const property = fc.property(queryArbitrary, async (where) => {
    const expectedIds = stored.filter((flow) => matchesQuery(where, flow)).map(({ id }) => id);
    await using subset = await workspace.flows.openSubset({ where, fields: [] });
    const results = [
      workspace.flows.groups({ where, by: ['id'] }),
      subset.groups({ where: MATCH_ALL, by: ['id'], measures: [] }),
    ];
    for (const groups of await Promise.all(results)) expect(groups.map(({ key }) => key[0])).toEqual(expectedIds);
  });
  await fc.assert(property, { numRuns: 40 });
});

test('queries read the compacted file in place of the score files', async () => {
  const { workspace, stored } = await createFragmentedWorkspace();
  await compactSegments(workspace);
  fs.truncateSync(path.join(workspace.directory, workspace.catalog.listSegments()[0].scoreFile), 10);
  expect(await countFlows(workspace)).toBe(stored.length);
});

test('removing a source deletes the compacted file that holds its flows', async () => {
  const { workspace, stored } = await createFragmentedWorkspace();
  await compactSegments(workspace);
  await removeSource(workspace, 7);
  expect(listCompactedPaths(workspace)).toEqual([]);
  expect(await countFlows(workspace)).toBe(stored.length - FLOWS_PER_SOURCE);
});

test('a corrupt compacted file is ignored, and then replaced', async () => {
  const { workspace, stored } = await createFragmentedWorkspace();
  await compactSegments(workspace);
  const [file] = listCompactedPaths(workspace);
  fs.writeFileSync(file, fs.readFileSync(file).fill(0xff, 4, 400));
  expect(await countFlows(workspace)).toBe(stored.length);
  expect(await compactSegments(workspace)).toBe(1);
});

test('the newest segments of a feed are not compacted', async () => {
  const { workspace } = await createFragmentedWorkspace();
  workspace.db.exec("INSERT INTO feeds (id, kind, target, reading) VALUES (33, 'stream', 'input', '{}')");
  expect(planCompaction(workspace).map((run) => run.at(-1)?.sourceId)).toEqual([32]);
});

test('an open workspace is compacted in the background', async () => {
  const { workspace } = await createFragmentedWorkspace();
  const service = new Service(openWorkspace(workspace.directory), nodePlatform);
  onTestFinished(() => service.close());
  await expect.poll(() => listCompactedPaths(workspace), { timeout: 30_000 }).toHaveLength(1);
});

import fs from 'node:fs';
import path from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseQuery } from '../../../main/shared/query/parse.ts';
import { MATCH_ALL } from '../../../main/shared/query/tree.ts';
import { listExtraFields } from '../../../main/storage/duckdb/local-store.ts';
import { listSegments } from '../../../main/storage/segments.ts';
import { defineStoreContractTests, openPopulatedStore, sumBytes } from '../../support/store/contract.ts';
import { type PlainFlow, storeFlows } from '../../support/store/stored-flows.ts';
import { openTempWorkspace } from '../../support/workspace.ts';

async function openStore(workspace = openTempWorkspace()) {
  const writerWorkspace = openTempWorkspace(workspace.directory);
  return { store: workspace.flows, add: (flows: PlainFlow[]) => storeFlows(writerWorkspace, flows) };
}

defineStoreContractTests(openStore);

test('a corrupt file is reported with its remedy, and the other sources remain queryable', async () => {
  const workspace = openTempWorkspace();
  const { store } = await openPopulatedStore(() => openStore(workspace));
  fs.truncateSync(path.join(workspace.directory, listSegments(workspace.db)[1].scoreFile), 100);
  await expect(store.totals({ where: MATCH_ALL })).rejects.toThrow('source 2 is damaged or missing: rescore it');
  expect(await store.totals({ where: parseQuery('source:1') })).toMatchObject({ flows: 70 });
});

test('a changed byte anywhere in a stored file is reported, or changes no result', async () => {
  const workspace = openTempWorkspace();
  const { all } = await openPopulatedStore(() => openStore(workspace));
  const [segment] = listSegments(workspace.db);
  const ids = all.slice(0, segment.length).map(({ id }) => id);
  const expectedFlows = await workspace.flows.byId(ids);
  const corruptionArbitraries = [
    fc.constantFrom(segment.flowFile, segment.scoreFile),
    fc.nat(),
    fc.integer({ min: 1, max: 255 }),
  ] as const;
  const property = fc.property(...corruptionArbitraries, async (name, offset, xorMask) => {
    const file = path.join(workspace.directory, name);
    const bytes = fs.readFileSync(file);
    fs.writeFileSync(file, bytes.with(offset % bytes.length, bytes[offset % bytes.length] ^ xorMask));
    const result = await workspace.flows.byId(ids).catch((error) => error);
    fs.writeFileSync(file, bytes);
    if (result instanceof Error) expect(result.message).toMatch('source 1 is damaged or missing');
    else expect(result).toEqual(expectedFlows);
  });
  await fc.assert(property, { numRuns: 200 });
});

test('segments with more than 65,536 distinct values are grouped and sorted correctly', async () => {
  const workspace = openTempWorkspace();
  const generatedFlows = Array.from({ length: 70_000 }, (_, row) => ({
    verdict: 'benign',
    server_name: row % 50 ? `n${row}.example` : null,
    src_port: row % 311,
    dst_port: row % 293,
    bytes: row % 70 ? row : null,
  }));
  const all = [
    ...(await storeFlows(workspace, generatedFlows)),
    ...(await storeFlows(workspace, generatedFlows.slice(0, 9000))),
  ];
  const { flows } = workspace;
  const groups = await flows.groups({ where: MATCH_ALL, by: ['src_port', 'dst_port'], order: 'bytes' });
  const expectedGroups = Map.groupBy(all, (flow) => `${flow.src_port},${flow.dst_port}`);
  expect(groups).toHaveLength(expectedGroups.size);
  expect(groups.filter(({ key, bytes }) => bytes !== sumBytes(expectedGroups.get(key.join())))).toEqual([]);
  expect(groups[0].bytes).toBe(69_999);
  const sort = { field: 'server_name', descending: true };
  const { rows } = await flows.rows({ where: parseQuery('bytes>9000'), fields: ['server_name'], sort, limit: 2 });
  expect(rows.map((row) => row.server_name)).toEqual(['n9999.example', 'n9998.example']);
});

test('a table’s extra columns and Community IDs can be searched, grouped and listed', async () => {
  const workspace = openTempWorkspace();
  const endpoints = {
    verdict: 'benign',
    src_ip: '128.232.110.120',
    src_port: 34_855,
    dst_ip: '66.35.250.204',
    proto: 6,
  };
  await storeFlows(workspace, [
    { ...endpoints, dst_port: 80, 'Attack Type': 'Port scan', Größe: 5 },
    { ...endpoints, dst_port: 81, 'Attack Type': null, Größe: 1500 },
  ]);
  await storeFlows(workspace, [{ verdict: 'benign', 'attack.type': 'DDoS', Größe: '2000' }]);
  const { flows, catalog } = workspace;
  const countMatches = (text: string) => flows.count({ where: parseQuery(text) });
  // The first example of the Community ID specification.
  const id = '1:LQU9qZlK+B5F3KDmev6m5PMibrg=';
  const queries = [
    `community_id:${id}`,
    'NOT community_id:*',
    'column.Attack_Type:*SCAN',
    'column.größe>1k',
    'column.größe:5',
  ];
  expect(await Promise.all(queries.map(countMatches))).toEqual([1, 1, 1, 2, 1]);
  expect(await listExtraFields(catalog)).toEqual(expect.arrayContaining(['column.attack_type', 'column.größe']));
  const groups = await flows.groups({ where: MATCH_ALL, by: ['column.attack_type'] });
  expect(groups.map(({ key }) => key[0])).toEqual(['DDoS', 'Port scan', null]);
  const { rows } = await flows.rows({
    where: parseQuery('dst_port:80'),
    fields: ['community_id', 'column.größe'],
    limit: 1,
  });
  expect(rows).toMatchObject([{ community_id: id, 'column.größe': 5 }]);
});

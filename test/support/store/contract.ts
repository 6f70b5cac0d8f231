import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseQuery } from '../../../main/shared/query/parse.ts';
import { MATCH_ALL } from '../../../main/shared/query/tree.ts';
import type { FlowStore, PageKey } from '../../../main/storage/flow-store.ts';
import { matchesQuery } from './query-oracle.ts';
import { flowArbitrary, type PlainFlow, queryArbitrary } from './stored-flows.ts';

/**
 * Opens an empty store. `add` stores scored flows as one source, as another process would, and returns them with ids.
 */
type OpenStore = () => Promise<{ store: FlowStore; add(flows: PlainFlow[]): Promise<(PlainFlow & { id: number })[]> }>;

/** Opens a store with three sources. The last has no addresses, times or certificates. */
export async function openPopulatedStore(openStore: OpenStore) {
  const { store, add } = await openStore();
  const sampled = await fc.sample(flowArbitrary, { numRuns: 130 });
  const minimalFlows = sampled.slice(120).map(({ bytes, verdict }) => ({ bytes, verdict }));
  const all = [];
  for (const flows of [sampled.slice(0, 70), sampled.slice(70, 120), minimalFlows]) all.push(...(await add(flows)));
  return { store, all };
}

const collectIds = async (batches: AsyncIterable<{ numbers: { id?: Iterable<number> } }>) =>
  (await Array.fromAsync(batches)).flatMap(({ numbers }) => [...(numbers.id ?? [])]);
export const sumBytes = (flows: PlainFlow[]) =>
  flows.some((flow) => flow.bytes != null) ? flows.reduce((sum, flow) => sum + Number(flow.bytes), 0) : null;

/** Defines the tests that every flow store must pass. The fixed seed gives each store the same flows and queries. */
export function defineStoreContractTests(openStore: OpenStore) {
  test('any query returns the same flows as the reference implementation', async () => {
    const { store, all } = await openPopulatedStore(openStore);
    const property = fc.property(queryArbitrary, async (where) => {
      const found = await store.groups({ where, by: ['id'] });
      expect(found.map(({ key }) => key[0])).toEqual(
        all.filter((flow) => matchesQuery(where, flow)).map(({ id }) => id),
      );
    });
    await fc.assert(property, { numRuns: 120 });
  });

  test.each([
    ['start', true],
    ['server_name', false],
    ['iat_mean', true],
  ])('pages sorted by %s contain every flow once, in order, with missing values last', async (field, descending) => {
    const { store, all } = await openPopulatedStore(openStore);
    const seen = [];
    let after: PageKey | null = null;
    do {
      const page = await store.rows({
        where: MATCH_ALL,
        fields: [field],
        sort: { field, descending },
        limit: 23,
        after,
      });
      seen.push(...page.rows);
      after = page.next;
    } while (after);
    const order = (a: PlainFlow, b: PlainFlow) => {
      const x = a[field];
      const y = b[field];
      if (x !== y && (x === null || y === null)) return x === null ? 1 : -1;
      return (x === y ? Number(a.id) - Number(b.id) : (x ?? 0) < (y ?? 0) ? -1 : 1) * (descending ? -1 : 1);
    };
    expect(seen).toEqual(all.map((flow) => ({ id: flow.id, [field]: flow[field] ?? null })).sort(order));
  });

  test('totals, groups and the histogram match a direct computation', async () => {
    const { store, all } = await openPopulatedStore(openStore);
    const where = parseQuery('NOT verdict:benign');
    const flagged = all.filter((flow) => flow.verdict !== 'benign');
    const timed = flagged.filter((flow) => flow.start != null);
    const starts = timed.map((flow) => Number(flow.start));
    const getLatestEnd = (flows) => Math.max(...flows.map(({ start, duration }) => start + (duration ?? 0)));
    const [latest] = await store.groups({ where, by: ['verdict'], order: 'lastSeen' });
    expect(latest.lastSeen).toBe(getLatestEnd(timed));
    expect(await store.count({ where })).toBe(flagged.length);
    expect(await store.totals({ where })).toMatchObject({
      bytes: sumBytes(flagged),
      first: Math.min(...starts),
      last: Math.max(...starts),
      lastSeen: getLatestEnd(timed),
    });

    const groups = await store.groups({ where, by: ['host', 'proto'] });
    const expectedGroups = Map.groupBy(flagged, (flow) => JSON.stringify([flow.host, flow.proto]));
    expect(new Map(groups.map(({ key, flows, bytes }) => [JSON.stringify(key), [flows, bytes]]))).toEqual(
      new Map([...expectedGroups].map(([key, flows]) => [key, [flows.length, sumBytes(flows)]])),
    );

    const step = 60e6;
    const origin = starts[0] + 1;
    const buckets = await store.histogram({ where, step, origin, splitBy: 'verdict' });
    expect(buckets.reduce((sum, bucket) => sum + bucket.flows, 0)).toBe(timed.length);
    for (const { start, key, flows } of buckets) {
      expect(
        timed.filter((flow, index) => flow.verdict === key && starts[index] >= start && starts[index] < start + step),
      ).toHaveLength(flows);
    }
  });

  test('complete flows are returned by id, in batches, and as a deterministic sample', async () => {
    const { store, all } = await openPopulatedStore(openStore);
    expect(await store.byId([all[100].id, 9e9, all[3].id])).toMatchObject([all[100], all[3]]);
    const where = parseQuery('cert_subject:* OR bytes:0');
    const expected = all.filter((flow) => matchesQuery(where, flow)).map(({ id }) => id);
    expect(await collectIds(store.batches({ where }))).toEqual(expected);
    const sample = await collectIds(store.batches({ where, sample: 10, columns: ['iat_mean'] }));
    expect(sample.filter((id) => expected.includes(id))).toHaveLength(10);
    expect(await collectIds(store.batches({ where, sample: 10 }))).toEqual(sample);
  });

  test('an empty store returns empty results, and then the flows that another process adds', async () => {
    const { store: flows, add } = await openStore();
    expect(await flows.totals({ where: MATCH_ALL })).toEqual({
      flows: 0,
      bytes: null,
      packets: null,
      first: null,
      last: null,
      lastSeen: null,
    });
    expect(await flows.rows({ where: MATCH_ALL, fields: ['app'], limit: 5 })).toEqual({ rows: [], next: null });
    for (const count of [1, 2]) {
      await add([{ verdict: 'tor' }]);
      expect(await flows.count({ where: MATCH_ALL })).toBe(count);
    }
  });

  test('a query accepts thousands of indicators', async () => {
    const { store, all } = await openPopulatedStore(openStore);
    const addresses = Array.from({ length: 3000 }, (_, index) => `10.0.${index >> 8}.${index & 255}`);
    const expected = all.filter((flow) =>
      [flow.src_ip, flow.dst_ip].some((address) => addresses.includes(String(address))),
    );
    for (const text of [`ip:[${addresses.join(' ')}]`, addresses.join(' OR ')]) {
      expect(await store.count({ where: parseQuery(text) })).toBe(expected.length);
    }
  });

  test('a flow is found by its Community ID', async () => {
    const { store, add } = await openStore();
    const endpoints = {
      verdict: 'benign',
      src_ip: '128.232.110.120',
      src_port: 34_855,
      dst_ip: '66.35.250.204',
      proto: 6,
    };
    const [{ id }] = await add([80, 81].map((dst_port) => ({ ...endpoints, dst_port })));
    const community_id = '1:LQU9qZlK+B5F3KDmev6m5PMibrg=';
    const { rows } = await store.rows({
      where: parseQuery(`community_id:${community_id}`),
      fields: ['community_id'],
      limit: 5,
    });
    expect(rows).toEqual([{ id, community_id }]);
  });

  test('the largest groups are exact, and ties are ordered by value', async () => {
    const { store, add } = await openStore();
    const repeatedPorts = [443, 443, 443, 443, null, null, null, 53, 53];
    const ports = [...repeatedPorts, ...Array.from({ length: 5200 }, (_, index) => 10_000 + index)];
    const all = await add(ports.map((dst_port, index) => ({ verdict: 'benign', dst_port, bytes: index })));
    const getTopGroups = async (limit: number, order?: 'bytes') =>
      (await store.groups({ where: MATCH_ALL, by: ['dst_port'], limit, order })).map(({ key, flows }) => [
        key[0],
        flows,
      ]);
    expect(await getTopGroups(2)).toEqual([
      [443, 4],
      [null, 3],
    ]);
    expect((await getTopGroups(5)).slice(2)).toEqual([
      [53, 2],
      [10_000, 1],
      [10_001, 1],
    ]);
    expect(await getTopGroups(1, 'bytes')).toEqual([[15_199, 1]]);
    expect(await store.groups({ where: MATCH_ALL, by: ['dst_port'] })).toHaveLength(5203);
    expect(await collectIds(store.batches({ where: MATCH_ALL, columns: [] }))).toEqual(all.map(({ id }) => id));
    const { rows } = await store.rows({
      where: MATCH_ALL,
      fields: [],
      sort: { field: 'id', descending: false },
      limit: 5000,
    });
    expect(rows).toEqual(all.slice(0, 5000).map(({ id }) => ({ id })));
  });
}

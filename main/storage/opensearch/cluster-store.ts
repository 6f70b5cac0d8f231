import type { FlowBatch } from '../../shared/flows/batch.ts';
import { requireColumnField } from '../../shared/query/fields.ts';
import { MATCH_ALL, matchAll, matchValue, type Query } from '../../shared/query/tree.ts';
import type * as Store from '../flow-store.ts';
import { queryGroups, queryHistogram, queryTotals } from './aggregations.ts';
import type { Cluster } from './cluster.ts';
import { convertRecordsToBatch, flattenRecord, type FlowRecord, isIndexedField } from './flow-records.ts';
import { getIndexName } from './indices.ts';
import {
  buildAndQuery,
  buildNotQuery,
  buildTermsQuery,
  countDocuments,
  PAGE_SIZE,
  readSortedPages,
  type SearchHit,
  type SearchScope,
} from './search.ts';
import { resolveIndexedField, translateQuery } from './translate-query.ts';

async function readAllHits(...args: Parameters<typeof readSortedPages>): Promise<SearchHit<FlowRecord>[]> {
  return (await Array.fromAsync(readSortedPages<FlowRecord>(...args))).flat();
}

/**
 * `search_after` cannot portably represent a missing value, so flows that lack the sort field are read in a second
 * search.
 */
async function queryRows(cluster: Cluster, scope: SearchScope, request: Store.RowsRequest): Promise<Store.RowsPage> {
  const { sort = { field: 'start', descending: true }, limit, after } = request;
  const resolveColumn = (name: string): string => resolveIndexedField(requireColumnField(name).name);
  const field = resolveColumn(sort.field);
  const order = sort.descending ? 'desc' : 'asc';
  const fields = ['id', ...request.fields.map(resolveColumn)];
  const records: FlowRecord[] = [];
  const appendMatches = async (query: object, sortKeys: string[], search_after?: Store.CellValue[]): Promise<void> => {
    const searchBody = { sort: sortKeys.map((key) => ({ [key]: order })), _source: [...fields, field], search_after };
    const hits = await readAllHits(
      cluster,
      { ...scope, query: buildAndQuery(scope.query, query) },
      { ...searchBody, limit: limit + 1 - records.length },
    );
    records.push(...hits.map((hit) => hit._source));
  };
  const isCursorInMissingValues = after?.[0] === null;
  if (field === 'id') await appendMatches({ match_all: {} }, ['id'], after?.slice(1));
  else {
    if (!isCursorInMissingValues) await appendMatches({ exists: { field } }, [field, 'id'], after ?? undefined);
    await appendMatches(buildNotQuery({ exists: { field } }), ['id'], isCursorInMissingValues ? [after[1]] : undefined);
  }
  const lastRecord = records[limit - 1];
  return {
    rows: records
      .slice(0, limit)
      .map((flow) => Object.fromEntries(fields.map((name) => [name, flow[name] ?? null])) as Store.FlowRow),
    next: records.length > limit ? [lastRecord[field] ?? null, Number(lastRecord.id)] : null,
  };
}

/** Yields scopes that together match a sample of at most `limit` flows, in id order. */
async function* createSampleScopes(cluster: Cluster, scope: SearchScope, limit: number): AsyncGenerator<SearchScope> {
  const hits = await readAllHits(cluster, scope, { sort: [{ shuffle: 'asc' }, { id: 'asc' }], _source: false, limit });
  const ids = hits.map(({ sort }) => Number(sort[1])).sort((a, b) => a - b);
  for (let offset = 0; offset < ids.length; offset += PAGE_SIZE)
    yield { ...scope, query: buildTermsQuery('id', ids.slice(offset, offset + PAGE_SIZE)) };
}

/** Each batch holds flows of one source. `community_id` is derived, so it is included only if `columns` lists it. */
async function* readBatches(
  cluster: Cluster,
  scope: SearchScope,
  { columns, sample }: Store.BatchesRequest,
): AsyncGenerator<FlowBatch> {
  const _source = columns ? ['id', 'source', ...columns.map((name) => (isIndexedField(name) ? name : 'rest'))] : true;
  const isIncluded = (name: string): boolean => name === 'id' || (columns?.includes(name) ?? name !== 'community_id');
  for await (const batchScope of sample === undefined ? [scope] : createSampleScopes(cluster, scope, sample)) {
    for await (const hits of readSortedPages<FlowRecord>(cluster, batchScope, { sort: [{ id: 'asc' }], _source })) {
      const recordsBySource = Map.groupBy(
        hits.map((hit) => hit._source),
        ({ source }) => source,
      );
      for (const records of recordsBySource.values()) yield convertRecordsToBatch(records, isIncluded);
    }
  }
}

/** A store of the scored flows in OpenSearch that match `baseQuery`. */
export function createClusterFlowStore(cluster: Cluster, baseQuery: Query = MATCH_ALL): Store.FlowStore {
  const index = getIndexName(cluster, 'verdicts', '*');
  const buildScope = ({ where, signal }: Store.FlowSelection): SearchScope => ({
    index,
    query: translateQuery(matchAll(baseQuery, where)),
    signal,
  });
  return {
    rows: async (request) => queryRows(cluster, buildScope(request), request),
    count: async (request) => countDocuments(cluster, buildScope(request)),
    totals: async (request) => queryTotals(cluster, buildScope(request)),
    histogram: async (request) => queryHistogram(cluster, buildScope(request), request),
    groups: async (request) => queryGroups(cluster, buildScope(request), request),
    openSubset: async ({ where }) => ({
      ...createClusterFlowStore(cluster, matchAll(baseQuery, where)),
      isMaterialized: false,
      async [Symbol.asyncDispose]() {},
    }),
    batches: (request) => readBatches(cluster, buildScope(request), request),
    async byId(ids) {
      const hits = await readAllHits(cluster, buildScope({ where: matchValue('id', ids) }), {
        sort: [{ id: 'asc' }],
        _source: true,
      });
      const flowsById = new Map(hits.map(({ _source }) => [_source.id, flattenRecord(_source) as Store.FullFlow]));
      return ids.flatMap((id) => flowsById.get(id) ?? []);
    },
  };
}

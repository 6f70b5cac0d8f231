import type * as Store from '../flow-store.ts';
import type { Cluster } from './cluster.ts';
import {
  buildAndQuery,
  buildNotQuery,
  buildOrQuery,
  buildTermsQuery,
  type KeyedBucket,
  readBucketPages,
  searchIndex,
  type SearchScope,
} from './search.ts';
import { resolveIndexedField } from './translate-query.ts';

const MAX_GROUPS = 1_000_000;

type Stats = { count: number; sum: number; min: number | null; max: number | null };
type Metrics = Record<'bytes' | 'packets' | 'start' | 'end' | 'score', Stats>;

/** A value script, in which `_value` is the flow's start. */
const END_SCRIPT = "_value + (doc['duration'].size() == 0 ? 0 : Math.max(0, doc['duration'].value))";

const METRICS: Record<string, object> = {
  ...Object.fromEntries(['bytes', 'packets', 'start', 'score'].map((field) => [field, { stats: { field } }])),
  end: { stats: { field: 'start', script: END_SCRIPT } },
};

function getNullableSum(stats?: Stats): number | null {
  return stats?.count ? stats.sum : null;
}

function convertTotals(flowCount: number, { bytes, packets, start, end }: Partial<Metrics> = {}): Store.FlowTotals {
  return {
    flows: flowCount,
    bytes: getNullableSum(bytes),
    packets: getNullableSum(packets),
    first: start?.min ?? null,
    last: start?.max ?? null,
    lastSeen: end?.max ?? null,
  };
}

export async function queryTotals(cluster: Cluster, scope: SearchScope): Promise<Store.FlowTotals> {
  const response = await searchIndex<never, Metrics>(cluster, scope, {
    size: 0,
    track_total_hits: true,
    aggs: METRICS,
  });
  return convertTotals(response.hits.total.value, response.aggregations);
}

/** Null sorts last in both directions. */
function compareValues(a: Store.CellValue, b: Store.CellValue, direction = 1): number {
  if (a === b) return 0;
  if (a === null || b === null) return a === null ? 1 : -1;
  return a < b ? -direction : direction;
}

export async function queryHistogram(
  cluster: Cluster,
  scope: SearchScope,
  { step, origin = 0, splitBy }: Store.HistogramRequest,
): Promise<Store.HistogramBucket[]> {
  type HistogramAggregations = { bars: { buckets: { key: number; doc_count: number; bytes: Stats }[] } };
  const offset = ((origin % step) + step) % step;
  const aggs = {
    bars: { histogram: { field: 'start', interval: step, offset, min_doc_count: 1 }, aggs: { bytes: METRICS.bytes } },
  };
  const series: (Partial<HistogramAggregations> & { key?: Store.CellValue[] })[] = splitBy
    ? (
        await Array.fromAsync(
          readBucketPages<HistogramAggregations>(cluster, scope, [resolveIndexedField(splitBy)], aggs),
        )
      ).flat()
    : [(await searchIndex<never, HistogramAggregations>(cluster, scope, { size: 0, aggs })).aggregations ?? {}];
  return series
    .flatMap(({ key: [key] = [null], bars }) =>
      (bars?.buckets ?? []).map((bucket) => ({
        start: bucket.key,
        key,
        flows: bucket.doc_count,
        bytes: getNullableSum(bucket.bytes),
      })),
    )
    .sort((a, b) => a.start - b.start || compareValues(a.key, b.key));
}

function convertGroup(bucket: KeyedBucket<Metrics>): Store.FlowGroup {
  return { key: bucket.key, score: bucket.score.max, ...convertTotals(bucket.doc_count, bucket) };
}

/** Pages through every group, so that counts and ranks are exact. */
async function queryAllGroups(
  cluster: Cluster,
  scope: SearchScope,
  { by, order = 'flows', limit = Infinity }: Store.GroupsRequest,
): Promise<Store.FlowGroup[]> {
  const compareGroups = (a: Store.FlowGroup, b: Store.FlowGroup): number =>
    a.key.reduce<number>(
      (comparison, value, index) => comparison || compareValues(value, b.key[index]),
      compareValues(a[order], b[order], -1),
    );
  let topGroups: Store.FlowGroup[] = [];
  let groupCount = 0;
  for await (const page of readBucketPages<Metrics>(cluster, scope, by.map(resolveIndexedField), METRICS)) {
    if ((groupCount += page.length) > MAX_GROUPS)
      throw new Error(`There are over 1,000,000 groups by ${by.join(' and ')}: narrow the query or the time range`);
    topGroups.push(...page.map(convertGroup));
    if (topGroups.length > limit) topGroups = topGroups.sort(compareGroups).slice(0, limit);
  }
  return topGroups.sort(compareGroups);
}

/**
 * Finds the most frequent values with a terms aggregation. Each shard reports only its own top values, so the
 * candidates are recounted exactly. Returns null if a value outside the candidates could have as many flows.
 */
async function queryMostFrequentGroups(
  cluster: Cluster,
  scope: SearchScope,
  request: Store.GroupsRequest,
  limit: number,
): Promise<Store.FlowGroup[] | null> {
  type TermsAggregation = {
    buckets: { key: string | number; doc_count: number }[];
    sum_other_doc_count: number;
    doc_count_error_upper_bound: number;
  };
  const field = resolveIndexedField(request.by[0]);
  const aggs = { top: { terms: { field, size: 10 * limit, shard_size: 100 * limit } } };
  const top = (await searchIndex<never, { top: TermsAggregation }>(cluster, scope, { size: 0, aggs })).aggregations
    ?.top;
  if (!top?.sum_other_doc_count) return null;
  const candidatesQuery = buildOrQuery(
    buildTermsQuery(
      field,
      top.buckets.map(({ key }) => key),
    ),
    buildNotQuery({ exists: { field } }),
  );
  const candidateGroups = await queryAllGroups(
    cluster,
    { ...scope, query: buildAndQuery(scope.query, candidatesQuery) },
    request,
  );
  const maxOtherCount = top.buckets[top.buckets.length - 1].doc_count + top.doc_count_error_upper_bound;
  return candidateGroups[candidateGroups.length - 1].flows > maxOtherCount ? candidateGroups : null;
}

const MAX_TERMS_AGGREGATION_LIMIT = 100;

export async function queryGroups(
  cluster: Cluster,
  scope: SearchScope,
  request: Store.GroupsRequest,
): Promise<Store.FlowGroup[]> {
  const { by, order = 'flows', limit = Infinity } = request;
  const canUseTermsAggregation = by.length === 1 && order === 'flows' && limit <= MAX_TERMS_AGGREGATION_LIMIT;
  return (
    (canUseTermsAggregation && (await queryMostFrequentGroups(cluster, scope, request, limit))) ||
    queryAllGroups(cluster, scope, request)
  );
}

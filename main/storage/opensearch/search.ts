import type { CellValue } from '../flow-store.ts';
import type { Cluster } from './cluster.ts';
import { ClusterError } from './errors.ts';

/** Must not exceed index.max_result_window, 10,000 by default. */
export const PAGE_SIZE = 4096;
const MAX_BUCKETS_PER_PAGE = 5000;
const SCROLL_KEEP_ALIVE = '10m';

/** Indices, and a query in the OpenSearch query DSL. */
export interface SearchScope {
  index: string;
  query: object;
  signal?: AbortSignal;
}

export interface SearchHit<Document> {
  _index: string;
  _id: string;
  _source: Document;
  sort: CellValue[];
}

interface SearchResponse<Document, Aggregations> {
  hits: { total: { value: number }; hits: SearchHit<Document>[] };
  aggregations?: Aggregations;
  _scroll_id?: string;
}

export function buildAndQuery(...filter: object[]): object {
  return { bool: { filter } };
}

export function buildOrQuery(...should: object[]): object {
  return should.length > 0 ? { bool: { should, minimum_should_match: 1 } } : { match_none: {} };
}

export function buildNotQuery(...must_not: object[]): object {
  return { bool: { must_not } };
}

/** Splits `values`, because index.max_terms_count allows 65,536 in one terms query. */
export function buildTermsQuery(field: string, values: (string | number)[]): object {
  const termsQueries = [];
  for (let offset = 0; offset < values.length; offset += 1 << 16)
    termsQueries.push({ terms: { [field]: values.slice(offset, offset + (1 << 16)) } });
  return buildOrQuery(...termsQueries);
}

export function searchIndex<Document, Aggregations = never>(
  cluster: Cluster,
  { index, query, signal }: SearchScope,
  body: object,
  querystring: { scroll?: string } = {},
): Promise<SearchResponse<Document, Aggregations>> {
  return cluster.request({
    method: 'POST',
    path: [index, '_search'],
    querystring: { allow_partial_search_results: false, ...querystring },
    body: { query, track_total_hits: false, ...body },
    signal,
  });
}

export async function countDocuments(cluster: Cluster, scope: SearchScope): Promise<number> {
  return (await searchIndex(cluster, scope, { size: 0, track_total_hits: true })).hits.total.value;
}

/**
 * Pages with `search_after`, which requires a sort without ties. It stores no state on the cluster, so any node can
 * serve the next page.
 */
export async function* readSortedPages<Document>(
  cluster: Cluster,
  scope: SearchScope,
  {
    limit = Infinity,
    ...body
  }: { sort: object[]; _source: string[] | boolean; search_after?: CellValue[]; limit?: number },
): AsyncGenerator<SearchHit<Document>[]> {
  for (let remainingCount = limit; remainingCount > 0; remainingCount -= PAGE_SIZE) {
    const { hits } = (
      await searchIndex<Document>(cluster, scope, { ...body, size: Math.min(remainingCount, PAGE_SIZE) })
    ).hits;
    if (hits.length > 0) yield hits;
    if (hits.length < PAGE_SIZE) return;
    body.search_after = hits[PAGE_SIZE - 1].sort;
  }
}

/**
 * Pages with a scroll, for indices that have no unique sort field. Retrying a failed request would skip a page, so the
 * caller must restart after a failure.
 */
export async function* readScrollPages<Document>(
  cluster: Cluster,
  scope: SearchScope,
  _source: string[],
): AsyncGenerator<SearchHit<Document>[]> {
  const body = { size: PAGE_SIZE, sort: ['_doc'], _source, track_total_hits: true };
  let page = await searchIndex<Document>(cluster, scope, body, { scroll: SCROLL_KEEP_ALIVE });
  const scrollRequest = { path: ['_search', 'scroll'], noRetry: true };
  try {
    for (let remainingCount = page.hits.total.value; remainingCount > 0;) {
      if (page.hits.hits.length === 0)
        throw new ClusterError(`A scroll ended ${remainingCount} documents short`, 'passing');
      yield page.hits.hits;
      if ((remainingCount -= page.hits.hits.length) === 0) return;
      page = await cluster.request({
        ...scrollRequest,
        method: 'POST',
        body: { scroll_id: page._scroll_id, scroll: SCROLL_KEEP_ALIVE },
      });
    }
  } finally {
    // Errors are ignored, because an unclosed scroll expires.
    if (page._scroll_id)
      await cluster
        .request({ ...scrollRequest, method: 'DELETE', body: { scroll_id: [page._scroll_id] } })
        .catch(() => {});
  }
}

export type KeyedBucket<Metrics> = Metrics & { key: CellValue[]; doc_count: number };

/**
 * Yields a bucket for every combination of the values of `fields`, including missing values. The page size shrinks to
 * fit search.max_buckets.
 */
export async function* readBucketPages<Metrics>(
  cluster: Cluster,
  scope: SearchScope,
  fields: string[],
  aggs: object = {},
): AsyncGenerator<KeyedBucket<Metrics>[]> {
  type CompositeAggregation = {
    buckets: (Metrics & { key: Record<string, CellValue>; doc_count: number })[];
    after_key?: object;
  };
  const sources = fields.map((field, index) => ({ [`k${index}`]: { terms: { field, missing_bucket: true } } }));
  let size: number = MAX_BUCKETS_PER_PAGE;
  let after: object | undefined = undefined;
  for (;;) {
    const body: object = { size: 0, aggs: { groups: { composite: { size, sources, after }, aggs } } };
    const response: SearchResponse<never, { groups: CompositeAggregation }> | null = await searchIndex<
      never,
      { groups: CompositeAggregation }
    >(cluster, scope, body).catch((error: unknown) => {
      if (error instanceof ClusterError && error.kind === 'too-many-buckets' && size > 1) return null;
      throw error;
    });
    if (!response) {
      size = Math.ceil(size / 4);
      continue;
    }
    const { buckets = [], after_key }: Partial<CompositeAggregation> = response.aggregations?.groups ?? {};
    yield buckets.map((bucket) => ({ ...bucket, key: fields.map((_, index) => bucket.key[`k${index}`]) }));
    if (buckets.length < size) return;
    after = after_key;
  }
}

import { chooseTimeBuckets } from '../../shared/format/time-buckets.ts';
import { createTimeFormatter } from '../../shared/format/time.ts';
import { MATCH_ALL, matchAll, type Query } from '../../shared/query/tree.ts';
import type { Database } from '../../storage/database.ts';
import { isInScoreFile } from '../../storage/duckdb/layout.ts';
import type {
  FlowAggregates,
  FlowGroup,
  FlowSubset,
  FlowTotals,
  HistogramBucket,
  Measure,
} from '../../storage/flow-store.ts';
import { readSettings } from '../../storage/settings.ts';
import type { Workspace } from '../../storage/workspace.ts';

const TOP_VALUE_COUNT = 6;
export const SUMMARY_FIELDS = ['start', 'bytes', 'verdict'];
const SEARCH_MEASURES: Measure[] = ['bytes', 'first', 'last'];

export interface SearchRange {
  from?: number | null;
  to?: number | null;
}

export interface SearchSummary {
  totals: FlowTotals;
  /** Flow counts by verdict over time. Null if no flow has a time. */
  timeline: { from: number; step: number; bucketCount: number; splitBy: 'verdict'; buckets: HistogramBucket[] } | null;
  /** By field. A field is absent if its values need another scan, for which the page then asks separately. */
  topValues: Partial<Record<string, FlowGroup[]>>;
}

/** The most frequent values of `field`, other than null, among the flows that match `where`. */
export function queryTopValues(flows: FlowAggregates, where: Query, field: string): Promise<FlowGroup[]> {
  return flows.groups({
    where: matchAll(where, { kind: 'exists', field }),
    by: [field],
    measures: [],
    limit: TOP_VALUE_COUNT,
  });
}

export async function summarizeSubset(
  db: Database,
  subset: FlowSubset,
  { where, range, facets, measures }: { where: Query; range: SearchRange; facets: string[]; measures: Measure[] },
): Promise<SearchSummary> {
  const queryTotalsAndTimeline = async (): Promise<Omit<SearchSummary, 'topValues'>> => {
    const totals = await subset.totals({ where, measures });
    if (totals.first === null || totals.last === null) return { totals, timeline: null };
    const timeFormatter = createTimeFormatter(readSettings(db).timeZone);
    const axis = {
      ...chooseTimeBuckets(range.from ?? totals.first, range.to ?? totals.last + 1, timeFormatter),
      splitBy: 'verdict' as const,
    };
    return { totals, timeline: { ...axis, buckets: await subset.histogram({ ...axis, where, origin: axis.from }) } };
  };
  const [summary, ...facetGroups] = await Promise.all([
    queryTotalsAndTimeline(),
    ...facets.map((field) => queryTopValues(subset, where, field)),
  ]);
  return { ...summary, topValues: Object.fromEntries(facets.map((field, index) => [field, facetGroups[index]])) };
}

/** Summarizes a selective search in one scan. A broad one omits its top values, so that its totals arrive first. */
export async function summarizeSearch(
  { db, flows }: Workspace,
  where: Query,
  range: SearchRange,
  facets: string[],
): Promise<SearchSummary> {
  const cheapFacets = facets.filter(isInScoreFile);
  await using subset = await flows.openSubset({ where, fields: [...SUMMARY_FIELDS, ...cheapFacets] });
  return await summarizeSubset(db, subset, {
    where: MATCH_ALL,
    range,
    facets: subset.isMaterialized ? cheapFacets : [],
    measures: SEARCH_MEASURES,
  });
}

import type { Verdict } from '../../shared/flows/verdicts.ts';
import { chooseTimeBuckets } from '../../shared/format/time-buckets.ts';
import { createTimeFormatter } from '../../shared/format/time.ts';
import { parseQuery } from '../../shared/query/parse.ts';
import { MATCH_ALL, matchAll, matchAny, matchTimeRange } from '../../shared/query/tree.ts';
import { computeSum } from '../../shared/sums.ts';
import type { FlowGroup, HistogramBucket } from '../../storage/flow-store.ts';
import { readSettings } from '../../storage/settings.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { findAlerts, listSuppressions, MATCH_FLAGGED } from '../alerts/index.ts';

const MAX_ROUTES = 2000;

export interface OverviewRequest {
  from?: number;
  to?: number;
  splitBy: 'verdict' | 'category';
  measure: 'flows' | 'bytes';
}

/** The flagged flows that share a host, a verdict and a category. */
export interface Route {
  host: string | null;
  verdict: Verdict;
  category: string | null;
  flows: number;
  bytes: number | null;
  last: number | null;
}

export interface Overview {
  /** Whatever the range. */
  hasFlows: boolean;
  flowCountInRange: number;
  verdicts: { verdict: Verdict; flows: number; bytes: number | null; hosts: number }[];
  flaggedHosts: number;
  sanctionedFlows: number;
  openAlerts: number;
  /** Null where no flow has a time. */
  timeline: {
    from: number;
    step: number;
    bucketCount: number;
    splitBy: OverviewRequest['splitBy'];
    buckets: HistogramBucket[];
  } | null;
  /** The largest first. */
  routes: Route[];
}

function toRoute({ key: [host, verdict, category], flows, bytes, last }: FlowGroup): Route {
  return { host, verdict, category, flows, bytes, last } as Route;
}

function countHosts(routes: Route[]): number {
  return new Set(routes.flatMap(({ host }) => host ?? [])).size;
}

function summarizeVerdicts(routes: Route[]): Overview['verdicts'] {
  const verdicts = Array.from(
    Map.groupBy(routes, ({ verdict }) => verdict),
    ([verdict, group]) => {
      const byteCounts = group.flatMap(({ bytes }) => bytes ?? []);
      const flows = computeSum(group.map((route) => route.flows));
      return { verdict, flows, bytes: byteCounts.length > 0 ? computeSum(byteCounts) : null, hosts: countHosts(group) };
    },
  );
  return verdicts.sort((a, b) => b.flows - a.flows || a.verdict.localeCompare(b.verdict));
}

/** Counts every flagged flow: closing, suppressing or sanctioning takes nothing off the overview. */
export async function readOverview({ db, flows }: Workspace, request: OverviewRequest): Promise<Overview> {
  const { splitBy, measure, ...range } = request;
  const where = matchAll(MATCH_FLAGGED, matchTimeRange(range));
  const sanctions = listSuppressions(db).filter(({ sanctioned }) => sanctioned);
  const sanctioned = matchAll(where, matchAny(...sanctions.map(({ query }) => parseQuery(query))));
  await using flagged = await flows.openSubset({ where, fields: ['host', 'verdict', 'category', 'start', 'bytes'] });
  const [{ flows: flowCountInRange, first, last }, groups, sanctionedFlows] = await Promise.all([
    flows.totals({ where: matchTimeRange(range), measures: ['first', 'last'] }),
    flagged.groups({
      where: MATCH_ALL,
      by: ['host', 'verdict', 'category'],
      order: measure,
      measures: ['bytes', 'last'],
    }),
    sanctions.length && flows.count({ where: sanctioned }),
  ]);
  const routes = groups.map(toRoute);
  const axis =
    first === null || last === null
      ? null
      : chooseTimeBuckets(range.from ?? first, range.to ?? last + 1, createTimeFormatter(readSettings(db).timeZone));
  return {
    hasFlows: flowCountInRange > 0 || (await flows.count({ where: MATCH_ALL })) > 0,
    flowCountInRange,
    verdicts: summarizeVerdicts(routes),
    flaggedHosts: countHosts(routes),
    sanctionedFlows,
    openAlerts: findAlerts(db, range).counts.open,
    timeline: axis && {
      ...axis,
      splitBy,
      buckets: await flagged.histogram({ where: MATCH_ALL, step: axis.step, origin: axis.from, splitBy }),
    },
    routes: routes.slice(0, MAX_ROUTES),
  };
}

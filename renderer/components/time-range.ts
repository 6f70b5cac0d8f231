import { useSearchParams } from 'react-router';
import { HOUR } from '../../main/shared/format/format.ts';
import type { TimeFormatter } from '../../main/shared/format/time.ts';

/** Epoch microseconds: `from` is inclusive and `to` is exclusive. An absent bound is unbounded. */
export interface TimeRange {
  from?: number;
  to?: number;
}

function setRangeParams(params: URLSearchParams, range: TimeRange): URLSearchParams {
  for (const bound of ['from', 'to'] as const) {
    if (range[bound] === undefined) params.delete(bound);
    else params.set(bound, String(range[bound]));
  }
  return params;
}

/** The screen's time range, stored in the URL so that links and Back preserve it. */
export function useTimeRange(): [TimeRange, (range: TimeRange) => void] {
  const [params, setParams] = useSearchParams();
  const [from, to] = ['from', 'to'].map((bound) => {
    const timeUs = Number(params.get(bound) ?? NaN);
    return Number.isFinite(timeUs) ? timeUs : undefined;
  });
  return [{ from, to }, (range) => setParams((previous) => setRangeParams(previous, range))];
}

export function createLink(route: string, params: Record<string, string>, range: TimeRange = {}): string {
  const search = String(setRangeParams(new URLSearchParams(params), range));
  return search ? `${route}?${search}` : route;
}

/** Returns the route of the Hunt screen for `query`. */
export function createHuntLink(query: string, range: TimeRange = {}): string {
  return createLink('/hunt', { q: query }, range);
}

export function describeTimeRange({ from, to }: TimeRange, timeFormatter: TimeFormatter): string {
  if (from === undefined) return to === undefined ? 'All time' : `Before ${timeFormatter.format(to)}`;
  if (to === undefined) return `Since ${timeFormatter.format(from, 'minute')}`;
  const [start, end] = [from, to].map((timeUs) => timeFormatter.format(timeUs, to - from < HOUR ? 'second' : 'minute'));
  return `${start} – ${end.replace(`${timeFormatter.format(from, 'day')} `, '')}`;
}

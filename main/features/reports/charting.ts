import { type Verdict, VERDICT_COLORS, VERDICT_TITLES, VERDICTS } from '../../shared/flows/verdicts.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../../shared/format/format.ts';
import { type TimeFormatter, toMicros, toZonedDateTime } from '../../shared/format/time.ts';
import type { Block, Chart } from './model.ts';

const MAX_COLUMNS = 40;
const MAX_BARS = 10;
const BUCKET_STEPS: [unit: number, name: string, multiples: number[]][] = [
  [SECOND, 'second', [1, 5, 10, 30]],
  [MINUTE, 'minute', [1, 2, 5, 10, 30]],
  [HOUR, 'hour', [1, 3, 6, 12]],
  [DAY, 'day', [1, 7, 30, 90, 365, 3650, 36_500]],
];

/** One counted item. `key` is its time or category. */
export interface ChartPoint<Key> {
  key: Key;
  verdict: Verdict;
}

function buildSeries(points: ChartPoint<number>[], length: number): Chart['series'] {
  const groups = Map.groupBy(points, ({ verdict }) => verdict);
  return VERDICTS.filter((verdict) => groups.has(verdict)).map((verdict) => {
    const values = new Array<number>(length).fill(0);
    for (const { key } of groups.get(verdict) ?? []) values[key]++;
    return { name: VERDICT_TITLES[verdict], color: VERDICT_COLORS[verdict], values };
  });
}

/** A histogram with round bucket sizes, aligned to midnight in the report's zone. */
export function createTimeChart(subject: string, points: ChartPoint<number>[], timeFormatter: TimeFormatter): Block[] {
  if (points.length === 0) return [];
  const times = Float64Array.from(points, ({ key }) => key).sort();
  const first = times[0];
  const last = times[times.length - 1];
  const steps = BUCKET_STEPS.flatMap(([unit, name, multiples]) =>
    multiples.map((count) => ({ size: unit * count, count, name })),
  );
  const {
    size: bucketUs,
    count,
    name,
  } = steps.find((step) => (last - first) / step.size < MAX_COLUMNS) ?? steps[steps.length - 1];
  const midnight = toMicros(toZonedDateTime(first, timeFormatter.zone).startOfDay());
  const origin = first - ((first - midnight) % bucketUs);
  const length = Math.floor((last - origin) / bucketUs) + 1;
  if (length < 2) return [];
  const day = timeFormatter.format(first, 'day');
  const isOneDay = day === timeFormatter.format(last, 'day');
  // Formatting noon gives the correct date on both sides of a daylight-saving change.
  const formatLabel = (time: number): string =>
    bucketUs >= DAY
      ? timeFormatter.format(time + DAY / 2, 'day')
      : timeFormatter.format(time, bucketUs < MINUTE ? 'second' : 'minute');
  return [
    {
      type: 'chart',
      layout: 'columns',
      title: `${subject} in each ${count > 1 ? `${count} ${name}s` : name}${isOneDay ? ` of ${day}` : ''} (${timeFormatter.zone})`,
      axis: 'From',
      labels: Array.from({ length }, (_, index) =>
        formatLabel(origin + index * bucketUs).slice(isOneDay ? day.length + 1 : 0),
      ),
      series: buildSeries(
        points.map(({ key, verdict }) => ({ key: Math.floor((key - origin) / bucketUs), verdict })),
        length,
      ),
    },
  ];
}

/** A bar for each of the MAX_BARS most frequent keys. */
export function createBarChart(title: string, axis: string, points: ChartPoint<string>[]): Block[] {
  const groups = [...Map.groupBy(points, ({ key }) => key)].sort((a, b) => b[1].length - a[1].length);
  if (groups.length < 2) return [];
  const topGroups = groups.slice(0, MAX_BARS);
  const indexedPoints = topGroups.flatMap(([, group], key) => group.map(({ verdict }) => ({ key, verdict })));
  return [
    {
      type: 'chart',
      layout: 'bars',
      title: groups.length > MAX_BARS ? `${title} (the first ${MAX_BARS} of ${groups.length})` : title,
      axis,
      labels: topGroups.map(([key]) => key),
      series: buildSeries(indexedPoints, topGroups.length),
    },
  ];
}

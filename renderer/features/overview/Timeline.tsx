import { type Palette, useTheme } from '@mui/material';
import { type ReactNode, useMemo } from 'react';
import { useNavigate } from 'react-router';
import type { Overview } from '../../../main/features/overview/overview.ts';
import { type Verdict, VERDICT_TITLES } from '../../../main/shared/flows/verdicts.ts';
import { formatBytes } from '../../../main/shared/format/format.ts';
import { printEqualityTerm } from '../../../main/shared/query/print.ts';
import { type Histogram, TimeHistogram } from '../../components/charts/TimeHistogram.tsx';
import { createHuntLink, type TimeRange } from '../../components/time-range.ts';
import { getCategoryColor } from './category-color.ts';
import { FLAGGED_QUERY, formatCategory, type Measure, sumByKey } from './measures.ts';

type TimelineData = NonNullable<Overview['timeline']>;

interface TimelineProps {
  timeline: TimelineData;
  measure: Measure;
  range: TimeRange;
  onZoom: (range: TimeRange) => void;
}

export function createHistogram(
  { from, step, bucketCount, buckets, splitBy }: TimelineData,
  measure: Measure,
  palette: Palette,
): Histogram & { queries: string[] } {
  const keys = sumByKey(buckets, measure, ({ key }) => key as string | null).map(([key]) => key);
  const series = keys.map((key) => {
    const counts = new Array<number>(bucketCount).fill(0);
    for (const bucket of buckets)
      if (bucket.key === key) counts[Math.round((bucket.start - from) / step)] = bucket[measure] ?? 0;
    return splitBy === 'verdict'
      ? { name: VERDICT_TITLES[key as Verdict], color: palette.verdict[key as Verdict], counts }
      : { name: formatCategory(key), color: getCategoryColor(palette, key), counts };
  });
  const queries = keys.map((key) =>
    splitBy === 'verdict' ? printEqualityTerm(splitBy, key) : `${printEqualityTerm(splitBy, key)} AND ${FLAGGED_QUERY}`,
  );
  return { from, step, series, queries, format: measure === 'bytes' ? formatBytes : undefined };
}

/** The first and last bars may extend beyond the range, but count only the flows inside it. */
function intersectRanges(barRange: TimeRange, { from = -Infinity, to = Infinity }: TimeRange): TimeRange {
  return { from: Math.max(barRange.from ?? from, from), to: Math.min(barRange.to ?? to, to) };
}

export function Timeline({ timeline, measure, range, onZoom }: TimelineProps): ReactNode {
  const { palette } = useTheme();
  const navigate = useNavigate();
  const histogram = useMemo(() => createHistogram(timeline, measure, palette), [timeline, measure, palette]);
  return (
    <TimeHistogram
      histogram={histogram}
      label={`Flagged ${measure} over time, by ${timeline.splitBy}`}
      onBarClick={(barRange, seriesIndex) =>
        navigate(createHuntLink(histogram.queries[seriesIndex], intersectRanges(barRange, range)))
      }
      onBrush={onZoom}
    />
  );
}

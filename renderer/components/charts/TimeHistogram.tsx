import type { EChartsOption } from 'echarts';
import { type ReactNode, useMemo } from 'react';
import { DAY, formatCompact, formatCount, formatDuration, MINUTE } from '../../../main/shared/format/format.ts';
import type { TimeFormatter } from '../../../main/shared/format/time.ts';
import type { TimeRange } from '../time-range.ts';
import { useTimeFormatter } from '../Time.tsx';
import { Chart } from './Chart.tsx';

/** Stacked counts: `counts[i]` covers `step` microseconds from `from + i * step`. */
export interface Histogram {
  from: number;
  step: number;
  series: { name: string; color: string; counts: number[] }[];
  /** Formats values that are not plain counts, such as bytes. */
  format?: (amount: number) => string;
}

interface TimeHistogramProps {
  /** Must be memoised: a new object redraws the chart. */
  histogram: Histogram;
  label: string;
  height?: number | string;
  onBarClick?: (range: TimeRange, seriesIndex: number) => void;
  onBrush?: (range: TimeRange) => void;
}

function formatTick(timeUs: number, step: number, span: number, timeFormatter: TimeFormatter): string {
  if (step >= 90 * DAY) return timeFormatter.format(timeUs, 'day').slice(0, '2000-01'.length);
  if (step >= DAY) return timeFormatter.format(timeUs, 'day');
  if (span > DAY) return timeFormatter.format(timeUs, 'minute').slice('2000-'.length);
  return timeFormatter.format(timeUs, step < MINUTE ? 'second' : 'minute').slice('2000-01-01 '.length);
}

function createHistogramOption(
  { from, step, series, format = formatCompact }: Histogram,
  timeFormatter: TimeFormatter,
): EChartsOption {
  const ticks = series[0]?.counts.map((_, barIndex, counts) =>
    formatTick(from + barIndex * step, step, counts.length * step, timeFormatter),
  );
  return {
    grid: { top: 30 },
    legend: { top: 0, left: 0, padding: [2, 4] },
    tooltip: { trigger: 'axis', axisPointer: { type: 'shadow' } },
    xAxis: {
      type: 'category',
      data: ticks,
      axisLabel: { padding: [0, 12], interval: Math.floor((ticks?.length ?? 0) / 8) },
    },
    yAxis: { type: 'value', minInterval: 1, splitNumber: 3, axisLabel: { formatter: format } },
    series: series.map(({ name, color, counts }) => ({
      type: 'bar',
      name,
      color,
      stack: 'all',
      data: counts.map((count) => count || null),
      barCategoryGap: '22%',
      barMaxWidth: 32,
      barMinHeight: 2,
    })),
  };
}

export function TimeHistogram({ histogram, label, height, onBarClick, onBrush }: TimeHistogramProps): ReactNode {
  const timeFormatter = useTimeFormatter();
  const option = useMemo(() => createHistogramOption(histogram, timeFormatter), [histogram, timeFormatter]);
  const { from, step, series, format = formatCount } = histogram;
  const getBarRange = (firstIndex: number, lastIndex: number): TimeRange => ({
    from: from + firstIndex * step,
    to: from + (lastIndex + 1) * step,
  });
  return (
    <Chart
      option={option}
      label={label}
      height={height}
      getTooltipLines={({ dataIndex }) => [
        `${timeFormatter.format(from + dataIndex * step)} + ${formatDuration(step)}`,
        ...series
          .filter(({ counts }) => counts[dataIndex])
          .map(({ name, counts }) => `${name}: ${format(counts[dataIndex])}`),
      ]}
      onClick={({ dataIndex, seriesIndex = 0 }) => onBarClick?.(getBarRange(dataIndex, dataIndex), seriesIndex)}
      onBrush={onBrush && ((firstIndex, lastIndex) => onBrush(getBarRange(firstIndex, lastIndex)))}
    />
  );
}

import { useTheme } from '@mui/material';
import type { EChartsOption } from 'echarts';
import { type ReactNode, useMemo } from 'react';
import { Chart } from '../../../components/charts/Chart.tsx';
import { formatMetricDecimal } from '../metric-format.ts';

export interface Plot {
  label: string;
  /** The names of the axes. */
  x: string;
  y: string;
  /** Both axes run from 0 to 1. */
  isSquare?: boolean;
  lines: { name: string; points: number[][] }[];
}

const LEGEND_ITEMS_PER_ROW = 3;
const LEGEND_ROW_HEIGHT = 22;
const PLOT_HEIGHT = 230;

function buildChartOption({ x, y, isSquare, lines }: Plot, colorCount: number, legendHeight: number): EChartsOption {
  const axis = { type: 'value', nameLocation: 'middle', ...(isSquare && { min: 0, max: 1 }) } as const;
  return {
    legend: { bottom: 0, padding: 0, itemGap: 10, textStyle: { width: 100, overflow: 'truncate' } },
    grid: { bottom: legendHeight },
    xAxis: { min: 1, max: 'dataMax', minInterval: isSquare ? 0 : 1, ...axis, name: x },
    yAxis: { ...axis, name: y, scale: true },
    series: lines.map(({ name, points }, index) => ({
      type: 'line',
      name,
      data: points,
      symbol: 'circle',
      symbolSize: 2,
      lineStyle: { width: 1.75, type: index < colorCount ? 'solid' : 'dashed' },
      emphasis: { focus: 'series' },
    })),
  };
}

/** The caller must memoize `plot`. */
export function LineChart({ plot }: { plot: Plot }): ReactNode {
  const colorCount = useTheme().palette.series.length;
  const legendHeight = Math.ceil(plot.lines.length / LEGEND_ITEMS_PER_ROW) * LEGEND_ROW_HEIGHT;
  const option = useMemo(() => buildChartOption(plot, colorCount, legendHeight), [plot, colorCount, legendHeight]);
  return (
    <Chart
      option={option}
      label={plot.label}
      height={PLOT_HEIGHT + legendHeight}
      getTooltipLines={({ seriesName = '', value }) => {
        const [x, y] = value as number[];
        return [
          seriesName,
          `${plot.x}: ${plot.isSquare ? formatMetricDecimal(x) : x}`,
          `${plot.y}: ${formatMetricDecimal(y)}`,
        ];
      }}
    />
  );
}

import { Table, TableBody, TableCell, TableRow, useTheme } from '@mui/material';
import type { EChartsOption } from 'echarts';
import { type ReactNode, useMemo } from 'react';
import type { CurvePoint } from '../../../../main/detection/training/simulate.ts';
import { STRATEGY_NAMES, STRATEGY_TITLES } from '../../../../main/shared/api/labels.ts';
import { formatCount, formatPercent, pluralize } from '../../../../main/shared/format/format.ts';
import { Chart, type ChartItem } from '../../../components/charts/Chart.tsx';
import { Panel } from '../../../components/Panel.tsx';
import { TableHeader } from '../../../components/TableHeader.tsx';

const SYMBOLS = ['circle', 'rect', 'triangle', 'diamond', 'emptyCircle', 'emptyRect'];
const COLUMN_TITLES = ['Strategy', 'Labels', 'Accuracy', 'Macro F1', 'Classes found'];

function buildChartOption(curves: CurvePoint[][], colors: string[]): EChartsOption {
  return {
    grid: { top: 30, right: 16 },
    legend: { top: 0, right: 0 },
    xAxis: { type: 'value', name: 'Labels', nameLocation: 'middle', splitLine: { show: false } },
    yAxis: { type: 'value', scale: true, axisLabel: { formatter: (fraction: number) => formatPercent(fraction) } },
    series: curves.map((points) => {
      const index = STRATEGY_NAMES.indexOf(points[0].strategy);
      const data = points.map(({ labelCount, accuracy }) => [labelCount, accuracy]);
      return {
        type: 'line',
        name: STRATEGY_TITLES[points[0].strategy],
        color: colors[index],
        symbol: SYMBOLS[index],
        symbolSize: 6,
        data,
      };
    }),
  };
}

export function StrategyCurves({ points, isRandomSplit }: { points: CurvePoint[]; isRandomSplit: boolean }): ReactNode {
  const { series } = useTheme().palette;
  const curves = useMemo(() => [...Map.groupBy(points, ({ strategy }) => strategy).values()], [points]);
  const option = useMemo(() => buildChartOption(curves, series), [curves, series]);
  const formatTooltip = ({ seriesName = '', seriesIndex = 0, dataIndex }: ChartItem): string[] => {
    const { labelCount, accuracy } = curves[seriesIndex][dataIndex];
    return [seriesName, `${formatPercent(accuracy, 1)} with ${pluralize(labelCount, 'label')}`];
  };
  const subtitle = isRandomSplit
    ? 'One run, on a random 30% of the rows. Other captures would score lower'
    : 'One run, on the test file';
  return (
    <Panel title="Accuracy by label count" subtitle={subtitle}>
      <Chart
        option={option}
        label="Accuracy of each strategy by number of labels"
        height={320}
        getTooltipLines={formatTooltip}
      />
      <Table aria-label="Last round">
        <TableHeader titles={COLUMN_TITLES} numericTitles={COLUMN_TITLES.slice(1)} />
        <TableBody>
          {curves
            .map((curve) => curve[curve.length - 1])
            .map(({ strategy, labelCount, accuracy, macroF1, classesFound }) => (
              <TableRow key={strategy}>
                <TableCell>{STRATEGY_TITLES[strategy]}</TableCell>
                {[formatCount(labelCount), formatPercent(accuracy, 1), formatPercent(macroF1, 1), classesFound].map(
                  (cell, index) => (
                    <TableCell key={index} align="right">
                      {cell}
                    </TableCell>
                  ),
                )}
              </TableRow>
            ))}
        </TableBody>
      </Table>
    </Panel>
  );
}

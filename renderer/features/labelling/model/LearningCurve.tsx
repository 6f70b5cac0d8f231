import { alpha, type Palette, Typography, useTheme } from '@mui/material';
import type { EChartsOption } from 'echarts';
import { type ReactNode, useDeferredValue, useMemo } from 'react';
import type { LabelReview } from '../../../../main/features/labelling/review.ts';
import { formatPercent, pluralize } from '../../../../main/shared/format/format.ts';
import { Chart } from '../../../components/charts/Chart.tsx';

const TREND_MESSAGES: Record<LabelReview['trend'], string> = {
  rising: 'More labels are still helping.',
  flat: 'More labels have stopped helping on everyday flows, though they may still find rare ones.',
  unclear: 'The sample is too small to tell whether more labels help.',
};

function buildChartOption(
  { steps, detectionAccuracy }: LabelReview,
  palette: Palette,
  isLarge: boolean,
): EChartsOption {
  const band = { type: 'line', stack: 'band', symbol: 'none', silent: true, lineStyle: { opacity: 0 } } as const;
  const { main } = palette.primary;
  const baseline =
    detectionAccuracy === null
      ? []
      : [0, steps[steps.length - 1].labelCount].map((labels) => [labels, detectionAccuracy]);
  return {
    grid: { top: isLarge ? 28 : 8, right: 14 },
    legend: {
      show: isLarge,
      top: 0,
      right: 0,
      data: ['Your labels’ model', ...(detectionAccuracy === null ? [] : ['Detection when you labelled'])],
    },
    xAxis: {
      type: 'value',
      max: 'dataMax',
      minInterval: 1,
      splitNumber: isLarge ? 6 : 3,
      splitLine: { show: false },
      ...(isLarge && { name: 'Labels trained on', nameLocation: 'middle' }),
    },
    yAxis: {
      type: 'value',
      min: 0,
      max: 1,
      interval: isLarge ? 0.2 : 0.5,
      axisLabel: { formatter: (fraction: number) => formatPercent(fraction) },
    },
    series: [
      { ...band, data: steps.map(({ labelCount, low }) => [labelCount, low]) },
      {
        ...band,
        data: steps.map(({ labelCount, low, high }) => [labelCount, high - low]),
        areaStyle: { color: alpha(main, 0.2) },
      },
      {
        type: 'line',
        name: 'Detection when you labelled',
        data: baseline,
        symbol: 'none',
        silent: true,
        color: palette.text.secondary,
        lineStyle: { type: 'dashed', width: 1 },
      },
      {
        type: 'line',
        name: 'Your labels’ model',
        data: steps.map(({ labelCount, accuracy }) => [labelCount, accuracy]),
        color: main,
        symbol: 'circle',
        symbolSize: isLarge ? 7 : 4,
      },
    ],
  };
}

function CurveChart({ review, isLarge }: { review: LabelReview; isLarge: boolean }): ReactNode {
  const { palette } = useTheme();
  const option = useMemo(() => buildChartOption(review, palette, isLarge), [review, palette, isLarge]);
  const formatTooltip = ({ dataIndex }: { dataIndex: number }): string[] => {
    const { labelCount, accuracy, low, high } = review.steps[dataIndex];
    return [
      pluralize(labelCount, 'label'),
      `${formatPercent(accuracy)} correct (${formatPercent(low)} to ${formatPercent(high)})`,
    ];
  };
  return (
    <Chart
      option={option}
      label="Accuracy by number of labels"
      height={isLarge ? 280 : 120}
      getTooltipLines={formatTooltip}
    />
  );
}

/** Holdout accuracy by label count, with its 95% confidence interval. */
export function LearningCurve({
  review: latestReview,
  isLarge = false,
}: {
  review: LabelReview | undefined;
  isLarge?: boolean;
}): ReactNode {
  const review = useDeferredValue(latestReview);
  const firstStep = review?.steps.at(0);
  const lastStep = review?.steps.at(-1);
  if (!review || !firstStep || !lastStep) {
    return (
      <Typography variant="body2" color="textSecondary">
        Some flows in the queue are drawn at random and never trained on. The curve begins once one has a label.
      </Typography>
    );
  }
  return (
    <div>
      <Typography variant="body2" sx={{ mb: 0.5 }}>
        <Typography component="b" sx={{ fontSize: 20, fontWeight: 600 }}>
          {formatPercent(lastStep.accuracy)}
        </Typography>{' '}
        correct on {pluralize(review.holdoutCount, 'holdout flow')}
      </Typography>
      <CurveChart review={review} isLarge={isLarge} />
      <Typography variant="body2" color="textSecondary" sx={{ mt: 0.5 }}>
        Likely {formatPercent(lastStep.low)} to {formatPercent(lastStep.high)}. It began at{' '}
        {formatPercent(firstStep.accuracy)}. {TREND_MESSAGES[review.trend]}
      </Typography>
    </div>
  );
}

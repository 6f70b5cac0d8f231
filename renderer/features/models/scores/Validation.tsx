import { Stack, Typography } from '@mui/material';
import { type ReactNode, useState } from 'react';
import type { ClassScores, Scores } from '../../../../main/ml/evaluation/scores.ts';
import { formatCount } from '../../../../main/shared/format/format.ts';
import { SegmentedControl } from '../../../components/forms/SegmentedControl.tsx';
import { Panel } from '../../../components/Panel.tsx';
import { formatMetricDecimal, formatMetricPercent, METRIC_FORMATTERS } from '../metric-format.ts';
import { AccuracyCards, type ValidationProps } from './AccuracyCards.tsx';
import { ConfusionMatrix } from './ConfusionMatrix.tsx';
import { CurvePanels } from './CurvePanels.tsx';
import { MetricTable } from './MetricTable.tsx';

const ERROR_RATE_TITLES = ['False pos.', 'False neg.'];

function formatErrorRates(scores: ClassScores | null): string[] {
  return [formatMetricPercent(scores?.falsePositiveRate), formatMetricPercent(scores?.falseNegativeRate)];
}

function buildClassRow(scores: ClassScores): string[] {
  const { name, rowCount, precision, recall, f1, kappa, curves } = scores;
  const metrics = [
    ...[precision, recall].map(formatMetricPercent),
    ...[f1, kappa, curves?.auc].map(formatMetricDecimal),
  ];
  return [name, formatCount(rowCount), ...metrics, ...formatErrorRates(scores)];
}

function OverallMetrics({ splits }: { splits: [string, Scores][] }): ReactNode {
  const hasDetectionScores = splits.some(([, { detection }]) => detection);
  const rows = splits.map(([title, scores]) => [
    title,
    ...Object.values(METRIC_FORMATTERS).map((formatMetric) => formatMetric(scores)),
    ...(hasDetectionScores ? formatErrorRates(scores.detection) : []),
  ]);
  const errorRateNote = hasDetectionScores ? ' The two error rates ask only whether a flow is flagged.' : '';
  return (
    <Panel
      title="Metrics"
      subtitle={`Precision, recall, F1 and AUC are means over the classes.${errorRateNote}`}
      disablePadding
    >
      <MetricTable
        titles={['Scored on', ...Object.keys(METRIC_FORMATTERS), ...(hasDetectionScores ? ERROR_RATE_TITLES : [])]}
        rows={rows}
      />
    </Panel>
  );
}

/** All validation metrics of one model stage. */
export function Validation(props: ValidationProps): ReactNode {
  const scoresByTitle = {
    'Test table': props.test?.scores,
    'Unseen data': props.groupCvScores,
    'Random split': props.randomSplitScores,
  };
  const splits = Object.entries(scoresByTitle).flatMap(([title, scores]): [string, Scores][] =>
    scores ? [[title, scores]] : [],
  );
  const [selectedSplit, setSelectedSplit] = useState<string>();
  if (splits.length === 0) return <AccuracyCards {...props} />;
  const [split, scores] = splits.find(([title]) => title === selectedSplit) ?? splits[0];
  return (
    <>
      <AccuracyCards {...props} />
      <OverallMetrics splits={splits} />
      <Stack direction="row" sx={{ alignItems: 'center', gap: 1.5, mt: 1 }}>
        <Typography variant="h2">In detail, on</Typography>
        <SegmentedControl
          label="Scored on"
          options={splits.map(([title]) => title)}
          value={split}
          onChange={setSelectedSplit}
        />
      </Stack>
      <Panel title="By class" subtitle="Each class against the rest" disablePadding>
        <MetricTable
          titles={['Class', 'Rows', 'Precision', 'Recall', 'F1', 'Kappa', 'AUC', ...ERROR_RATE_TITLES]}
          rows={scores.classes.map(buildClassRow)}
        />
      </Panel>
      <ConfusionMatrix scores={scores} />
      <CurvePanels classes={scores.classes} />
    </>
  );
}

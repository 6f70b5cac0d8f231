import { type ReactNode, useMemo } from 'react';
import type { StageCard } from '../../../../main/detection/training/model.ts';
import { LineChart, type Plot } from './LineChart.tsx';
import { PanelGrid } from './PanelGrid.tsx';

type Epochs = StageCard['epochs'];

type MetricName = keyof Epochs[number];

function buildPlot(epochs: Epochs, axisTitle: string, trainingMetric: MetricName, validationMetric: MetricName): Plot {
  const lines = Object.entries({ 'Training rows': trainingMetric, 'Validation rows': validationMetric })
    .filter(([, metric]) => metric in epochs[0])
    .map(([name, metric]) => ({ name, points: epochs.map((metrics) => [metrics.epoch, metrics[metric] ?? NaN]) }));
  return { label: `${axisTitle} by epoch`, x: 'Epoch', y: axisTitle, lines };
}

export function LossCurves({ epochs }: { epochs: Epochs }): ReactNode {
  const plots = useMemo(
    () => [
      buildPlot(epochs, 'Loss', 'loss', 'validationLoss'),
      buildPlot(epochs, 'Accuracy', 'accuracy', 'validationAccuracy'),
    ],
    [epochs],
  );
  return (
    <PanelGrid>
      {plots.map((plot) => (
        <LineChart key={plot.y} plot={plot} />
      ))}
    </PanelGrid>
  );
}

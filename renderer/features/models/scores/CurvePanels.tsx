import { type ReactNode, useMemo } from 'react';
import type { ClassScores } from '../../../../main/ml/evaluation/scores.ts';
import { Panel } from '../../../components/Panel.tsx';
import { LineChart, type Plot } from './LineChart.tsx';
import { PanelGrid } from './PanelGrid.tsx';

const MAX_CURVES = 16;
const CURVES = [
  { curve: 'roc', label: 'ROC curves', x: 'False positive rate', y: 'True positive rate' },
  { curve: 'precisionRecall', label: 'Precision and recall', x: 'Recall', y: 'Precision' },
] as const;

function buildPlots(classes: ClassScores[]): Plot[] {
  const largest = classes.toSorted((a, b) => b.rowCount - a.rowCount).slice(0, MAX_CURVES);
  return CURVES.map(({ curve, ...labels }) => ({
    ...labels,
    isSquare: true,
    lines: largest.flatMap(({ name, curves }) => (curves ? { name, points: curves[curve] } : [])),
  }));
}

export function CurvePanels({ classes }: { classes: ClassScores[] }): ReactNode {
  const plots = useMemo(() => buildPlots(classes), [classes]);
  return (
    <PanelGrid>
      {plots.map((plot) => (
        <Panel
          key={plot.label}
          title={plot.label}
          subtitle={classes.length > MAX_CURVES && `The ${MAX_CURVES} largest classes`}
        >
          <LineChart plot={plot} />
        </Panel>
      ))}
    </PanelGrid>
  );
}

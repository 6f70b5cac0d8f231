import ScoresIcon from '@mui/icons-material/QueryStats';
import { Alert } from '@mui/material';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useMemo } from 'react';
import type { FewShotScore } from '../../../../main/features/images/recognition/episodes.ts';
import { api, createJobQueryOptions } from '../../../bridge/api.ts';
import { EmptyState } from '../../../components/EmptyState.tsx';
import { Panel } from '../../../components/Panel.tsx';
import { formatMetricDecimal, formatMetricPercent } from '../../models/metric-format.ts';
import { LineChart, type Plot } from '../../models/scores/LineChart.tsx';
import { MetricTable } from '../../models/scores/MetricTable.tsx';
import { PanelGrid } from '../../models/scores/PanelGrid.tsx';
import { PanelColumn } from '../PanelColumn.tsx';

const formatEpisodeConfig = ({ ways, shots }: FewShotScore): string => `${ways}-way ${shots}-shot`;

function buildRocPlot(scores: FewShotScore[]): Plot {
  const lines = scores.flatMap((score) =>
    score.curves ? { name: formatEpisodeConfig(score), points: score.curves.roc } : [],
  );
  return { label: 'ROC curves', x: 'False positive rate', y: 'True positive rate', isSquare: true, lines };
}

export function ScoresTab(): ReactNode {
  const { data: scores, error } = useQuery(createJobQueryOptions(api.imageClassification.scores, undefined));
  const classifierConfig = useQuery(api.imageClassification.config.queryOptions()).data;
  const plot = useMemo(() => buildRocPlot(scores ?? []), [scores]);
  if (!scores?.length) {
    return (
      <EmptyState icon={ScoresIcon} title={error?.message ?? (scores ? 'Too few examples to score' : 'Scoring…')}>
        A score shows the network a few of your examples and asks about the rest. It needs two categories with two
        examples each.
      </EmptyState>
    );
  }
  return (
    <PanelColumn>
      <Alert severity={classifierConfig?.usesSiameseNetwork ? 'warning' : 'info'} role="note">
        N-way K-shot: K examples of each of N categories are shown, and your other examples are asked about.{' '}
        {classifierConfig?.usesSiameseNetwork
          ? "The paper's network was trained on these very examples, so it will do worse on other images."
          : 'Examples that you picked tend to be clearer than the rest, so expect somewhat less.'}
      </Alert>
      <PanelGrid>
        <Panel disablePadding title="Accuracy" subtitle="Means over random draws">
          <MetricTable
            titles={['Test', 'Classification', 'Same or different', 'AUC']}
            rows={scores.map((score) => [
              formatEpisodeConfig(score),
              formatMetricPercent(score.accuracy),
              formatMetricPercent(score.pairAccuracy),
              formatMetricDecimal(score.curves?.auc),
            ])}
          />
        </Panel>
        {plot.lines.length > 0 && (
          <Panel title="ROC curves" subtitle="Whether two images are of one category">
            <LineChart plot={plot} />
          </Panel>
        )}
      </PanelGrid>
    </PanelColumn>
  );
}

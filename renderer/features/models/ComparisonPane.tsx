import { Button, Link, Typography } from '@mui/material';
import { useSuspenseQueries } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import type { ComparedModel } from '../../../main/detection/training/compare.ts';
import type { Comparison } from '../../../main/features/models/comparisons.ts';
import { formatDuration, SECOND } from '../../../main/shared/format/format.ts';
import { api, client } from '../../bridge/api.ts';
import { Panel } from '../../components/Panel.tsx';
import { Time } from '../../components/Time.tsx';
import { useUndoableAction } from '../../components/use-action.ts';
import { formatMetricDecimal, formatMetricPercent, METRIC_FORMATTERS } from './metric-format.ts';
import { Notes } from './Notes.tsx';
import { PaneHeader } from './PaneHeader.tsx';
import { MetricTable } from './scores/MetricTable.tsx';
import { Validation } from './scores/Validation.tsx';

const SIGNIFICANCE_LEVEL = 0.05;
/** With fewer folds, even a model that wins every fold cannot reach `SIGNIFICANCE_LEVEL`. */
const MIN_FOLD_COUNT = 6;

function formatSignificance({ pValue }: ComparedModel, rank: number): string {
  if (rank === 0) return 'Best';
  if (pValue === null) return '–';
  return `${pValue < SIGNIFICANCE_LEVEL ? 'Differs' : 'Not proven'}, ${pValue < 0.001 ? 'p < 0.001' : `p = ${formatMetricDecimal(pValue)}`}`;
}

export function ComparisonPane({ comparison }: { comparison: Comparison }): ReactNode {
  const { id, source, target, groupedBy, madeAt } = comparison;
  const [{ data: comparedModels }, { data: kinds }] = useSuspenseQueries({
    queries: [api.training.comparedModels.queryOptions({ id }), api.training.kinds.queryOptions()],
  });
  const [selectedIndex, setSelectedIndex] = useState(0);
  const perform = useUndoableAction();
  if (comparedModels.length === 0) return null;
  const titles = comparedModels.map((model) => kinds.find(({ kind }) => kind === model.kind)?.title);
  const [{ groupCvScores, rankingScores }] = comparedModels;
  const foldCount = rankingScores.folds.length;
  const rows = comparedModels.map((model, rank) => [
    <Link key="kind" component="button" onClick={() => setSelectedIndex(rank)} sx={{ textAlign: 'left' }}>
      {titles[rank]}
    </Link>,
    model.groupCvScores
      ? `${formatMetricPercent(model.groupCvScores.accuracy)} ± ${(100 * model.groupCvScores.standardDeviation).toFixed(1)}`
      : '–',
    formatMetricPercent(model.randomSplitScores?.accuracy),
    ...['F1', 'Kappa', 'AUC'].map((metric) => METRIC_FORMATTERS[metric](model.rankingScores)),
    formatDuration(model.seconds * SECOND),
    formatSignificance(model, rank),
  ]);
  const removeButton = <Button onClick={() => perform(client.training.removeComparison.mutate({ id }))}>Remove</Button>;
  return (
    <>
      <PaneHeader title={`${comparedModels.length} models for ${target}`} actions={removeButton}>
        On the same {foldCount} folds of {source}. Compared <Time timeUs={madeAt} precision="minute" />
      </PaneHeader>
      {foldCount < MIN_FOLD_COUNT && (
        <Notes
          notes={[`With ${foldCount} folds the Wilcoxon test cannot prove any difference: it needs ${MIN_FOLD_COUNT}.`]}
        />
      )}
      <Panel
        title="Ranking"
        subtitle={`By accuracy on ${groupCvScores ? `unseen ${groupedBy}` : 'random folds'}. Under p = ${SIGNIFICANCE_LEVEL}, a model differs from the best.`}
        disablePadding
      >
        <MetricTable
          titles={['Model', 'Unseen', 'Random split', 'F1', 'Kappa', 'AUC', 'Time', 'Wilcoxon']}
          rows={rows}
          selectedIndex={selectedIndex}
        />
      </Panel>
      <Typography variant="h6" component="h2" sx={{ mt: 1 }}>
        {titles[selectedIndex]}
      </Typography>
      <Validation {...comparedModels[selectedIndex]} groupedBy={groupedBy} />
    </>
  );
}

import { Paper, Typography } from '@mui/material';
import type { ReactNode } from 'react';
import type { StageCard } from '../../../../main/detection/training/model.ts';
import type { GroupCvScores, HoldoutScores } from '../../../../main/detection/training/validate.ts';
import type { Scores } from '../../../../main/ml/evaluation/scores.ts';
import { pluralize } from '../../../../main/shared/format/format.ts';
import { formatMetricPercent } from '../metric-format.ts';
import { PanelGrid } from './PanelGrid.tsx';

export interface ValidationProps extends Pick<StageCard, 'groupCvScores' | 'randomSplitScores'> {
  groupedBy: string;
  /** Scores on a test table that the user selected. */
  test?: { source: string; scores: Scores };
}

interface AccuracyCardProps {
  title: string;
  accuracy: number | undefined;
  isPrimary?: boolean;
  lines: string[];
}

function AccuracyCard({ title, accuracy, isPrimary = false, lines }: AccuracyCardProps): ReactNode {
  return (
    <Paper
      component="section"
      aria-label={title}
      variant="outlined"
      sx={{ p: 1.5, borderRadius: '8px', overflowWrap: 'anywhere', ...(isPrimary && { borderColor: 'primary.main' }) }}
    >
      <Typography variant="h2">{title}</Typography>
      <Typography variant="h4" component="p" color={isPrimary ? 'primary' : 'textSecondary'} sx={{ my: 0.75 }}>
        {accuracy === undefined ? 'Not measured' : formatMetricPercent(accuracy)}
      </Typography>
      {lines.map((line) => (
        <Typography key={line} variant="body2" color="textSecondary">
          {line}
        </Typography>
      ))}
    </Paper>
  );
}

function describeFoldSpread({ folds, standardDeviation }: HoldoutScores): string {
  const range = `${formatMetricPercent(Math.min(...folds))} to ${formatMetricPercent(Math.max(...folds))}`;
  return `${folds.length} folds: ${range}, standard deviation ${(100 * standardDeviation).toFixed(1)} points.`;
}

function describeGroupCv(scores: GroupCvScores | null, groupedBy: string): string[] {
  if (!scores) return ['Validation was off, or the data could not be split. Its probabilities are not calibrated.'];
  if (groupedBy === 'distinct rows') {
    const caution =
      'The data names no captures or hosts, so only duplicates were kept apart. New traffic may score lower.';
    return [caution, describeFoldSpread(scores)];
  }
  const unicast =
    scores.unicastAccuracy === null ? '' : ` Unicast rows only: ${formatMetricPercent(scores.unicastAccuracy)}.`;
  return [
    `Tested on ${groupedBy} that it was not trained on.`,
    describeFoldSpread(scores),
    `Mean per group: ${formatMetricPercent(scores.accuracyPerGroup)}.${unicast}`,
  ];
}

function describeRandomSplit(scores: HoldoutScores | null): string[] {
  if (!scores) return [];
  const caution = 'Rows of one capture fall on both sides, which inflates the score. Host context is not used.';
  return [caution, scores.folds.length > 1 ? describeFoldSpread(scores) : '70% of rows to train, 30% to test.'];
}

export function AccuracyCards({ groupCvScores, randomSplitScores, groupedBy, test }: ValidationProps): ReactNode {
  return (
    <PanelGrid>
      <AccuracyCard
        title="Accuracy on unseen data"
        isPrimary
        accuracy={groupCvScores?.accuracy}
        lines={describeGroupCv(groupCvScores, groupedBy)}
      />
      <AccuracyCard
        title="On the papers’ random split"
        accuracy={randomSplitScores?.accuracy}
        lines={describeRandomSplit(randomSplitScores)}
      />
      {test && (
        <AccuracyCard
          title="On the test table"
          accuracy={test.scores.accuracy}
          lines={[`${pluralize(test.scores.rowCount, 'labelled row')} of ${test.source}.`]}
        />
      )}
    </PanelGrid>
  );
}

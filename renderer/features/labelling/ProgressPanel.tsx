import { Alert, Box, Button, Link, Stack, Typography } from '@mui/material';
import { useQuery } from '@tanstack/react-query';
import { Fragment, memo, type ReactNode } from 'react';
import { formatCount, pluralize } from '../../../main/shared/format/format.ts';
import { api, client } from '../../bridge/api.ts';
import { useUndoableAction } from '../../components/use-action.ts';
import { ClassName } from '../labels/ClassName.tsx';
import { type LabellingState, useLabelReview } from './labelling-state.ts';
import { LearningCurve } from './model/LearningCurve.tsx';
import { RecentAnswers } from './queue/RecentAnswers.tsx';

function LabelCounts({ labelling: { task, summary } }: { labelling: LabellingState }): ReactNode {
  const perform = useUndoableAction();
  const unlabelledAnswers = [
    { answer: 'skip', title: 'Skipped', count: summary.skipped },
    { answer: 'unsure', title: 'Cannot tell', count: summary.unsure },
  ] as const;
  return (
    <Box
      sx={{
        display: 'grid',
        gridTemplateColumns: '1fr auto',
        gap: '5px 8px',
        typography: 'body2',
        '& > :nth-of-type(n)': { minWidth: 0 },
      }}
    >
      {summary.classes
        .filter(({ training }) => training > 0)
        .map(({ name, training }) => (
          <Fragment key={name}>
            <ClassName name={name} classes={summary.classes} />
            <Box sx={{ textAlign: 'right' }}>{formatCount(training)}</Box>
          </Fragment>
        ))}
      <Box sx={{ color: 'text.secondary' }}>Holdout set</Box>
      <Box sx={{ textAlign: 'right' }}>{formatCount(summary.holdoutCount)}</Box>
      {unlabelledAnswers
        .filter(({ count }) => count > 0)
        .map(({ answer, title, count }) => (
          <Fragment key={answer}>
            <Box sx={{ color: 'text.secondary' }}>
              {title} ·{' '}
              <Link
                component="button"
                aria-label={`Revisit: ${title}`}
                onClick={() => perform(client.labels.revisit.mutate({ task, answer }))}
                sx={{ verticalAlign: 'baseline', font: 'inherit' }}
              >
                revisit
              </Link>
            </Box>
            <Box sx={{ textAlign: 'right' }}>{formatCount(count)}</Box>
          </Fragment>
        ))}
    </Box>
  );
}

/** Label counts, model status and the learning curve. Memoized, so that a key press does not re-render it. */
export const ProgressPanel = memo(function ProgressPanel({ labelling }: { labelling: LabellingState }): ReactNode {
  const { task, summary, openTab } = labelling;
  const review = useLabelReview(labelling);
  const candidateState = useQuery(api.labelling.candidate.queryOptions({ task })).data?.candidate?.state;
  const reviewCount = summary.conflicts + (review?.suspects.length ?? 0);
  return (
    <Stack
      component="aside"
      aria-label="Progress"
      tabIndex={0}
      sx={{
        width: 252,
        flexShrink: 0,
        gap: 1.5,
        p: 2,
        overflow: 'auto',
        outline: 0,
        borderLeft: 1,
        borderColor: 'divider',
        '& > *': { flexShrink: 0 },
      }}
    >
      <Typography variant="h2">{pluralize(summary.labelled, 'label')}</Typography>
      <LabelCounts labelling={labelling} />
      {candidateState === 'offered' && (
        <Button variant="contained" onClick={() => openTab('model')}>
          A better model is ready
        </Button>
      )}
      {candidateState === 'checking' && (
        <Alert severity="info" role="note" icon={false}>
          A new model passed its tests. The next flows check the verdicts that it would change.
        </Alert>
      )}
      {reviewCount > 0 && (
        <Button onClick={() => openTab('review')}>{pluralize(reviewCount, 'label')} to review</Button>
      )}
      <Typography variant="h2" sx={{ mt: 1 }}>
        Learning curve
      </Typography>
      <LearningCurve review={review} />
      <RecentAnswers labelling={labelling} />
    </Stack>
  );
});

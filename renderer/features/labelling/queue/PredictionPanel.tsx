import { Box, Typography } from '@mui/material';
import { Fragment, type ReactNode } from 'react';
import type { LabelClass } from '../../../../main/shared/api/labels.ts';
import { formatPercent } from '../../../../main/shared/format/format.ts';
import { Panel } from '../../../components/Panel.tsx';
import { ClassName } from '../../labels/ClassName.tsx';
import { formatFlowSummary, formatFlowTitle } from '../flow-text.ts';
import type { LoadedQueueItem } from './queue-session.ts';

const MAX_CLASSES = 3;
const NO_PREDICTION_MESSAGES: Partial<Record<LoadedQueueItem['reason']['type'], string>> = {
  audit: 'Hidden, so that it cannot bias a label that tests the model.',
  'spot-check': 'Hidden, so that it cannot bias a label that tests the model.',
  revisit: 'None is given for a flow that you sent back.',
};

/** The prediction of the model trained on the current labels, and the most similar labelled flows. */
export function PredictionPanel({
  item: { probabilities, similar, reason },
  classes,
}: {
  item: LoadedQueueItem;
  classes: LabelClass[];
}): ReactNode {
  return (
    <Panel title="The model’s prediction" subtitle="From your labels">
      {probabilities.length === 0 && (
        <Typography variant="body2" color="textSecondary">
          {NO_PREDICTION_MESSAGES[reason.type] ?? 'There is no model until two classes have labels.'}
        </Typography>
      )}
      <Box
        sx={{
          display: 'grid',
          gridTemplateColumns: 'auto minmax(0, 1fr) auto',
          alignItems: 'center',
          gap: '5px 10px',
          typography: 'body2',
        }}
      >
        {probabilities.slice(0, MAX_CLASSES).map(({ class: name, probability }) => (
          <Fragment key={name}>
            <ClassName name={name} classes={classes} />
            <Box sx={{ height: 6, borderRadius: 3, bgcolor: 'action.hover' }}>
              <Box
                sx={{ height: 6, borderRadius: 3, bgcolor: 'primary.main' }}
                style={{ width: formatPercent(probability) }}
              />
            </Box>
            <Box sx={{ textAlign: 'right' }}>{formatPercent(probability)}</Box>
          </Fragment>
        ))}
        {similar.length > 0 && (
          <Typography variant="caption" color="textSecondary" sx={{ gridColumn: '1 / -1', mt: 0.75 }}>
            The most similar labelled flows
          </Typography>
        )}
        {similar.map(({ class: name, flow, identical }, index) => (
          <Fragment key={index}>
            <ClassName name={name} classes={classes} />
            <Typography
              variant="body2"
              color="textSecondary"
              noWrap
              title={formatFlowTitle(flow)}
              sx={{ gridColumn: 'span 2' }}
            >
              {identical && 'Identical · '}
              {formatFlowSummary(flow)}
            </Typography>
          </Fragment>
        ))}
      </Box>
    </Panel>
  );
}

import { Box, Link, Stack, Typography } from '@mui/material';
import { useQuery } from '@tanstack/react-query';
import { Fragment, type ReactNode } from 'react';
import { api } from '../../../bridge/api.ts';
import { AnswerName } from '../../labels/ClassName.tsx';
import { formatFlowSummary, formatFlowTitle } from '../flow-text.ts';
import type { LabellingState } from '../labelling-state.ts';

const MAX_RECENT_ANSWERS = 5;

export function RecentAnswers({ labelling: { task, summary, openTab } }: { labelling: LabellingState }): ReactNode {
  const flows =
    useQuery(api.labels.history.queryOptions({ task, show: 'all', limit: MAX_RECENT_ANSWERS })).data?.flows ?? [];
  if (flows.length === 0) return null;
  return (
    <>
      <Stack direction="row" sx={{ mt: 1, alignItems: 'baseline', justifyContent: 'space-between' }}>
        <Typography variant="h2">Latest answers</Typography>
        <Link component="button" variant="body2" onClick={() => openTab('history')}>
          Change
        </Link>
      </Stack>
      <Box sx={{ display: 'grid', gridTemplateColumns: 'auto minmax(0, 1fr)', gap: '5px 10px', typography: 'body2' }}>
        {flows.map(({ snapshotId, flow, entries }) => (
          <Fragment key={snapshotId}>
            <AnswerName entry={entries.find(({ isActive }) => isActive) ?? entries[0]} classes={summary.classes} />
            <Typography variant="body2" color="textSecondary" noWrap title={formatFlowTitle(flow)}>
              {formatFlowSummary(flow)}
            </Typography>
          </Fragment>
        ))}
      </Box>
    </>
  );
}

import SelectedIcon from '@mui/icons-material/LibraryAddCheckOutlined';
import { Alert as Notice, Button, Stack } from '@mui/material';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Alert } from '../../../main/features/alerts/queue.ts';
import { pluralize } from '../../../main/shared/format/format.ts';
import { api } from '../../bridge/api.ts';
import { EmptyState } from '../../components/EmptyState.tsx';
import { ActionBar } from './ActionBar.tsx';
import { AlertEvidence } from './AlertEvidence.tsx';
import { AlertSummary } from './AlertSummary.tsx';
import type { AlertQueue } from './use-alert-queue.ts';

export function AlertPane({ queue, alert }: { queue: AlertQueue; alert: Alert }): ReactNode {
  const { data, error } = useQuery(
    api.alerts.detail.queryOptions({ id: alert.id }, { placeholderData: keepPreviousData, gcTime: 0 }),
  );
  const detail = data?.alert.id === alert.id ? data : undefined;
  const isSingleTarget = queue.targetIds.length === 1 && queue.targetIds[0] === alert.id;
  return (
    <Stack
      component="section"
      aria-label="Alert"
      sx={{
        width: 'clamp(510px, 40%, 680px)',
        flexShrink: 0,
        borderLeft: 1,
        borderColor: 'divider',
        bgcolor: 'background.paper',
      }}
    >
      <ActionBar queue={queue} alert={alert} peers={isSingleTarget ? (detail?.peers ?? []) : []} />
      {isSingleTarget ? (
        <Stack key={alert.id} tabIndex={0} sx={{ gap: 2, p: 2, overflow: 'auto', '& > *': { flexShrink: 0 } }}>
          <AlertSummary alert={alert} />
          {error && <Notice severity="error">{error.message}</Notice>}
          {detail && <AlertEvidence detail={detail} />}
        </Stack>
      ) : (
        <EmptyState
          icon={SelectedIcon}
          title={`${pluralize(queue.selectedIds.size, 'alert')} selected`}
          actions={<Button onClick={() => queue.setSelected(queue.ids, false)}>Select none</Button>}
        >
          A decision now applies to the whole selection, and is undone in one step.
        </EmptyState>
      )}
    </Stack>
  );
}

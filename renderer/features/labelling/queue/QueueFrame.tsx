import DoneIcon from '@mui/icons-material/DoneAll';
import ErrorIcon from '@mui/icons-material/ErrorOutlined';
import LabelIcon from '@mui/icons-material/LabelOutlined';
import { Button, CircularProgress, Stack, Typography } from '@mui/material';
import type { ReactNode } from 'react';
import { EmptyState } from '../../../components/EmptyState.tsx';
import { createErrorToast } from '../../../components/toasts.tsx';
import { useImport } from '../../../components/use-import.ts';
import type { LabellingState } from '../labelling-state.ts';
import { ProgressPanel } from '../ProgressPanel.tsx';
import type { LabelQueue } from './use-label-queue.ts';

function EmptyQueue({
  queue,
  labelling: { summary, flaggedOnly },
}: {
  queue: LabelQueue;
  labelling: LabellingState;
}): ReactNode {
  const { chooseFiles } = useImport();
  if (queue.isLoading) {
    return (
      <Stack sx={{ flex: 1, alignItems: 'center', justifyContent: 'center', gap: 1.5 }}>
        <CircularProgress size={22} aria-label="Choosing flows" />
        <Typography color="textSecondary">Choosing the flows most worth your time…</Typography>
      </Stack>
    );
  }
  if (queue.error) {
    return (
      <EmptyState
        icon={ErrorIcon}
        title="The queue could not be made"
        actions={<Button onClick={queue.retry}>Try again</Button>}
      >
        {createErrorToast(queue.error).message}
      </EmptyState>
    );
  }
  const isDone = summary.labelled + summary.skipped + summary.unsure > 0;
  const noun = flaggedOnly ? 'flagged flow' : 'flow';
  return (
    <EmptyState
      icon={isDone ? DoneIcon : LabelIcon}
      title={isDone ? `Every ${noun} has an answer` : `No ${noun}s to label`}
      actions={<Button onClick={chooseFiles}>Import files</Button>}
    >
      Nightjar asks about the flows that would teach it most, and learns your network from a few minutes of answers.
    </EmptyState>
  );
}

/** Lays out the queued flows, or the reason that there are none, beside the progress panel. */
export function QueueFrame({
  queue,
  labelling,
  children,
}: {
  queue: LabelQueue;
  labelling: LabellingState;
  children: ReactNode;
}): ReactNode {
  return (
    <Stack direction="row" sx={{ flex: 1, minHeight: 0 }}>
      <Stack
        tabIndex={0}
        sx={{ flex: 1, minWidth: 0, gap: 1.5, p: 2, pb: 8, overflow: 'auto', outline: 0, '& > *': { flexShrink: 0 } }}
      >
        {queue.items.length > 0 ? children : <EmptyQueue queue={queue} labelling={labelling} />}
      </Stack>
      <ProgressPanel labelling={labelling} />
    </Stack>
  );
}

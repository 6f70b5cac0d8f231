import { Box, Typography } from '@mui/material';
import type { ReactNode } from 'react';
import type { FullFlow } from '../../../main/storage/flow-store.ts';
import { FieldValue } from '../../components/query/FieldValue.tsx';
import { HostNotes } from '../hosts/HostNotes.tsx';

/** One endpoint of a flow, with the address's owner at the flow's start time. */
export function FlowEndpoint({ flow, side }: { flow: FullFlow; side: 'src' | 'dst' }): ReactNode {
  const address = (flow[`${side}_ip`] ?? null) as string | null;
  const port = (flow[`${side}_port`] ?? null) as number | null;
  const startTime = (flow.start ?? null) as number | null;
  return (
    <Box
      sx={{
        minWidth: 0,
        px: 1,
        py: 0.75,
        border: 1,
        borderColor: 'divider',
        borderRadius: 1,
        overflowWrap: 'anywhere',
      }}
    >
      <Typography variant="caption" component="div" color="textSecondary">
        {side === 'src' ? 'Source' : 'Destination'}
      </Typography>
      {address === null ? 'No address' : <FieldValue field={`${side}_ip`} value={address} />}
      {port !== null && (
        <Typography variant="body2" component="div" color="textSecondary">
          port <FieldValue field={`${side}_port`} value={port} />
        </Typography>
      )}
      {address !== null && <HostNotes address={address} first={startTime} last={startTime} />}
    </Box>
  );
}

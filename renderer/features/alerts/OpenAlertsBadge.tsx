import { Typography } from '@mui/material';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { formatCompact } from '../../../main/shared/format/format.ts';
import { api } from '../../bridge/api.ts';

export function OpenAlertsBadge(): ReactNode {
  const openCount = useQuery(api.alerts.counts.queryOptions(undefined, { refetchInterval: 60_000 })).data?.open;
  if (!openCount) return null;
  return (
    <Typography
      variant="caption"
      title="Open alerts"
      sx={{ px: 0.75, borderRadius: 2, fontWeight: 600, color: 'text.primary', bgcolor: 'action.selected' }}
    >
      {formatCompact(openCount)}
    </Typography>
  );
}

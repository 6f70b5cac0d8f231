import { Box, Stack, Typography } from '@mui/material';
import type { ReactNode } from 'react';

interface PaneHeaderProps {
  title: string;
  actions?: ReactNode;
  children: ReactNode;
}

export function PaneHeader({ title, actions, children }: PaneHeaderProps): ReactNode {
  return (
    <Stack direction="row" sx={{ alignItems: 'flex-start', gap: 1 }}>
      <Box sx={{ flex: 1, minWidth: 0, overflowWrap: 'anywhere' }}>
        <Typography variant="h5" component="h2">
          {title}
        </Typography>
        <Typography variant="body2" color="textSecondary" sx={{ mt: 0.25 }}>
          {children}
        </Typography>
      </Box>
      {actions}
    </Stack>
  );
}

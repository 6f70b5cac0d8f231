import { Box, Paper, Stack, type SxProps, Typography } from '@mui/material';
import type { ReactNode } from 'react';

interface PanelProps {
  title: string;
  subtitle?: ReactNode;
  actions?: ReactNode;
  disablePadding?: boolean;
  sx?: SxProps;
  children: ReactNode;
}

export function Panel({ title, subtitle, actions, disablePadding = false, sx, children }: PanelProps): ReactNode {
  return (
    <Paper
      component="section"
      aria-label={title}
      variant="outlined"
      sx={{ display: 'flex', flexDirection: 'column', minWidth: 0, borderRadius: '8px', overflow: 'hidden', ...sx }}
    >
      <Stack direction="row" sx={{ alignItems: 'center', gap: 1, minHeight: 42, px: 1.5, py: 0.75, flexShrink: 0 }}>
        <Stack direction="row" sx={{ alignItems: 'baseline', gap: 1, flex: 1, minWidth: 0 }}>
          <Typography variant="h2" sx={{ flexShrink: 0 }}>
            {title}
          </Typography>
          <Typography variant="body2" component="div" color="textSecondary" sx={{ flex: 1, minWidth: 0 }}>
            {subtitle}
          </Typography>
        </Stack>
        {actions}
      </Stack>
      <Box
        sx={{
          flex: 1,
          minHeight: 0,
          ...(disablePadding ? { 'tbody tr:last-of-type td': { border: 0 } } : { px: 1.5, pb: 1.5 }),
        }}
      >
        {children}
      </Box>
    </Paper>
  );
}

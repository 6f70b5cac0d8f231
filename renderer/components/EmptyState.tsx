import { Box, Stack, type SvgIconProps, Typography } from '@mui/material';
import type { ComponentType, ReactNode } from 'react';

export type Icon = ComponentType<SvgIconProps>;

interface EmptyStateProps {
  icon: Icon;
  title: string;
  /** Explains why the view is empty and what to do next. */
  children?: ReactNode;
  actions?: ReactNode;
}

export function EmptyState({ icon: IconComponent, title, children, actions }: EmptyStateProps): ReactNode {
  return (
    <Stack
      sx={{
        flex: 1,
        height: '100%',
        alignItems: 'center',
        justifyContent: 'center',
        gap: 0.5,
        p: 3,
        textAlign: 'center',
      }}
    >
      <Box
        sx={{
          display: 'flex',
          p: 1.25,
          mb: 1,
          border: 1,
          borderColor: 'divider',
          borderRadius: '10px',
          bgcolor: 'action.hover',
        }}
      >
        <IconComponent color="action" sx={{ fontSize: 22 }} />
      </Box>
      <Typography variant="subtitle1" component="p">
        {title}
      </Typography>
      <Typography component="div" color="textSecondary" sx={{ maxWidth: 440, overflowWrap: 'anywhere' }}>
        {children}
      </Typography>
      {actions && <Box sx={{ display: 'flex', gap: 1, mt: 1.5 }}>{actions}</Box>}
    </Stack>
  );
}

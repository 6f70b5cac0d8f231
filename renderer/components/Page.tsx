import { Box, Stack, Typography } from '@mui/material';
import type { ReactNode } from 'react';

interface PageProps {
  title: string;
  /** Shown next to the title: a count, tabs or a short text. */
  subtitle?: ReactNode;
  actions?: ReactNode;
  /** Removes the padding and scroll container, for content that scrolls itself. */
  disablePadding?: boolean;
  children: ReactNode;
}

/** The layout of every screen: a header bar above the content. */
export function Page({ title, subtitle, actions, disablePadding = false, children }: PageProps): ReactNode {
  return (
    <Stack sx={{ height: '100%', minWidth: 0 }}>
      <Stack
        direction="row"
        sx={{
          alignItems: 'center',
          gap: 1.5,
          height: 48,
          flexShrink: 0,
          px: 2,
          borderBottom: 1,
          borderColor: 'divider',
        }}
      >
        <Typography variant="h1" noWrap sx={{ flexShrink: 0, maxWidth: '50%' }}>
          {title}
        </Typography>
        <Typography component="div" color="textSecondary" noWrap sx={{ flex: 1 }}>
          {subtitle}
        </Typography>
        <Box sx={{ display: 'flex', alignItems: 'center', gap: 1 }}>{actions}</Box>
      </Stack>
      <Stack
        sx={{
          flex: 1,
          minHeight: 0,
          ...(!disablePadding && { gap: 1.5, p: 2, overflow: 'auto', '& > *': { flexShrink: 0 } }),
        }}
      >
        {children}
      </Stack>
    </Stack>
  );
}

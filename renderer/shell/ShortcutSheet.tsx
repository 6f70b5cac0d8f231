import { Box, Button, Dialog, DialogActions, DialogContent, DialogTitle, Stack, Typography } from '@mui/material';
import type { ReactNode } from 'react';
import { useCommandGroups } from '../components/commands.tsx';
import { ShortcutKeys } from '../components/ShortcutKeys.tsx';

export function ShortcutSheet({ onClose }: { onClose: () => void }): ReactNode {
  const groups = useCommandGroups().filter(({ commands }) => commands.some(({ keys }) => keys));
  return (
    <Dialog open onClose={onClose} maxWidth="md">
      <DialogTitle>Keyboard shortcuts</DialogTitle>
      <DialogContent tabIndex={0}>
        <Box sx={{ columns: 3, columnGap: 5 }}>
          {groups.map((group) => (
            <Box key={group.title} sx={{ breakInside: 'avoid', pb: 2 }}>
              <Typography variant="overline" component="h3" color="textSecondary">
                {group.title}
              </Typography>
              {group.commands
                .filter(({ keys }) => keys)
                .map(({ title, keys }) => (
                  <Stack key={title} direction="row" sx={{ alignItems: 'center', gap: 1, py: 0.5 }}>
                    <Typography variant="body2" sx={{ flex: 1 }}>
                      {title}
                    </Typography>
                    {keys?.map((key, index) => (
                      <Typography key={key} variant="caption" color="textSecondary" sx={{ display: 'flex', gap: 1 }}>
                        {index > 0 && 'or'}
                        <ShortcutKeys keys={key} isAccessible />
                      </Typography>
                    ))}
                  </Stack>
                ))}
            </Box>
          ))}
        </Box>
      </DialogContent>
      <DialogActions>
        <Button onClick={onClose}>Close</Button>
      </DialogActions>
    </Dialog>
  );
}

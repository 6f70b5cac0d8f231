import { Button, Typography } from '@mui/material';
import type { ReactNode } from 'react';
import type { Command } from './commands.tsx';
import { ShortcutKeys } from './ShortcutKeys.tsx';
import { ignoreRepeatedClicks } from './single-click.ts';

export function CommandButton({ command: { title, keys, run, disabled } }: { command: Command }): ReactNode {
  return (
    <Button onClick={ignoreRepeatedClicks(run)} disabled={disabled} sx={{ gap: 0.75, maxWidth: '100%' }}>
      <Typography component="span" variant="inherit" noWrap>
        {title}
      </Typography>
      {keys && <ShortcutKeys keys={keys[0]} />}
    </Button>
  );
}

import { Box, styled } from '@mui/material';
import type { ReactNode } from 'react';

const KEY_LABELS: Partial<Record<string, string>> = {
  mod: navigator.userAgent.includes('Mac') ? '⌘' : 'Ctrl',
  escape: 'Esc',
  pageup: 'PgUp',
  pagedown: 'PgDn',
  arrowup: '↑',
  arrowdown: '↓',
  arrowleft: '←',
  arrowright: '→',
};

const KeyCap = styled('kbd')({
  minWidth: 17,
  padding: '0 4px',
  borderRadius: 4,
  boxShadow: 'inset 0 0 0 1px rgba(135, 145, 170, 0.38)',
  fontFamily: 'inherit',
  fontSize: 10.5,
  fontWeight: 500,
  lineHeight: '17px',
  textAlign: 'center',
  textTransform: 'capitalize',
});

/** Renders a shortcut such as `mod+k` or `g t` as key caps. Hidden from screen readers unless `isAccessible`. */
export function ShortcutKeys({ keys, isAccessible = false }: { keys: string; isAccessible?: boolean }): ReactNode {
  return (
    <Box component="span" aria-hidden={!isAccessible} sx={{ display: 'inline-flex', gap: '3px', flexShrink: 0 }}>
      {keys.split(/[ +]/).map((key, index) => (
        <KeyCap key={index}>{KEY_LABELS[key] ?? key}</KeyCap>
      ))}
    </Box>
  );
}

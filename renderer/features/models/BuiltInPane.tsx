import { Box } from '@mui/material';
import type { ReactNode } from 'react';
import type { BuiltinCard } from '../../../main/detection/builtin/cards.ts';
import { markdown } from '../../../main/shared/format/markdown.ts';
import { PaneHeader } from './PaneHeader.tsx';

const CARD_STYLE = {
  maxWidth: 820,
  typography: 'body1',
  h2: { typography: 'h6', mt: 3, mb: 1 },
  h3: { typography: 'h3', mt: 2, mb: 0.5 },
  p: { my: 1 },
  ul: { my: 1, pl: 2.5 },
  code: { fontSize: 11.5, px: 0.5, borderRadius: 0.5, bgcolor: 'action.hover' },
  table: { borderCollapse: 'collapse', minWidth: 480, typography: 'body2' },
  'th, td': { py: 0.75, pr: 3, textAlign: 'left', borderBottom: 1, borderColor: 'divider' },
  th: { color: 'text.secondary', fontWeight: 500 },
};

export function BuiltInPane({ card: { name, text } }: { card: BuiltinCard }): ReactNode {
  return (
    <>
      <PaneHeader title={name}>Built in. It comes with Nightjar, and works beside any model of yours.</PaneHeader>
      <Box sx={CARD_STYLE} dangerouslySetInnerHTML={{ __html: markdown.render(text.replace(/^# .*/, '')) }} />
    </>
  );
}

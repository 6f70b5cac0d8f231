import { Alert } from '@mui/material';
import type { ReactNode } from 'react';

export function Notes({ notes }: { notes: string[] }): ReactNode {
  return notes.map((note, index) => (
    <Alert key={index} severity="warning" role="note" sx={{ overflowWrap: 'anywhere' }}>
      {note}
    </Alert>
  ));
}

import { TableCell, TableHead, TableRow } from '@mui/material';
import type { ReactNode } from 'react';

/** A table's header row. Use an empty title for a column of buttons. `numericTitles` are right-aligned. */
export function TableHeader({ titles, numericTitles = [] }: { titles: string[]; numericTitles?: string[] }): ReactNode {
  return (
    <TableHead>
      <TableRow>
        {titles.map((title, index) => (
          <TableCell
            key={index}
            component={title ? 'th' : 'td'}
            align={numericTitles.includes(title) ? 'right' : 'left'}
          >
            {title}
          </TableCell>
        ))}
      </TableRow>
    </TableHead>
  );
}

import { Table, TableBody, TableCell, TableContainer, TableRow } from '@mui/material';
import type { ReactNode } from 'react';
import { TableHeader } from '../../../components/TableHeader.tsx';

interface MetricTableProps {
  titles: string[];
  /** Each row is a name followed by its metrics. */
  rows: ReactNode[][];
  selectedIndex?: number;
}

export function MetricTable({ titles, rows, selectedIndex }: MetricTableProps): ReactNode {
  return (
    <TableContainer tabIndex={0} sx={{ maxHeight: 480, 'th, td': { px: 1 }, 'tr > :first-child': { pl: 1.5 } }}>
      <Table stickyHeader>
        <TableHeader titles={titles} numericTitles={titles.slice(1)} />
        <TableBody>
          {rows.map(([name, ...metrics], rowIndex) => (
            <TableRow key={rowIndex} selected={rowIndex === selectedIndex}>
              <TableCell sx={{ fontWeight: 500, minWidth: 110, overflowWrap: 'anywhere' }}>{name}</TableCell>
              {metrics.map((metric, index) => (
                <TableCell key={index} align="right" sx={{ whiteSpace: 'nowrap' }}>
                  {metric}
                </TableCell>
              ))}
            </TableRow>
          ))}
        </TableBody>
      </Table>
    </TableContainer>
  );
}

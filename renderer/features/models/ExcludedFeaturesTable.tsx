import { Box, Chip, Table, TableBody, TableCell, TableRow } from '@mui/material';
import type { ReactNode } from 'react';
import type { FeatureExclusion } from '../../../main/detection/training/leak-guard.ts';
import { Panel } from '../../components/Panel.tsx';
import { TableHeader } from '../../components/TableHeader.tsx';

interface ColumnChipsProps {
  headers: string[];
  onPick?: (header: string) => void;
}

export function ColumnChips({ headers, onPick }: ColumnChipsProps): ReactNode {
  return (
    <Box sx={{ display: 'flex', flexWrap: 'wrap', gap: 0.5 }}>
      {headers.map((header) => (
        <Chip key={header} label={header} variant="outlined" onClick={onPick && (() => onPick(header))} />
      ))}
    </Box>
  );
}

/** Lists the columns that the leakage check excluded, with the reasons. */
export function ExcludedFeaturesTable({
  exclusions,
  onPick,
}: { exclusions: FeatureExclusion[] } & Pick<ColumnChipsProps, 'onPick'>): ReactNode {
  if (exclusions.length === 0) return null;
  const subtitle = onPick ? 'Click a column to use it all the same.' : 'The model never saw these columns.';
  return (
    <Panel title="Excluded columns" subtitle={subtitle} disablePadding>
      <Table sx={{ tableLayout: 'fixed' }}>
        <TableHeader titles={['Columns', 'Why']} />
        <TableBody>
          {exclusions.map(({ reason, columns }) => (
            <TableRow key={reason}>
              <TableCell>
                <ColumnChips headers={columns} onPick={onPick} />
              </TableCell>
              <TableCell sx={{ '&::first-letter': { textTransform: 'uppercase' } }}>{reason}</TableCell>
            </TableRow>
          ))}
        </TableBody>
      </Table>
    </Panel>
  );
}

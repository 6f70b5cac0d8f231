import { Button, Table, TableBody, TableCell, TableRow, Typography } from '@mui/material';
import { type ReactNode, useState } from 'react';
import type { PseudonymKey } from '../../../main/shared/api/reports.ts';
import { InfoDialog } from '../../components/forms/InfoDialog.tsx';
import { TableHeader } from '../../components/TableHeader.tsx';

export function PseudonymKeyButton({ label, pairs }: { label: string; pairs: PseudonymKey }): ReactNode {
  const [isOpen, setIsOpen] = useState(false);
  return (
    <>
      <Button onClick={() => setIsOpen(true)}>{label}</Button>
      {isOpen && (
        <InfoDialog title="Pseudonyms" onClose={() => setIsOpen(false)}>
          <Typography color="textSecondary">This key is for you. It is in none of the saved reports.</Typography>
          <Table>
            <TableHeader titles={['Pseudonym', 'Stands for']} />
            <TableBody>
              {pairs.map(([pseudonym, name]) => (
                <TableRow key={pseudonym}>
                  <TableCell>{pseudonym}</TableCell>
                  <TableCell sx={{ overflowWrap: 'anywhere' }}>{name}</TableCell>
                </TableRow>
              ))}
            </TableBody>
          </Table>
        </InfoDialog>
      )}
    </>
  );
}

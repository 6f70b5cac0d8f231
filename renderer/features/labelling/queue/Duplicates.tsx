import { Box, Checkbox, FormControlLabel, Table, TableBody, TableCell, TableRow, Typography } from '@mui/material';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Verdict } from '../../../../main/shared/flows/verdicts.ts';
import { formatCount, formatEndpoint, pluralize } from '../../../../main/shared/format/format.ts';
import { api } from '../../../bridge/api.ts';
import { Mono } from '../../../components/Mono.tsx';
import { ShortcutKeys } from '../../../components/ShortcutKeys.tsx';
import { TableHeader } from '../../../components/TableHeader.tsx';
import { Time } from '../../../components/Time.tsx';
import { VerdictChip } from '../../../components/VerdictChip.tsx';
import { asNumber, asString } from '../flow-text.ts';

const MAX_ROWS = 200;

function DuplicateTable({ ids }: { ids: number[] }): ReactNode {
  const groups = useQuery(api.labels.duplicates.queryOptions({ ids })).data ?? [];
  return (
    <Box tabIndex={0} sx={{ maxHeight: 170, overflow: 'auto' }}>
      <Table aria-label="Duplicates" stickyHeader>
        <TableHeader
          titles={['Source', 'Destination', 'Detected as', 'Last seen', 'Flows']}
          numericTitles={['Flows']}
        />
        <TableBody>
          {groups.slice(0, MAX_ROWS).map(({ key: [source, destination, port, verdict], flows, lastSeen }, index) => (
            <TableRow key={index}>
              <TableCell>
                <Mono>{source ?? '–'}</Mono>
              </TableCell>
              <TableCell>
                <Mono>{formatEndpoint(asString(destination), asNumber(port))}</Mono>
              </TableCell>
              <TableCell>
                <VerdictChip verdict={verdict as Verdict} />
              </TableCell>
              <TableCell>
                <Time timeUs={lastSeen} />
              </TableCell>
              <TableCell align="right">{formatCount(flows)}</TableCell>
            </TableRow>
          ))}
        </TableBody>
      </Table>
      {groups.length > MAX_ROWS && (
        <Typography variant="body2">And {pluralize(groups.length - MAX_ROWS, 'more pair')} of addresses.</Typography>
      )}
    </Box>
  );
}

/** Selecting the checkbox lists the flow's duplicates, before the answer that labels them. */
export function Duplicates({
  ids,
  isSelected,
  onToggle,
}: {
  ids: number[];
  isSelected: boolean;
  onToggle: () => void;
}): ReactNode {
  const label = (
    <Typography variant="body2" component="span" sx={{ display: 'flex', alignItems: 'center', gap: 1 }}>
      Give the same answer for {pluralize(ids.length, 'duplicate')}, equal in every feature <ShortcutKeys keys="t" />
    </Typography>
  );
  return (
    <Box sx={{ px: 1, py: 0.25, border: 1, borderColor: isSelected ? 'primary.main' : 'divider', borderRadius: 1 }}>
      <FormControlLabel
        control={<Checkbox checked={isSelected} onChange={onToggle} />}
        label={label}
        sx={{ m: 0, gap: 0.5 }}
      />
      {isSelected && <DuplicateTable ids={ids} />}
    </Box>
  );
}

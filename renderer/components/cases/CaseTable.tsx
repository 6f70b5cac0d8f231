import { Box, Chip, Table, TableBody, TableCell, TableRow } from '@mui/material';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { ListedCase } from '../../../main/features/cases/case-search.ts';
import { formatCount } from '../../../main/shared/format/format.ts';
import { SeverityIndicator } from '../SeverityIndicator.tsx';
import { TableHeader } from '../TableHeader.tsx';
import { Time } from '../Time.tsx';
import { VerdictChip } from '../VerdictChip.tsx';
import { CaseLink, createCaseLink, StatusChip, TlpBadge } from './case-badges.tsx';

const MAX_VISIBLE_TAGS = 3;
const NUMERIC_TITLES = ['Flows', 'Tasks'];

export function CaseTable({ cases }: { cases: ListedCase[] }): ReactNode {
  const navigate = useNavigate();
  return (
    <Table aria-label="Cases" stickyHeader sx={{ 'td:not(:first-of-type)': { whiteSpace: 'nowrap', width: 0 } }}>
      <TableHeader
        titles={['Case', 'Status', 'Severity', 'Assignee', 'TLP', ...NUMERIC_TITLES, 'Changed']}
        numericTitles={NUMERIC_TITLES}
      />
      <TableBody>
        {cases.map((listedCase) => (
          <TableRow
            key={listedCase.id}
            hover
            sx={{ cursor: 'pointer', height: 42 }}
            onClick={(event) => event.defaultPrevented || navigate(createCaseLink(listedCase.id))}
          >
            <TableCell>
              <Box sx={{ display: 'flex', flexWrap: 'wrap', alignItems: 'center', gap: '4px 6px', a: { mr: 0.5 } }}>
                <CaseLink {...listedCase} />
                {listedCase.verdicts.map((verdict) => (
                  <VerdictChip key={verdict} verdict={verdict} />
                ))}
                {listedCase.tags.slice(0, MAX_VISIBLE_TAGS).map((tag) => (
                  <Chip key={tag} label={tag} sx={{ maxWidth: 140 }} />
                ))}
              </Box>
            </TableCell>
            <TableCell>
              <StatusChip {...listedCase} />
            </TableCell>
            <TableCell>
              <SeverityIndicator severity={listedCase.severity} />
            </TableCell>
            <TableCell sx={{ maxWidth: 160, overflow: 'hidden', textOverflow: 'ellipsis' }}>
              {listedCase.assignee ?? '–'}
            </TableCell>
            <TableCell>
              <TlpBadge tlp={listedCase.tlp} />
            </TableCell>
            <TableCell align="right">{formatCount(listedCase.flows)}</TableCell>
            <TableCell align="right">
              {listedCase.tasks > 0 ? `${listedCase.tasksDone}/${listedCase.tasks}` : '–'}
            </TableCell>
            <TableCell>
              <Time timeUs={listedCase.updatedAt} precision="minute" />
            </TableCell>
          </TableRow>
        ))}
      </TableBody>
    </Table>
  );
}

import { Box, Chip, Link } from '@mui/material';
import type { ReactNode } from 'react';
import { Link as RouteLink } from 'react-router';
import type { Case } from '../../../main/features/cases/case-record.ts';
import { formatOutcome, formatTlp, type Tlp } from '../../../main/shared/api/cases.ts';
import { toTitle } from '../../../main/shared/format/format.ts';

/** The colours that FIRST specifies for each TLP label, on a black background. */
const TLP_COLORS: Record<Tlp, string> = {
  clear: '#ffffff',
  green: '#33ff00',
  amber: '#ffc000',
  'amber+strict': '#ffc000',
  red: '#ff2b2b',
};

const STATUS_COLORS = { open: 'info', 'in-progress': 'primary', 'on-hold': 'warning', closed: 'default' } as const;

export function createCaseLink(id: number): string {
  return `/cases/${id}`;
}

export function CaseLink({ id, title }: Pick<Case, 'id' | 'title'>): ReactNode {
  return (
    <Link
      component={RouteLink}
      to={createCaseLink(id)}
      color="inherit"
      sx={{ fontWeight: 550, overflowWrap: 'anywhere' }}
    >
      <Box component="span" sx={{ color: 'text.secondary', fontWeight: 400 }}>
        #{id}
      </Box>{' '}
      <bdi>{title}</bdi>
    </Link>
  );
}

export function TlpBadge({ tlp }: { tlp: Tlp }): ReactNode {
  return (
    <Box
      component="span"
      sx={{
        px: 0.625,
        py: '2px',
        borderRadius: '3px',
        bgcolor: '#000',
        color: TLP_COLORS[tlp],
        fontSize: 10.5,
        fontWeight: 650,
        whiteSpace: 'nowrap',
      }}
    >
      {formatTlp(tlp)}
    </Box>
  );
}

export function StatusChip({ status, outcome }: Pick<Case, 'status' | 'outcome'>): ReactNode {
  return (
    <Chip
      variant="outlined"
      color={STATUS_COLORS[status]}
      label={outcome ? `Closed: ${formatOutcome(outcome)}` : toTitle(status)}
    />
  );
}

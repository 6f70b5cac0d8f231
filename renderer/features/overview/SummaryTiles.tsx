import InboxIcon from '@mui/icons-material/InboxOutlined';
import { ButtonBase, Paper, Stack, Typography } from '@mui/material';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Overview } from '../../../main/features/overview/overview.ts';
import { VERDICT_TITLES, VERDICTS } from '../../../main/shared/flows/verdicts.ts';
import { formatBytes, formatCount, pluralize } from '../../../main/shared/format/format.ts';
import { createHuntLink, createLink, type TimeRange } from '../../components/time-range.ts';
import { VerdictIcon } from '../../components/VerdictChip.tsx';

interface TileProps {
  icon: ReactNode;
  title: string;
  count: number;
  unit?: string;
  note: string;
  to: string;
}

function Tile({ icon, title, count, unit, note, to }: TileProps): ReactNode {
  return (
    <ButtonBase
      component={Link}
      to={to}
      sx={{
        display: 'block',
        flex: 1,
        minWidth: 0,
        px: 1.75,
        py: 1.25,
        '&:hover': { bgcolor: 'action.hover' },
        '& + &': { borderLeft: 1, borderColor: 'divider' },
      }}
    >
      <Typography
        variant="body2"
        color="textSecondary"
        sx={{ display: 'flex', alignItems: 'center', gap: 0.75, fontWeight: 500 }}
      >
        {icon} {title}
      </Typography>
      <Typography
        variant="h4"
        component="p"
        noWrap
        color={count > 0 ? 'textPrimary' : 'textSecondary'}
        sx={{ my: 0.25 }}
      >
        {formatCount(count)}{' '}
        <Typography component="span" variant="body2" color="textSecondary" sx={{ letterSpacing: 0 }}>
          {unit && `${unit}${count === 1 ? '' : 's'}`}
        </Typography>
      </Typography>
      <Typography variant="caption" component="p" color="textSecondary" noWrap title={note}>
        {note}
      </Typography>
    </ButtonBase>
  );
}

export function SummaryTiles({ overview, range }: { overview: Overview; range: TimeRange }): ReactNode {
  const { openAlerts, flaggedHosts, verdicts, sanctionedFlows } = overview;
  return (
    <Stack component={Paper} variant="outlined" direction="row" sx={{ borderRadius: '8px', overflow: 'hidden' }}>
      <Tile
        icon={<InboxIcon color="primary" sx={{ fontSize: 15 }} />}
        title="Open alerts"
        count={openAlerts}
        note={`${pluralize(flaggedHosts, 'host')} flagged in all`}
        to={createLink('/triage', { status: 'open' }, range)}
      />
      {VERDICTS.filter((verdict) => verdict !== 'benign').map((verdict) => {
        const totals = verdicts.find((total) => total.verdict === verdict);
        const detailText =
          verdict === 'vpn' && sanctionedFlows > 0
            ? `${formatCount(sanctionedFlows)} sanctioned`
            : formatBytes(totals?.bytes);
        const flowText = pluralize(totals?.flows ?? 0, 'flow');
        return (
          <Tile
            key={verdict}
            icon={<VerdictIcon verdict={verdict} size={15} />}
            title={VERDICT_TITLES[verdict]}
            to={createHuntLink(`verdict:${verdict}`, range)}
            {...(totals?.hosts === 0
              ? { count: totals.flows, unit: 'flow', note: 'No addresses' }
              : {
                  count: totals?.hosts ?? 0,
                  unit: 'host',
                  note: totals ? `${flowText} · ${detailText}` : 'None found',
                })}
          />
        );
      })}
    </Stack>
  );
}

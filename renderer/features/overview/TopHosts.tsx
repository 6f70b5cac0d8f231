import { Box, ButtonBase, Stack, Typography } from '@mui/material';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { VERDICT_TITLES } from '../../../main/shared/flows/verdicts.ts';
import { printEqualityTerm } from '../../../main/shared/query/print.ts';
import { Mono } from '../../components/Mono.tsx';
import { createHuntLink } from '../../components/time-range.ts';
import { VerdictIcon } from '../../components/VerdictChip.tsx';
import { FLAGGED_QUERY, formatAmount, sumByKey } from './measures.ts';
import type { RoutesProps } from './RouteChart.tsx';

const MAX_LISTED_HOSTS = 20;

export function TopHosts({ routes, measure, range }: RoutesProps): ReactNode {
  const hosts = sumByKey(routes, measure, ({ host }) => host).slice(0, MAX_LISTED_HOSTS);
  return (
    <Stack sx={{ height: '100%', overflow: 'auto', px: 0.5, pb: 0.5 }}>
      {hosts.map(([host, total]) => {
        const verdicts = sumByKey(
          routes.filter((route) => route.host === host),
          measure,
          ({ verdict }) => verdict,
        );
        return (
          <ButtonBase
            key={host}
            component={Link}
            to={createHuntLink(`${printEqualityTerm('host', host)} AND ${FLAGGED_QUERY}`, range)}
            title={verdicts
              .map(([verdict, amount]) => `${VERDICT_TITLES[verdict]}: ${formatAmount(amount, measure)}`)
              .join('\n')}
            sx={{
              display: 'grid',
              gridTemplateColumns: '1.3fr 50px 1fr 76px',
              gap: 1,
              height: 28,
              flexShrink: 0,
              px: 1,
              borderRadius: 1,
              '&:hover': { bgcolor: 'action.hover' },
            }}
          >
            <Typography variant="body2" noWrap>
              {host === null ? 'No addresses' : <Mono>{host}</Mono>}
            </Typography>
            <Stack direction="row" sx={{ gap: '3px', overflow: 'hidden' }}>
              {verdicts.map(([verdict]) => (
                <VerdictIcon key={verdict} verdict={verdict} />
              ))}
            </Stack>
            <Stack direction="row" sx={{ gap: '1px' }}>
              {verdicts.map(([verdict, amount]) => (
                <Box
                  key={verdict}
                  style={{ width: `${(100 * amount) / (hosts[0][1] || 1)}%` }}
                  sx={{ minWidth: 2, height: 6, borderRadius: '2px', bgcolor: `verdict.${verdict}` }}
                />
              ))}
            </Stack>
            <Typography variant="body2" color="textSecondary" noWrap align="right">
              {formatAmount(total, measure)}
            </Typography>
          </ButtonBase>
        );
      })}
    </Stack>
  );
}

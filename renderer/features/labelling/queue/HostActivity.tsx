import { Box, Link, Typography } from '@mui/material';
import { useQuery } from '@tanstack/react-query';
import { Fragment, type ReactNode, useEffect } from 'react';
import { Link as RouteLink } from 'react-router';
import type { Verdict } from '../../../../main/shared/flows/verdicts.ts';
import { formatBytes, formatEndpoint, MINUTE, pluralize } from '../../../../main/shared/format/format.ts';
import { printEqualityTerm } from '../../../../main/shared/query/print.ts';
import type { FullFlow } from '../../../../main/storage/flow-store.ts';
import { client, type Outputs, queryClient } from '../../../bridge/api.ts';
import { Panel } from '../../../components/Panel.tsx';
import { createHuntLink, type TimeRange } from '../../../components/time-range.ts';
import { VerdictIcon } from '../../../components/VerdictChip.tsx';
import { asNumber, asString } from '../flow-text.ts';

const TIME_WINDOW_US = 5 * MINUTE;

function buildActivitySearch({ id, host, start }: FullFlow): TimeRange & { query: string } {
  const query = `${printEqualityTerm('host', asString(host))} AND ${printEqualityTerm('id', id, { exclude: true })}`;
  return typeof start === 'number' ? { query, from: start - TIME_WINDOW_US, to: start + TIME_WINDOW_US } : { query };
}

/** An answer invalidates all queries but cannot change this one, so it is static. */
function buildActivityQueryOptions(flow: FullFlow): {
  queryKey: unknown[];
  queryFn: () => Promise<Outputs['flows']['groups']>;
  staleTime: 'static';
  gcTime: number;
} {
  const request = {
    ...buildActivitySearch(flow),
    by: ['peer', 'peer_port', 'server_name', 'verdict'],
    order: 'bytes' as const,
    limit: 7,
  };
  return {
    queryKey: ['activity', flow.id],
    queryFn: () => client.flows.groups.query(request),
    staleTime: 'static',
    gcTime: 60_000,
  };
}

export function usePrefetchedActivity(flow: FullFlow | undefined): void {
  useEffect(() => {
    if (flow?.host) void queryClient.prefetchQuery(buildActivityQueryOptions(flow));
  }, [flow]);
}

export function HostActivity({ flow }: { flow: FullFlow }): ReactNode {
  const groups = useQuery(buildActivityQueryOptions(flow)).data;
  const { query, ...range } = buildActivitySearch(flow);
  const link = (
    <Link component={RouteLink} to={createHuntLink(query, range)} variant="body2">
      Hunt
    </Link>
  );
  return (
    <Panel title="The host’s other flows" subtitle={range.from ? 'Within 5 min' : 'By bytes'} actions={link}>
      {groups?.length === 0 && (
        <Typography variant="body2" color="textSecondary">
          There are none.
        </Typography>
      )}
      <Box
        sx={{
          display: 'grid',
          gridTemplateColumns: 'auto minmax(0, 1fr) auto auto',
          alignItems: 'center',
          gap: '5px 8px',
          typography: 'body2',
        }}
      >
        {groups?.map(({ key: [peer, port, name, verdict], flows, bytes }, index) => (
          <Fragment key={index}>
            <Box title={String(verdict)} sx={{ display: 'flex' }}>
              <VerdictIcon verdict={verdict as Verdict} />
            </Box>
            <Typography variant="body2" noWrap>
              {formatEndpoint(asString(name ?? peer), asNumber(port))}
            </Typography>
            <Box sx={{ color: 'text.secondary', textAlign: 'right' }}>{pluralize(flows, 'flow')}</Box>
            <Box sx={{ textAlign: 'right' }}>{formatBytes(bytes)}</Box>
          </Fragment>
        ))}
      </Box>
    </Panel>
  );
}

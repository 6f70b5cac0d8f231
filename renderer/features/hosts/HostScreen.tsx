import SearchOffIcon from '@mui/icons-material/SearchOff';
import { Box, Button } from '@mui/material';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link, useParams } from 'react-router';
import { canonicalizeAddress } from '../../../main/shared/flows/addresses.ts';
import { formatBytes, formatCount } from '../../../main/shared/format/format.ts';
import { printEqualityTerm } from '../../../main/shared/query/print.ts';
import { api } from '../../bridge/api.ts';
import { CaseTable } from '../../components/cases/CaseTable.tsx';
import { DescriptionList } from '../../components/DescriptionList.tsx';
import { EmptyState } from '../../components/EmptyState.tsx';
import { Page } from '../../components/Page.tsx';
import { Panel } from '../../components/Panel.tsx';
import { SearchTimeline } from '../../components/query/SearchTimeline.tsx';
import { TopValues } from '../../components/query/TopValues.tsx';
import { SearchContext } from '../../components/query/value-actions.ts';
import { createHuntLink, createLink, useTimeRange } from '../../components/time-range.ts';
import { Time } from '../../components/Time.tsx';
import { TimeRangePicker } from '../../components/TimeRangePicker.tsx';
import { Attribution } from './Attribution.tsx';
import { Peers } from './Peers.tsx';

function HostCases({ address }: { address: string }): ReactNode {
  const { data: cases } = useQuery(api.cases.list.queryOptions({ address }));
  return (
    <Panel disablePadding title="Cases" subtitle={cases?.length === 0 && 'This address is in none'}>
      {!!cases?.length && <CaseTable cases={cases} />}
    </Panel>
  );
}

const BREAKDOWNS = [
  { field: 'verdict', title: 'Verdicts', emptyText: 'None' },
  { field: 'service', title: 'Services', emptyText: 'No tunnel or attack was found' },
  { field: 'category', title: 'Categories', subtitle: 'Estimated', emptyText: 'None was estimated' },
  { field: 'server_name', title: 'Server names', emptyText: 'None was seen' },
];

const FACETS = BREAKDOWNS.map(({ field }) => field);

function HostPage({ address }: { address: string }): ReactNode {
  const [range, setRange] = useTimeRange();
  const query = printEqualityTerm('ip', address);
  const search = { query, ...range };
  const { data, error } = useQuery(
    api.hosts.activity.queryOptions({ address, ...range, facets: FACETS }, { placeholderData: keepPreviousData }),
  );
  const allTimeTotals = data?.allTimeTotals;
  const host = data?.host;
  const actions = (
    <>
      <TimeRangePicker value={range} onChange={setRange} />
      <Button component={Link} to={createLink('/triage', { address }, range)}>
        Alerts
      </Button>
      <Button component={Link} to={createHuntLink(query, range)} variant="contained">
        Hunt
      </Button>
    </>
  );
  const facts = data &&
    allTimeTotals && {
      'First seen': <Time timeUs={allTimeTotals.first} />,
      'Last seen': <Time timeUs={allTimeTotals.lastSeen} />,
      Flows: formatCount(data.totals.flows),
      Bytes: formatBytes(data.totals.bytes),
      Country: host?.country,
      'Network owner': host?.owner,
    };
  return (
    <SearchContext value={{ search }}>
      <Page
        title={address}
        subtitle={host && (host.isGateway ? 'Gateway' : host.isLocal ? 'Local host' : 'Remote host')}
        actions={actions}
      >
        <Box sx={{ display: 'grid', gridTemplateColumns: '1fr 1fr', gap: 1.5 }}>
          <Attribution host={host} />
          <Panel title="Activity">{facts && <DescriptionList items={facts} columnCount={4} />}</Panel>
        </Box>
        <HostCases address={address} />
        {(error || data?.totals.flows === 0) && (
          <EmptyState icon={SearchOffIcon} title={error ? 'Its flows cannot be read' : 'No flows'}>
            {error?.message ??
              (allTimeTotals?.flows
                ? 'This address has no flows in this time range.'
                : 'No stored flow has this address. Sources without addresses cannot be tied to a host.')}
          </EmptyState>
        )}
        {data?.timeline && (
          <Panel title="Timeline">
            <SearchTimeline timeline={data.timeline} flowCount={data.totals.flows} height={150} onZoom={setRange} />
          </Panel>
        )}
        {!!data?.totals.flows && (
          <>
            <Box sx={{ display: 'grid', gridTemplateColumns: 'repeat(4, 1fr)', gap: 1.5 }}>
              {BREAKDOWNS.map(({ field, emptyText, ...heading }) => (
                <Panel key={field} {...heading}>
                  <TopValues field={field} groups={data.topValues[field]} emptyText={emptyText} />
                </Panel>
              ))}
            </Box>
            <Peers address={address} search={search} groups={data.peers} limit={data.peerLimit} />
          </>
        )}
      </Page>
    </SearchContext>
  );
}

export default function HostScreen(): ReactNode {
  const { address: addressParam = '' } = useParams();
  const address = canonicalizeAddress(addressParam);
  return address ? (
    <HostPage address={address} />
  ) : (
    <EmptyState icon={SearchOffIcon} title="No such host">
      “{addressParam}” is no IP address.
    </EmptyState>
  );
}

import { Link, Table, TableBody, TableCell, TableHead, TableRow } from '@mui/material';
import type { ReactNode } from 'react';
import { Link as RouteLink } from 'react-router';
import type { PeerGroup } from '../../../main/features/hosts/activity.ts';
import { formatBytes, formatCount } from '../../../main/shared/format/format.ts';
import { printEqualityTerm } from '../../../main/shared/query/print.ts';
import { Panel } from '../../components/Panel.tsx';
import { FieldValue } from '../../components/query/FieldValue.tsx';
import type { Search } from '../../components/query/value-actions.ts';
import { createHuntLink } from '../../components/time-range.ts';
import { Time } from '../../components/Time.tsx';

function PeerRow({ address, group, search }: { address: string; group: PeerGroup; search: Search }): ReactNode {
  const {
    key: [source, destination, verdict],
    flows,
    bytes,
    peer: host,
    lastSeen,
  } = group;
  const isOutgoing = source === address;
  const peer = (isOutgoing ? destination : source) as string | null;
  const query = [
    printEqualityTerm('src_ip', source),
    printEqualityTerm('dst_ip', destination),
    printEqualityTerm('verdict', verdict),
  ].join(' AND ');
  return (
    <TableRow hover>
      <TableCell>
        <FieldValue field={isOutgoing ? 'dst_ip' : 'src_ip'} value={peer} />
      </TableCell>
      <TableCell sx={{ color: 'text.secondary' }}>
        {[host?.owner, host?.country].filter(Boolean).join(' · ') || (host?.isLocal ? 'Local' : '–')}
      </TableCell>
      <TableCell>{isOutgoing ? 'Outgoing' : 'Incoming'}</TableCell>
      <TableCell>
        <FieldValue field="verdict" value={verdict} />
      </TableCell>
      <TableCell align="right">
        <Link component={RouteLink} to={createHuntLink(query, search)}>
          {formatCount(flows)}
        </Link>
      </TableCell>
      <TableCell align="right">{formatBytes(bytes)}</TableCell>
      <TableCell align="right">
        <Time timeUs={lastSeen} />
      </TableCell>
    </TableRow>
  );
}

interface PeersProps {
  address: string;
  search: Search;
  groups: PeerGroup[];
  /** The most groups of each kind that are listed, if some were left out. */
  limit: number | null;
}

/** Flagged peers are listed first, so that large downloads do not displace a low-volume tunnel. */
export function Peers({ address, search, groups, limit }: PeersProps): ReactNode {
  return (
    <Panel
      disablePadding
      title="Peers"
      subtitle={`Flagged ones first, by bytes${limit ? `; at most ${limit} of each kind` : ''}`}
    >
      <Table aria-label="Peers">
        <TableHead>
          <TableRow>
            {['Peer', 'Network', 'Direction', 'Verdict', 'Flows', 'Bytes', 'Last seen'].map((title, index) => (
              <TableCell key={title} align={index > 3 ? 'right' : 'left'}>
                {title}
              </TableCell>
            ))}
          </TableRow>
        </TableHead>
        <TableBody>
          {groups.map((group) => (
            <PeerRow key={JSON.stringify(group.key)} address={address} group={group} search={search} />
          ))}
        </TableBody>
      </Table>
    </Panel>
  );
}

import { Stack, Table, TableBody, TableCell, TableRow, Typography } from '@mui/material';
import type { ReactNode } from 'react';
import type { CitedHost } from '../../../main/features/cases/case-record.ts';
import { formatOwners } from '../../../main/shared/flows/address-owners.ts';
import { formatBytes, formatCount } from '../../../main/shared/format/format.ts';
import type { TimeFormatter } from '../../../main/shared/format/time.ts';
import { Mono } from '../../components/Mono.tsx';
import { Panel } from '../../components/Panel.tsx';
import { FieldValue } from '../../components/query/FieldValue.tsx';
import { TableHeader } from '../../components/TableHeader.tsx';
import { useTimeFormatter } from '../../components/Time.tsx';
import type { CaseProps } from './case-view.ts';

function formatHostOwners({ isGateway, holders, ...period }: CitedHost, timeFormatter: TimeFormatter): string {
  if (isGateway) return 'A gateway, which stands for many machines';
  return formatOwners(holders, period, timeFormatter).join('; ') || 'Unattributed';
}

export function HostsPanel({ caseView: { hosts, hostCount } }: CaseProps): ReactNode {
  const timeFormatter = useTimeFormatter();
  if (hosts.length === 0) return null;
  return (
    <Panel
      disablePadding
      title="Hosts"
      subtitle={hostCount > hosts.length && `The ${hosts.length} busiest of ${formatCount(hostCount)}`}
    >
      <Table aria-label="Hosts">
        <TableHeader titles={['Address', 'Assigned to', 'Flows', 'Bytes']} numericTitles={['Flows', 'Bytes']} />
        <TableBody>
          {hosts.map((host) => (
            <TableRow key={host.address}>
              <TableCell>
                <FieldValue field="ip" value={host.address} />
              </TableCell>
              <TableCell>{formatHostOwners(host, timeFormatter)}</TableCell>
              <TableCell align="right">{formatCount(host.flows)}</TableCell>
              <TableCell align="right" sx={{ whiteSpace: 'nowrap' }}>
                {formatBytes(host.bytes)}
              </TableCell>
            </TableRow>
          ))}
        </TableBody>
      </Table>
    </Panel>
  );
}

export function SourcesPanel({ caseView: { sources, scorings } }: CaseProps): ReactNode {
  const versions = scorings.flatMap(({ nightjar, models, relayLists }) => [
    `Nightjar ${nightjar}`,
    ...[...models, ...relayLists].map(({ name, sha256 }) => `${name} (${sha256.slice(0, 8)})`),
  ]);
  return (
    <Panel title="Sources">
      <Stack sx={{ gap: 1, overflowWrap: 'anywhere' }}>
        {sources.map(({ key, name, sha256, ingestStats }) => (
          <div key={key}>
            <bdi>{name}</bdi> · {ingestStats.format}
            <Typography variant="body2" color="textSecondary">
              {sha256 ? (
                <>
                  SHA-256 <Mono>{sha256}</Mono>
                </>
              ) : (
                'A live feed, which has no hash'
              )}
            </Typography>
          </div>
        ))}
        <Typography variant="body2" color="textSecondary">
          Scored with {[...new Set(versions)].join(', ')}.
          {scorings.some(({ stale }) => stale) && ' Some scores may be older than these.'}
        </Typography>
      </Stack>
    </Panel>
  );
}

import { Box, Stack, Table, TableBody, TableCell, TableHead, TableRow, Typography, useTheme } from '@mui/material';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import type { AlertFlow } from '../../../main/features/alerts/detail.ts';
import type { Alert } from '../../../main/features/alerts/queue.ts';
import {
  formatBytes,
  formatCount,
  formatDuration,
  formatEndpoint,
  formatProtocol,
  toTitle,
} from '../../../main/shared/format/format.ts';
import { api } from '../../bridge/api.ts';
import { PacketSizeChart } from '../../components/charts/PacketSizeChart.tsx';
import { useCommands } from '../../components/commands.tsx';
import { Mono } from '../../components/Mono.tsx';
import { Time } from '../../components/Time.tsx';

const PACKET_CHART_HEIGHT = 104;

/** An alert's flows, below a packet chart of the selected flow. */
export function AlertFlows({ flows, alert }: { flows: AlertFlow[]; alert: Alert }): ReactNode {
  const [selectedIndex, setSelectedIndex] = useState(0);
  const createMoveHandler = (offset: number) => (): void =>
    setSelectedIndex((selectedIndex + offset + flows.length) % flows.length);
  useCommands('Alert', [
    { title: 'Next flow', keys: [']'], run: createMoveHandler(1), isRepeatable: true },
    { title: 'Previous flow', keys: ['['], run: createMoveHandler(-1), isRepeatable: true },
  ]);
  const flow = flows.at(selectedIndex) ?? flows.at(0);
  if (!flow) return null;
  return (
    <Box sx={{ border: 1, borderColor: 'divider', borderRadius: 1, overflow: 'hidden' }}>
      <SelectedFlow flow={flow} alert={alert} />
      <Box tabIndex={0} sx={{ maxHeight: 208, overflow: 'auto', borderTop: 1, borderColor: 'divider' }}>
        <Table
          stickyHeader
          aria-label="Flows"
          sx={{
            tableLayout: 'fixed',
            'td, th': { px: 1, py: 0.5, whiteSpace: 'nowrap', overflow: 'hidden', textOverflow: 'ellipsis' },
            td: { fontSize: 12, border: 0 },
          }}
        >
          <TableHead>
            <TableRow>
              <TableCell width={156}>Start</TableCell>
              <TableCell>Peer</TableCell>
              <TableCell width={76} align="right">
                Bytes
              </TableCell>
            </TableRow>
          </TableHead>
          <TableBody>
            {flows.map((row, index) => (
              <TableRow
                key={row.id}
                hover
                selected={row === flow}
                onClick={() => setSelectedIndex(index)}
                sx={{ cursor: 'pointer' }}
              >
                <TableCell>
                  <Time timeUs={row.start} />
                </TableCell>
                <TableCell>
                  <Mono>
                    {alert.host !== null && row.dst_ip === alert.host
                      ? formatEndpoint(row.src_ip, row.src_port)
                      : formatEndpoint(row.dst_ip, row.dst_port)}
                  </Mono>
                </TableCell>

                <TableCell align="right">{formatBytes(row.bytes)}</TableCell>
              </TableRow>
            ))}
          </TableBody>
        </Table>
      </Box>
    </Box>
  );
}

function SelectedFlow({ flow, alert }: { flow: AlertFlow; alert: Alert }): ReactNode {
  const { palette } = useTheme();
  const fullFlow = useQuery(
    api.flows.byId.queryOptions({ ids: [flow.id] }, { placeholderData: keepPreviousData }),
  ).data?.at(0);
  const facts = [
    flow.proto !== null && formatProtocol(flow.proto),
    flow.packets !== null && `${formatCount(flow.packets)} packets`,
    flow.duration !== null && formatDuration(flow.duration),
    flow.category && flow.category !== 'unknown' && `${toTitle(flow.category)} (estimated)`,
    flow.server_name,
    flow.file && `from ${flow.file}`,
  ];
  return (
    <Stack sx={{ gap: 1, px: 1.25, py: 1, bgcolor: 'background.default' }}>
      <Typography variant="body2" sx={{ overflowWrap: 'anywhere' }}>
        <Mono>
          {formatEndpoint(flow.src_ip, flow.src_port)} → {formatEndpoint(flow.dst_ip, flow.dst_port)}
        </Mono>
        <Typography variant="caption" color="textSecondary" sx={{ display: 'block' }}>
          {facts.filter(Boolean).join(' · ')}
        </Typography>
      </Typography>
      {fullFlow ? (
        <PacketSizeChart
          sizes={fullFlow.packet_sizes as number[] | undefined}
          times={fullFlow.packet_times as number[] | undefined}
          color={palette.verdict[alert.verdict]}
          height={PACKET_CHART_HEIGHT}
        />
      ) : (
        <Box sx={{ height: PACKET_CHART_HEIGHT }} />
      )}
    </Stack>
  );
}

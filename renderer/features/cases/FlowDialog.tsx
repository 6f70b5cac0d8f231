import { Button, Dialog, DialogActions, DialogContent, DialogTitle, Typography, useTheme } from '@mui/material';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { CitedFlow } from '../../../main/features/cases/case-record.ts';
import { parseEvents } from '../../../main/shared/flows/events.ts';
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
import { DescriptionList } from '../../components/DescriptionList.tsx';
import { Mono } from '../../components/Mono.tsx';
import { FlowEvents } from '../../components/query/FlowEvents.tsx';
import { ReasonList } from '../../components/ReasonList.tsx';
import { Time } from '../../components/Time.tsx';
import { VerdictChip } from '../../components/VerdictChip.tsx';
import type { CaseProps } from './case-view.ts';
import { useRelink } from './use-relink.ts';

export function FlowDialog({
  caseView,
  flow,
  onClose,
}: CaseProps & { flow: CitedFlow; onClose: () => void }): ReactNode {
  const { palette } = useTheme();
  const { move, unlink } = useRelink(caseView.id);
  const { data = {} } = useQuery(api.cases.rest.queryOptions({ id: caseView.id, flowId: flow.id }));
  const { packet_sizes: sizes, packet_times: times, events_dropped: droppedCount, ...extraColumns } = data;
  const events = parseEvents(data.events);
  if (events.length > 0) delete extraColumns.events;
  const source = caseView.sources.find(({ key }) => key === flow.source);
  const evidenceIds = { flowIds: [flow.id] };
  const facts = {
    Start: <Time timeUs={flow.start} />,
    Duration: formatDuration(flow.duration),
    Protocol: [formatProtocol(flow.proto), flow.app].filter(Boolean).join(', '),
    Size: `${formatBytes(flow.bytes)} in ${formatCount(flow.packets)} packets`,
    Service: flow.service,
    Score: flow.score?.toFixed(3),
    'Category (estimated)': flow.category && toTitle(flow.category),
    'Server name': flow.server_name,
    File: source?.name,
    [source?.ingestStats.unit === 'packets' ? 'First packet' : 'Row']: flow.record_number,
    'Id in the source': flow.record_id,
    'Community ID': flow.community_id && <Mono>{flow.community_id}</Mono>,
  };
  return (
    <Dialog open maxWidth="md" onClose={onClose}>
      <DialogTitle>
        <Mono>
          {formatEndpoint(flow.src_ip, flow.src_port)} → {formatEndpoint(flow.dst_ip, flow.dst_port)}
        </Mono>{' '}
        <VerdictChip verdict={flow.verdict} />
      </DialogTitle>
      <DialogContent sx={{ display: 'grid', gap: 2 }}>
        <DescriptionList columnCount={4} items={facts} />
        {flow.reasons.length > 0 && <ReasonList reasons={flow.reasons} />}
        <FlowEvents events={events} droppedCount={Number(droppedCount)} />
        {Array.isArray(sizes) && sizes.length > 0 && (
          <PacketSizeChart sizes={sizes} times={times as number[]} color={palette.verdict[flow.verdict]} height={96} />
        )}
        <details>
          <Typography component="summary" variant="h3" sx={{ cursor: 'pointer', mb: 1 }}>
            The rest of the record
          </Typography>
          <DescriptionList
            columnCount={4}
            items={Object.fromEntries(
              Object.entries(extraColumns).map(([name, value]) => [name, [value].flat().join(' ') || null]),
            )}
          />
        </details>
      </DialogContent>
      <DialogActions>
        {caseView.status !== 'closed' && (
          <>
            <Button onClick={() => [onClose(), move(evidenceIds)]}>Move this flow…</Button>
            <Button onClick={() => [onClose(), unlink(evidenceIds)]}>Unlink this flow</Button>
          </>
        )}
        <Button variant="contained" onClick={onClose}>
          Done
        </Button>
      </DialogActions>
    </Dialog>
  );
}

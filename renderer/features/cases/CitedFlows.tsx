import { Box, Button, Link, Table, TableBody, TableCell, TableRow, Typography } from '@mui/material';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import type { Citation, CitedFlow } from '../../../main/features/cases/case-record.ts';
import { selectClearestReasons } from '../../../main/shared/flows/clearest-reasons.ts';
import { formatBytes, formatCount, formatEndpoint, formatProtocol } from '../../../main/shared/format/format.ts';
import { api } from '../../bridge/api.ts';
import { Mono } from '../../components/Mono.tsx';
import { ReasonList } from '../../components/ReasonList.tsx';
import { TableHeader } from '../../components/TableHeader.tsx';
import { Time } from '../../components/Time.tsx';
import { VerdictChip } from '../../components/VerdictChip.tsx';
import type { CaseProps } from './case-view.ts';
import { FlowDialog } from './FlowDialog.tsx';

const FIRST_PAGE_SIZE = 10;
const PAGE_SIZE = 100;

export function CitedFlows({ caseView, citation }: CaseProps & { citation: Citation }): ReactNode {
  const [limit, setLimit] = useState(FIRST_PAGE_SIZE);
  const [openFlow, setOpenFlow] = useState<CitedFlow>();
  const { data: flows = [] } = useQuery(
    api.cases.flows.queryOptions(
      { id: caseView.id, citationId: citation.id, limit },
      { placeholderData: keepPreviousData },
    ),
  );
  const clearestReasons = selectClearestReasons(flows);
  return (
    <Box sx={{ bgcolor: 'background.default', borderTop: 1, borderColor: 'divider' }}>
      {citation.alert && clearestReasons.length > 0 && (
        <Box sx={{ p: 1.5 }}>
          <ReasonList reasons={clearestReasons} />
        </Box>
      )}
      <Table aria-label={`Flows of ${citation.title}`} sx={{ td: { overflowWrap: 'anywhere' } }}>
        <TableHeader
          titles={['Start', 'Verdict', 'Source', 'Destination', 'Protocol', 'Bytes']}
          numericTitles={['Bytes']}
        />
        <TableBody>
          {flows.map((flow) => (
            <TableRow key={flow.id} hover sx={{ cursor: 'pointer' }} onClick={() => setOpenFlow(flow)}>
              <TableCell>
                <Link component="button" color="inherit" sx={{ font: 'inherit' }}>
                  <Time timeUs={flow.start} />
                </Link>
              </TableCell>
              <TableCell>
                <VerdictChip verdict={flow.verdict} />
              </TableCell>
              <TableCell>
                <Mono>{formatEndpoint(flow.src_ip, flow.src_port)}</Mono>
              </TableCell>
              <TableCell>
                <Mono>{formatEndpoint(flow.dst_ip, flow.dst_port)}</Mono>
              </TableCell>
              <TableCell>{formatProtocol(flow.proto)}</TableCell>
              <TableCell align="right" sx={{ whiteSpace: 'nowrap' }}>
                {formatBytes(flow.bytes)}
              </TableCell>
            </TableRow>
          ))}
        </TableBody>
      </Table>
      <Typography
        component="div"
        variant="caption"
        color="textSecondary"
        sx={{ display: 'flex', alignItems: 'center', justifyContent: 'space-between', px: 1.5, minHeight: 34 }}
      >
        <span>
          Cited by {citation.citedBy}, <Time timeUs={citation.citedAt} precision="minute" />
        </span>
        {citation.flows > limit && (
          <Button variant="text" onClick={() => setLimit(limit + PAGE_SIZE)}>
            Show more of the {formatCount(citation.flows)}
          </Button>
        )}
      </Typography>
      {openFlow && <FlowDialog caseView={caseView} flow={openFlow} onClose={() => setOpenFlow(undefined)} />}
    </Box>
  );
}

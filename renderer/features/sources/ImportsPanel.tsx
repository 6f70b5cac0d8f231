import ClosedIcon from '@mui/icons-material/ChevronRight';
import OpenIcon from '@mui/icons-material/ExpandMore';
import ImportIcon from '@mui/icons-material/UploadFileOutlined';
import WarningIcon from '@mui/icons-material/WarningAmberOutlined';
import { IconButton, Link, Table, TableBody, TableCell, TablePagination, TableRow } from '@mui/material';
import { useSuspenseQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { Link as RouteLink } from 'react-router';
import { formatCount, pluralize } from '../../../main/shared/format/format.ts';
import { api } from '../../bridge/api.ts';
import { EmptyState } from '../../components/EmptyState.tsx';
import { Panel } from '../../components/Panel.tsx';
import { TableHeader } from '../../components/TableHeader.tsx';
import { createHuntLink } from '../../components/time-range.ts';
import { Time } from '../../components/Time.tsx';
import { type Source, SourceDetail } from './SourceDetail.tsx';

const PAGE_SIZE = 50;
const NUMERIC_TITLES = ['Read', 'Skipped', 'Flows', 'Flagged'];
const COLUMN_TITLES = ['', 'Source', 'Format', 'First flow', ...NUMERIC_TITLES];

export function FlowCount({ count, query }: { count: number; query: string }): ReactNode {
  if (count === 0) return 0;
  return (
    <Link component={RouteLink} to={createHuntLink(query)} onClick={(event) => event.stopPropagation()}>
      {formatCount(count)}
    </Link>
  );
}

function SourceRows({
  source,
  isExpanded,
  onToggle,
}: {
  source: Source;
  isExpanded: boolean;
  onToggle: () => void;
}): ReactNode {
  const { read, used, unit, format, warnings } = source.ingestStats;
  return (
    <>
      <TableRow hover selected={isExpanded} onClick={onToggle} sx={{ cursor: 'pointer' }}>
        <TableCell padding="checkbox">
          <IconButton aria-label={`Details of ${source.name}`} aria-expanded={isExpanded}>
            {isExpanded ? <OpenIcon /> : <ClosedIcon />}
          </IconButton>
        </TableCell>
        <TableCell sx={{ width: '34%', overflowWrap: 'anywhere', fontWeight: 500 }}>
          {source.name}
          {warnings.length > 0 && (
            <WarningIcon
              color="warning"
              titleAccess={pluralize(warnings.length, 'warning')}
              sx={{ ml: 0.75, fontSize: 15, verticalAlign: -3 }}
            />
          )}
        </TableCell>
        <TableCell>{format}</TableCell>
        <TableCell>
          <Time timeUs={source.first} precision="minute" />
        </TableCell>
        <TableCell align="right" sx={{ whiteSpace: 'nowrap' }}>
          {pluralize(read, unit.slice(0, -1))}
        </TableCell>
        <TableCell align="right">{formatCount(read - used)}</TableCell>
        <TableCell align="right">
          <FlowCount count={source.flows} query={`source:${source.id}`} />
        </TableCell>
        <TableCell align="right">
          <FlowCount count={source.flagged} query={`source:${source.id} AND NOT verdict:benign`} />
        </TableCell>
      </TableRow>
      {isExpanded && (
        <TableRow>
          <TableCell colSpan={COLUMN_TITLES.length}>
            <SourceDetail source={source} />
          </TableCell>
        </TableRow>
      )}
    </>
  );
}

export function ImportsPanel(): ReactNode {
  const { data: sources } = useSuspenseQuery(api.sources.list.queryOptions());
  const [selectedId, setSelectedId] = useState<number | null>();
  const [requestedPage, setPage] = useState(0);
  const expandedId = selectedId === undefined ? sources.at(0)?.id : selectedId;
  const page = requestedPage * PAGE_SIZE < sources.length ? requestedPage : 0;
  const flowCount = sources.reduce((sum, source) => sum + source.flows, 0);

  if (sources.length === 0) {
    return (
      <Panel title="Imports">
        <EmptyState icon={ImportIcon} title="Nothing is imported yet">
          Drop files anywhere in this window: captures, Zeek or Suricata logs, NetFlow, CICFlowMeter tables, or a folder
          or zip of them. The format is found from the content.
        </EmptyState>
      </Panel>
    );
  }
  return (
    <Panel
      title="Imports"
      subtitle={`${pluralize(flowCount, 'flow')} from ${pluralize(sources.length, 'source')}`}
      disablePadding
    >
      <Table>
        <TableHeader titles={COLUMN_TITLES} numericTitles={NUMERIC_TITLES} />
        <TableBody>
          {sources.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE).map((source) => (
            <SourceRows
              key={source.id}
              source={source}
              isExpanded={source.id === expandedId}
              onToggle={() => setSelectedId(source.id === expandedId ? null : source.id)}
            />
          ))}
        </TableBody>
      </Table>
      {sources.length > PAGE_SIZE && (
        <TablePagination
          component="div"
          count={sources.length}
          page={page}
          rowsPerPage={PAGE_SIZE}
          rowsPerPageOptions={[]}
          onPageChange={(_, next) => setPage(next)}
        />
      )}
    </Panel>
  );
}

import { Box, Button, LinearProgress, Stack } from '@mui/material';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { formatBytes, pluralize } from '../../../main/shared/format/format.ts';
import { DEFAULT_FACETS } from '../../../main/shared/query/fields.ts';
import { api } from '../../bridge/api.ts';
import { createAddFlowsRequest, useCaseDialog } from '../../components/cases/case-requests.tsx';
import { useCommands } from '../../components/commands.tsx';
import { Delayed } from '../../components/Delayed.tsx';
import { Page } from '../../components/Page.tsx';
import { SearchTimeline } from '../../components/query/SearchTimeline.tsx';
import { SearchContext } from '../../components/query/value-actions.ts';
import { TimeRangePicker } from '../../components/TimeRangePicker.tsx';
import { ExportMenu } from './ExportMenu.tsx';
import { Facets } from './Facets.tsx';
import { FieldPicker } from './FieldPicker.tsx';
import { FlowPane } from './FlowPane.tsx';
import { FlowTable } from './FlowTable.tsx';
import { GroupTable } from './GroupTable.tsx';
import { NoMatches } from './NoMatches.tsx';
import { SearchRow } from './SearchRow.tsx';
import { type HuntState, useHunt, useStoredFields } from './use-hunt.ts';

const DEFAULT_COLUMNS = ['start', 'verdict', 'src_ip', 'dst_ip', 'dst_port', 'proto', 'app', 'server_name', 'bytes'];
const MAX_GROUP_BY_FIELDS = 8;
const TIMELINE_HEIGHT = 128;

interface HuntResultsProps {
  hunt: HuntState;
  /** Undefined until the summary loads. Rows are requested without waiting for it. */
  totalCount?: number;
  facets: ReactNode;
  columns: string[];
  onColumnsChange: (fields: string[]) => void;
}

function HuntResults({ hunt, totalCount, facets, columns, onColumnsChange }: HuntResultsProps): ReactNode {
  const [openId, setOpenId] = useState<number | null>(null);
  const isGrouped = hunt.groupBy.length > 0;
  const showsFlow = openId !== null && !isGrouped;
  return (
    <Stack direction="row" sx={{ flex: 1, minHeight: 0, borderTop: 1, borderColor: 'divider' }}>
      <Box sx={{ display: { xs: showsFlow ? 'none' : 'flex', xl: 'flex' } }}>{facets}</Box>
      <Box sx={{ position: 'relative', display: 'flex', flex: 1, minWidth: 0 }}>
        <Stack direction="row" sx={{ position: 'absolute', alignItems: 'center', gap: 0.5, height: 38, px: 0.75 }}>
          <FieldPicker
            label="Group by"
            fields={hunt.groupBy}
            onChange={hunt.setGroupBy}
            maxFieldCount={MAX_GROUP_BY_FIELDS}
          />
          {isGrouped ? (
            <Button variant="text" onClick={() => hunt.setGroupBy([])}>
              Show flows
            </Button>
          ) : (
            <FieldPicker label="Columns" isForColumns fields={columns} onChange={onColumnsChange} />
          )}
        </Stack>
        {isGrouped ? (
          <GroupTable hunt={hunt} />
        ) : (
          <FlowTable search={hunt.search} fields={columns} totalCount={totalCount} openId={openId} onOpen={setOpenId} />
        )}
      </Box>
      {showsFlow && <FlowPane id={openId} onClose={() => setOpenId(null)} />}
    </Stack>
  );
}

export default function HuntScreen(): ReactNode {
  const hunt = useHunt();
  const { search } = hunt;
  const [columns, setColumns] = useStoredFields('hunt.columns', DEFAULT_COLUMNS);
  const [facets, setFacets] = useStoredFields('hunt.facets', DEFAULT_FACETS);
  const { data, error, isPlaceholderData, isPending } = useQuery(
    api.flows.summary.queryOptions({ ...search, facets }, { placeholderData: keepPreviousData }),
  );
  const totals = error ? undefined : data?.totals;
  const askForCase = useCaseDialog();
  const addToCase = (): void => askForCase(createAddFlowsRequest(search, totals?.flows ?? 0));
  useCommands('Hunt', [{ title: 'Add these flows to a case…', keys: ['e'], run: addToCase, disabled: !totals?.flows }]);
  return (
    <SearchContext value={{ search, onRefine: hunt.runQuery }}>
      <Page
        disablePadding
        title="Hunt"
        subtitle={
          totals &&
          [pluralize(totals.flows, 'flow'), ...(totals.bytes === null ? [] : [formatBytes(totals.bytes)])].join(' · ')
        }
        actions={
          <>
            <TimeRangePicker value={search} onChange={hunt.setRange} />
            <Button disabled={!totals?.flows} onClick={addToCase}>
              Add to a case
            </Button>
            <ExportMenu search={search} fields={columns} disabled={!totals?.flows} />
          </>
        }
      >
        <SearchRow hunt={hunt} />
        <Box sx={{ height: 2, flexShrink: 0 }}>
          {(isPending || isPlaceholderData) && (
            <Delayed>
              <LinearProgress aria-label="Searching" sx={{ height: 2 }} />
            </Delayed>
          )}
        </Box>
        {totals?.flows || isPending ? (
          <>
            <Box sx={{ px: 1.5, pb: 0.5, minHeight: isPending ? TIMELINE_HEIGHT + 4 : 0 }}>
              {totals && data?.timeline && (
                <SearchTimeline
                  timeline={data.timeline}
                  flowCount={totals.flows}
                  height={TIMELINE_HEIGHT}
                  onZoom={hunt.setRange}
                />
              )}
            </Box>
            <HuntResults
              hunt={hunt}
              totalCount={totals?.flows}
              facets={
                <Facets
                  search={search}
                  fields={facets}
                  onFieldsChange={setFacets}
                  preloaded={isPlaceholderData ? undefined : data?.topValues}
                />
              }
              columns={columns}
              onColumnsChange={setColumns}
            />
          </>
        ) : (
          <NoMatches hunt={hunt} errorMessage={error?.message} />
        )}
      </Page>
    </SearchContext>
  );
}

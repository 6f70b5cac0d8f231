import CloseIcon from '@mui/icons-material/Close';
import CaseIcon from '@mui/icons-material/WorkOutlineOutlined';
import { Box, Button, IconButton, Stack, Typography, useTheme } from '@mui/material';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Fragment, type ReactNode } from 'react';
import { parseEvents } from '../../../main/shared/flows/events.ts';
import { FEATURE_NAMES } from '../../../main/shared/flows/features.ts';
import { decodeReasons } from '../../../main/shared/flows/stored-reasons.ts';
import type { Verdict } from '../../../main/shared/flows/verdicts.ts';
import { getExtraFieldName, STORED_FIELDS } from '../../../main/shared/query/fields.ts';
import type { CellValue, FullFlow } from '../../../main/storage/flow-store.ts';
import { api } from '../../bridge/api.ts';
import { createAddFlowsRequest, useCaseDialog } from '../../components/cases/case-requests.tsx';
import { PacketSizeChart } from '../../components/charts/PacketSizeChart.tsx';
import { useCommands } from '../../components/commands.tsx';
import { FieldValue } from '../../components/query/FieldValue.tsx';
import { FlowEvents } from '../../components/query/FlowEvents.tsx';
import { ReasonList } from '../../components/ReasonList.tsx';
import { useSavePackets } from '../../components/use-save-packets.ts';
import { FlowEndpoint } from './FlowEndpoint.tsx';

const FIELDS_BY_NAME = new Map(STORED_FIELDS.map((field) => [field.name, field]));
/** Fields that are shown above the list, or are useful only in queries. */
const UNLISTED_FIELD_PATTERN = /^(verdict|reasons|events_dropped|id|source|host|peer|peer_port|(src|dst)_(ip|port))$/;

function FieldValueList({ flow, names }: { flow: FullFlow; names: string[] }): ReactNode {
  return (
    <Box
      component="dl"
      sx={{
        display: 'grid',
        gridTemplateColumns: '46% minmax(0, 1fr)',
        gap: '3px 8px',
        my: 0.5,
        fontSize: 12.5,
        overflowWrap: 'anywhere',
      }}
    >
      {names.map((name) => (
        <Fragment key={name}>
          <Box component="dt" sx={{ color: 'text.secondary' }}>
            {name === 'category' ? 'Category (estimated)' : (FIELDS_BY_NAME.get(name)?.title ?? name)}
          </Box>
          <dd style={{ margin: 0 }}>
            <FieldValue
              field={FIELDS_BY_NAME.has(name) ? name : (getExtraFieldName(name) ?? name)}
              value={flow[name] as CellValue}
            />
          </dd>
        </Fragment>
      ))}
    </Box>
  );
}

function FlowDetails({ flow }: { flow: FullFlow }): ReactNode {
  const { palette } = useTheme();
  const reasons = decodeReasons(flow.reasons);
  const events = parseEvents(flow.events);
  const listedFields = [...new Set([...FIELDS_BY_NAME.keys(), ...Object.keys(flow)])].filter(
    (name) =>
      flow[name] != null &&
      !Array.isArray(flow[name]) &&
      !UNLISTED_FIELD_PATTERN.test(name) &&
      (name !== 'events' || events.length === 0),
  );
  const sizes = flow.packet_sizes as number[] | undefined;
  const collapsedSections = {
    'Flow statistics': listedFields.filter((name) => FEATURE_NAMES.has(name)),
    'Other columns of the source': listedFields.filter((name) => !FIELDS_BY_NAME.has(name)),
  };
  return (
    <Stack sx={{ gap: 1.5, px: 1.5, pb: 1.5, overflow: 'auto', '& > *': { flexShrink: 0 } }}>
      <Box sx={{ display: 'grid', gridTemplateColumns: '1fr 1fr', gap: 1 }}>
        <FlowEndpoint flow={flow} side="src" />
        <FlowEndpoint flow={flow} side="dst" />
      </Box>
      {reasons.length > 0 && <ReasonList reasons={reasons} />}
      <FlowEvents key={flow.id} events={events} droppedCount={Number(flow.events_dropped)} />
      {!!sizes?.length && (
        <PacketSizeChart
          sizes={sizes}
          times={flow.packet_times as number[]}
          color={palette.verdict[flow.verdict as Verdict]}
          height={96}
        />
      )}
      <FieldValueList
        flow={flow}
        names={listedFields.filter((name) => FIELDS_BY_NAME.has(name) && !FEATURE_NAMES.has(name))}
      />
      {Object.entries(collapsedSections).map(
        ([title, names]) =>
          names.length > 0 && (
            <details key={title}>
              <Typography component="summary" variant="h3" sx={{ cursor: 'pointer' }}>
                {title}
              </Typography>
              <FieldValueList flow={flow} names={names} />
            </details>
          ),
      )}
    </Stack>
  );
}

export function FlowPane({ id, onClose }: { id: number; onClose: () => void }): ReactNode {
  const { data, error } = useQuery(api.flows.byId.queryOptions({ ids: [id] }, { placeholderData: keepPreviousData }));
  const flow = data?.at(0);
  const savePackets = useSavePackets();
  const saveFlowPackets = (): Promise<void> => savePackets(`flow-${id}`, { query: `id:${id}` });
  const askForCase = useCaseDialog();
  const addToCase = (): void => askForCase(createAddFlowsRequest({ query: `id:${id}` }, 1));
  useCommands('Hunt', [
    { title: 'Add this flow to a case…', keys: ['shift+e'], run: addToCase, disabled: !flow },
    { title: 'Close the flow', keys: ['escape'], run: onClose },
    { title: 'Save this flow’s packets…', keys: ['p'], run: saveFlowPackets, disabled: !flow?.packet_sizes },
  ]);
  return (
    <Stack
      component="aside"
      aria-label="Flow details"
      sx={{
        width: { xs: 380, xl: 460 },
        flexShrink: 0,
        borderLeft: 1,
        borderColor: 'divider',
        bgcolor: 'background.paper',
      }}
    >
      <Stack direction="row" sx={{ alignItems: 'center', gap: 1, height: 44, pl: 1.5, pr: 0.75, flexShrink: 0 }}>
        <Typography variant="h2">Flow {id}</Typography>
        <Box sx={{ flex: 1 }}>{flow && <FieldValue field="verdict" value={flow.verdict as CellValue} />}</Box>
        {flow?.packet_sizes && <Button onClick={saveFlowPackets}>Save packets</Button>}
        {flow && (
          <IconButton aria-label="Add this flow to a case" title="Add this flow to a case" onClick={addToCase}>
            <CaseIcon fontSize="small" />
          </IconButton>
        )}
        <IconButton aria-label="Close the flow" onClick={onClose}>
          <CloseIcon fontSize="small" />
        </IconButton>
      </Stack>
      {flow ? (
        <FlowDetails flow={flow} />
      ) : (
        <Typography sx={{ px: 1.5 }}>{error?.message ?? (data && 'This flow’s source has been removed.')}</Typography>
      )}
    </Stack>
  );
}

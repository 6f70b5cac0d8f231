import WhyIcon from '@mui/icons-material/LightbulbOutlined';
import { Box, Link, Paper, Stack, Typography } from '@mui/material';
import type { ReactNode } from 'react';
import { Link as RouteLink } from 'react-router';
import { IDENTITY_COLUMNS, OBSERVED_COLUMNS, SCORE_COLUMNS } from '../../../../main/shared/flows/columns.ts';
import { FEATURES } from '../../../../main/shared/flows/features.ts';
import { decodeReasons } from '../../../../main/shared/flows/stored-reasons.ts';
import type { Verdict } from '../../../../main/shared/flows/verdicts.ts';
import { formatBytes, formatDuration, toTitle } from '../../../../main/shared/format/format.ts';
import type { FullFlow } from '../../../../main/storage/flow-store.ts';
import { PacketSizeChart } from '../../../components/charts/PacketSizeChart.tsx';
import { DescriptionList } from '../../../components/DescriptionList.tsx';
import { Mono } from '../../../components/Mono.tsx';
import { ReasonList } from '../../../components/ReasonList.tsx';
import { createHuntLink } from '../../../components/time-range.ts';
import { Time } from '../../../components/Time.tsx';
import { VerdictChip } from '../../../components/VerdictChip.tsx';
import { asNonEmptyList, asNumber, formatFlowSummary, formatFlowTitle } from '../flow-text.ts';
import type { LoadedQueueItem } from './queue-session.ts';

const STANDARD_COLUMNS = new Set([
  ...Object.keys({ ...IDENTITY_COLUMNS, ...OBSERVED_COLUMNS, ...SCORE_COLUMNS }),
  'id',
  'source',
  'file',
]);
const FEATURES_BY_NAME = new Map(FEATURES.map((feature) => [feature.name, feature]));
/** The statistics shown for a flow that has no packet series. */
const SUMMARY_FEATURES =
  'fwd_len_mean bwd_len_mean len_max len_std payload_rate packet_rate iat_mean iat_std iat_max'.split(' ');
const MAX_EXTRA_COLUMNS = 12;

function formatFeature(name: string, value: unknown): [string, string | null] {
  const { title = name, unit } = FEATURES_BY_NAME.get(name) ?? {};
  if (typeof value !== 'number') return [title, value == null ? null : String(value)];
  if (unit === 'us') return [title, formatDuration(value)];
  if (unit?.startsWith('bytes')) return [title, formatBytes(value) + unit.slice('bytes'.length)];
  return [title, Number(value.toPrecision(4)).toLocaleString('en-US')];
}

function buildFacts(flow: FullFlow): Record<string, ReactNode> {
  const extraColumns = Object.keys(flow).filter((name) => !STANDARD_COLUMNS.has(name) && !FEATURES_BY_NAME.has(name));
  const featureNames = asNonEmptyList(flow.packet_sizes)
    ? []
    : [...SUMMARY_FEATURES, ...extraColumns.slice(0, MAX_EXTRA_COLUMNS)];
  const formatOptionalBytes = (value: unknown): string | null => (value == null ? null : formatBytes(asNumber(value)));
  return {
    Start: flow.start == null ? null : <Time timeUs={asNumber(flow.start)} />,
    Sent: formatOptionalBytes(flow.src_bytes),
    Received: formatOptionalBytes(flow.dst_bytes),
    TLS: [flow.tls_version, flow.alpn].filter(Boolean).join(', ') || null,
    Certificate: flow.cert_subject,
    'Sensor alert': flow.sensor_alert,
    Source: flow.src_ip ? flow.file : null,
    ...Object.fromEntries(featureNames.map((name) => formatFeature(name, flow[name]))),
  };
}

/** The flow to label, with its evidence. */
export function FlowCard({
  item: { flow, reason },
  children,
}: {
  item: LoadedQueueItem;
  children: ReactNode;
}): ReactNode {
  const reasons = decodeReasons(flow.reasons);
  const sizes = asNonEmptyList(flow.packet_sizes);
  const verdictDetails = [
    flow.service,
    flow.category && flow.category !== 'unknown' && `perhaps ${toTitle(String(flow.category))}`,
  ];
  return (
    <Paper
      component="section"
      aria-label="Flow"
      variant="outlined"
      sx={{ display: 'grid', gridTemplateColumns: 'minmax(0, 1fr)', gap: 1.25, p: 1.5, borderRadius: '8px' }}
    >
      <Stack direction="row" sx={{ gap: 2, alignItems: 'start' }}>
        <Box sx={{ flex: 1, minWidth: 0, overflowWrap: 'anywhere' }}>
          <Typography variant="h2" sx={{ fontSize: 15 }}>
            <Link component={RouteLink} to={createHuntLink(`id:${flow.id}`)} color="inherit" title="Open in Hunt">
              <Mono>{formatFlowTitle(flow)}</Mono>
            </Link>
          </Typography>
          <Typography color="textSecondary">{formatFlowSummary(flow)}</Typography>
        </Box>
        <Typography variant="body2" color="textSecondary" sx={{ display: 'flex', alignItems: 'center', gap: 1 }}>
          Verdict <VerdictChip verdict={flow.verdict as Verdict} /> {verdictDetails.filter(Boolean).join(', ')}
        </Typography>
      </Stack>
      <Typography
        role="note"
        variant="body2"
        sx={{
          display: 'flex',
          alignItems: 'center',
          gap: 0.75,
          px: 1,
          py: 0.75,
          borderRadius: 1,
          bgcolor: 'action.hover',
        }}
      >
        <WhyIcon color="primary" sx={{ fontSize: 15 }} titleAccess="Why this flow" /> {reason.text}.
      </Typography>
      {children}
      {sizes && <PacketSizeChart sizes={sizes} times={asNonEmptyList(flow.packet_times)} height={110} />}
      <DescriptionList items={buildFacts(flow)} columnCount={5} />
      {reasons.length > 0 && <ReasonList reasons={reasons} />}
    </Paper>
  );
}

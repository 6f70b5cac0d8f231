import type { FlowSnapshot } from '../../../main/features/labels/snapshots.ts';
import {
  formatBytes,
  formatDuration,
  formatEndpoint,
  formatProtocol,
  pluralize,
} from '../../../main/shared/format/format.ts';

export const asString = (value: unknown): string | null => (typeof value === 'string' ? value : null);
export const asNumber = (value: unknown): number | null => (typeof value === 'number' ? value : null);
export const asNonEmptyList = (value: unknown): number[] | null =>
  Array.isArray(value) && value.length > 0 ? value : null;

/** Returns the flow's endpoints or, if it has no addresses, its row in the source file. */
export function formatFlowTitle(flow: FlowSnapshot): string {
  if (!flow.src_ip && !flow.dst_ip) return `Row ${flow.record_number} of ${flow.file}`;
  const formatSide = (side: string): string =>
    formatEndpoint(asString(flow[`${side}_ip`]), asNumber(flow[`${side}_port`]));
  return `${formatSide('src')} → ${formatSide('dst')}`;
}

export function formatFlowSummary({ app, proto, server_name, bytes, packets, duration }: FlowSnapshot): string {
  return [
    asString(app)?.toUpperCase() ?? (proto != null && formatProtocol(asNumber(proto))),
    server_name,
    bytes != null && formatBytes(asNumber(bytes)),
    packets != null && pluralize(Number(packets), 'packet'),
    duration != null && formatDuration(asNumber(duration)),
  ]
    .filter(Boolean)
    .join(' · ');
}

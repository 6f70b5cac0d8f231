import type { Verdict } from './verdicts.ts';

export const FLOW_NUMBERS = [
  ...['start', 'duration', 'src_port', 'dst_port', 'proto', 'icmp_type', 'icmp_code', 'packets', 'bytes'],
  ...['src_packets', 'dst_packets', 'src_bytes', 'dst_bytes', 'record_number', 'score', 'peer_port'],
] as const;

export const FLOW_TEXTS = [
  ...['src_ip', 'dst_ip', 'community_id', 'byte_basis', 'sensor', 'record_id', 'app', 'server_name', 'ja3', 'ja4'],
  ...['tls_version', 'tls_cipher', 'cert_subject', 'cert_issuer', 'severity', 'service', 'category', 'host', 'peer'],
] as const;

/** One scored flow as an object, for exports. Names and units are those of `columns.ts`. */
export type PlainFlow = Record<(typeof FLOW_NUMBERS)[number], number | null> &
  Record<(typeof FLOW_TEXTS)[number], string | null> & { verdict: Verdict };

export function getFlowEndTime({ start, duration }: PlainFlow): number | null {
  return start === null ? null : start + Math.max(0, duration ?? 0);
}

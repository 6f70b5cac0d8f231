import { isMulticast } from '../../shared/flows/addresses.ts';
import { type FlowBatch, getList, getText } from '../../shared/flows/batch.ts';
import { TCP, UDP } from '../../shared/flows/protocols.ts';
import type { CandidateRows, ModelSpec } from './model.ts';

const MIN_FLOW_SIZE = { packetsEachWay: 20, seconds: 10 };
const HEADER_BYTES = { ethernet: 14, ipv4: 20, ipv6: 40, udp: 8, tcp: 20 };

/** Detects a VPN from the fields that every flow record has. Ports are excluded, since a VPN can use any. */
export const FLOW_RECORD = {
  name: 'flow-record',
  classes: ['benign', 'vpn'],
  features: ['udp', 'light_mean', 'heavy_mean', 'mean_gap', 'light_packet_share', 'packet_rate', 'alignment'],
} as const satisfies ModelSpec;

export const FLOW_RECORD_COLUMNS = [
  ...['proto', 'duration', 'src_packets', 'dst_packets', 'src_bytes', 'dst_bytes', 'byte_basis'],
  ...['dst_ip', 'app', 'src_randomness', 'dst_randomness', 'packet_sizes'],
];

/** The packets and payload bytes of one direction. */
export type DirectionTotals = [packets: number, bytes: number];

/** WireGuard and ESP pad to 4 or 16 bytes, so their byte totals are multiples of that. */
function getAlignmentLevel(bytes: number): number {
  return Number(bytes % 4 === 0) + Number(bytes % 16 === 0);
}

/** The lighter direction is mostly acknowledgements, to each of which a tunnel adds about 80 bytes. */
export function computeFlowRecordFeatures(
  proto: number,
  seconds: number,
  sent: DirectionTotals,
  received: DirectionTotals,
): number[] | null {
  const isLargeEnough =
    Math.min(sent[0], received[0]) >= MIN_FLOW_SIZE.packetsEachWay && seconds >= MIN_FLOW_SIZE.seconds;
  if (!isLargeEnough || !(sent[1] + received[1] > 0) || (proto !== TCP && proto !== UDP)) return null;
  const [light, heavy] = sent[1] < received[1] ? [sent, received] : [received, sent];
  const lightMean = light[1] / light[0];
  const heavyMean = heavy[1] / heavy[0];
  const packets = light[0] + heavy[0];
  const aligned = proto === UDP ? Math.min(getAlignmentLevel(light[1]), getAlignmentLevel(heavy[1])) : 0;
  return [
    Number(proto === UDP),
    lightMean,
    heavyMean,
    heavyMean - lightMean,
    light[0] / packets,
    packets / seconds,
    aligned,
  ];
}

/**
 * The header bytes that a source counts in each packet. TCP options are unknown, so the model is trained with and
 * without them.
 */
function getHeaderBytes(basis: string | null, proto: number, address: string): number {
  if (basis === 'payload') return 0;
  if (basis === null) return NaN;
  const network = address.includes(':') ? HEADER_BYTES.ipv6 : HEADER_BYTES.ipv4;
  return (
    (basis === 'frame' ? HEADER_BYTES.ethernet : 0) + network + (proto === UDP ? HEADER_BYTES.udp : HEADER_BYTES.tcp)
  );
}

/** Inside a tunnel, acknowledgements and full packets repeat their sizes. The packets of games and calls rarely do. */
function hasMostlyDistinctSizes(sizes: Float32Array | null): boolean {
  return sizes !== null && sizes.length >= 24 && new Set(sizes).size > 0.75 * sizes.length;
}

/** Long unicast flows of unknown protocol, unless their first payloads are plaintext. */
export function findFlowRecordCandidates({ length, numbers, texts, lists }: FlowBatch): CandidateRows {
  const candidates: CandidateRows = { rows: [], features: [] };
  const { proto, duration, src_packets, dst_packets, src_bytes, dst_bytes } = numbers;
  if (!proto || !duration || !src_packets || !dst_packets || !src_bytes || !dst_bytes) return candidates;
  for (let row = 0; row < length; row++) {
    if (!(src_packets[row] >= MIN_FLOW_SIZE.packetsEachWay) || getText(texts.app, row) !== null) continue;
    if ((numbers.src_randomness?.[row] ?? NaN) < 0.85 || (numbers.dst_randomness?.[row] ?? NaN) < 0.85) continue;
    const address = getText(texts.dst_ip, row) ?? '';
    const headerBytes = getHeaderBytes(getText(texts.byte_basis, row), proto[row], address);
    const toPayloadTotals = (packets: number, bytes: number): DirectionTotals => [
      packets,
      bytes - packets * headerBytes,
    ];
    const sent = toPayloadTotals(src_packets[row], src_bytes[row]);
    const received = toPayloadTotals(dst_packets[row], dst_bytes[row]);
    const features = computeFlowRecordFeatures(proto[row], duration[row] / 1e6, sent, received);
    if (!features || (address && isMulticast(address)) || hasMostlyDistinctSizes(getList(lists.packet_sizes, row)))
      continue;
    candidates.rows.push(row);
    candidates.features.push(features);
  }
  return candidates;
}

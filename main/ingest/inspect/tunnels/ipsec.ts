import { readI32 } from '../../capture/bytes.ts';
import type { FlowInfo, Inspector, Packet } from '../../capture/packet.ts';
import { countConsecutivePairs, type DatagramHead, isBidirectional, isSmallIncrement } from '../datagram-series.ts';
import { createStaticInspector, hasPort } from '../dissector.ts';

const IKE_HEADER_BYTES = 28;
const BYTES_THROUGH_EXCHANGE_TYPE = 19;
const NON_ESP_MARKER_BYTES = 4;
/** NAT traversal, GlobalProtect, and Cisco's IPsec over UDP. */
const ESP_PORTS = [4500, 4501, 10_000];

const IKE_V1 = createStaticInspector('ipsec', 'ikev1');
const IKE_V2 = createStaticInspector('ipsec', 'ikev2');
const ESP_IN_UDP = createStaticInspector('ipsec', 'esp-in-udp');

/** RFC 2408 and RFC 7296, section 3.1: a non-zero initiator SPI, a version, and an exchange type of that version. */
function classifyIkeHeader(data: Buffer, offset: number): Inspector | null {
  if ((readI32(data, offset) | readI32(data, offset + 4)) === 0) return null;
  const version = data[offset + 17];
  const exchangeType = data[offset + 18];
  if (version === 0x10)
    return (exchangeType >= 1 && exchangeType <= 6) || exchangeType === 32 || exchangeType === 33 ? IKE_V1 : null;
  return version === 0x20 && exchangeType >= 34 && exchangeType <= 44 ? IKE_V2 : null;
}

export function dissectIke({ data, offset, capturedLength, length }: Packet, flow: FlowInfo): Inspector | null {
  const markerBytes = readI32(data, offset) === 0 ? NON_ESP_MARKER_BYTES : 0;
  // The header ends with the message length. If the capture truncated that field, the port is checked instead.
  const isPlausible =
    capturedLength >= markerBytes + IKE_HEADER_BYTES
      ? readI32(data, offset + markerBytes + IKE_HEADER_BYTES - 4) === length - markerBytes
      : capturedLength < length &&
        capturedLength >= markerBytes + BYTES_THROUGH_EXCHANGE_TYPE &&
        hasPort(flow, markerBytes ? 4500 : 500);
  return isPlausible ? classifyIkeHeader(data, offset + markerBytes) : null;
}

/** RFC 3948: each side has a constant SPI and an increasing sequence number, and lengths are multiples of 4. */
export function dissectEspInUdp(heads: DatagramHead[], flow: FlowInfo): Inspector | null {
  const nonKeepalives = heads.filter((head) => head.length > 1);
  const espHeads = nonKeepalives.filter((head) => head.word0 >>> 8 !== 0 && head.length >= 32 && head.length % 4 === 0);
  const incrementCount = countConsecutivePairs(
    espHeads,
    (a, b) => a.word0 === b.word0 && isSmallIncrement(a.word1, b.word1),
  );
  if (espHeads.length < nonKeepalives.length || incrementCount === 0) return null;
  if (ESP_PORTS.some((port) => hasPort(flow, port))) return ESP_IN_UDP;
  const hasOneSpiPerSide = isBidirectional(espHeads) && new Set(espHeads.map((head) => head.word0)).size === 2;
  return hasOneSpiPerSide && incrementCount >= Math.max(8, espHeads.length - 3) ? ESP_IN_UDP : null;
}

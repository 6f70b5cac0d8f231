import { getIcmpCounterpartType, isIcmp } from '../../shared/flows/icmp.ts';
import { SCTP, TCP, UDP } from '../../shared/flows/protocols.ts';
import { readI32, readU16 } from './bytes.ts';
import type { Datagram } from './datagram.ts';

const TCP_HEADER_BYTES = 20;
const UDP_HEADER_BYTES = 8;
const ICMP_HEADER_BYTES = 8;
const SCTP_HEADER_BYTES = 12;

function readTcpHeader(datagram: Datagram, offset: number, availableBytes: number): number {
  const { data } = datagram;
  if (availableBytes < 14) return TCP_HEADER_BYTES;
  datagram.sequence = readI32(data, offset + 4);
  datagram.flags = data[offset + 13];
  if (availableBytes >= 16) datagram.window = readU16(data, offset + 14);
  return Math.max(TCP_HEADER_BYTES, (data[offset + 12] >> 4) * 4);
}

/** Sets the ports and flags of `datagram`, and returns the transport header length. */
function readTransportHeader(datagram: Datagram, offset: number, availableBytes: number): number {
  const { data, proto } = datagram;
  datagram.sourcePort = datagram.destinationPort = -1;
  datagram.flags = datagram.window = datagram.sequence = 0;
  if (availableBytes < 4) return 0;
  if (proto === TCP || proto === UDP || proto === SCTP) {
    datagram.sourcePort = readU16(data, offset);
    datagram.destinationPort = readU16(data, offset + 2);
    return proto === TCP
      ? readTcpHeader(datagram, offset, availableBytes)
      : proto === UDP
        ? UDP_HEADER_BYTES
        : SCTP_HEADER_BYTES;
  }
  if (!isIcmp(proto)) return 0;
  datagram.sourcePort = data[offset];
  datagram.destinationPort = getIcmpCounterpartType(proto, data[offset]) ?? data[offset + 1];
  return ICMP_HEADER_BYTES;
}

/** Parses the IP payload from `offset` to `wireEnd`. The ports are -1 if it is too short to contain them. */
export function readTransport(datagram: Datagram, offset: number, wireEnd: number): void {
  const end = Math.min(datagram.end, wireEnd);
  datagram.headerLength = readTransportHeader(datagram, offset, end - offset);
  datagram.offset = offset + datagram.headerLength;
  datagram.length = Math.max(0, wireEnd - datagram.offset);
  datagram.capturedLength = Math.max(0, end - datagram.offset);
}

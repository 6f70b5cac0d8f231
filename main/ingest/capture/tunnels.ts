// Encapsulations that networks use to transport or mirror traffic. The inner packet defines the flow.
import { GRE, IP_IN_IP, IPV6_IN_IP, UDP } from '../../shared/flows/protocols.ts';
import { readI32, readU16 } from './bytes.ts';
import { ENCAPSULATIONS, type SkipReason } from './datagram.ts';
import { findIpByEtherType, parseEthernet } from './link-layer.ts';

export interface InnerPacket {
  encapsulation: number;
  /** Offset of its IP header. */
  offset: number;
}

function toInnerPacket(name: (typeof ENCAPSULATIONS)[number], offset: number | SkipReason): InnerPacket | null {
  return typeof offset === 'number' ? { encapsulation: ENCAPSULATIONS.indexOf(name), offset } : null;
}

/** RFC 2890. Version 1 (PPTP) is a VPN, so it is not decapsulated. */
function parseGre(data: Buffer, offset: number, end: number): InnerPacket | null {
  const flags = data[offset];
  const type = readU16(data, offset + 2);
  if (data[offset + 1] & 7 || flags & 0x40) return null;
  const hasSequence = flags & 0x10;
  offset += 4 + (flags & 0x80 ? 4 : 0) + (flags & 0x20 ? 4 : 0) + (hasSequence ? 4 : 0);
  if (type === 0x88be) return toInnerPacket('erspan', parseEthernet(data, offset + (hasSequence ? 8 : 0), end));
  if (type === 0x22eb)
    return toInnerPacket('erspan', parseEthernet(data, offset + (data[offset + 11] & 1 ? 20 : 12), end));
  return toInnerPacket('gre', findIpByEtherType(type, data, offset, end));
}

/** RFC 7348 */
function parseVxlan(data: Buffer, offset: number, end: number): InnerPacket | null {
  return data[offset] & 0x08 && data[offset + 7] === 0
    ? toInnerPacket('vxlan', parseEthernet(data, offset + 8, end))
    : null;
}

/** RFC 8926 */
function parseGeneve(data: Buffer, offset: number, end: number): InnerPacket | null {
  if (data[offset] >> 6 !== 0) return null;
  return toInnerPacket(
    'geneve',
    findIpByEtherType(readU16(data, offset + 2), data, offset + 8 + data[offset] * 4, end),
  );
}

/** 3GPP TS 29.281 */
function parseGtp(data: Buffer, offset: number, end: number): InnerPacket | null {
  const flags = data[offset];
  if (flags >> 4 !== 3 || data[offset + 1] !== 0xff) return null;
  offset += flags & 7 ? 12 : 8;
  while (flags & 4 && offset < end && data[offset - 1] !== 0 && data[offset] !== 0) offset += data[offset] * 4;
  return toInnerPacket('gtp-u', offset);
}

/** The TaZmen Sniffer Protocol, by which MikroTik routers mirror traffic. */
function parseTzsp(data: Buffer, offset: number, end: number): InnerPacket | null {
  const RECEIVED_ETHERNET = 0x01000001;
  const PADDING = 0;
  const END_TAG = 1;
  if (readI32(data, offset) !== RECEIVED_ETHERNET) return null;
  for (offset += 4; offset < end && data[offset] !== END_TAG;)
    offset += data[offset] === PADDING ? 1 : 2 + data[offset + 1];
  return toInnerPacket('tzsp', parseEthernet(data, offset + 1, end));
}

/** Returns the packet encapsulated in the IP payload at `offset`, or null if no encapsulation is recognised. */
export function findInnerPacket(proto: number, data: Buffer, offset: number, end: number): InnerPacket | null {
  if (proto === IP_IN_IP || proto === IPV6_IN_IP) return toInnerPacket('ip-in-ip', offset);
  if (proto === GRE) return parseGre(data, offset, end);
  if (proto !== UDP) return null;
  switch (readU16(data, offset + 2)) {
    case 4789:
    case 8472:
      return parseVxlan(data, offset + 8, end);
    case 6081:
      return parseGeneve(data, offset + 8, end);
    case 2152:
      return parseGtp(data, offset + 8, end);
    case 37008:
      return parseTzsp(data, offset + 8, end);
    default:
      return null;
  }
}

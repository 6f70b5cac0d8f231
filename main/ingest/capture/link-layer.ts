// Link-layer parsers, by the numbers at tcpdump.org/linktypes.html. Each returns the offset of the frame's IP header,
// or the reason that there is none.
import { alignTo4Bytes, readI32, readU16, readU16WithEndian } from './bytes.ts';
import { type SkipReason, TRUNCATED } from './datagram.ts';

type LinkParser = (data: Buffer, offset: number, end: number) => number | SkipReason;

const IPV4 = 0x0800;
const IPV6 = 0x86dd;
const MAX_802_3_LENGTH = 1500;
const NOT_IP: SkipReason = 'not IP';
const NON_IP_SKIP_REASONS: Partial<Record<number, SkipReason>> = {
  0x0806: 'not IP (ARP)',
  0x8863: 'not IP (PPPoE discovery)',
  0x888e: 'not IP (802.1X)',
  0x88cc: 'not IP (LLDP)',
};

/** Finds the IP header in the EtherType payload at `offset`, skipping any VLAN tags and MPLS labels. */
export function findIpByEtherType(type: number, data: Buffer, offset: number, end: number): number | SkipReason {
  for (; offset <= end; type = readU16(data, offset - 2)) {
    switch (type) {
      case IPV4:
      case IPV6:
        return offset;
      case 0x8100: // 802.1Q
      case 0x88a8: // 802.1ad
      case 0x9100: // QinQ before the standard
        offset += 4;
        break;
      case 0x8909: // Cisco TrustSec
      case 0x8926: // VN-Tag
        offset += type === 0x8909 ? 8 : 6;
        break;
      case 0x6558: // bridged Ethernet
        offset += 14;
        break;
      case 0x88e7: // 802.1ah
        offset += 18;
        break;
      case 0x8847:
      case 0x8848: {
        offset = skipMplsLabels(data, offset, end);
        if (offset >= end || hasIpVersion(data, offset)) return offset;
        // An Ethernet pseudowire, with or without its control word (RFC 4448).
        offset += data[offset] >> 4 === 0 && readU16(data, offset + 12) !== IPV4 ? 18 : 14;
        break;
      }
      case 0x8864: // PPPoE session
        return parsePpp(data, offset + 6, end);
      default:
        if (type > MAX_802_3_LENGTH || !isSnap(data, offset)) return NON_IP_SKIP_REASONS[type] ?? NOT_IP;
        offset += 8;
    }
  }
  return TRUNCATED;
}

/**
 * Returns the end offset that a PPPoE header directly before `offset` declares, or 2 ** 30 if there is none. Some
 * senders include Ethernet padding in the IP length.
 */
export function getPppoeEnd(data: Buffer, offset: number): number {
  const isPppoe = offset >= 10 && data[offset - 1] === 0x21 && readI32(data, offset - 10) === (0x88641100 | 0);
  return isPppoe ? offset - 2 + readU16(data, offset - 4) : 2 ** 30;
}

function skipMplsLabels(data: Buffer, offset: number, end: number): number {
  do offset += 4;
  while (offset < end && !(data[offset - 2] & 1));
  return offset;
}

function hasIpVersion(data: Buffer, offset: number): boolean {
  return data[offset] >> 4 === 4 || data[offset] >> 4 === 6;
}

function isSnap(data: Buffer, offset: number): boolean {
  return readI32(data, offset) === (0xaaaa0300 | 0) && data[offset + 4] === 0;
}

/** Creates a parser for a fixed-length header that contains an EtherType. */
function createEtherTypeParser(etherTypeOffset: number, headerLength: number): LinkParser {
  return (data, offset, end) =>
    findIpByEtherType(readU16(data, offset + etherTypeOffset), data, offset + headerLength, end);
}

export function parseEthernet(data: Buffer, offset: number, end: number): number | SkipReason {
  return findIpByEtherType(readU16(data, offset + 12), data, offset + 14, end);
}

/** Creates a parser for a fixed-length header that is followed directly by IP. */
function createRawIpParser(headerLength: number): LinkParser {
  return (data, offset, end) =>
    offset + headerLength >= end
      ? TRUNCATED
      : hasIpVersion(data, offset + headerLength)
        ? offset + headerLength
        : NOT_IP;
}

const parseCiscoHdlc = createEtherTypeParser(2, 4);

function parsePpp(data: Buffer, offset: number, end: number): number | SkipReason {
  if (data[offset] === 0x0f || data[offset] === 0x8f) return parseCiscoHdlc(data, offset, end);
  if (readU16(data, offset) === 0xff03) offset += 2;
  const isCompressed = data[offset] & 1;
  const protocol = isCompressed ? data[offset] : readU16(data, offset);
  offset += isCompressed ? 1 : 2;
  if (protocol === 0x0281) return skipMplsLabels(data, offset, end);
  return protocol === 0x21 || protocol === 0x57 ? offset : 'not IP (PPP control)';
}

function parseLlc(data: Buffer, offset: number, end: number): number | SkipReason {
  return isSnap(data, offset) ? findIpByEtherType(readU16(data, offset + 6), data, offset + 8, end) : NOT_IP;
}

function parseWifi(data: Buffer, offset: number, end: number): number | SkipReason {
  const frameControl = data[offset];
  const flags = data[offset + 1];
  if ((frameControl & 0x4c) !== 0x08) return 'not IP (802.11 management or control)';
  const hasQos = frameControl & 0x80;
  let bodyOffset = offset + ((flags & 3) === 3 ? 30 : 24);
  const isAggregated = hasQos && data[bodyOffset] & 0x80;
  if (hasQos) bodyOffset += flags & 0x80 ? 6 : 2;
  if (isAggregated) bodyOffset += 14;
  // Some drivers pad the header to a multiple of four bytes.
  if (!isSnap(data, bodyOffset)) bodyOffset = offset + alignTo4Bytes(bodyOffset - offset);
  return flags & 0x40 && !isSnap(data, bodyOffset) ? 'encrypted 802.11' : parseLlc(data, bodyOffset, end);
}

/** Per-Packet Information, whose header gives the inner link type. */
function parsePpi(data: Buffer, offset: number, end: number): number | SkipReason {
  const linkType = readU16WithEndian(true, data, offset + 4);
  return linkType === 192
    ? NOT_IP
    : findIpHeader(linkType, data, offset + readU16WithEndian(true, data, offset + 2), end);
}

function parseNflog(data: Buffer, offset: number, end: number): number | SkipReason {
  const PAYLOAD = 9;
  // Attributes use the capturing host's byte order, which is inferred from the first one's length (under 256).
  const littleEndian = data[offset + 4] !== 0;
  for (
    offset += 4;
    offset + 4 < end;
    offset += Math.max(4, alignTo4Bytes(readU16WithEndian(littleEndian, data, offset)))
  ) {
    if (readU16WithEndian(littleEndian, data, offset + 2) === PAYLOAD)
      return hasIpVersion(data, offset + 4) ? offset + 4 : NOT_IP;
  }
  return NOT_IP;
}

const parseLinuxCooked = createEtherTypeParser(14, 16);
const parseRawIp = createRawIpParser(0);

const LINK_PARSERS: Partial<Record<number, LinkParser>> = {
  0: createRawIpParser(4), // BSD loopback
  1: parseEthernet,
  9: parsePpp,
  10: (data, offset, end) => parseLlc(data, offset + 13, end), // FDDI
  12: parseRawIp,
  14: parseRawIp,
  50: parsePpp,
  51: (data, offset, end) => parsePpp(data, offset + 6, end), // PPPoE
  101: parseRawIp,
  104: parseCiscoHdlc,
  105: parseWifi,
  108: createRawIpParser(4), // OpenBSD loopback
  109: createRawIpParser(12), // OpenBSD enc
  113: parseLinuxCooked,
  117: (data, offset, end) => parseRawIp(data, offset + alignTo4Bytes(data[offset]), end), // pflog
  119: (data, offset, end) => parseWifi(data, offset + 144, end), // Prism
  127: (data, offset, end) => parseWifi(data, offset + readU16WithEndian(true, data, offset + 2), end), // radiotap
  163: (data, offset, end) => parseWifi(data, offset + readU16(data, offset + 6), end), // AVS
  192: parsePpi,
  204: (data, offset, end) => parsePpp(data, offset + 1, end), // PPP with direction
  228: parseRawIp,
  229: parseRawIp,
  239: parseNflog,
  276: createEtherTypeParser(0, 20), // Linux cooked, version 2
};

const UNSUPPORTED_LINK_NAMES: Partial<Record<number, string>> = {
  6: 'Token Ring',
  107: 'Frame Relay',
  147: 'USER0',
  187: 'Bluetooth HCI',
  189: 'Linux USB',
  195: 'IEEE 802.15.4',
  197: 'Endace ERF',
  201: 'Bluetooth HCI',
  220: 'Linux USB',
  227: 'SocketCAN',
  249: 'USBPcap',
  251: 'Bluetooth LE',
  252: 'Wireshark upper PDU',
  253: 'Linux Netlink',
  258: 'Apple PKTAP',
};

export function findIpHeader(linkType: number, data: Buffer, offset: number, end: number): number | SkipReason {
  if (linkType === 1) return parseEthernet(data, offset, end);
  const parseLink = LINK_PARSERS[linkType];
  return parseLink
    ? parseLink(data, offset, end)
    : `unsupported link type ${linkType} (${UNSUPPORTED_LINK_NAMES[linkType] ?? 'unknown'})`;
}

import { readI32 } from '../capture/bytes.ts';
import type { FlowInfo, Inspector, Packet } from '../capture/packet.ts';
import { createStaticInspector, hasPort } from './dissector.ts';

/** The start of a datagram of an unidentified flow. The words are its first 16 bytes, big-endian and signed. */
export interface DatagramHead {
  isFromSource: boolean;
  length: number;
  word0: number;
  word1: number;
  word2: number;
  word3: number;
  /** True if it ends in 16 zero bytes that are not part of a longer run of zeros. */
  hasZeroTail: boolean;
}

/** Identifies a protocol from a flow's first datagrams together, where a single one is inconclusive. */
export type SeriesDissector = (heads: DatagramHead[], flow: FlowInfo) => Inspector | null;

function hasZeroTail({ data, offset, capturedLength, length }: Packet): boolean {
  const end = offset + length;
  if (capturedLength < length || length < 20 || data[end - 1] !== 0) return false;
  const isAllZero =
    (readI32(data, end - 4) | readI32(data, end - 8) | readI32(data, end - 12) | readI32(data, end - 16)) === 0;
  return isAllZero && (data[end - 17] | data[end - 18]) !== 0;
}

export function readDatagramHead(packet: Packet): DatagramHead {
  const { data, offset, capturedLength, length, isFromSource } = packet;
  return {
    isFromSource,
    length,
    word0: capturedLength >= 4 ? readI32(data, offset) : -1,
    word1: capturedLength >= 8 ? readI32(data, offset + 4) : -1,
    word2: capturedLength >= 12 ? readI32(data, offset + 8) : -1,
    word3: capturedLength >= 16 ? readI32(data, offset + 12) : -1,
    hasZeroTail: hasZeroTail(packet),
  };
}

export function getFirstByte(head: DatagramHead): number {
  return head.word0 >>> 24;
}

/** Counts the pairs of consecutive datagrams from the same side that satisfy `predicate`. */
export function countConsecutivePairs<Item extends { isFromSource: boolean }>(
  heads: Item[],
  predicate: (previous: Item, current: Item) => boolean,
): number {
  let count = 0;
  let lastSent: Item | undefined;
  let lastReceived: Item | undefined;
  for (const head of heads) {
    const previous = head.isFromSource ? lastSent : lastReceived;
    if (previous && predicate(previous, head)) count++;
    if (head.isFromSource) lastSent = head;
    else lastReceived = head;
  }
  return count;
}

export function isBidirectional(heads: { isFromSource: boolean }[]): boolean {
  return heads.some((head) => head.isFromSource !== heads[0].isFromSource);
}

/** True if a counter increased by 1 to 64, which allows for packet loss. */
export function isSmallIncrement(previous: number, current: number): boolean {
  return current - previous > 0 && current - previous <= 64;
}

const RTP = createStaticInspector('rtp');
const UTP = createStaticInspector('bittorrent');
const QUIC = createStaticInspector('quic');

/** RFC 3550, section 5.1: version 2, an increasing sequence number and a constant SSRC. */
export function dissectRtp(heads: DatagramHead[]): Inspector | null {
  const rtpHeads = heads.filter((head) => head.word0 >>> 30 === 2 && head.length >= 12);
  const incrementCount = countConsecutivePairs(
    rtpHeads,
    (a, b) => a.word2 === b.word2 && isSmallIncrement(a.word0 & 0xffff, b.word0 & 0xffff),
  );
  return incrementCount >= 3 ? RTP : null;
}

/** BEP 29: one of five types, version 1, and connection ids that differ by at most 1. */
export function dissectUtp(heads: DatagramHead[]): Inspector | null {
  const hasUtpHeader = ({ word0, length }: DatagramHead): boolean =>
    word0 >>> 28 <= 4 && (word0 & 0x0ffc0000) === 1 << 24 && length >= 20;
  const hasSameConnectionId = (head: DatagramHead): boolean =>
    Math.abs((head.word0 & 0xffff) - (heads[0].word0 & 0xffff)) <= 1;
  const isConclusive = heads.length >= 2 || (getFirstByte(heads[0]) === 0x41 && heads[0].length === 20);
  return isConclusive && heads.every((head) => hasUtpHeader(head) && hasSameConnectionId(head)) ? UTP : null;
}

/** RFC 9000, section 17.3: short headers, whose low bits are masked. */
export function dissectQuicMidstream(heads: DatagramHead[], flow: FlowInfo): Inspector | null {
  const hasShortHeaders = heads.length >= 4 && heads.every((head) => head.word0 >>> 30 === 1);
  return hasShortHeaders && hasPort(flow, 443) && new Set(heads.map(getFirstByte)).size > 2 ? QUIC : null;
}

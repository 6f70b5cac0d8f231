// TCP state tracking (RFC 9293): each side's stream offset, and connection close.
import { ACK, type Datagram, FIN, RST, SYN } from './datagram.ts';
import { STATE, STREAMS } from './flow-table.ts';

/** Bits of a flow's state. For side 1, HAS_SENT and SENT_FIN are shifted left by 1. */
export const HAS_SENT = 0x01;
const SENT_FIN = 0x04;
const RESET = 0x10;

/** Fields of a stream: the sequence number of its first byte, then its end and one gap as offsets from that. */
const BASE_SEQUENCE = 0;
const STREAM_END = 1;
const GAP_START = 2;
const GAP_END = 3;

function getStreamIndex(flow: number, side: number): number {
  return flow + STREAMS + side * 4;
}

export function isClosed(state: number): boolean {
  return (state & RESET) !== 0 || (state & (SENT_FIN * 3)) === SENT_FIN * 3;
}

/** True if a segment starts a new connection on the same ports, rather than retransmitting this one's SYN. */
export function isNewConnection(words: Int32Array, flow: number, side: number, { flags, sequence }: Datagram): boolean {
  if ((flags & (SYN | ACK)) !== SYN) return false;
  const state = words[flow + STATE];
  return state & (HAS_SENT << side)
    ? words[getStreamIndex(flow, side) + BASE_SEQUENCE] !== ((sequence + 1) | 0)
    : isClosed(state);
}

/** Returns the offset of a segment's payload in its side's stream. */
export function getStreamOffset(words: Int32Array, flow: number, side: number, { flags, sequence }: Datagram): number {
  return (sequence + (flags & SYN ? 1 : 0) - words[getStreamIndex(flow, side) + BASE_SEQUENCE]) | 0;
}

/** Updates the flow's TCP state. Returns true if the segment contains bytes not seen before. */
export function trackSegment(words: Int32Array, flow: number, side: number, segment: Datagram): boolean {
  const { flags, length } = segment;
  const stream = getStreamIndex(flow, side);
  if (!(words[flow + STATE] & (HAS_SENT << side)))
    words[stream + BASE_SEQUENCE] = segment.sequence + (flags & SYN ? 1 : 0);
  if (flags & (FIN | RST)) words[flow + STATE] |= flags & RST ? RESET : SENT_FIN << side;
  if (length === 0) return false;
  const start = getStreamOffset(words, flow, side, segment);
  const end = (start + length) | 0;
  const streamEnd = words[stream + STREAM_END];
  if (((end - streamEnd) | 0) <= 0) return tryFillGap(words, stream, start, end);
  if (((start - streamEnd) | 0) > 0) {
    // Multiple gaps are merged into one range, so a retransmission between them is treated as new.
    if (words[stream + GAP_START] === words[stream + GAP_END]) words[stream + GAP_START] = streamEnd;
    words[stream + GAP_END] = start;
  }
  words[stream + STREAM_END] = end;
  return true;
}

function tryFillGap(words: Int32Array, stream: number, start: number, end: number): boolean {
  const gapStart = words[stream + GAP_START];
  const gapEnd = words[stream + GAP_END];
  if (gapStart === gapEnd || ((end - gapStart) | 0) <= 0 || ((start - gapEnd) | 0) >= 0) return false;
  const coversGapEnd = ((end - gapEnd) | 0) >= 0;
  if (((start - gapStart) | 0) <= 0) words[stream + GAP_START] = coversGapEnd ? gapEnd : end;
  else if (coversGapEnd) words[stream + GAP_END] = start;
  return true;
}

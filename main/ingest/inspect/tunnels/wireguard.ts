import { readI32, readU16 } from '../../capture/bytes.ts';
import type { Inspector, Packet } from '../../capture/packet.ts';
import {
  countConsecutivePairs,
  type DatagramHead,
  getFirstByte,
  isBidirectional,
  isSmallIncrement,
} from '../datagram-series.ts';
import { createStaticInspector } from '../dissector.ts';

// Donenfeld, "WireGuard: Next Generation Kernel Network Tunnel", section 5.4. A type byte, three zeros, then indices.
const INITIATION = { firstWord: 0x01000000, length: 148 };
const RESPONSE = { firstWord: 0x02000000, length: 92 };
const TRANSPORT = { firstWord: 0x04000000, minLength: 32 };

const HANDSHAKE = createStaticInspector('wireguard', 'handshake');
const ATTEMPT = createStaticInspector('wireguard', 'attempt');
const DATA = createStaticInspector('wireguard', 'data');
const ALTERED = createStaticInspector('wireguard', 'altered');
const TAILSCALE = createStaticInspector('tailscale', 'discovery');

/** Returns the low 32 bits of a transport message's little-endian counter. */
function readCounter({ word2 }: DatagramHead): number {
  return ((word2 << 24) | ((word2 & 0xff00) << 8) | ((word2 >> 8) & 0xff00) | (word2 >>> 24)) >>> 0;
}

/** Counts consecutive transport messages with the same receiver index and an increasing counter. */
function countCounterIncrements(heads: DatagramHead[]): number {
  return countConsecutivePairs(
    heads,
    (a, b) => a.word0 === b.word0 && a.word1 === b.word1 && isSmallIncrement(readCounter(a), readCounter(b)),
  );
}

/** Detects variants: WARP sets the reserved bytes, and AmneziaWG changes the message types and pads the handshake. */
function isModifiedWireGuard(heads: DatagramHead[], transportHeads: DatagramHead[]): boolean {
  const initiation = heads.find((head) => head.hasZeroTail && head.length >= INITIATION.length);
  const isResponse = (head: DatagramHead): boolean =>
    head.hasZeroTail && head.isFromSource !== initiation?.isFromSource;
  const response = initiation && heads.find(isResponse);
  if (initiation?.length === INITIATION.length && response?.length === RESPONSE.length) return true;
  const incrementCount = countCounterIncrements(transportHeads);
  const hasSingleType = transportHeads.every((head) => head.word0 === transportHeads[0].word0);
  if (incrementCount < 3 || !hasSingleType || !isBidirectional(transportHeads)) return false;
  const isMostlyPadded = transportHeads.filter((head) => head.length % 16 === 0).length >= 0.8 * transportHeads.length;
  return (
    response !== undefined ||
    (incrementCount >= 6 && (isMostlyPadded || (getFirstByte(transportHeads[0]) & 0x3f) === 4))
  );
}

export function dissectWireGuard(heads: DatagramHead[]): Inspector | null {
  const initiations = heads.filter((head) => head.word0 === INITIATION.firstWord && head.length === INITIATION.length);
  const response = heads.find((head) => head.word0 === RESPONSE.firstWord && head.length === RESPONSE.length);
  const transportHeads = heads.filter((head) => head.length >= TRANSPORT.minLength && head.word3 === 0);
  const standardHeads = transportHeads.filter((head) => head.word0 === TRANSPORT.firstWord && head.word1 !== 0);
  if (response && initiations.some((head) => head.word1 === response.word2)) return HANDSHAKE;
  if (standardHeads.length > 0 && (response || initiations.length > 0)) return HANDSHAKE;
  const areAllPadded = standardHeads.length === heads.length && standardHeads.every((head) => head.length % 16 === 0);
  if (
    countCounterIncrements(standardHeads) >= (areAllPadded ? 1 : 3) ||
    (areAllPadded && isBidirectional(standardHeads))
  )
    return DATA;
  if (initiations.length === heads.length && initiations[0].hasZeroTail) return ATTEMPT;
  return isModifiedWireGuard(heads, transportHeads) ? ALTERED : null;
}

/** Tailscale's discovery messages start with "TS" and the speech balloon emoji, in the flow that carries WireGuard. */
export function dissectTailscale({ data, offset, capturedLength }: Packet): Inspector | null {
  return capturedLength >= 6 && readI32(data, offset) === 0x5453f09f && readU16(data, offset + 4) === 0x92ac
    ? TAILSCALE
    : null;
}

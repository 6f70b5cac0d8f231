import type { FlowInfo, Inspector } from '../../capture/packet.ts';
import { countConsecutivePairs, type DatagramHead, isBidirectional, isSmallIncrement } from '../datagram-series.ts';
import { createStaticInspector } from '../dissector.ts';

const NEBULA = createStaticInspector('nebula');
const ZEROTIER = createStaticInspector('zerotier');

/** Nebula's header: version 1 and a type, a subtype, two zeros, the remote index, and a 64-bit counter. */
export function dissectNebula(heads: DatagramHead[]): Inspector | null {
  const hasNebulaHeader = ({ word0, word2 }: DatagramHead): boolean =>
    (word0 & 0xf8feffff) === 0x10000000 && word2 === 0;
  const incrementCount = countConsecutivePairs(
    heads,
    (a, b) => a.word1 === b.word1 && a.word1 !== 0 && isSmallIncrement(a.word3, b.word3),
  );
  return incrementCount >= 4 && heads.every(hasNebulaHeader) && isBidirectional(heads) ? NEBULA : null;
}

/** ZeroTier's header: a random packet id, then the 40-bit addresses of receiver and sender. */
export function dissectZeroTier(heads: DatagramHead[], flow: FlowInfo): Inspector | null {
  const packets = heads.filter((head) => head.length >= 28);
  const sameAddressCount = countConsecutivePairs(
    packets,
    (a, b) => a.word2 === b.word2 && a.word3 === b.word3 && a.word0 !== b.word0,
  );
  const [sent, received] = [true, false].map((isFromSource) =>
    packets.find((head) => head.isFromSource === isFromSource),
  );
  if (!sent || !received || sent.word2 === received.word2) return null;
  const hasSwappedAddresses =
    sent.word2 >>> 8 === (received.word3 & 0xffffff) && received.word2 >>> 8 === (sent.word3 & 0xffffff);
  return hasSwappedAddresses && sent.word2 >>> 8 !== 0 && (sameAddressCount >= 4 || flow.destinationPort === 9993)
    ? ZEROTIER
    : null;
}

import type { Datagram } from './datagram.ts';

const REASSEMBLY_TIMEOUT_US = 30e6;
const MAX_PENDING_DATAGRAMS = 4096;
const MAX_FRAGMENTS = 128;
const MAX_DATAGRAM_BYTES = 1 << 17;

export interface Fragment {
  /** Byte offset of the fragment in the datagram's payload. */
  start: number;
  length: number;
  isLast: boolean;
  /** The captured bytes, which may be fewer than `length`. */
  bytes: Buffer;
}

/** The fragments of one datagram that have been received. */
export interface Reassembly {
  /** The source address followed by the destination address. */
  addresses: Buffer;
  proto: number;
  time: number;
  encapsulation: number;
  depth: number;
  frameNumbers: number[];
  /** Sorted by `start`. */
  fragments: Fragment[];
}

/** Returns the payload length, or null if a fragment is missing. */
function getCompleteLength(fragments: Fragment[]): number | null {
  let coveredEnd = 0;
  for (const { start, length, isLast } of fragments) {
    if (start > coveredEnd) break;
    coveredEnd = Math.max(coveredEnd, start + length);
    if (isLast) return coveredEnd;
  }
  return null;
}

/** Returns the addresses followed by the payload up to its first gap, and the total payload length received. */
export function joinFragments({ addresses, fragments }: Reassembly): { data: Buffer; length: number } {
  const parts = [addresses];
  let capturedEnd = 0;
  let coveredEnd = 0;
  let length = 0;
  for (const { start, bytes, length: size } of fragments) {
    if (start <= capturedEnd) {
      parts.push(bytes.subarray(capturedEnd - start));
      capturedEnd = Math.max(capturedEnd, start + bytes.length);
    }
    length += Math.max(0, start + size - Math.max(start, coveredEnd));
    coveredEnd = Math.max(coveredEnd, start + size);
  }
  return { data: Buffer.concat(parts), length };
}

/** Buffers IP fragments until their datagram is complete, times out or exceeds a limit. */
export class FragmentReassembler {
  /** Finished reassemblies, which the decoder consumes. */
  readonly ready: Reassembly[] = [];
  /** Oldest first. */
  readonly #pending = new Map<string, Reassembly>();

  add(datagram: Datagram, addresses: Buffer, proto: number, id: number, fragment: Fragment): void {
    const { time, encapsulation, depth } = datagram;
    this.expireReassemblies(time);
    const key = `${addresses.toString('latin1')} ${proto} ${id}`;
    let reassembly = this.#pending.get(key);
    if (!reassembly) {
      reassembly = {
        addresses: Buffer.from(addresses),
        proto,
        time,
        encapsulation,
        depth,
        frameNumbers: [],
        fragments: [],
      };
      this.#pending.set(key, reassembly);
    }
    const { fragments, frameNumbers } = reassembly;
    frameNumbers.push(...(datagram.fragmentFrameNumbers ?? [datagram.number]));
    const insertIndex = fragments.findLastIndex(({ start }) => start <= fragment.start) + 1;
    fragments.splice(insertIndex, 0, { ...fragment, bytes: Buffer.from(fragment.bytes) });
    const bufferedBytes = fragments.reduce((sum, { bytes }) => sum + bytes.length, 0);
    if (
      getCompleteLength(fragments) !== null ||
      frameNumbers.length >= MAX_FRAGMENTS ||
      bufferedBytes >= MAX_DATAGRAM_BYTES
    )
      this.#markReady(key, reassembly);
  }

  /** Moves the reassemblies that have timed out at `now` to `ready`. Infinity moves all of them. */
  expireReassemblies(now: number): void {
    for (const [key, reassembly] of this.#pending) {
      const isExpired = now === Infinity || Math.abs(now - reassembly.time) > REASSEMBLY_TIMEOUT_US;
      if (!isExpired && this.#pending.size < MAX_PENDING_DATAGRAMS) break;
      this.#markReady(key, reassembly);
    }
  }

  #markReady(key: string, reassembly: Reassembly): void {
    this.#pending.delete(key);
    this.ready.push(reassembly);
  }
}

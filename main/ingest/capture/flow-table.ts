import { randomInt } from 'node:crypto';
import { formatAddressBytes } from '../../shared/flows/addresses.ts';
import { mixHash, readI32 } from './bytes.ts';
import type { Datagram } from './datagram.ts';
import { growWordArray } from './packet-log.ts';

// A flow is a record of 32 words, identified by the index of its first word. Side 0 sent its first packet.
export const RECORD_WORDS = 32;
const NEXT = 0;
const HASH = 1;
/** The IP protocol, and whether the addresses are IPv6. */
const KIND = 2;
/**
 * Each side's port. ADDRESSES holds the last word of each address, and IPV6_WORDS the first three words of IPv6 ones.
 */
export const PORTS = 3;
const ADDRESSES = 5;
const IPV6_WORDS = 26;
export const STATE = 7;
export const LOG_FIRST = 8;
export const LOG_LAST = 9;
export const LOG_COUNT = 10;
export const ENCAPSULATION = 11;
/** Four words a side, for `tcp.ts`. */
export const STREAMS = 12;
/** Float64 fields, at index `flow / 2 + field` in `doubles`. */
export const LAST_TIME = 10;
export const FIRST_FRAME_NUMBER = 11;
export const LAST_FRAME_NUMBER = 12;

const IS_IPV6 = 0x100;
export const NO_FLOW = 0;

/** A hash table of the open flows, by five-tuple in either direction. */
export class FlowTable {
  words = new Int32Array(256 * RECORD_WORDS);
  doubles = new Float64Array(this.words.buffer);
  /** The side that sent the datagram last passed to `find` or `add`. */
  side = 0;
  /** Exclusive upper bound of the allocated flow indexes. Record 0 is never used. */
  endIndex = RECORD_WORDS;
  #buckets = new Int32Array(512);
  #freeListHead = NO_FLOW;
  #lastHash = 0;
  /** Random, to prevent hash flooding by a crafted capture. No output depends on it. */
  readonly #seed = randomInt(2 ** 30);
  readonly #addressBuffer = Buffer.alloc(16);

  find(datagram: Datagram): number {
    const { data, addressOffset, addressLength, sourcePort, destinationPort } = datagram;
    const { words } = this;
    const destinationOffset = addressOffset + addressLength;
    const source = readI32(data, destinationOffset - 4);
    const destination = readI32(data, destinationOffset + addressLength - 4);
    const kind = datagram.proto | (addressLength === 16 ? IS_IPV6 : 0);
    const hash = (this.#lastHash = mixHash(
      this.#hashEndpoint(data, addressOffset, addressLength, sourcePort) +
        this.#hashEndpoint(data, destinationOffset, addressLength, destinationPort),
      kind,
    ));
    for (let flow = this.#buckets[hash & (this.#buckets.length - 1)]; flow !== NO_FLOW; flow = words[flow + NEXT]) {
      if (words[flow + HASH] !== hash || words[flow + KIND] !== kind) continue;
      for (let side = 0; side < 2; side++) {
        const otherSide = 1 - side;
        if (words[flow + PORTS + side] !== sourcePort || words[flow + PORTS + otherSide] !== destinationPort) continue;
        if (words[flow + ADDRESSES + side] !== source || words[flow + ADDRESSES + otherSide] !== destination) continue;
        if (addressLength === 16 && !this.#hasSameIpv6Prefixes(flow, side, data, addressOffset)) continue;
        this.side = side;
        return flow;
      }
    }
    return NO_FLOW;
  }

  /** Adds a flow for `datagram`, which must be the one last passed to `find`. */
  add(datagram: Datagram): number {
    const { data, addressOffset, addressLength } = datagram;
    const flow = this.#allocate();
    const { words } = this;
    words[flow + HASH] = this.#lastHash;
    words[flow + KIND] = datagram.proto | (addressLength === 16 ? IS_IPV6 : 0);
    words[flow + PORTS] = datagram.sourcePort;
    words[flow + PORTS + 1] = datagram.destinationPort;
    for (let side = 0; side < 2; side++) {
      const offset = addressOffset + side * addressLength;
      words[flow + ADDRESSES + side] = readI32(data, offset + addressLength - 4);
      for (let word = 0; word * 4 < addressLength - 4; word++) {
        words[flow + IPV6_WORDS + side * 3 + word] = readI32(data, offset + word * 4);
      }
    }
    this.#link(flow);
    this.side = 0;
    return flow;
  }

  /** Removes the flow from its hash bucket. Its record remains readable until `free`. */
  unlink(flow: number): void {
    const { words } = this;
    const bucket = words[flow + HASH] & (this.#buckets.length - 1);
    let previous = this.#buckets[bucket];
    if (previous === flow) this.#buckets[bucket] = words[flow + NEXT];
    else {
      while (words[previous + NEXT] !== flow) previous = words[previous + NEXT];
      words[previous + NEXT] = words[flow + NEXT];
    }
  }

  free(flow: number): void {
    this.words.fill(0, flow, flow + RECORD_WORDS);
    this.words[flow + NEXT] = this.#freeListHead;
    this.#freeListHead = flow;
  }

  getProto(flow: number): number {
    return this.words[flow + KIND] & 0xff;
  }

  /** Returns the IPv4 address as a number, a faster map key than its text; null for IPv6. */
  getIpv4(flow: number, side: number): number | null {
    return this.words[flow + KIND] & IS_IPV6 ? null : this.words[flow + ADDRESSES + side];
  }

  formatAddress(flow: number, side: number): string {
    const bytes = this.#addressBuffer;
    bytes.writeInt32BE(this.words[flow + ADDRESSES + side], 12);
    if (this.getIpv4(flow, side) !== null) return formatAddressBytes(bytes, 12, 4);
    for (let word = 0; word < 3; word++) bytes.writeInt32BE(this.words[flow + IPV6_WORDS + side * 3 + word], word * 4);
    return formatAddressBytes(bytes);
  }

  #hashEndpoint(data: Buffer, offset: number, length: number, port: number): number {
    let hash = mixHash(this.#seed, port);
    for (const end = offset + length; offset < end; offset += 4) hash = mixHash(hash, readI32(data, offset));
    return hash;
  }

  #hasSameIpv6Prefixes(flow: number, side: number, data: Buffer, offset: number): boolean {
    for (let word = 0; word < 3; word++) {
      if (this.words[flow + IPV6_WORDS + side * 3 + word] !== readI32(data, offset + word * 4)) return false;
      if (this.words[flow + IPV6_WORDS + (1 - side) * 3 + word] !== readI32(data, offset + 16 + word * 4)) return false;
    }
    return true;
  }

  #link(flow: number): void {
    const bucket = this.words[flow + HASH] & (this.#buckets.length - 1);
    this.words[flow + NEXT] = this.#buckets[bucket];
    this.#buckets[bucket] = flow;
  }

  #allocate(): number {
    const flow = this.#freeListHead;
    if (flow !== NO_FLOW) {
      this.#freeListHead = this.words[flow + NEXT];
      return flow;
    }
    if (this.endIndex === this.words.length) this.#grow();
    return (this.endIndex += RECORD_WORDS) - RECORD_WORDS;
  }

  #grow(): void {
    const oldBuckets = this.#buckets;
    this.words = growWordArray(this.words, this.words.length < RECORD_WORDS << 17);
    this.doubles = new Float64Array(this.words.buffer);
    this.#buckets = new Int32Array((this.words.length / RECORD_WORDS) * 2);
    for (let flow of oldBuckets) {
      while (flow !== NO_FLOW) {
        const next = this.words[flow + NEXT];
        this.#link(flow);
        flow = next;
      }
    }
  }
}

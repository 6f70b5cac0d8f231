import type { IngestCounters } from '../ingest-counters.ts';
import { LIMITS } from '../limits.ts';
import { mixHash, readI32, readU16 } from './bytes.ts';
import type { Frame } from './capture-format.ts';
import { BUFFERED, Datagram, DECODED, MALFORMED, MIRRORED, type SkipReason, TRUNCATED } from './datagram.ts';
import { FragmentReassembler, joinFragments } from './fragments.ts';
import { findIpHeader, getPppoeEnd } from './link-layer.ts';
import { MirrorFilter } from './mirror-filter.ts';
import { readTransport } from './transport.ts';
import { findInnerPacket } from './tunnels.ts';

const IPV4_HEADER_BYTES = 20;
const IPV6_HEADER_BYTES = 40;
const MORE_FRAGMENTS = 0x2000;
const FRAGMENT_OFFSET_MASK = 0x1fff;
const HOP_BY_HOP = 0;
const ROUTING = 43;
const FRAGMENT = 44;
const DESTINATION_OPTIONS = 60;
const MAX_NESTING_DEPTH = 8;

/**
 * Decodes frames to datagrams: parses IP (RFC 791, RFC 8200), drops mirrored copies, reassembles fragments and
 * decapsulates tunnels.
 */
export class PacketDecoder {
  readonly #datagram = new Datagram();
  readonly #reassembler = new FragmentReassembler();
  readonly #mirrorFilter = new MirrorFilter();
  readonly #counters: Pick<IngestCounters, 'skip'>;
  readonly #onDatagram: (datagram: Datagram) => void;

  /** Every frame is either counted as skipped in `counters` or passed to `onDatagram` as part of a datagram. */
  constructor(counters: Pick<IngestCounters, 'skip'>, onDatagram: (datagram: Datagram) => void) {
    this.#counters = counters;
    this.#onDatagram = onDatagram;
  }

  decode(frame: Frame): void {
    const datagram = this.#datagram;
    datagram.data = frame.data;
    datagram.end = frame.offset + frame.capturedLength;
    datagram.wireEnd = frame.offset + Math.max(frame.capturedLength, Math.min(frame.length, LIMITS.packetBytes));
    datagram.time = frame.time;
    datagram.number = frame.number;
    datagram.fragmentFrameNumbers = null;
    datagram.encapsulation = datagram.depth = 0;
    const ipOffset = findIpHeader(frame.linkType, frame.data, frame.offset, datagram.end);
    if (typeof ipOffset === 'number') this.#mirrorFilter.setLinkHeader(frame.data, frame.offset, ipOffset);
    const outcome = typeof ipOffset === 'number' ? this.#decodeIp(ipOffset) : ipOffset;
    if (outcome === DECODED) this.#onDatagram(datagram);
    else if (outcome === BUFFERED) this.#decodeReassembled();
    else this.#counters.skip(outcome, frame.number);
  }

  /** Emits the incomplete datagrams whose reassembly has timed out at `now`. Infinity emits all of them. */
  flushFragments(now: number): void {
    this.#reassembler.expireReassemblies(now);
    this.#decodeReassembled();
    // A reassembled datagram may be a tunnel that contains another fragment.
    for (let depth = 0; now === Infinity && depth < MAX_NESTING_DEPTH; depth++) {
      this.#reassembler.expireReassemblies(now);
      this.#decodeReassembled();
    }
  }

  #decodeReassembled(): void {
    const datagram = this.#datagram;
    for (let reassembly; (reassembly = this.#reassembler.ready.shift());) {
      const { data, length } = joinFragments(reassembly);
      const payloadOffset = reassembly.addresses.length;
      datagram.data = data;
      datagram.end = data.length;
      datagram.wireEnd = payloadOffset + length;
      datagram.time = reassembly.time;
      datagram.number = reassembly.frameNumbers[0];
      datagram.fragmentFrameNumbers = reassembly.frameNumbers;
      datagram.encapsulation = reassembly.encapsulation;
      datagram.depth = reassembly.depth + 1;
      datagram.isOffloaded = false;
      const decodePayload = payloadOffset === 32 ? this.#decodeIpv6Extensions : this.#decodePayload;
      if (
        decodePayload.call(this, reassembly.proto, 0, payloadOffset / 2, payloadOffset, payloadOffset + length) ===
        DECODED
      )
        this.#onDatagram(datagram);
    }
  }

  #decodeIp(offset: number): SkipReason {
    const { data, end } = this.#datagram;
    if (offset + IPV4_HEADER_BYTES > end) return TRUNCATED;
    this.#datagram.ipOffset = offset;
    const version = data[offset] >> 4;
    if (version === 4) return this.#decodeIpv4(offset);
    if (version !== 6) return MALFORMED;
    if (offset + IPV6_HEADER_BYTES > end) return TRUNCATED;
    const length = readU16(data, offset + 4);
    const NO_NEXT_HEADER = 59;
    const wireEnd = this.#resolveWireEnd(
      offset + IPV6_HEADER_BYTES + length,
      length === 0 && data[offset + 6] !== NO_NEXT_HEADER,
    );
    return this.#decodeIpv6Extensions(data[offset + 6], offset + 8, 16, offset + IPV6_HEADER_BYTES, wireEnd);
  }

  #decodeIpv4(offset: number): SkipReason {
    const { data, depth } = this.#datagram;
    const headerLength = (data[offset] & 0x0f) * 4;
    const length = readU16(data, offset + 2);
    if (headerLength < IPV4_HEADER_BYTES || (length !== 0 && length < headerLength)) return MALFORMED;
    const wireEnd = this.#resolveWireEnd(Math.min(offset + length, getPppoeEnd(data, offset)), length === 0);
    const fragmentField = readU16(data, offset + 6);
    if ((fragmentField & (MORE_FRAGMENTS | FRAGMENT_OFFSET_MASK)) === 0 || depth >= MAX_NESTING_DEPTH) {
      return this.#decodePayload(data[offset + 9], offset + 12, 4, offset + headerLength, wireEnd);
    }
    const header = {
      id: readU16(data, offset + 4),
      start: (fragmentField & FRAGMENT_OFFSET_MASK) * 8,
      moreFragments: fragmentField & MORE_FRAGMENTS,
    };
    return this.#bufferFragment(
      data[offset + 9],
      data.subarray(offset + 12, offset + 20),
      offset + headerLength,
      wireEnd,
      header,
    );
  }

  /** With segmentation offload the IP length field is 0, so the frame length is used. */
  #resolveWireEnd(declaredEnd: number, isOffloaded: boolean): number {
    this.#datagram.isOffloaded = isOffloaded;
    return isOffloaded ? this.#datagram.wireEnd : declaredEnd;
  }

  #decodeIpv6Extensions(
    proto: number,
    addressOffset: number,
    addressLength: number,
    offset: number,
    wireEnd: number,
  ): SkipReason {
    const { data, end, depth } = this.#datagram;
    while (offset + 8 <= end) {
      const isFragment = proto === FRAGMENT;
      if (!isFragment && proto !== HOP_BY_HOP && proto !== ROUTING && proto !== DESTINATION_OPTIONS) break;
      proto = data[offset];
      const fragmentField = isFragment ? readU16(data, offset + 2) & 0xfff9 : 0;
      if (fragmentField !== 0 && depth < MAX_NESTING_DEPTH) {
        const header = { id: readI32(data, offset + 4), start: fragmentField & ~7, moreFragments: fragmentField & 1 };
        return this.#bufferFragment(
          proto,
          data.subarray(addressOffset, addressOffset + 32),
          offset + 8,
          wireEnd,
          header,
        );
      }
      offset += isFragment ? 8 : 8 + data[offset + 1] * 8;
    }
    return this.#decodePayload(proto, addressOffset, addressLength, offset, wireEnd);
  }

  #bufferFragment(
    proto: number,
    addresses: Buffer,
    offset: number,
    wireEnd: number,
    header: FragmentHeader,
  ): SkipReason {
    const datagram = this.#datagram;
    const fragmentKey = mixHash(header.id, header.start) | 1;
    if (this.#isMirrorCopy(offset, wireEnd, proto, fragmentKey)) return MIRRORED;
    const bytes = datagram.data.subarray(offset, Math.min(datagram.end, wireEnd));
    const fragment = {
      start: header.start,
      length: Math.max(0, wireEnd - offset),
      isLast: !header.moreFragments,
      bytes,
    };
    this.#reassembler.add(datagram, addresses, proto, header.id, fragment);
    return BUFFERED;
  }

  #decodePayload(
    proto: number,
    addressOffset: number,
    addressLength: number,
    offset: number,
    wireEnd: number,
  ): SkipReason {
    const datagram = this.#datagram;
    const { data, end, encapsulation, ipOffset } = datagram;
    const inner =
      offset + IPV4_HEADER_BYTES <= end && datagram.depth < MAX_NESTING_DEPTH
        ? findInnerPacket(proto, data, offset, end)
        : null;
    if (inner) {
      datagram.depth++;
      datagram.encapsulation ||= inner.encapsulation;
      const outcome = this.#decodeIp(inner.offset);
      if (outcome === DECODED || outcome === BUFFERED || outcome === MIRRORED) return outcome;
      // The inner packet is not IP, so the outer packet defines the flow.
      datagram.encapsulation = encapsulation;
      datagram.ipOffset = ipOffset;
    }
    datagram.proto = proto;
    datagram.addressOffset = addressOffset;
    datagram.addressLength = addressLength;
    readTransport(datagram, offset, wireEnd);
    return this.#isMirrorCopy(offset, wireEnd, proto, 0) ? MIRRORED : DECODED;
  }

  #isMirrorCopy(offset: number, wireEnd: number, proto: number, fragmentKey: number): boolean {
    const datagram = this.#datagram;
    // The fragments of a reassembled datagram have been checked already.
    if (datagram.fragmentFrameNumbers !== null) return false;
    datagram.proto = proto;
    return this.#mirrorFilter.isMirrorCopy(datagram, offset, wireEnd, fragmentKey);
  }
}

/** The identification, byte offset and more-fragments flag of an IP fragment. */
interface FragmentHeader {
  id: number;
  start: number;
  moreFragments: number;
}

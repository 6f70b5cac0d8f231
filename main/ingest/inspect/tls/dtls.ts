import { readI32, readU16, readU24 } from '../../capture/bytes.ts';
import type { Inspector, ObservedRow, Packet } from '../../capture/packet.ts';
import { type DatagramHead, readDatagramHead } from '../datagram-series.ts';
import { createStaticInspector, readPayloadPrefix } from '../dissector.ts';
import { StreamReassembler } from '../stream-reassembler.ts';
import { dissectWireGuard } from '../tunnels/wireguard.ts';
import { Handshake } from './handshake.ts';
import { CLIENT_HELLO, MAX_HANDSHAKE_BYTES } from './hello.ts';

// RFC 6347, sections 4.1 and 4.2.2.
const RECORD_HEADER_BYTES = 13;
const MESSAGE_HEADER_BYTES = 12;
const HANDSHAKE = 22;
const APPLICATION_DATA = 23;
/** OpenSSL's pre-standard DTLS version, now used only by Cisco's VPN. */
const CISCO_VERSION = 0x0100;
const VERSIONS = [0xfeff, 0xfefd, CISCO_VERSION];
const STUN_COOKIE = 0x2112a442;
const STUN_HEADER_BYTES = 20;
const MAX_INSPECTED_PACKETS = 64;
const MIN_DATA_ONLY_PACKETS = 8;

function isDtlsRecord({ data, offset, capturedLength, length }: Packet): boolean {
  if (capturedLength < RECORD_HEADER_BYTES || data[offset] < 20 || data[offset] > APPLICATION_DATA) return false;
  const recordLength = readU16(data, offset + 11);
  const hasLowSequenceNumber = data[offset + 3] === 0 && readU16(data, offset + 5) === 0;
  return (
    VERSIONS.includes(readU16(data, offset + 1)) &&
    hasLowSequenceNumber &&
    recordLength > 0 &&
    RECORD_HEADER_BYTES + recordLength <= length
  );
}

/** Inspects DTLS, alone or multiplexed with STUN and RTP as in WebRTC (RFC 7983). */
class DtlsInspector extends Handshake implements Inspector {
  readonly #isAfterStun: boolean;
  #version = 0;
  #packetCount = 0;
  #dataPacketCount = 0;
  #hasMedia = false;
  #helloReassembler: StreamReassembler | null = null;
  /** Other datagrams: NetBird and similar VPNs use STUN for NAT traversal, then send WireGuard on the same flow. */
  #otherHeads: DatagramHead[] | null = null;

  constructor(isAfterStun: boolean) {
    super();
    this.#isAfterStun = isAfterStun;
  }

  inspectPacket(packet: Packet): boolean {
    const { data, offset, capturedLength } = packet;
    if (isDtlsRecord(packet)) {
      this.#version = readU16(data, offset + 1);
      if (data[offset] === APPLICATION_DATA) this.#dataPacketCount++;
      for (
        let recordOffset = offset;
        recordOffset + RECORD_HEADER_BYTES <= offset + capturedLength;
        recordOffset += RECORD_HEADER_BYTES + readU16(data, recordOffset + 11)
      ) {
        const end = Math.min(
          offset + capturedLength,
          recordOffset + RECORD_HEADER_BYTES + readU16(data, recordOffset + 11),
        );
        if (data[recordOffset] === HANDSHAKE && readU16(data, recordOffset + 3) === 0)
          this.#readFragment(data, recordOffset + RECORD_HEADER_BYTES, end);
      }
    } else if (capturedLength > 0 && data[offset] >> 6 === 2) {
      this.#hasMedia = true;
    } else if (capturedLength > 1 && data[offset] !== 0 && data[offset + 1] === 0) {
      (this.#otherHeads ??= []).push(readDatagramHead(packet));
    }
    return ++this.#packetCount < MAX_INSPECTED_PACKETS && !this.#hasMedia;
  }

  #readFragment(data: Buffer, offset: number, end: number): void {
    const bodyOffset = offset + MESSAGE_HEADER_BYTES;
    if (bodyOffset >= end) return;
    const messageLength = readU24(data, offset + 1);
    const fragmentOffset = readU24(data, offset + 6);
    const fragmentLength = Math.min(end - bodyOffset, readU24(data, offset + 9));
    if (data[offset] === CLIENT_HELLO && !this.clientHello?.fingerprint) {
      (this.#helloReassembler ??= new StreamReassembler(MAX_HANDSHAKE_BYTES)).add(
        fragmentOffset,
        data,
        bodyOffset,
        fragmentLength,
      );
      const { bytes } = this.#helloReassembler;
      this.readMessage(CLIENT_HELLO, bytes, 0, bytes.length, bytes.length === messageLength);
    } else if (fragmentOffset === 0) {
      this.readMessage(data[offset], data, bodyOffset, bodyOffset + fragmentLength, fragmentLength === messageLength);
    }
  }

  writeColumns(row: ObservedRow): void {
    const wireGuardInspector = this.#otherHeads && dissectWireGuard(this.#otherHeads);
    if (wireGuardInspector) return wireGuardInspector.writeColumns(row);
    row.setText('app', this.#version ? 'dtls' : 'stun');
    if (!this.#version) return;
    this.writeHandshake(row, 'd');
    const protocolTags = [
      this.clientHello?.fingerprint?.protocolTags,
      this.#version === CISCO_VERSION && 'cisco',
      this.#isAfterStun && 'webrtc',
      this.#hasMedia ? 'media' : this.#dataPacketCount >= MIN_DATA_ONLY_PACKETS && 'data-only',
    ].filter(Boolean);
    if (protocolTags.length > 0) row.setText('signs', protocolTags.join());
  }
}

export function dissectDtls(packet: Packet): Inspector | null {
  return isDtlsRecord(packet) ? new DtlsInspector(false) : null;
}

const TAILSCALE_STUN = createStaticInspector('stun', 'tailscale');

/** RFC 8489, section 5. */
export function dissectStun(packet: Packet): Inspector | null {
  const { data, offset, capturedLength, length } = packet;
  if (capturedLength < STUN_HEADER_BYTES || readI32(data, offset + 4) !== STUN_COOKIE) return null;
  if (STUN_HEADER_BYTES + readU16(data, offset + 2) !== length) return null;
  return readPayloadPrefix(packet, 32).endsWith('tailnode') ? TAILSCALE_STUN : new DtlsInspector(true);
}

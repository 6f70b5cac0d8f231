import { readU16, readU24 } from '../../capture/bytes.ts';
import type { FlowInfo, Inspector, ObservedRow, Packet } from '../../capture/packet.ts';
import { FRAME_HEADER_BYTES, FrameHeaderReader } from '../frame-header-reader.ts';
import { StreamReassembler } from '../stream-reassembler.ts';
import { Handshake } from './handshake.ts';
import { CLIENT_HELLO, MAX_HANDSHAKE_BYTES, SERVER_HELLO } from './hello.ts';

// RFC 8446, section 5.1.
const CHANGE_CIPHER_SPEC = 20;
const HANDSHAKE = 22;
const APPLICATION_DATA = 23;
const MAX_RECORD_BYTES = 16_384 + 2048;
const MESSAGE_HEADER_BYTES = 4;
const TLS_13 = 0x0304;

const MAX_RECORDS = 24;
/** Records stored per side even beyond MAX_RECORDS, so that a download does not displace the client's records. */
const MIN_RECORDS_PER_SIDE = 8;
const MAX_INSPECTED_PACKETS = 200;

const handshakeBuffer = Buffer.alloc(MAX_HANDSHAKE_BYTES);

function isValidRecordHeader(type: number, version: number, length: number): boolean {
  const isKnown = type >= CHANGE_CIPHER_SPEC && type <= APPLICATION_DATA && version >= 0x0300 && version <= TLS_13;
  return isKnown && length > 0 && length <= MAX_RECORD_BYTES;
}

function hasRecordHeader(data: Buffer, offset: number): boolean {
  return isValidRecordHeader(data[offset], readU16(data, offset + 1), readU16(data, offset + 3));
}

/** Returns the offset of a record header within the payload, or -1. */
function findRecordOffset({ data, offset, capturedLength }: Packet): number {
  if (capturedLength >= FRAME_HEADER_BYTES && hasRecordHeader(data, offset)) return 0;
  for (let index = offset + 1; index + FRAME_HEADER_BYTES <= offset + capturedLength; index++) {
    if (data[index] === APPLICATION_DATA && hasRecordHeader(data, index)) return index - offset;
  }
  return -1;
}

class TlsSide extends FrameHeaderReader {
  recordCount = 0;
  /** True once this side's plaintext handshake has been parsed, or cannot be. */
  isHandshakeDone = false;
  reassembler: StreamReassembler | null = null;
}

class TlsInspector extends Handshake implements Inspector {
  readonly #source = new TlsSide();
  readonly #destination = new TlsSide();
  readonly #recordLengths: number[] = [];
  #packetCount = 0;
  #isReversed = false;
  readonly #isSourceKnown: boolean;

  constructor(flow: FlowInfo) {
    super();
    this.#isSourceKnown = flow.sawHandshake;
  }

  inspectPacket(packet: Packet): boolean {
    const side = packet.isFromSource ? this.#source : this.#destination;
    if (!side.isHandshakeDone) this.#readHandshakePacket(side, packet);
    this.#readRecords(side, packet);
    return (
      ++this.#packetCount < MAX_INSPECTED_PACKETS &&
      (this.#needsMoreRecords(this.#source) || this.#needsMoreRecords(this.#destination))
    );
  }

  #needsMoreRecords(side: TlsSide): boolean {
    return this.#recordLengths.length < MAX_RECORDS || side.recordCount < MIN_RECORDS_PER_SIDE;
  }

  #readRecords(side: TlsSide, packet: Packet): void {
    if (!this.#needsMoreRecords(side)) return;
    for (let hasSearched = false; ;) {
      if (side.hasMissedHeader(packet)) {
        const recordOffset = hasSearched ? -1 : findRecordOffset(packet);
        if (recordOffset < 0) return;
        hasSearched = true;
        side.seekToPosition(packet.sequence + recordOffset);
      }
      if (!side.readHeader(packet)) return;
      const length = side.lastWord & 0xffff;
      if (!isValidRecordHeader(side.firstByte, side.lastWord >>> 16, length)) {
        side.seekToPosition(-1);
        continue;
      }
      side.position += length;
      if (side.firstByte !== APPLICATION_DATA || !this.#needsMoreRecords(side)) continue;
      side.recordCount++;
      this.#recordLengths.push(packet.isFromSource ? length : -length);
    }
  }

  #readHandshakePacket(side: TlsSide, packet: Packet): void {
    const { data, offset, capturedLength, sequence, isFromSource } = packet;
    // Nearly every first flight fits in one segment, and is parsed without reassembly.
    if (sequence === 0 && !side.reassembler)
      side.isHandshakeDone = this.#readFlight(data, offset, offset + capturedLength, isFromSource);
    if (side.isHandshakeDone) return;
    (side.reassembler ??= new StreamReassembler(MAX_HANDSHAKE_BYTES)).add(sequence, data, offset, capturedLength);
    const { bytes } = side.reassembler;
    side.isHandshakeDone = this.#readFlight(bytes, 0, bytes.length, isFromSource) || sequence > MAX_HANDSHAKE_BYTES;
    if (side.isHandshakeDone) side.reassembler = null;
  }

  /** Parses a side's first handshake records. Returns true if no more data is needed. */
  #readFlight(data: Buffer, start: number, end: number, isFromSource: boolean): boolean {
    let offset = start;
    let size = 0;
    for (
      ;
      offset + FRAME_HEADER_BYTES <= end && data[offset] === HANDSHAKE;
      offset += FRAME_HEADER_BYTES + readU16(data, offset + 3)
    ) {
      size += data.copy(
        handshakeBuffer,
        size,
        offset + FRAME_HEADER_BYTES,
        Math.min(end, offset + FRAME_HEADER_BYTES + readU16(data, offset + 3)),
      );
    }
    const isFlightComplete = offset < end && data[offset] !== HANDSHAKE;
    if (size < MESSAGE_HEADER_BYTES) return isFlightComplete;
    const firstMessageType = handshakeBuffer[0];
    if (firstMessageType !== CLIENT_HELLO && firstMessageType !== SERVER_HELLO) return true;
    for (
      let messageOffset = 0, messageCount = 0;
      messageOffset + MESSAGE_HEADER_BYTES <= size && messageCount < 2;
      messageCount++
    ) {
      const messageEnd = messageOffset + MESSAGE_HEADER_BYTES + readU24(handshakeBuffer, messageOffset + 1);
      this.readMessage(
        handshakeBuffer[messageOffset],
        handshakeBuffer,
        messageOffset + MESSAGE_HEADER_BYTES,
        Math.min(messageEnd, size),
        messageEnd <= size,
      );
      if (firstMessageType === CLIENT_HELLO) break;
      messageOffset = messageEnd;
    }
    const hello = firstMessageType === CLIENT_HELLO ? this.clientHello : this.serverHello;
    if (hello && !this.#isSourceKnown) this.#isReversed = isFromSource === (firstMessageType === SERVER_HELLO);
    if (firstMessageType === CLIENT_HELLO) return isFlightComplete || this.clientHello?.fingerprint != null;
    return isFlightComplete || this.certificate !== null || this.serverHello?.version === TLS_13;
  }

  writeColumns(row: ObservedRow): void {
    row.setText('app', 'tls');
    this.writeHandshake(row, 't');
    if (this.clientHello?.fingerprint?.protocolTags) row.setText('signs', this.clientHello.fingerprint.protocolTags);
    if (this.#isReversed) row.swapEndpoints();
    if (this.#recordLengths.length === 0) return;
    row.setList('tls_records', this.#isReversed ? this.#recordLengths.map((length) => -length) : this.#recordLengths);
  }
}

export function dissectTls({ data, offset, capturedLength }: Packet, flow: FlowInfo): Inspector | null {
  return capturedLength >= FRAME_HEADER_BYTES && hasRecordHeader(data, offset) ? new TlsInspector(flow) : null;
}

/** In a stream captured without its handshake, the first record may start at any offset. */
export function dissectTlsMidstream(packet: Packet, flow: FlowInfo): Inspector | null {
  return !flow.sawHandshake && findRecordOffset(packet) >= 0 ? new TlsInspector(flow) : null;
}

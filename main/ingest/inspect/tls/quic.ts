import { readI32, readU24 } from '../../capture/bytes.ts';
import type { Inspector, ObservedRow, Packet } from '../../capture/packet.ts';
import { createStaticInspector } from '../dissector.ts';
import { StreamReassembler } from '../stream-reassembler.ts';
import { CLIENT_HELLO, type ClientHello, MAX_HANDSHAKE_BYTES, readClientHello, writeClientHello } from './hello.ts';
import { InitialDecryptor, VarintReader } from './quic-initial.ts';

// RFC 9000, sections 14.1 and 19.
const MIN_CLIENT_DATAGRAM_BYTES = 1200;
const MAX_CONNECTION_ID_BYTES = 20;
const PADDING = 0;
const PING = 1;
const ACK = 2;
const ACK_WITH_ECN = 3;
const CRYPTO = 6;
const MAX_INSPECTED_PACKETS = 8;

function skipAckFrame(reader: VarintReader, type: number): void {
  reader.readVarint();
  reader.readVarint();
  const fieldCount = 1 + 2 * reader.readVarint() + (type === ACK_WITH_ECN ? 3 : 0);
  for (let field = 0; field < fieldCount && reader.offset < reader.data.length; field++) reader.readVarint();
}

/** Chrome splits its ClientHello over many CRYPTO frames, in any order and across two packets. */
function collectCryptoFrames(frames: Buffer, reassembler: StreamReassembler): void {
  const reader = new VarintReader(frames, 0);
  while (reader.offset < frames.length) {
    const type = frames[reader.offset++];
    if (type === CRYPTO) {
      const streamOffset = reader.readVarint();
      const size = reader.readVarint();
      if (!(reader.offset + size <= frames.length)) return;
      reassembler.add(streamOffset, frames, reader.offset, size);
      reader.offset += size;
    } else if (type === ACK || type === ACK_WITH_ECN) skipAckFrame(reader, type);
    else if (type !== PADDING && type !== PING) return;
  }
}

class QuicInspector implements Inspector {
  #initialState: { decryptor: InitialDecryptor; reassembler: StreamReassembler } | null = null;
  #hello: ClientHello | null = null;
  #packetCount = 0;

  inspectPacket({ data, offset, capturedLength, isFromSource }: Packet): boolean {
    if (isFromSource && capturedLength >= MIN_CLIENT_DATAGRAM_BYTES)
      this.#readInitial(data.subarray(offset, offset + capturedLength));
    if (++this.#packetCount < MAX_INSPECTED_PACKETS && !this.#hello?.fingerprint) return true;
    this.#initialState = null;
    return false;
  }

  #readInitial(datagram: Buffer): void {
    const { decryptor, reassembler } = (this.#initialState ??= {
      decryptor: new InitialDecryptor(),
      reassembler: new StreamReassembler(MAX_HANDSHAKE_BYTES),
    });
    const frames = decryptor.decryptFrames(datagram);
    if (!frames) return;
    collectCryptoFrames(frames, reassembler);
    const { bytes } = reassembler;
    if (bytes[0] !== CLIENT_HELLO) return;
    const end = 4 + readU24(bytes, 1);
    this.#hello = readClientHello(bytes, 4, Math.min(end, bytes.length), end <= bytes.length);
  }

  writeColumns(row: ObservedRow): void {
    row.setText('app', 'quic');
    if (this.#hello) writeClientHello(row, this.#hello, 'q');
  }
}

const GOOGLE_QUIC = createStaticInspector('quic');

/** Google's pre-standard versions, such as Q046 or T051. */
function isGoogleVersion(data: Buffer, offset: number): boolean {
  return (data[offset] === 0x51 || data[offset] === 0x54) && data[offset + 1] === 0x30 && data[offset + 2] >> 4 === 3;
}

export function dissectQuic({ data, offset, capturedLength }: Packet): Inspector | null {
  if (capturedLength < 13) return null;
  if (data[offset] < 0x80) return (data[offset] & 9) === 9 && isGoogleVersion(data, offset + 9) ? GOOGLE_QUIC : null;
  if (isGoogleVersion(data, offset + 1)) return GOOGLE_QUIC;
  const version = readI32(data, offset + 1);
  const isKnownVersion =
    version === 1 || version === 0x6b3343cf || version >>> 8 === 0xff0000 || version >>> 8 === 0xfaceb0;
  return isKnownVersion && (data[offset + 5] <= MAX_CONNECTION_ID_BYTES || version !== 1) ? new QuicInspector() : null;
}

import fs from 'node:fs';

/** An Ethernet frame of IPv4 with TCP or UDP, which is all that the lab records. Its time is in epoch microseconds. */
export interface Frame {
  time: number;
  bytes: Buffer;
}

export const FRAME_OFFSETS = { ip: 14, protocol: 23, ipChecksum: 24, source: 26, destination: 30, transport: 34 };
const FILE_HEADER_BYTES = 24;
const RECORD_HEADER_BYTES = 16;

export const isTcp = (frame: Buffer) => frame[FRAME_OFFSETS.protocol] === 6;
export const getPayload = (frame: Buffer) =>
  frame.subarray(FRAME_OFFSETS.transport + (isTcp(frame) ? (frame[FRAME_OFFSETS.transport + 12] >> 4) * 4 : 8));

/** Skips IP fragments, whose checksums cannot be recomputed per frame. */
export function readFrames(file: string) {
  const content = fs.readFileSync(file);
  const frames: Frame[] = [];
  for (
    let index = FILE_HEADER_BYTES;
    index < content.length;
    index += RECORD_HEADER_BYTES + content.readUInt32LE(index + 8)
  ) {
    const bytes = content.subarray(
      index + RECORD_HEADER_BYTES,
      index + RECORD_HEADER_BYTES + content.readUInt32LE(index + 8),
    );
    const isUnfragmentedIpv4 =
      bytes.readUInt16BE(12) === 0x800 && (bytes.readUInt16BE(FRAME_OFFSETS.ip + 6) & 0x3fff) === 0;
    if (isUnfragmentedIpv4)
      frames.push({ time: content.readUInt32LE(index) * 1e6 + content.readUInt32LE(index + 4), bytes });
  }
  return frames;
}

export function encodePcap(frames: Frame[]) {
  const encodeWords = (...values: number[]) => Buffer.from(Uint32Array.from(values).buffer);
  const records = frames.flatMap(({ time, bytes }) => [
    encodeWords(time / 1e6, time % 1e6, bytes.length, bytes.length),
    bytes,
  ]);
  return Buffer.concat([encodeWords(0xa1b2c3d4, 0x40002, 0, 0, 65_535, 1), ...records]);
}

/** RFC 1071. */
function computeChecksum(bytes: Buffer, sum = 0) {
  for (let index = 0; index < bytes.length; index += 2) sum += (bytes[index] << 8) + (bytes[index + 1] ?? 0);
  return 0xffff - (sum % 0xffff || 0xffff);
}

export function updateChecksums(frame: Buffer) {
  frame.writeUInt16BE(0, FRAME_OFFSETS.ipChecksum);
  frame.writeUInt16BE(
    computeChecksum(frame.subarray(FRAME_OFFSETS.ip, FRAME_OFFSETS.transport)),
    FRAME_OFFSETS.ipChecksum,
  );
  const checksumOffset = FRAME_OFFSETS.transport + (isTcp(frame) ? 16 : 6);
  frame.writeUInt16BE(0, checksumOffset);
  frame.writeUInt16BE(
    computeChecksum(
      frame.subarray(FRAME_OFFSETS.source),
      frame[FRAME_OFFSETS.protocol] + frame.length - FRAME_OFFSETS.transport,
    ) || 0xffff,
    checksumOffset,
  );
}

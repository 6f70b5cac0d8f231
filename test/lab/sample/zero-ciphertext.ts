import { type Frame, FRAME_OFFSETS, getPayload, isTcp } from './frames.ts';

const TLS_HANDSHAKE = 22;
const TLS_APPLICATION_DATA = 23;
const RECORD_HEADER_BYTES = 5;
/** For other protocols, the number of intact packets per direction, and the bytes retained of each later packet. */
const RETAINED = { packets: 10, bytes: 16 };

/** Zeroes the body of each application-data record in one direction of a TLS connection. */
function zeroTlsRecords(frames: Buffer[]) {
  const initialSequence = frames[0].readUInt32BE(FRAME_OFFSETS.transport + 4);
  const segments = frames.map((frame) => ({
    offset: (frame.readUInt32BE(FRAME_OFFSETS.transport + 4) - initialSequence) >>> 0,
    payload: getPayload(frame),
  }));
  const stream = Buffer.alloc(segments.reduce((end, { offset, payload }) => Math.max(end, offset + payload.length), 0));
  for (const { offset, payload } of segments) payload.copy(stream, offset);
  for (let index = 0, end; index + RECORD_HEADER_BYTES <= stream.length; index = end) {
    end = index + RECORD_HEADER_BYTES + stream.readUInt16BE(index + 3);
    if (stream[index] === TLS_APPLICATION_DATA) stream.subarray(index + RECORD_HEADER_BYTES, end).fill(0);
  }
  for (const { offset, payload } of segments) stream.copy(payload, 0, offset);
}

/** Zeroes ciphertext, which is incompressible and carries no evidence. Every header, size and timestamp is retained. */
export function zeroCiphertext(frames: Frame[]) {
  const payloadFrames = frames.map(({ bytes }) => bytes).filter((frame) => getPayload(frame).length > 0);
  for (const direction of Map.groupBy(payloadFrames, (frame) =>
    frame.toString('hex', FRAME_OFFSETS.source, FRAME_OFFSETS.transport + 4),
  ).values()) {
    const firstPayload = getPayload(direction[0]);
    if (isTcp(direction[0]) && firstPayload[0] === TLS_HANDSHAKE && firstPayload[1] === 3) zeroTlsRecords(direction);
    else for (const frame of direction.slice(RETAINED.packets)) getPayload(frame).subarray(RETAINED.bytes).fill(0);
  }
}

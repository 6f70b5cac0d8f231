import type { Packet } from '../capture/packet.ts';

export const FRAME_HEADER_BYTES = 5;

/** Reads the 5-byte headers of length-prefixed frames from one side of a TCP stream, across segment boundaries. */
export class FrameHeaderReader {
  /** Stream offset of the next header byte. */
  position = 0;
  /** The header's first byte. `lastWord` holds the other four, big-endian. */
  firstByte = 0;
  lastWord = 0;
  #headerBytesRead = 0;

  /** True if the next header starts before `packet`, in bytes that were not captured. */
  hasMissedHeader(packet: Packet): boolean {
    return this.position < packet.sequence;
  }

  seekToPosition(position: number): void {
    this.position = position;
    this.#headerBytesRead = 0;
  }

  /**
   * Continues reading from `packet`. Returns true if a header is complete; the caller must then skip the frame body.
   */
  readHeader({ data, offset, capturedLength, sequence }: Packet): boolean {
    let payloadIndex = this.position - sequence;
    if (payloadIndex < 0) return false;
    for (; payloadIndex < capturedLength && this.#headerBytesRead < FRAME_HEADER_BYTES; payloadIndex++) {
      if (this.#headerBytesRead++ === 0) this.firstByte = data[offset + payloadIndex];
      else this.lastWord = (this.lastWord << 8) | data[offset + payloadIndex];
    }
    this.position = sequence + payloadIndex;
    if (this.#headerBytesRead < FRAME_HEADER_BYTES) return false;
    this.#headerBytesRead = 0;
    return true;
  }
}

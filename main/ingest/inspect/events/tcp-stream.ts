import type { Packet } from '../../capture/packet.ts';

const MAX_EARLY_SEGMENTS = 8;
const EMPTY = Buffer.alloc(0);

/** Delivers one side of a TCP stream in order. It stores only the bytes that its reader has not consumed or skipped. */
export class TcpStream {
  /** The contiguous unread bytes. They may share the last packet's buffer until `retainUnread` is called. */
  bytes: Buffer = EMPTY;
  /** Stream offset of `bytes`. Offsets are compared modulo 2 ** 32. */
  #position = 0;
  #isBorrowed = false;
  #earlySegments: { sequence: number; payload: Buffer }[] = [];

  /** The number of missing bytes between the data received so far and `sequence`. Negative for an overlap. */
  getGapBytes(sequence: number): number {
    return (sequence - this.#position - this.bytes.length) | 0;
  }

  /** Discards all data, and continues from `sequence`. */
  restartAt(sequence: number): void {
    this.#position = sequence;
    this.bytes = EMPTY;
    this.#earlySegments = [];
  }

  addPacket({ data, offset, capturedLength, sequence }: Packet): void {
    const gapBytes = this.getGapBytes(sequence);
    if (gapBytes + capturedLength <= 0) return;
    const payload = data.subarray(offset, offset + capturedLength);
    if (gapBytes <= 0) this.#append(sequence, payload);
    else if (this.#earlySegments.length < MAX_EARLY_SEGMENTS)
      this.#earlySegments.push({ sequence, payload: Buffer.from(payload) });
    this.#appendEarlySegments();
  }

  /** Skips `length` bytes, which need not have arrived. */
  skipBytes(length: number): void {
    this.#position += length;
    this.bytes = length < this.bytes.length ? this.bytes.subarray(length) : EMPTY;
    this.#appendEarlySegments();
  }

  /** Must be called before the last packet's buffer is reused. */
  retainUnread(): void {
    if (this.#isBorrowed && this.bytes.length > 0) this.bytes = Buffer.from(this.bytes);
    this.#isBorrowed = false;
  }

  #append(sequence: number, payload: Buffer): void {
    const unread = payload.subarray(-this.getGapBytes(sequence));
    if (unread.length === 0) return;
    this.#isBorrowed = this.bytes.length === 0;
    this.bytes = this.#isBorrowed ? unread : Buffer.concat([this.bytes, unread]);
  }

  #appendEarlySegments(): void {
    while (this.#earlySegments.length > 0) {
      const index = this.#earlySegments.findIndex(({ sequence }) => this.getGapBytes(sequence) <= 0);
      if (index < 0) return;
      const [{ sequence, payload }] = this.#earlySegments.splice(index, 1);
      this.#append(sequence, payload);
    }
  }
}

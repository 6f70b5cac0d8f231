const MAX_PENDING_RANGES = 128;

/** Reassembles the first `maxBytes` of a stream from chunks that arrive in any order. */
export class StreamReassembler {
  readonly #maxBytes: number;
  #bytes: Buffer = Buffer.alloc(0);
  #contiguousLength = 0;
  #pendingRanges: [start: number, end: number][] = [];

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  /** The bytes from the stream's start up to its first gap. */
  get bytes(): Buffer {
    return this.#bytes.subarray(0, this.#contiguousLength);
  }

  add(streamOffset: number, data: Buffer, offset: number, length: number): void {
    const end = Math.min(streamOffset + length, this.#maxBytes);
    if (streamOffset < 0 || streamOffset >= end || this.#pendingRanges.length >= MAX_PENDING_RANGES) return;
    if (end > this.#bytes.length) {
      const grown = Buffer.allocUnsafe(Math.min(this.#maxBytes, Math.max(end, 2 * this.#bytes.length)));
      grown.set(this.#bytes);
      this.#bytes = grown;
    }
    data.copy(this.#bytes, streamOffset, offset, offset + end - streamOffset);
    this.#pendingRanges.push([streamOffset, end]);
    this.#pendingRanges.sort((a, b) => b[0] - a[0]);
    for (
      let range = this.#pendingRanges.at(-1);
      range && range[0] <= this.#contiguousLength;
      range = this.#pendingRanges.at(-1)
    ) {
      this.#contiguousLength = Math.max(this.#contiguousLength, range[1]);
      this.#pendingRanges.pop();
    }
  }
}

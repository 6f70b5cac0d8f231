import { freeBuffer } from '../../platform/free-buffer.ts';
import type { Datagram } from './datagram.ts';

/** The packet fields that the flow statistics use. Side 0 sent the flow's first packet. */
export class LoggedPacket {
  time = NaN;
  side = 0;
  length = 0;
  headerLength = 0;
  flags = 0;
  window = 0;
  /** More than 1 for a reassembled datagram. */
  frameCount = 1;
  /** True if it has payload and is not a TCP retransmission. */
  hasNewPayload = false;
  isOffloaded = false;
}

/** An entry is four words: the time (two words), the length and flags, and the remaining fields. */
const ENTRY_WORDS = 4;
const BLOCK_ENTRIES = 8;
const SIDE_BIT = 1 << 20;
const NEW_PAYLOAD_BIT = 1 << 21;
const OFFLOADED_BIT = 1 << 22;
const FRAME_COUNT_SHIFT = 23;
export const NO_ENTRY = -1;

/** Returns a larger copy. Untouched pages use no memory, so a small array grows 8x to reduce copying. */
export function growWordArray(words: Int32Array, isSmall: boolean): Int32Array<ArrayBuffer> {
  const grown = new Int32Array(words.length * (isSmall ? 8 : 2));
  grown.set(words);
  if (!isSmall) freeBuffer(words.buffer);
  return grown;
}

/**
 * The recent packets of every open flow, 16 bytes each, in linked lists of blocks. Statistics are computed from a
 * flow's list in one pass, which has far better memory locality than updating them per packet.
 */
export class PacketLog {
  #nextBlock = new Int32Array(256);
  #words = new Int32Array(this.#nextBlock.length * BLOCK_ENTRIES * ENTRY_WORDS);
  #times = new Float64Array(this.#words.buffer);
  #blockCount = 0;
  #freeBlock = NO_ENTRY;
  readonly #packet = new LoggedPacket();

  /** Appends to the list that ends at `lastEntry`, or starts a list if that is NO_ENTRY. Returns the new entry. */
  append(lastEntry: number, datagram: Datagram, side: number, hasNewPayload: boolean): number {
    const entry = (lastEntry + 1) % BLOCK_ENTRIES === 0 ? this.#addBlock(lastEntry) : lastEntry + 1;
    const bits = side * SIDE_BIT + (hasNewPayload ? NEW_PAYLOAD_BIT : 0) + (datagram.isOffloaded ? OFFLOADED_BIT : 0);
    const frameCount = datagram.fragmentFrameNumbers === null ? 1 : datagram.fragmentFrameNumbers.length;
    this.#times[entry * 2] = datagram.time;
    this.#words[entry * ENTRY_WORDS + 2] = (datagram.length << 8) | datagram.flags;
    this.#words[entry * ENTRY_WORDS + 3] =
      datagram.window | (datagram.headerLength << 14) | bits | (frameCount << FRAME_COUNT_SHIFT);
    return entry;
  }

  getTime(entry: number): number {
    return this.#times[entry * 2];
  }

  /** Passes the `count` packets of the list that starts at `entry` to `consumer`, and frees the list. */
  drain(entry: number, count: number, consumer: { add(packet: LoggedPacket): void }): void {
    while (count > 0) {
      const block = (entry / BLOCK_ENTRIES) | 0;
      for (const end = entry + Math.min(count, BLOCK_ENTRIES); entry < end; entry++)
        consumer.add(this.#readEntry(entry));
      count -= BLOCK_ENTRIES;
      entry = this.#nextBlock[block] * BLOCK_ENTRIES;
      this.#nextBlock[block] = this.#freeBlock;
      this.#freeBlock = block;
    }
  }

  #readEntry(entry: number): LoggedPacket {
    const packet = this.#packet;
    const lengthAndFlags = this.#words[entry * ENTRY_WORDS + 2];
    const packedFields = this.#words[entry * ENTRY_WORDS + 3];
    packet.time = this.#times[entry * 2];
    packet.length = lengthAndFlags >>> 8;
    packet.flags = lengthAndFlags & 0xff;
    packet.window = packedFields & 0xffff;
    // Header lengths are multiples of 4, so their two low bits can overlap the window field.
    packet.headerLength = (packedFields >> 14) & 0x3c;
    packet.side = packedFields & SIDE_BIT ? 1 : 0;
    packet.hasNewPayload = (packedFields & NEW_PAYLOAD_BIT) !== 0;
    packet.isOffloaded = (packedFields & OFFLOADED_BIT) !== 0;
    packet.frameCount = packedFields >>> FRAME_COUNT_SHIFT;
    return packet;
  }

  #addBlock(lastEntry: number): number {
    let block = this.#freeBlock;
    if (block !== NO_ENTRY) this.#freeBlock = this.#nextBlock[block];
    else if ((block = this.#blockCount++) === this.#nextBlock.length) {
      const isSmall = block < 1 << 20;
      this.#nextBlock = growWordArray(this.#nextBlock, isSmall);
      this.#words = growWordArray(this.#words, isSmall);
      this.#times = new Float64Array(this.#words.buffer);
    }
    if (lastEntry !== NO_ENTRY) this.#nextBlock[(lastEntry / BLOCK_ENTRIES) | 0] = block;
    return block * BLOCK_ENTRIES;
  }
}

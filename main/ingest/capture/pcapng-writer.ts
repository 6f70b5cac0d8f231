import { alignTo4Bytes } from './bytes.ts';
import type { Frame } from './capture-format.ts';
import { BLOCK_TYPE, BYTE_ORDER_MAGIC } from './pcapng.ts';

const VERSION_1_0 = 1;
const UNKNOWN_LENGTH = [0xffffffff, 0xffffffff];
const INTERFACE_NAME_OPTION = 2;

/** Encodes a little-endian block whose body is `words`, then `bytes`, then `zeroByteCount` zeros. */
function encodeBlock(type: number, words: number[], bytes: Uint8Array = new Uint8Array(), zeroByteCount = 0): Buffer {
  const size = 12 + words.length * 4 + alignTo4Bytes(bytes.length) + zeroByteCount;
  const data = Buffer.alloc(size);
  [type, size, ...words].forEach((word, index) => data.writeUInt32LE(word, index * 4));
  data.set(bytes, 8 + words.length * 4);
  data.writeUInt32LE(size, size - 4);
  return data;
}

/** Serialises frames as pcapng, with microsecond timestamps. */
export class PcapngWriter {
  packetCount = 0;
  readonly #blocks = [encodeBlock(BLOCK_TYPE.section, [BYTE_ORDER_MAGIC, VERSION_1_0, ...UNKNOWN_LENGTH])];
  readonly #interfaceIds = new Map<string, number>();

  addFrame({ data, offset, capturedLength, length, time, linkType }: Frame, interfaceName: string): void {
    const timeUs = Number.isNaN(time) ? 0 : time;
    const words = [
      this.#getOrAddInterface(linkType, interfaceName),
      Math.floor(timeUs / 2 ** 32),
      timeUs % 2 ** 32,
      capturedLength,
      length,
    ];
    this.#blocks.push(encodeBlock(BLOCK_TYPE.packet, words, data.subarray(offset, offset + capturedLength)));
    this.packetCount++;
  }

  /** Returns the bytes written since the last call. */
  takeBytes(): Buffer {
    return Buffer.concat(this.#blocks.splice(0));
  }

  #getOrAddInterface(linkType: number, name: string): number {
    const key = `${linkType} ${name}`;
    let id = this.#interfaceIds.get(key);
    if (id === undefined) {
      this.#interfaceIds.set(key, (id = this.#interfaceIds.size));
      const nameBytes = Buffer.from(name);
      // Snap length 0 (unlimited), the if_name option, and four zero bytes for opt_endofopt.
      this.#blocks.push(
        encodeBlock(
          BLOCK_TYPE.interface,
          [linkType, 0, INTERFACE_NAME_OPTION + nameBytes.length * 0x10000],
          nameBytes,
          4,
        ),
      );
    }
    return id;
  }
}

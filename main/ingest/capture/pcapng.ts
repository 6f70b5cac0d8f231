// draft-ietf-opsawg-pcapng
import { LIMITS } from '../limits.ts';
import { alignTo4Bytes, readI32, readU16WithEndian, readU32WithEndian } from './bytes.ts';
import { type CaptureFormat, type Frame, MalformedCaptureError } from './capture-format.ts';

export const BLOCK_TYPE = { section: 0x0a0d0d0a, interface: 1, oldPacket: 2, simplePacket: 3, packet: 6 } as const;
export const BYTE_ORDER_MAGIC = 0x1a2b3c4d;
const MIN_BLOCK_BYTES = 12;
const TIME_RESOLUTION_OPTION = 9;
const TIME_OFFSET_OPTION = 14;
const MAX_INTERFACES = 65_536;

interface InterfaceDescription {
  linkType: number;
  snapLength: number;
  ticksPerSecond: number;
  offsetSeconds: number;
}

export function isPcapng(data: Buffer): boolean {
  return (
    readI32(data, 0) === BLOCK_TYPE.section &&
    [true, false].some((littleEndian) => readU32WithEndian(littleEndian, data, 8) === BYTE_ORDER_MAGIC)
  );
}

function convertTicksToMicroseconds(high: number, low: number, ticksPerSecond: number): number {
  const ticksPerMicrosecond = ticksPerSecond / 1e6;
  if (ticksPerMicrosecond === 1) return high * 2 ** 32 + low;
  if (!Number.isInteger(ticksPerMicrosecond)) return Math.floor(((high * 2 ** 32 + low) / ticksPerSecond) * 1e6);
  // Long division, since nanoseconds since 1970 do not fit in a double.
  const remainder = (high % ticksPerMicrosecond) * 2 ** 32 + low;
  return Math.floor(high / ticksPerMicrosecond) * 2 ** 32 + Math.floor(remainder / ticksPerMicrosecond);
}

export class PcapngFormat implements CaptureFormat {
  readonly format = 'pcapng';
  #littleEndian = true;
  #interfaces: InterfaceDescription[] = [];

  getRecordSize(data: Buffer, offset: number, availableBytes: number): number {
    if (availableBytes < MIN_BLOCK_BYTES) return MIN_BLOCK_BYTES;
    if (readI32(data, offset) === BLOCK_TYPE.section)
      this.#littleEndian = readU32WithEndian(true, data, offset + 8) === BYTE_ORDER_MAGIC;
    const size = this.#readWord(data, offset + 4);
    if (size < MIN_BLOCK_BYTES || size > LIMITS.blockBytes) {
      throw new MalformedCaptureError(
        `a block claims ${size} bytes, outside the limits of ${MIN_BLOCK_BYTES} to ${LIMITS.blockBytes}`,
      );
    }
    return alignTo4Bytes(size);
  }

  readRecord(data: Buffer, offset: number, size: number, frame: Frame): boolean {
    const bodyOffset = offset + 8;
    const end = offset + size - 4;
    if (this.#readWord(data, end) !== this.#readWord(data, offset + 4))
      throw new MalformedCaptureError("a block's two lengths differ");
    switch (this.#readWord(data, offset)) {
      case BLOCK_TYPE.packet:
        return this.#readPacket(data, bodyOffset, end, this.#readWord(data, bodyOffset), frame);
      case BLOCK_TYPE.oldPacket:
        return this.#readPacket(data, bodyOffset, end, readU16WithEndian(this.#littleEndian, data, bodyOffset), frame);
      case BLOCK_TYPE.simplePacket:
        return this.#readSimplePacket(data, bodyOffset, end, frame);
      case BLOCK_TYPE.interface:
        this.#readInterface(data, bodyOffset, end);
        break;
      case BLOCK_TYPE.section:
        this.#interfaces = [];
    }
    return false;
  }

  #readWord(data: Buffer, offset: number): number {
    return readU32WithEndian(this.#littleEndian, data, offset);
  }

  #getInterface(id: number): InterfaceDescription {
    if (id >= this.#interfaces.length)
      throw new MalformedCaptureError(`a packet names interface ${id}, which is not described`);
    return this.#interfaces[id];
  }

  #readPacket(data: Buffer, bodyOffset: number, end: number, interfaceId: number, frame: Frame): true {
    const { linkType, ticksPerSecond, offsetSeconds } = this.#getInterface(interfaceId);
    frame.offset = bodyOffset + 20;
    frame.capturedLength = this.#readWord(data, bodyOffset + 12);
    if (frame.offset + frame.capturedLength > end) throw new MalformedCaptureError('a packet is longer than its block');
    frame.length = this.#readWord(data, bodyOffset + 16);
    frame.time = convertTicksToMicroseconds(
      this.#readWord(data, bodyOffset + 4),
      this.#readWord(data, bodyOffset + 8),
      ticksPerSecond,
    );
    frame.time += offsetSeconds * 1e6;
    frame.linkType = linkType;
    return true;
  }

  #readSimplePacket(data: Buffer, bodyOffset: number, end: number, frame: Frame): true {
    const { linkType, snapLength } = this.#getInterface(0);
    frame.offset = bodyOffset + 4;
    frame.length = this.#readWord(data, bodyOffset);
    frame.capturedLength = Math.max(0, Math.min(frame.length, snapLength || Infinity, end - frame.offset));
    frame.time = NaN;
    frame.linkType = linkType;
    return true;
  }

  #readInterface(data: Buffer, bodyOffset: number, end: number): void {
    if (this.#interfaces.length === MAX_INTERFACES)
      throw new MalformedCaptureError(`it has over ${MAX_INTERFACES} interfaces`);
    const littleEndian = this.#littleEndian;
    const linkType = readU16WithEndian(littleEndian, data, bodyOffset);
    const description = {
      linkType,
      snapLength: this.#readWord(data, bodyOffset + 4),
      ticksPerSecond: 1e6,
      offsetSeconds: 0,
    };
    for (
      let optionOffset = bodyOffset + 8;
      optionOffset + 8 <= end;
      optionOffset += 4 + alignTo4Bytes(readU16WithEndian(littleEndian, data, optionOffset + 2))
    ) {
      const code = readU16WithEndian(littleEndian, data, optionOffset);
      const valueOffset = optionOffset + 4;
      if (code === TIME_RESOLUTION_OPTION)
        description.ticksPerSecond = (data[valueOffset] & 0x80 ? 2 : 10) ** (data[valueOffset] & 0x7f);
      if (code === TIME_OFFSET_OPTION && valueOffset + 8 <= end) {
        description.offsetSeconds = Number(
          littleEndian ? data.readBigInt64LE(valueOffset) : data.readBigInt64BE(valueOffset),
        );
      }
    }
    this.#interfaces.push(description);
  }
}

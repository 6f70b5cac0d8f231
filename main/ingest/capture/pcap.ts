// draft-ietf-opsawg-pcap
import { LIMITS } from '../limits.ts';
import { readU16WithEndian, readU32WithEndian } from './bytes.ts';
import { type CaptureFormat, type Frame, MalformedCaptureError } from './capture-format.ts';

const FILE_HEADER_BYTES = 24;
const RECORD_HEADER_BYTES = 16;
const MICROSECOND_MAGIC = 0xa1b2c3d4;
const NANOSECOND_MAGIC = 0xa1b23c4d;
/** Alexey Kuznetzov's patched tcpdump, whose record headers are longer. */
const MODIFIED_MAGIC = 0xa1b2cd34;
const MODIFIED_HEADER_SIZES = [24, 28];

function isMagic(word: number): boolean {
  return word === MICROSECOND_MAGIC || word === NANOSECOND_MAGIC || word === MODIFIED_MAGIC;
}

export function isPcap(data: Buffer, offset = 0): boolean {
  return isMagic(readU32WithEndian(true, data, offset)) || isMagic(readU32WithEndian(false, data, offset));
}

export class PcapFormat implements CaptureFormat {
  readonly format = 'pcap';
  #littleEndian = true;
  #hasNanoseconds = false;
  #linkType = 0;
  #recordHeaderBytes = RECORD_HEADER_BYTES;

  getRecordSize(data: Buffer, offset: number, availableBytes: number): number {
    if (availableBytes < RECORD_HEADER_BYTES) return RECORD_HEADER_BYTES;
    if (this.#isFileHeader(data, offset)) return FILE_HEADER_BYTES;
    const capturedLength = readU32WithEndian(this.#littleEndian, data, offset + 8);
    if (capturedLength > LIMITS.packetBytes) {
      throw new MalformedCaptureError(
        `a packet claims ${capturedLength} bytes, and the limit is ${LIMITS.packetBytes}`,
      );
    }
    return this.#recordHeaderBytes + capturedLength;
  }

  readRecord(data: Buffer, offset: number, size: number, frame: Frame): boolean {
    if (size === FILE_HEADER_BYTES && this.#isFileHeader(data, offset)) {
      this.#readFileHeader(data.subarray(offset));
      return false;
    }
    const littleEndian = this.#littleEndian;
    const fraction = readU32WithEndian(littleEndian, data, offset + 4);
    frame.time =
      readU32WithEndian(littleEndian, data, offset) * 1e6 +
      (this.#hasNanoseconds ? Math.floor(fraction / 1000) : fraction);
    frame.offset = offset + this.#recordHeaderBytes;
    frame.capturedLength = size - this.#recordHeaderBytes;
    frame.length = readU32WithEndian(littleEndian, data, offset + 12);
    frame.linkType = this.#linkType;
    return true;
  }

  /** Concatenated files have a file header mid-stream. The version field distinguishes it from a timestamp in 2055. */
  #isFileHeader(data: Buffer, offset: number): boolean {
    if (data[offset] !== 0xa1 && data[offset + 3] !== 0xa1) return false;
    return isPcap(data, offset) && readU16WithEndian(data[offset] !== 0xa1, data, offset + 4) === 2;
  }

  #readFileHeader(file: Buffer): void {
    this.#littleEndian = file[0] !== 0xa1;
    const magic = readU32WithEndian(this.#littleEndian, file, 0);
    this.#hasNanoseconds = magic === NANOSECOND_MAGIC;
    this.#linkType = readU32WithEndian(this.#littleEndian, file, 20) & 0xffff;
    this.#recordHeaderBytes =
      magic === MODIFIED_MAGIC
        ? (MODIFIED_HEADER_SIZES.find((size) => this.#isValidHeaderSize(file, size)) ?? 24)
        : RECORD_HEADER_BYTES;
  }

  /** Two record layouts share MODIFIED_MAGIC. True if the first records are valid with this `headerSize`. */
  #isValidHeaderSize(file: Buffer, headerSize: number): boolean {
    for (
      let offset = FILE_HEADER_BYTES, recordCount = 0;
      recordCount < 4 && offset + headerSize <= file.length;
      recordCount++
    ) {
      const [fraction, capturedLength, length] = [4, 8, 12].map((fieldOffset) =>
        readU32WithEndian(this.#littleEndian, file, offset + fieldOffset),
      );
      if (fraction >= 1e6 || capturedLength > length || length > LIMITS.packetBytes) return false;
      offset += headerSize + capturedLength;
    }
    return true;
  }
}

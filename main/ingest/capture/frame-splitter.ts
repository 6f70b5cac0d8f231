import { MAX_TIMESTAMP_US } from '../limits.ts';
import { type CaptureFormat, Frame, MalformedCaptureError } from './capture-format.ts';
import { isPcap, PcapFormat } from './pcap.ts';
import { isPcapng, PcapngFormat } from './pcapng.ts';

const MAGIC_BYTES = 12;

export function isCapture(head: Buffer): boolean {
  return isPcap(head) || isPcapng(head);
}

/** Splits a pcap or pcapng byte stream, in chunks of any size, into frames. */
export class FrameSplitter {
  readonly #frame = new Frame();
  readonly #onFrame: (frame: Frame) => void;
  #captureFormat: CaptureFormat | undefined;
  /** Buffers a record that spans chunks. */
  #partialRecord = Buffer.alloc(2048);
  #partialLength = 0;
  #position = 0;
  #errorMessage: string | undefined;

  constructor(onFrame: (frame: Frame) => void) {
    this.#onFrame = onFrame;
  }

  get format(): string {
    return this.#captureFormat?.format ?? 'pcap';
  }

  get frameCount(): number {
    return this.#frame.number;
  }

  /** The byte offset after the last complete record. */
  get position(): number {
    return this.#position;
  }

  /** True after a malformed record. Further chunks are ignored. */
  get isMalformed(): boolean {
    return this.#errorMessage !== undefined;
  }

  /** The warning to report if the stream ends now; undefined if no data would be lost. */
  get dataLossWarning(): string | undefined {
    const location = `at byte ${this.#position}, after packet ${this.frameCount}`;
    if (this.isMalformed)
      return `The capture is damaged ${location}: ${this.#errorMessage}. The rest of it was not read.`;
    if (this.#partialLength > 0)
      return `The capture is cut short: the record ${location}, is incomplete and was left out.`;
  }

  /** The caller may reuse `chunk` after this returns. */
  push(chunk: Buffer): void {
    if (this.isMalformed) return;
    try {
      if (this.#captureFormat) this.#splitRecords(this.#captureFormat, chunk);
      else this.#detectFormat(Buffer.concat([this.#partialRecord.subarray(0, this.#partialLength), chunk]));
    } catch (error) {
      if (!(error instanceof MalformedCaptureError)) throw error;
      this.#errorMessage = error.message;
    }
  }

  #detectFormat(head: Buffer): void {
    this.#partialLength = 0;
    if (head.length < MAGIC_BYTES) return this.#appendToPartialRecord(head, 0, head.length);
    if (!isCapture(head)) throw new Error('it is neither pcap nor pcapng');
    this.#captureFormat = isPcap(head) ? new PcapFormat() : new PcapngFormat();
    this.#splitRecords(this.#captureFormat, head);
  }

  #splitRecords(captureFormat: CaptureFormat, chunk: Buffer): void {
    let offset = this.#completePartialRecord(captureFormat, chunk);
    while (offset < chunk.length) {
      const size = captureFormat.getRecordSize(chunk, offset, chunk.length - offset);
      if (offset + size > chunk.length) return this.#appendToPartialRecord(chunk, offset, chunk.length);
      this.#readRecord(captureFormat, chunk, offset, size);
      offset += size;
    }
  }

  /** Completes the buffered partial record. Returns the number of bytes consumed from `chunk`. */
  #completePartialRecord(captureFormat: CaptureFormat, chunk: Buffer): number {
    let offset = 0;
    while (this.#partialLength > 0) {
      const size = captureFormat.getRecordSize(this.#partialRecord, 0, this.#partialLength);
      if (size <= this.#partialLength) {
        this.#partialLength = 0;
        this.#readRecord(captureFormat, this.#partialRecord, 0, size);
      } else if (offset === chunk.length) break;
      else
        this.#appendToPartialRecord(
          chunk,
          offset,
          (offset = Math.min(chunk.length, offset + size - this.#partialLength)),
        );
    }
    return offset;
  }

  #appendToPartialRecord(chunk: Buffer, start: number, end: number): void {
    const requiredBytes = this.#partialLength + end - start;
    if (requiredBytes > this.#partialRecord.length)
      this.#partialRecord = Buffer.concat([this.#partialRecord], requiredBytes * 2);
    this.#partialLength += chunk.copy(this.#partialRecord, this.#partialLength, start, end);
  }

  #readRecord(captureFormat: CaptureFormat, data: Buffer, offset: number, size: number): void {
    const frame = this.#frame;
    const isPacket = captureFormat.readRecord(data, offset, size, frame);
    this.#position += size;
    if (!isPacket) return;
    if (frame.time < 0 || frame.time > MAX_TIMESTAMP_US) frame.time = NaN;
    frame.data = data;
    frame.number++;
    this.#onFrame(frame);
  }
}

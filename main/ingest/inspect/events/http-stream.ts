// HTTP/1.1 message framing: RFC 9112, sections 6.3 and 7.1.
import type { Packet } from '../../capture/packet.ts';
import { readPayloadPrefix } from '../dissector.ts';
import { TcpStream } from './tcp-stream.ts';

const MAX_HEAD_BYTES = 16_384;
const MAX_CHUNK_LINE_BYTES = 256;
/** Enough to match a start line's pattern. */
const START_BYTES = 32;
/** Stream offsets are compared modulo 2 ** 32. After a longer body, the next message is found by its start line. */
const MAX_SKIPPED_BYTES = 2 ** 30;
const CR = 0x0d;
const LF = 0x0a;

/** A body's length in bytes; or its encoding; or `unknown`, if it ends only with the connection. */
export type BodyLength = number | 'chunked' | 'unknown';

/**
 * Receives a start line and headers, which may be truncated, and returns the length of the body. `isAfterGap` is true
 * if messages may have been missed since the previous one.
 */
export type HeadHandler = (head: string, isAfterGap: boolean) => BodyLength;

/** Returns the value of the first complete header line that `name` (in lower case) starts. */
export function findHeader(head: string, name: string): string | undefined {
  const start = head.toLowerCase().indexOf(`\n${name}:`);
  const end = start < 0 ? -1 : head.indexOf('\n', start + 1);
  return end < 0 ? undefined : head.slice(start + name.length + 2, end).trim();
}

export function readBodyLength(head: string, defaultLength: BodyLength): BodyLength {
  const encoding = findHeader(head, 'transfer-encoding');
  if (encoding) return /chunked$/i.test(encoding) ? 'chunked' : 'unknown';
  const length = findHeader(head, 'content-length');
  if (length === undefined) return defaultLength;
  return /^\d+$/.test(length) ? Number(length) : 'unknown';
}

/** Returns the offset after the first empty line, or -1. A line may end in LF alone (RFC 9112, section 2.2). */
function findHeadEnd(bytes: Buffer): number {
  for (let index = bytes.indexOf(LF); index >= 0; index = bytes.indexOf(LF, index + 1)) {
    if (bytes[index + 1] === LF) return index + 2;
    if (bytes[index + 1] === CR && bytes[index + 2] === LF) return index + 3;
  }
  return -1;
}

/** Finds the message heads in one side of a connection, and skips the bodies without storing them. */
export class HttpStream {
  readonly #stream = new TcpStream();
  readonly #startPattern: RegExp;
  readonly #onHead: HeadHandler;
  /** In the state `lost`, the framing is unknown until a segment begins with a start line. */
  #state: 'head' | 'chunk' | 'lost' = 'head';
  #isAfterGap = false;

  constructor(startPattern: RegExp, onHead: HeadHandler) {
    this.#startPattern = startPattern;
    this.#onHead = onHead;
  }

  /** The start of a head whose end has not arrived. */
  get partialHead(): string {
    return this.#state === 'head' ? this.#stream.bytes.toString('latin1') : '';
  }

  addPacket(packet: Packet): void {
    const stream = this.#stream;
    const hasGap = stream.getGapBytes(packet.sequence) > 0;
    if ((hasGap || this.#state === 'lost') && this.#startPattern.test(readPayloadPrefix(packet, START_BYTES))) {
      this.flushPartialHead();
      stream.restartAt(packet.sequence);
      this.#state = 'head';
      this.#isAfterGap = true;
    }
    if (this.#state === 'lost') return;
    stream.addPacket(packet);
    while (stream.bytes.length > 0 && (this.#state === 'head' ? this.#readHead() : this.#readChunkSize()));
    if (packet.capturedLength < packet.length && stream.bytes.length > 0) this.flushPartialHead();
    stream.retainUnread();
  }

  /** Reports a head whose end will not arrive. */
  flushPartialHead(): void {
    const head = this.partialHead;
    if (this.#startPattern.test(head)) this.#onHead(head, this.#isAfterGap);
    this.#skipBody(0, 'unknown');
  }

  /** Returns false if it needs more bytes. */
  #readHead(): boolean {
    const { bytes } = this.#stream;
    if (bytes[0] === CR || bytes[0] === LF) return this.#skipBody(1, 0);
    const end = findHeadEnd(bytes.subarray(0, MAX_HEAD_BYTES));
    if (end < 0 && bytes.length < START_BYTES) return false;
    if (!this.#startPattern.test(bytes.toString('latin1', 0, START_BYTES))) return this.#skipBody(0, 'unknown');
    if (end < 0) {
      if (bytes.length >= MAX_HEAD_BYTES) this.flushPartialHead();
      return false;
    }
    const bodyLength = this.#onHead(bytes.toString('latin1', 0, end), this.#isAfterGap);
    this.#isAfterGap = false;
    return this.#skipBody(end, bodyLength);
  }

  /** Returns false if it needs more bytes. */
  #readChunkSize(): boolean {
    const { bytes } = this.#stream;
    const end = bytes.subarray(0, MAX_CHUNK_LINE_BYTES).indexOf(LF) + 1;
    if (end === 0) return bytes.length >= MAX_CHUNK_LINE_BYTES && this.#skipBody(0, 'unknown');
    const size = parseInt(bytes.toString('latin1', 0, end), 16);
    if (size === 0) return this.#skipBody(end, 0);
    return size > 0 && size <= MAX_SKIPPED_BYTES
      ? this.#skipBody(end + size + '\r\n'.length, 'chunked')
      : this.#skipBody(0, 'unknown');
  }

  /** Skips `prefixBytes` and the body after them. Returns false if the framing is lost. */
  #skipBody(prefixBytes: number, length: BodyLength): boolean {
    if (length === 'unknown' || (length !== 'chunked' && length > MAX_SKIPPED_BYTES)) {
      this.#state = 'lost';
      this.#stream.restartAt(0);
      return false;
    }
    this.#state = length === 'chunked' ? 'chunk' : 'head';
    this.#stream.skipBytes(prefixBytes + (length === 'chunked' ? 0 : length));
    return true;
  }
}

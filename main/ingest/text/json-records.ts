import { LIMITS } from '../limits.ts';
import type { Input } from '../reader.ts';
import { CR, LF, LINE_TOO_LONG_REASON, type LineConsumer } from './lines.ts';

export type JsonRecord = Record<string, unknown>;

export interface RecordSink<Result> {
  results: Result[];
  onRecord(record: JsonRecord, line: number, text: string): void;
  onInvalid(reason: string, line: number): void;
  /** Returns false to skip a record without parsing it. */
  shouldParse?(text: string): boolean;
}

const [OPEN_BRACE, CLOSE_BRACE, OPEN_BRACKET, CLOSE_BRACKET, QUOTE, BACKSLASH] = Buffer.from('{}[]"\\');
const RECORD_SEPARATORS = new Set(Buffer.from('[,]\ufeff'));
const NOT_JSON = 'is not a JSON record';
const UNFINISHED = -1;

export function tryParseRecord(text: string): JsonRecord | undefined {
  try {
    return JSON.parse(text) as JsonRecord;
  } catch {
    return undefined;
  }
}

/** Splits JSON into records. They can be one per line, in an array, indented or concatenated. */
export class JsonSplitter<Result> implements LineConsumer<Result> {
  readonly results: Result[];
  readonly #sink: RecordSink<Result>;
  #line = 1;
  #lineBreakCount = 0;
  #maxDepth = 0;

  constructor(sink: RecordSink<Result>) {
    this.results = sink.results;
    this.#sink = sink;
  }

  consume(bytes: Buffer, isFinal: boolean): number {
    let lineEnd = -1;
    for (let offset = 0; offset < bytes.length;) {
      const byte = bytes[offset];
      if (byte <= 32 || RECORD_SEPARATORS.has(byte)) {
        if (byte === LF) this.#line++;
        offset++;
        continue;
      }
      const startsLine = offset > lineEnd;
      if (startsLine) lineEnd = bytes.indexOf(LF, offset);
      if (lineEnd < 0) lineEnd = bytes.length;
      const end =
        byte !== OPEN_BRACE
          ? this.#skipLine(bytes, offset, lineEnd, isFinal)
          : startsLine && this.#tryParseLine(bytes, offset, lineEnd)
            ? lineEnd
            : this.#consumeRecord(bytes, offset, isFinal);
      if (end === UNFINISHED) return offset;
      offset = end;
    }
    return bytes.length;
  }

  onLineTooLong(): void {
    this.#reject(LINE_TOO_LONG_REASON, '');
    this.#line++;
  }

  #skipLine(bytes: Buffer, start: number, lineEnd: number, isFinal: boolean): number {
    if (lineEnd === bytes.length && !isFinal) return UNFINISHED;
    this.#reject(NOT_JSON, bytes.toString('utf8', start, lineEnd));
    return lineEnd;
  }

  #reject(reason: string, text: string): void {
    if (this.#sink.shouldParse?.(text) ?? true) this.#sink.onInvalid(reason, this.#line);
  }

  /** Fast path: the line is one record, and is too short to exceed the nesting limit. */
  #tryParseLine(bytes: Buffer, start: number, end: number): boolean {
    const endsWithBrace = bytes[bytes[end - 1] === CR ? end - 2 : end - 1] === CLOSE_BRACE;
    return (
      endsWithBrace &&
      end < bytes.length &&
      end - start <= 2 * LIMITS.jsonDepth &&
      this.#tryEmitRecord(bytes, start, end)
    );
  }

  #consumeRecord(bytes: Buffer, start: number, isFinal: boolean): number {
    const end = this.#findRecordEnd(bytes, start);
    if (end === bytes.length && !isFinal) return UNFINISHED;
    if (this.#maxDepth > LIMITS.jsonDepth) this.#reject(`is nested more than ${LIMITS.jsonDepth} deep`, '');
    else if (!this.#tryEmitRecord(bytes, start, end)) this.#sink.onInvalid(NOT_JSON, this.#line);
    this.#line += this.#lineBreakCount;
    return end;
  }

  #tryEmitRecord(bytes: Buffer, start: number, end: number): boolean {
    const text = bytes.toString('utf8', start, end);
    if (this.#sink.shouldParse?.(text) === false) return true;
    const record = tryParseRecord(text);
    if (record) this.#sink.onRecord(record, this.#line, text);
    return record !== undefined;
  }

  /** A truncated record ends at a line break within a string, or at one before the next record. */
  #findRecordEnd(bytes: Buffer, start: number): number {
    let depth = 0;
    let maxDepth = 0;
    let lineBreakCount = 0;
    let offset = start;
    for (; offset < bytes.length; offset++) {
      const byte = bytes[offset];
      if (byte === QUOTE) {
        for (offset++; offset < bytes.length && bytes[offset] !== QUOTE && bytes[offset] !== LF; offset++)
          if (bytes[offset] === BACKSLASH) offset++;
        if (bytes[offset] === LF) break;
      } else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) maxDepth = Math.max(maxDepth, ++depth);
      else if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) {
        if (--depth > 0) continue;
        offset++;
        break;
      } else if (byte === LF) {
        if (bytes[offset + 1] === OPEN_BRACE) break;
        lineBreakCount++;
      }
    }
    this.#maxDepth = maxDepth;
    this.#lineBreakCount = lineBreakCount;
    return Math.min(offset, bytes.length);
  }
}

const headRecordCache = new WeakMap<Input, JsonRecord[]>();

/** The complete records in a file's head. Empty if the file is not JSON. */
export function parseHeadRecords(input: Input): JsonRecord[] {
  let records = headRecordCache.get(input);
  if (records) return records;
  const results: JsonRecord[] = (records = []);
  if (/^(.*[\r\n]+){0,2}[\ufeff\s[]*\{\s*"/.test(input.head.toString('utf8', 0, 4096))) {
    new JsonSplitter({ results, onRecord: (record) => results.push(record), onInvalid() {} }).consume(input.head, true);
  }
  headRecordCache.set(input, records);
  return records;
}

export function isRecord(value: unknown): value is JsonRecord {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

import type { IngestCounters } from '../ingest-counters.ts';
import { readChunks } from '../input.ts';
import { LIMITS } from '../limits.ts';
import type { Input, ReadOptions } from '../reader.ts';

export const LF = 10;
export const CR = 13;
/** Python's csv module on Windows ends lines with CR CR LF. */
export const LINE_END = /\r{0,2}\n|\r/;
export const LINE_TOO_LONG_REASON = `longer than ${LIMITS.lineBytes >> 20} MB`;

export interface LineConsumer<Result> {
  /** Output that is ready. `streamLines` drains it. */
  readonly results: Result[];
  /**
   * Consumes the complete lines in `bytes`, and returns the offset of the remainder. With `isFinal`, it consumes
   * everything.
   */
  consume(bytes: Buffer, isFinal: boolean): number;
  /** Called for each line that was skipped for exceeding `LIMITS.lineBytes`. */
  onLineTooLong(): void;
}

/** Passes a file's content to `consumer`, and yields its results. */
export async function* streamLines<Result>(
  input: Input,
  consumer: LineConsumer<Result>,
  counters: IngestCounters,
  options: ReadOptions,
): AsyncGenerator<Result> {
  let remainder: Buffer = Buffer.alloc(0);
  let isSkippingLine = false;
  for await (let chunk of readChunks(input, { ...options, onCorruption: counters.warn })) {
    if (isSkippingLine) {
      const end = chunk.includes(LF) ? chunk.indexOf(LF) : chunk.indexOf(CR);
      if (end < 0) continue;
      chunk = chunk.subarray(end + 1);
    }
    const firstLineEnd = remainder.length > 0 ? chunk.indexOf(LF) + 1 : 0;
    if (firstLineEnd > 0) {
      // Completing only the split line avoids copying the whole chunk.
      const line = Buffer.concat([remainder, chunk.subarray(0, firstLineEnd)]);
      remainder = line.subarray(consumer.consume(line, false));
      chunk = chunk.subarray(firstLineEnd);
    }
    const bytes = remainder.length > 0 ? Buffer.concat([remainder, chunk]) : chunk;
    remainder = bytes.subarray(consumer.consume(bytes, false));
    isSkippingLine = remainder.length > LIMITS.lineBytes;
    if (isSkippingLine) {
      consumer.onLineTooLong();
      remainder = Buffer.alloc(0);
    }
    yield* consumer.results.splice(0);
  }
  consumer.consume(remainder, true);
  yield* consumer.results.splice(0);
}

/** Yields a file's lines in chunks. A line over `LIMITS.lineBytes` is null. */
export function readTextLines(
  input: Input,
  counters: IngestCounters,
  options: ReadOptions,
): AsyncGenerator<(string | null)[]> {
  const decoder = new TextDecoder();
  const results: (string | null)[][] = [];
  const consume = (bytes: Buffer, isFinal: boolean): number => {
    // A final CR may be half of a CRLF.
    const end = isFinal ? bytes.length : bytes.lastIndexOf(LF) + 1 || bytes.subarray(0, -1).lastIndexOf(CR) + 1;
    const text = decoder.decode(bytes.subarray(0, end));
    const lines = text.split(text.includes('\r') ? LINE_END : '\n');
    if (lines.at(-1) === '') lines.pop();
    results.push(lines);
    return end;
  };
  return streamLines(input, { results, consume, onLineTooLong: () => results.push([null]) }, counters, options);
}

export function getHeadLines(input: Input): string[] {
  return new TextDecoder().decode(input.head).split(LINE_END);
}

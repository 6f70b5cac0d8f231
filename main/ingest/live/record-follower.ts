import fs from 'node:fs';
import { type FlowBatch, getText } from '../../shared/flows/batch.ts';
import { filterRows } from '../column-operations.ts';
import { openInput } from '../input.ts';
import { LIMITS } from '../limits.ts';
import { createJoinKey } from '../logs/logged-flow.ts';
import { suricataReader } from '../logs/suricata.ts';
import { detectLogKinds } from '../logs/zeek-records.ts';
import { zeekReader } from '../logs/zeek.ts';
import { netflowReader } from '../netflow/netflow-reader.ts';
import type { BatchHandler, FeedState, Input, Reader, ReadOptions } from '../reader.ts';
import { findContainer } from '../tables/containers.ts';
import { countHeaderLines, delimitedContainer } from '../tables/containers/delimited.ts';
import { parseHeadRecords, tryParseRecord } from '../text/json-records.ts';
import { LF } from '../text/lines.ts';
import type { FeedBuffer, FeedPart } from './feed-buffer.ts';
import type { FileFollower, WatchedFile } from './file-follower.ts';
import { createRecordPairer } from './record-pairer.ts';

const [OPEN_BRACE] = Buffer.from('{');
const SLICE_BYTES = 1 << 23;
const MAX_CERTIFICATES = 1 << 18;
/** How long a file must be unmodified before it, or a last line without a newline, is treated as complete. */
const FILE_SETTLE_MS = 2000;
const LINE_SETTLE_MS = 10_000;

function countLines(bytes: Buffer): number {
  let lineCount = 0;
  for (let offset = bytes.indexOf(LF); offset >= 0; offset = bytes.indexOf(LF, offset + 1)) lineCount++;
  return lineCount;
}

/** Returns the header to prepend to any range of the file's lines. Null if the format is not one record per line. */
function getHeaderBytes(input: Input): Buffer | null {
  const { head } = input;
  if (parseHeadRecords(input).length > 0)
    return tryParseRecord(head.toString().trimStart().split('\n', 1)[0]) ? Buffer.alloc(0) : null;
  if (findContainer(input) !== delimitedContainer || (!head.includes(LF) && head.includes('\r'))) return null;
  let end = 0;
  for (let remainingLineCount = countHeaderLines(input); remainingLineCount > 0; remainingLineCount--)
    end = head.indexOf(LF, end) + 1 || head.length;
  return head.subarray(0, end);
}

/** True if an unterminated line has as many cells as the table's other lines. */
function hasAllCells(line: Buffer, { head }: Input): boolean {
  const text = line.toString();
  const otherLines = head.toString().split('\n').slice(-20, -1);
  const countSeparators = (cells: string): number =>
    cells.replace(/"[^"]*"|[^,;\t|]/g, '').length || cells.split(' ').length;
  if (line[0] === OPEN_BRACE) return false;
  return (
    countSeparators(text) === Math.max(...otherLines.filter((other) => !other.startsWith('#')).map(countSeparators))
  );
}

function createSensorFlowKeys({ length, texts }: FlowBatch): (string | null)[] {
  return Array.from({ length }, (_, row) => {
    const id = getText(texts.record_id, row);
    return id && createJoinKey(id, { src_ip: getText(texts.src_ip, row), dst_ip: getText(texts.dst_ip, row) });
  });
}

/** Identifies each metered flow by its file and the number of its first packet. */
function createPacketFlowKeys({ length, numbers }: FlowBatch, cursorId: number): string[] {
  return Array.from({ length }, (_, row) => `packet ${cursorId} ${numbers.record_number?.[row]}`);
}

/**
 * Follows the logs and tables of a watched directory. New lines are copied to a scratch file after the header, and
 * parsed from there.
 */
export class RecordFollower implements FileFollower {
  readonly #feedBuffer: FeedBuffer;
  readonly #scratchPath: string;
  readonly #getReadOptions: () => ReadOptions;
  readonly #pairRecords: (records: FlowBatch) => void;
  readonly #readerStates = new Map<Reader, FeedState>();

  constructor(feedBuffer: FeedBuffer, scratchPath: string, getReadOptions: () => ReadOptions) {
    this.#feedBuffer = feedBuffer;
    this.#scratchPath = scratchPath;
    this.#getReadOptions = getReadOptions;
    this.#pairRecords = createRecordPairer(feedBuffer);
  }

  /** After a restart, restores the log kinds and certificates of a Zeek log that was already ingested. */
  async restoreZeekState(input: Input): Promise<void> {
    const kinds = detectLogKinds(input);
    kinds.delete('other');
    const options = this.#createReadOptions(zeekReader, () => {});
    for (const kind of kinds) options.feed?.logKinds.add(kind);
    if (kinds.size === 1 && kinds.has('x509')) await zeekReader.read(input, () => {}, options);
  }

  #createReadOptions(reader: Reader, onOneWayRecords: BatchHandler): ReadOptions {
    const readerState: FeedState = this.#readerStates.get(reader) ?? { logKinds: new Set(), certificates: new Map() };
    this.#readerStates.set(reader, readerState);
    const { certificates } = readerState;
    for (const id of certificates.keys().take(Math.max(0, certificates.size - MAX_CERTIFICATES)))
      certificates.delete(id);
    return { ...this.#getReadOptions(), feed: { ...readerState, onOneWayRecords } };
  }

  readNewContent(file: WatchedFile): Promise<boolean> {
    const header = getHeaderBytes(file.input);
    return header ? this.#followLines(file, header) : this.#readWholeFile(file);
  }

  async #followLines(file: WatchedFile, header: Buffer): Promise<boolean> {
    let pending: Buffer = Buffer.alloc(0);
    const consumeBytes = async (end: number): Promise<void> => {
      if (end > 0) await this.#readLines(file, header.subarray(0, file.cursor.offset), pending.subarray(0, end));
      pending = pending.subarray(end);
    };
    for await (const chunk of file.readTail(file.cursor.offset)) {
      pending = Buffer.concat([pending, chunk]);
      if (pending.length >= SLICE_BYTES) await consumeBytes(pending.lastIndexOf(LF) + 1 || pending.length);
    }
    await consumeBytes(pending.lastIndexOf(LF) + 1);
    if (pending.length === 0) return true;
    const isRecord = pending[0] === OPEN_BRACE && tryParseRecord(pending.toString()) !== undefined;
    if (!isRecord && file.unchangedMs < LINE_SETTLE_MS) return false;
    if (!isRecord && pending.length <= LIMITS.lineBytes && !hasAllCells(pending, file.input))
      throw new Error('its last line is unfinished, and waits for the rest');
    await consumeBytes(pending.length);
    return true;
  }

  async #readLines({ input, reader, cursor, commitOffset }: WatchedFile, header: Buffer, lines: Buffer): Promise<void> {
    await fs.promises.writeFile(this.#scratchPath, [header, lines], { mode: 0o600 });
    const flows: FlowBatch[] = [];
    const unpairedRecords: FlowBatch[] = [];
    const options = this.#createReadOptions(reader, (batch) => void unpairedRecords.push(batch));
    const isBlank = lines.every((byte) => byte <= 32);
    const slice = await openInput(this.#scratchPath, input.name);
    const stats = isBlank ? null : await reader.read(slice, (batch) => void flows.push(batch), options);
    const previousRecordCount = cursor.records;
    for (const batch of [...flows, ...unpairedRecords]) {
      batch.numbers.record_number = batch.numbers.record_number?.map(
        (recordNumber) => recordNumber + previousRecordCount,
      );
      cursor.records += batch.length;
    }
    const isLog = reader === zeekReader || reader === suricataReader;
    const createPart = (batch: FlowBatch): FeedPart =>
      isLog ? { batch, keys: createSensorFlowKeys(batch), isPartial: true } : { batch };
    this.#feedBuffer.pendingBatch.parts.push(...flows.map(createPart));
    unpairedRecords.forEach(this.#pairRecords);
    for (const skipped of stats?.skipped ?? []) {
      skipped.file = input.name;
      skipped.examples = skipped.examples.map((line) => line - countLines(header) + cursor.lines);
    }
    if (stats) this.#feedBuffer.pendingBatch.stats.push(stats);
    cursor.lines += countLines(lines);
    await commitOffset(cursor.offset + lines.length);
  }

  /** Reads a file that is not line-based, such as Parquet. Records ingested by an earlier read are skipped. */
  async #readWholeFile({ input, reader, cursor, unchangedMs, commitOffset }: WatchedFile): Promise<boolean> {
    if (unchangedMs < FILE_SETTLE_MS) return false;
    let seenCount = 0;
    const skipIngestedRecords = (onBatch: (batch: FlowBatch) => unknown) => async (batch: FlowBatch) => {
      const ingestedCount = cursor.records - seenCount;
      seenCount += batch.length;
      if (ingestedCount >= batch.length) return;
      onBatch(ingestedCount > 0 ? filterRows(batch, (row) => row >= ingestedCount) : batch);
      cursor.records = seenCount;
      await commitOffset(input.head.length);
    };
    // The other packets in a capture of flow exports are metered again on each read, so their flows replace the earlier
    // ones.
    const emit: BatchHandler =
      reader === netflowReader
        ? (batch) =>
            void this.#feedBuffer.pendingBatch.parts.push({ batch, keys: createPacketFlowKeys(batch, cursor.id) })
        : skipIngestedRecords((batch) => this.#feedBuffer.pendingBatch.parts.push({ batch }));
    const stats = await reader.read(
      input,
      emit,
      this.#createReadOptions(reader, skipIngestedRecords(this.#pairRecords)),
    );
    const skipped = cursor.lines > 0 ? [] : stats.skipped.map((entry) => ({ ...entry, file: input.name }));
    const used = Math.max(0, stats.used - cursor.lines);
    const read = skipped.reduce((sum, { count }) => sum + count, used);
    this.#feedBuffer.pendingBatch.stats.push({ ...stats, read, used, skipped });
    cursor.lines = stats.used;
    await commitOffset(input.head.length);
    return true;
  }
}

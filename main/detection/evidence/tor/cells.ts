import { type FlowBatch, getList, getText, type ListColumn } from '../../../shared/flows/batch.ts';
import { TCP } from '../../../shared/flows/protocols.ts';
import type { Finding } from '../../analyzer.ts';
import { createFindingFactory, createStatelessAnalyzer, getNumberOrNaN } from '../analyzer-support.ts';
import { matchesTorOrArtiName } from './random-names.ts';

const RECORD_HEADER = 5;
const MAX_CELLS = 8;
/**
 * Shorter records are alerts, handshake messages or CBC's empty records. Longer ones are split at arbitrary offsets.
 */
const MIN_COUNTED_BYTES = 100;
const MAX_RECORD_BYTES = 4000;
const MAX_PACKET_BYTES = 1200;

interface RecordLayout {
  cellBytes: number;
  /** The length of a record that holds this many bytes. */
  getRecordLength(bytes: number): number;
  /** The bytes of the empty record that OpenSSL sends before each one under TLS 1.0. */
  emptyRecordBytes?: number;
  /** Block ciphers round every record up, so far more records fit by chance. */
  isBlockCipher?: boolean;
}

/** SHA-1's 20 bytes and at least one of padding, rounded up to AES blocks. */
const padToAesBlocks = (bytes: number): number => Math.ceil((bytes + 21) / 16) * 16;

// tor-spec, "Cells": 514 bytes from link protocol 4 on, and 512 before.
const LAYOUTS: RecordLayout[] = [514, 512].flatMap((cellBytes): RecordLayout[] => [
  // TLS 1.3, then TLS 1.2 with AES-GCM and with ChaCha20. TLS 1.3 came years after the last short cells.
  ...(cellBytes === 514 ? [17, 24, 16] : [24]).map((overhead) => ({
    cellBytes,
    getRecordLength: (bytes: number) => bytes + overhead,
  })),
  {
    cellBytes,
    getRecordLength: padToAesBlocks,
    emptyRecordBytes: RECORD_HEADER + padToAesBlocks(0),
    isBlockCipher: true,
  },
  { cellBytes, getRecordLength: (bytes) => 16 + padToAesBlocks(bytes), isBlockCipher: true },
]);

/** A bit for each layout whose records show their exact length. */
const UNPADDED = LAYOUTS.reduce((bits, { isBlockCipher }, bit) => (isBlockCipher ? bits : bits | (1 << bit)), 0);

/** For each length, a bit for each layout in which it holds whole cells. */
function buildLayoutTable(getLengths: (layout: RecordLayout, cells: number) => number[]): Uint16Array {
  const table = new Uint16Array(MAX_RECORD_BYTES + 1);
  LAYOUTS.forEach((layout, bit) => {
    for (let cells = 1; cells <= MAX_CELLS; cells++) {
      for (const length of getLengths(layout, cells)) table[length] |= 1 << bit;
    }
  });
  return table;
}

const LAYOUTS_BY_RECORD_LENGTH = buildLayoutTable(({ cellBytes, getRecordLength }, cells) => [
  getRecordLength(cells * cellBytes),
]);
/** A packet holds one record of all its cells, or a record for each. */
const LAYOUTS_BY_PACKET_LENGTH = buildLayoutTable(({ cellBytes, getRecordLength, emptyRecordBytes = 0 }, cells) => [
  emptyRecordBytes + RECORD_HEADER + getRecordLength(cells * cellBytes),
  cells * (emptyRecordBytes + RECORD_HEADER + getRecordLength(cellBytes)),
]);

function computeConfidence(matchingSizes: number[], sizeCount: number, { isBlockCipher }: RecordLayout): number {
  const fraction = matchingSizes.length / sizeCount;
  const isBidirectional = matchingSizes.some((size) => size > 0 !== matchingSizes[0] > 0);
  const hasVariedSizes = matchingSizes.some((size) => Math.abs(size) !== Math.abs(matchingSizes[0]));
  if (isBlockCipher) return isBidirectional && matchingSizes.length >= 6 && fraction >= 0.6 ? 0.8 : 0;
  if (isBidirectional && matchingSizes.length >= 4 && fraction >= 0.3) return matchingSizes.length >= 8 ? 0.97 : 0.9;
  if (isBidirectional && matchingSizes.length >= 3 && fraction >= 0.6) return 0.7;
  if (hasVariedSizes && matchingSizes.length >= 5 && fraction >= 0.5) return 0.8;
  return fraction >= 0.25 ? 0.3 : 0;
}

/** True if the cell-sized records suffice under any server name: many of them, or several of different lengths. */
function isConclusive(matchingSizes: number[], confidence: number): boolean {
  return confidence >= 0.9 && (matchingSizes.length >= 8 || new Set(matchingSizes.map(Math.abs)).size > 1);
}

const createFinding = createFindingFactory('tor-cells', 'tor');

/**
 * Tor splits a long write into records of about 4 kB. Returns the last record of each write that totals whole cells.
 */
function findWriteEndRecords(records: number[], { cellBytes, getRecordLength, isBlockCipher }: RecordLayout): number[] {
  const carried = [0, 0];
  return records.filter((size) => {
    const side = Number(size > 0);
    const before = carried[side];
    const total = before + Math.abs(size) - getRecordLength(0);
    const isSplit = Math.abs(size) > MAX_RECORD_BYTES;
    carried[side] = isSplit ? total : 0;
    return !isBlockCipher && !isSplit && before > 0 && total % cellBytes === 0;
  });
}

function matchCellSizes(
  { offsets, values }: ListColumn,
  row: number,
  unit: 'TLS records' | 'packets',
  serverName: string | null,
): Finding | null {
  const [layoutsByLength, maxBytes] =
    unit === 'packets' ? [LAYOUTS_BY_PACKET_LENGTH, MAX_PACKET_BYTES] : [LAYOUTS_BY_RECORD_LENGTH, MAX_RECORD_BYTES];
  let matchedOnce = 0;
  let matchedTwice = 0;
  let hasSplitRecord = false;
  for (let index = offsets[row]; index < offsets[row + 1]; index++) {
    const size = Math.abs(values[index]) | 0;
    const layouts = size <= maxBytes ? layoutsByLength[size] : 0;
    matchedTwice |= matchedOnce & layouts;
    matchedOnce |= layouts;
    hasSplitRecord ||= size > maxBytes;
  }
  const candidates = hasSplitRecord && unit !== 'packets' ? matchedTwice | (matchedOnce & UNPADDED) : matchedTwice;
  if (candidates === 0) return null;
  const sizes = [...values.subarray(offsets[row], offsets[row + 1])];
  const counted = sizes.filter((size) => Math.abs(size) >= MIN_COUNTED_BYTES && Math.abs(size) <= maxBytes);
  let best: Finding | null = null;
  for (const [bit, layout] of LAYOUTS.entries()) {
    if (!(candidates & (1 << bit))) continue;
    const ends = unit === 'packets' ? [] : findWriteEndRecords(sizes, layout);
    const matchingSizes = counted.filter((size) => layoutsByLength[Math.abs(size)] & (1 << bit) || ends.includes(size));
    const confidence = matchingSizes.length >= 2 ? computeConfidence(matchingSizes, counted.length, layout) : 0;
    if (confidence <= (best?.reason.confidence ?? 0)) continue;
    if (serverName !== null && !matchesTorOrArtiName(serverName) && !isConclusive(matchingSizes, confidence)) continue;
    const text = `${matchingSizes.length} of the first ${sizes.length} ${unit} are the exact size of whole Tor cells.`;
    best = createFinding('Tor', confidence, text);
  }
  return best;
}

/** TCP's default segment size, which is also that of one cell under TLS 1.3. */
const DEFAULT_SEGMENT = 536;

/** True if the flow is TLS or may be, and its packet sizes are not limited by the default segment size. */
function mayBeTls(batch: FlowBatch, row: number): boolean {
  const app = getText(batch.texts.app, row);
  const startsAsOtherProtocol =
    getNumberOrNaN(batch, 'src_randomness', row) >= 0 && getText(batch.texts.signs, row) !== 'midstream';
  if (app === null ? startsAsOtherProtocol : app !== 'tls') return false;
  const sizes = getList(batch.lists.packet_sizes, row) ?? new Float32Array();
  return (
    sizes.some((size) => Math.abs(size) > DEFAULT_SEGMENT) || sizes.every((size) => Math.abs(size) === DEFAULT_SEGMENT)
  );
}

/** Matches Tor's fixed cell size, which is visible midstream and, without payloads, in packet sizes. */
export const torCellAnalyzer = createStatelessAnalyzer(
  ['tls_records', 'packet_sizes', 'app', 'alpn', 'server_name', 'signs', 'src_randomness'],
  (batch, report) => {
    const { tls_records: records, packet_sizes: packets } = batch.lists;
    if (!records && !packets) return;
    for (let row = 0; row < batch.length; row++) {
      // Neither C Tor nor Arti offers ALPN, and a busy web connection has many records that might fit.
      if (getNumberOrNaN(batch, 'proto', row) !== TCP || getText(batch.texts.alpn, row)) continue;
      const name = getText(batch.texts.server_name, row);
      let finding = records ? matchCellSizes(records, row, 'TLS records', name) : null;
      if (!finding && packets && mayBeTls(batch, row)) finding = matchCellSizes(packets, row, 'packets', name);
      if (finding) report(row, finding);
    }
  },
);

import { type ColumnChunk, encodeNumberChunk, encodeTextChunk } from '../../ingest/parquet/column-chunks.ts';
import { writeChunks, writeParquet } from '../../ingest/parquet/write-batches.ts';
import {
  createEmptyBatch,
  type FlowBatch,
  type TextColumn,
  WINDOW_COLUMNS,
  type WindowCut,
} from '../../shared/flows/batch.ts';
import { SCORE_COLUMNS } from '../../shared/flows/columns.ts';
import type { FlowFiles, Segment } from '../segments.ts';
import { FLOW_ID, getSqlType, REPEATED_COLUMNS, SCORED_COLUMNS } from './layout.ts';
import { openSegmentFile, type ResolvePath } from './segment-catalog.ts';
import { readColumns, type StoredColumn } from './stored-file.ts';

export type UnscoredSegment = Omit<Segment, 'scoreFile' | 'scoredWith' | 'flagged'>;

export function computeTimeRange({
  length,
  numbers,
}: FlowBatch): Pick<Segment, 'firstStart' | 'lastStart' | 'lastEnd'> {
  const { start: starts, duration: durations } = numbers;
  let first = Infinity;
  let last = -Infinity;
  let lastEnd = -Infinity;
  for (let row = 0; starts && row < length; row++) {
    const end = starts[row] + (durations?.[row] || 0);
    if (starts[row] < first) first = starts[row];
    if (starts[row] > last) last = starts[row];
    if (end > lastEnd) lastEnd = end;
  }
  const isKnown = Number.isSafeInteger(Math.floor(first)) && Number.isSafeInteger(Math.ceil(last));
  return {
    firstStart: isKnown ? Math.floor(first) : null,
    lastStart: isKnown ? Math.ceil(last) : null,
    lastEnd: Number.isSafeInteger(Math.ceil(lastEnd)) ? Math.ceil(lastEnd) : null,
  };
}

function createIdColumn(firstId: number, length: number): Float64Array {
  const ids = new Float64Array(length);
  for (let row = 0; row < length; row++) ids[row] = firstId + row;
  return ids;
}

export async function writeFlowFiles(
  resolvePath: ResolvePath,
  batch: FlowBatch,
  sourceId: number,
  firstId: number,
  name: string = String(firstId),
  directory = 'flows',
): Promise<UnscoredSegment> {
  const ids = createIdColumn(firstId, batch.length);
  const flowFile = `${directory}/${name}.parquet`;
  const windowFiles: Segment['windowFiles'] = {};
  const writes = [writeParquet(resolvePath(flowFile), { ...batch, numbers: { ...batch.numbers, [FLOW_ID]: ids } })];
  for (const [cut, windows] of Object.entries(batch.windows ?? {})) {
    const file = windows.length > 0 ? `${directory === 'flows' ? 'windows' : directory}/${name}-${cut}.parquet` : null;
    if (file) writes.push(writeParquet(resolvePath(file), windows));
    windowFiles[cut as WindowCut] = file;
  }
  await Promise.all(writes).finally(() => Promise.allSettled(writes));
  return { firstId, length: batch.length, sourceId, flowFile, windowFiles, ...computeTimeRange(batch) };
}

/** Reads `requiredColumns`, or all columns, of one of a segment's files. */
export async function readSegmentFile(
  resolvePath: ResolvePath,
  segment: FlowFiles,
  file: string,
  requiredColumns?: ReadonlySet<string>,
): Promise<FlowBatch> {
  const isRequired = ({ name }: StoredColumn): boolean => requiredColumns?.has(name) ?? true;
  const stored = await openSegmentFile(resolvePath, segment, file, isRequired);
  return readColumns(stored, new Map(stored.columns.filter(isRequired).map((column) => [column.name, column])));
}

/** Reads the batch that the segment was written from, with the requested columns and window cuts. */
export async function readFlowFiles(
  resolvePath: ResolvePath,
  segment: FlowFiles,
  requiredColumns: ReadonlySet<string>,
): Promise<FlowBatch> {
  const batch = await readSegmentFile(resolvePath, segment, segment.flowFile, requiredColumns);
  for (const [cut, file] of Object.entries(segment.windowFiles)) {
    if (![...requiredColumns].some((name) => name.split(':')[0] === cut)) continue;
    const columns = new Set([...requiredColumns, ...WINDOW_COLUMNS].map((name) => name.replace(/^window:/, '')));
    const emptyColumns = Object.fromEntries([...columns].map((name) => [name, new Float64Array(0)]));
    const windows = file
      ? await readSegmentFile(resolvePath, segment, file, columns)
      : { ...createEmptyBatch(0), numbers: emptyColumns };
    batch.windows = { ...batch.windows, [cut]: windows };
  }
  return batch;
}

/** Reads every column and window cut. */
export async function readWholeFlows(resolvePath: ResolvePath, files: FlowFiles): Promise<FlowBatch> {
  const flows = await readSegmentFile(resolvePath, files, files.flowFile);
  flows.numbers[FLOW_ID] = undefined;
  for (const [cut, file] of Object.entries(files.windowFiles)) {
    const windows = file ? await readSegmentFile(resolvePath, files, file) : createEmptyBatch(0);
    flows.windows = { ...flows.windows, [cut]: windows };
  }
  return flows;
}

export function readScores(resolvePath: ResolvePath, segment: Segment): Promise<FlowBatch> {
  return readSegmentFile(resolvePath, segment, segment.scoreFile, new Set(Object.keys(SCORE_COLUMNS)));
}

function getTextColumn({ length, texts }: FlowBatch, name: string): TextColumn {
  return texts[name] ?? { codes: new Int32Array(length).fill(-1), values: [] };
}

/** Every score file has the same columns, whatever its source gave. */
function encodeScoreColumn(batch: FlowBatch, name: string): ColumnChunk {
  const type = getSqlType(name);
  if (type === 'VARCHAR') return encodeTextChunk(name, getTextColumn(batch, name));
  return encodeNumberChunk(
    name,
    batch.numbers[name] ?? new Float64Array(batch.length).fill(NaN),
    type === 'BIGINT' ? 'integer' : 'double',
  );
}

/** Encodes the columns that the score file repeats, so that the batch can be released before it is scored. */
export function encodeRepeatedColumns(batch: FlowBatch): ColumnChunk[] {
  return REPEATED_COLUMNS.map((name) => encodeScoreColumn(batch, name));
}

export interface ScoreFileContent {
  scores: FlowBatch;
  repeated: ColumnChunk[];
  sourceName: string;
}

export function writeScoreFile(
  file: string,
  { firstId, length, sourceId }: UnscoredSegment,
  { scores, repeated, sourceName }: ScoreFileContent,
): Promise<void> {
  const batch: FlowBatch = {
    ...scores,
    numbers: {
      ...scores.numbers,
      id: createIdColumn(firstId, length),
      source: new Float64Array(length).fill(sourceId),
    },
    texts: { ...scores.texts, file: { codes: new Int32Array(length), values: [sourceName] } },
  };
  return writeChunks(file, length, [
    encodeScoreColumn(batch, 'id'),
    ...repeated,
    ...SCORED_COLUMNS.map((name) => encodeScoreColumn(batch, name)),
  ]);
}

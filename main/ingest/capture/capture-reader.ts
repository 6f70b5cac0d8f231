import { availableParallelism } from 'node:os';
import v8 from 'node:v8';
import { freeBuffer } from '../../platform/free-buffer.ts';
import { type FlowBatch, getBatchBuffers } from '../../shared/flows/batch.ts';
import type { IngestStats } from '../../shared/flows/ingest-stats.ts';
import { gatherRows, RowSelection } from '../gather-rows.ts';
import { LIMITS } from '../limits.ts';
import { EXPORT_APP } from '../netflow/messages.ts';
import type { BatchHandler, Input, Reader, ReadOptions } from '../reader.ts';
import { isCapture } from './frame-splitter.ts';
import { generateMeterRounds, type MeterRounds } from './meter-rounds.ts';
import type { MeterOptions, MeterStats } from './meter.ts';

/** Merges batches into one, sorted by each flow's first frame number. */
function mergeFlows(batches: FlowBatch[]): FlowBatch {
  const { batchIndexes, rows } = RowSelection.selectAll(batches);
  const firstFrameNumbers = rows.map((row, index) => batches[batchIndexes[index]].numbers.record_number?.[row] ?? NaN);
  const picks = new RowSelection();
  // Array sort, unlike TypedArray sort, is faster on runs that are already sorted.
  for (const index of Array.from(rows.keys()).sort((a, b) => firstFrameNumbers[a] - firstFrameNumbers[b]))
    picks.add(batchIndexes[index], rows[index]);
  return gatherRows(batches, picks);
}

/** Each batch becomes a segment file, so it should be large. The bound is memory: several are held at once. */
const MIN_BATCH_FLOWS = 1 << 15;
/** For smaller files, thread startup costs more than it saves. */
const MIN_THREADED_BYTES = 2 ** 28;
/**
 * V8 grows the heap to 4x the live size. A file this large may hold a million open flows, so heap growth is limited.
 */
const LARGE_FILE_BYTES = 2 ** 32;
/** Every thread parses every packet's headers, so more threads add little throughput. */
const MAX_THREADS = 4;

function mergeMeterStats(meterStats: MeterStats[], maxOpenFlows: number): IngestStats {
  const sumCounts = (key: 'flows' | 'evictedCount'): number =>
    meterStats.reduce((total, stats) => total + stats[key], 0);
  const { format, unit, read, used, skipped, warnings, visibilityNote } = meterStats[0];
  if (sumCounts('evictedCount') > 0) {
    const evictionText = `${sumCounts('evictedCount')} were ended early, unanswered ones first; any that went on count as two`;
    warnings.push(`More than ${maxOpenFlows} flows were open at once, so ${evictionText}.`);
  }
  return { format, unit, read, used, flows: sumCounts('flows'), skipped, warnings, visibilityNote };
}

function mergeAndReleaseBatches(parts: FlowBatch[], { size }: Input): FlowBatch {
  const batch = mergeFlows(parts);
  if (size >= LARGE_FILE_BYTES) parts.flatMap(getBatchBuffers).forEach(freeBuffer);
  return batch;
}

/** Consumes the meters' rounds in lockstep, so that the emitted batches do not depend on the thread count. */
async function emitMergedRounds(
  meters: MeterRounds[],
  input: Input,
  emit: BatchHandler,
  options: ReadOptions,
): Promise<MeterStats[]> {
  const parts: FlowBatch[] = [];
  for (;;) {
    const results = await Promise.all(meters.map((meter) => meter.next()));
    options.signal?.throwIfAborted();
    const rounds = results.flatMap((result) => (result.done ? [] : [result.value]));
    parts.push(...rounds.map(({ flows }) => flows).filter(({ length }) => length > 0));
    const pendingFlowCount = parts.reduce((sum, { length }) => sum + length, 0);
    if (pendingFlowCount >= (rounds.length > 0 ? MIN_BATCH_FLOWS : 1))
      await emit(mergeAndReleaseBatches(parts.splice(0), input));
    if (rounds.length === 0) return results.flatMap((result) => (result.done ? [result.value] : []));
    if (rounds.length < meters.length) throw new Error('the file changed while it was being read');
    options.onProgress?.({ stage: `Reading ${input.name}`, fraction: rounds[0].fraction });
  }
}

export async function meterFile(
  input: Input,
  emit: BatchHandler,
  options: ReadOptions & { threadCount: number; maxOpenFlows?: number },
): Promise<IngestStats> {
  const { requiredColumns, threadCount, maxOpenFlows = LIMITS.openFlows } = options;
  const meterOptions: MeterOptions = { requiredColumns, maxOpenFlows };
  if (threadCount === 1) {
    const rounds = generateMeterRounds(input, meterOptions, options.signal);
    const closeRounds = (): unknown => rounds.return(undefined as never);
    return mergeMeterStats(await emitMergedRounds([rounds], input, emit, options).finally(closeRounds), maxOpenFlows);
  }
  const { startMeterThread } = await import('./meter-thread.ts');
  const meterThreads = Array.from({ length: threadCount }, (_, index) =>
    startMeterThread(input, { ...meterOptions, partition: { index, count: threadCount } }),
  );
  using cleanup = new DisposableStack();
  cleanup.defer(() => {
    for (const thread of meterThreads) void thread.stop();
  });
  const meters = meterThreads.map(({ rounds }) => rounds);
  return mergeMeterStats(await emitMergedRounds(meters, input, emit, options), maxOpenFlows);
}

function chooseThreadCount({ compression, size }: Input): number {
  // Decompression is slower than metering, and already runs on its own thread.
  if (compression !== 'none' || size < MIN_THREADED_BYTES) return 1;
  // Each thread uses most of a second core for JIT compilation and garbage collection.
  return Math.max(1, Math.min(MAX_THREADS, Math.floor(availableParallelism() / 2)));
}

export function meterCapture(input: Input, emit: BatchHandler, options: ReadOptions): Promise<IngestStats> {
  if (input.size >= LARGE_FILE_BYTES) v8.setFlagsFromString('--heap-growing-percent=25');
  return meterFile(input, emit, { ...options, threadCount: chooseThreadCount(input) });
}

export const captureReader: Reader = {
  canRead: ({ head }) => isCapture(head),
  /** Reads the file a second time only if it carries NetFlow or IPFIX, to decode the flow records. */
  async read(input, emit, options) {
    let hasExports = false;
    const emitMetered: BatchHandler = (batch) => {
      hasExports ||= batch.texts.app?.values.includes(EXPORT_APP) ?? false;
      return emit(batch);
    };
    const packetStats = await meterCapture(input, emitMetered, options);
    if (!hasExports) return packetStats;
    const { combineExportStats, readExports } = await import('../netflow/read-exports.ts');
    return combineExportStats([packetStats], (await readExports([input], emit, options)).stats);
  },
};

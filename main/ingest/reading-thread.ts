import { on } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { JobContext, Progress } from '../platform/job-context.ts';
import { getEntryPath } from '../platform/paths.ts';
import type { FlowBatch } from '../shared/flows/batch.ts';
import type { IngestStats } from '../shared/flows/ingest-stats.ts';
import type { BatchHandler, Input, ReadOptions } from './reader.ts';

export interface ReadRequest {
  input: Input;
  options: Omit<ReadOptions, keyof JobContext>;
}

export type ReadMessage = { batch: FlowBatch } | { progress: Progress } | { stats: IngestStats };

/** For smaller input, starting a thread costs more time than it saves. */
const MIN_THREAD_INPUT_BYTES = 1 << 24;
const TYPICAL_COMPRESSION_RATIO = 8;
/** Parsed records are short-lived. A larger young generation lets them be collected before they are copied. */
const RESOURCE_LIMITS = { maxYoungGenerationSizeMb: 192 };

export function isLargeInput({ size, compression }: Input): boolean {
  return size * (compression === 'none' ? 1 : TYPICAL_COMPRESSION_RATIO) > MIN_THREAD_INPUT_BYTES;
}

/** Reads on a worker thread, so that the next batch is parsed while `onBatch` processes the current one. */
export async function readOnThread(input: Input, onBatch: BatchHandler, options: ReadOptions): Promise<IngestStats> {
  const { timeZone, dateOrder, year, decimal, mappings, savedMappings, requiredColumns, signal } = options;
  const workerData: ReadRequest = {
    input,
    options: { timeZone, dateOrder, year, decimal, mappings, savedMappings, requiredColumns },
  };
  const thread = new Worker(getEntryPath('ingest/reading-thread'), { workerData, resourceLimits: RESOURCE_LIMITS });
  await using cleanup = new AsyncDisposableStack();
  cleanup.defer(async () => void (await thread.terminate()));
  for await (const [message] of on(thread, 'message', { signal }) as AsyncIterable<[ReadMessage]>) {
    if ('stats' in message) return message.stats;
    if ('progress' in message) options.onProgress?.(message.progress);
    else {
      thread.postMessage('taken');
      await onBatch(message.batch);
    }
  }
  throw new Error(`The reading thread for ${input.name} exited without a result`);
}

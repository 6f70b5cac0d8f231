import os from 'node:os';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { Worker, workerData } from 'node:worker_threads';
import { getEntryPath } from '../../platform/paths.ts';
import { createSharedArray } from './shared-arrays.ts';
import { type ParallelJob, type PartReport, runParts, type Task, type TaskName } from './tasks.ts';

const POOL_THREAD_MARKER = 'learning-thread';
const MAX_THREADS = 16;
/** The calling thread also runs parts. A pool thread starts no threads. */
const WORKER_COUNT = workerData === POOL_THREAD_MARKER ? 0 : Math.min(os.availableParallelism(), MAX_THREADS) - 1;

const threads = new Set<Worker>();
const reportHandlers = new Map<number, (report: PartReport) => void>();
let lastId = 0;

/**
 * Starts threads early, so that they load while the caller reads its data. Idle threads do not keep the process alive.
 */
export function startThreads(count = WORKER_COUNT): void {
  while (threads.size < Math.min(count, WORKER_COUNT)) {
    const thread = new Worker(getEntryPath('ml/threads/learning-thread'), { workerData: POOL_THREAD_MARKER });
    thread.on('message', (report: PartReport) => reportHandlers.get(report.id)?.(report));
    thread.on('error', (error) => {
      threads.delete(thread);
      for (const [id, handleReport] of reportHandlers) handleReport({ id, error });
    });
    thread.unref();
    threads.add(thread);
  }
}

interface ParallelOptions {
  signal?: AbortSignal;
  /** Called with the fraction of parts that are complete. */
  onPart?: (fraction: number) => void;
}

/**
 * Runs parts 0 to `partCount` - 1 of `task` on all cores, and returns their results in order. `input` is copied to each
 * thread, except for its arrays in shared memory.
 */
export async function runInParallel<Input, Result>(
  name: TaskName,
  task: Task<Input, Result>,
  input: NoInfer<Input>,
  partCount: number,
  { signal, onPart }: ParallelOptions = {},
): Promise<Result[]> {
  signal?.throwIfAborted();
  if (partCount === 0) return [];
  const job: ParallelJob = {
    id: ++lastId,
    task: name,
    input,
    partCount,
    nextPart: createSharedArray(Int32Array, 1),
  };
  const results = new Array<Result>(partCount);
  let completedCount = 0;
  try {
    return await new Promise((resolve, reject) => {
      reportHandlers.set(job.id, (report) => {
        if (signal?.aborted) return reject(signal.reason);
        if ('error' in report) return reject(report.error);
        results[report.part] = report.result as Result;
        completedCount++;
        onPart?.(completedCount / partCount);
        if (completedCount === partCount) resolve(results);
      });
      startThreads(partCount - 1);
      for (const thread of [...threads].slice(0, partCount - 1)) {
        thread.ref();
        thread.postMessage(job);
      }
      void runParts(
        () => task,
        job,
        (report) => yieldToEventLoop(reportHandlers.get(job.id)?.(report)),
      );
    });
  } finally {
    Atomics.store(job.nextPart, 0, partCount);
    reportHandlers.delete(job.id);
    if (reportHandlers.size === 0) for (const thread of threads) thread.unref();
  }
}

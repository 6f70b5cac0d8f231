import { on } from 'node:events';
import { Worker } from 'node:worker_threads';
import { getEntryPath } from '../../platform/paths.ts';
import type { Input } from '../reader.ts';
import type { MeterRound, MeterRounds } from './meter-rounds.ts';
import type { MeterOptions, MeterStats } from './meter.ts';

export interface MeterTask {
  input: Input;
  options: MeterOptions;
  /** Shared count of flows posted but not yet consumed. The thread blocks while it exceeds MAX_BACKLOG_FLOWS. */
  backlog: Int32Array;
}

/** Starts metering a file on a worker thread. The caller must call `stop`. */
export function startMeterThread(
  input: Input,
  options: MeterOptions,
): { rounds: MeterRounds; stop(): Promise<number> } {
  const backlog = new Int32Array(new SharedArrayBuffer(4));
  const worker = new Worker(getEntryPath('ingest/capture/meter'), {
    workerData: { input, options, backlog } satisfies MeterTask,
    resourceLimits: { maxYoungGenerationSizeMb: 48 },
  });
  const messages = on(worker, 'message') as AsyncIterable<[IteratorResult<MeterRound, MeterStats>]>;
  async function* receiveRounds(): MeterRounds {
    for await (const [message] of messages) {
      if (message.done) return message.value;
      Atomics.sub(backlog, 0, message.value.flows.length);
      Atomics.notify(backlog, 0);
      yield message.value;
    }
    throw new Error('a metering thread ended early');
  }
  return { rounds: receiveRounds(), stop: () => worker.terminate() };
}

import { parentPort, workerData } from 'node:worker_threads';
import { getBatchBuffers } from '../../shared/flows/batch.ts';
import { generateMeterRounds } from './meter-rounds.ts';
import type { MeterTask } from './meter-thread.ts';

const MAX_BACKLOG_FLOWS = 1 << 13;

async function runMeterTask({ input, options, backlog }: MeterTask): Promise<void> {
  const rounds = generateMeterRounds(input, options);
  for (;;) {
    const message = await rounds.next();
    if (message.done) return parentPort?.postMessage(message);
    Atomics.add(backlog, 0, message.value.flows.length);
    parentPort?.postMessage(message, getBatchBuffers(message.value.flows));
    for (let backlogCount; (backlogCount = Atomics.load(backlog, 0)) > MAX_BACKLOG_FLOWS;)
      Atomics.wait(backlog, 0, backlogCount);
  }
}

void runMeterTask(workerData as MeterTask);

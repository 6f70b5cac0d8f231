import { once } from 'node:events';
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { type FlowBatch, getBatchBuffers } from '../shared/flows/batch.ts';
import { findReader } from './read-flows.ts';
import type { ReadMessage, ReadRequest } from './reading-thread.ts';

const port = parentPort as MessagePort;
const postToParent = (message: ReadMessage, transferList: ArrayBuffer[] = []): void =>
  port.postMessage(message, transferList);

async function runReadRequest({ input: clonedInput, options }: ReadRequest): Promise<void> {
  const input = { ...clonedInput, head: Buffer.from(clonedInput.head) };
  let acknowledgement: Promise<unknown> | undefined;
  // At most one batch is unacknowledged, which bounds memory if the parent thread is slower.
  const onBatch = async (batch: FlowBatch): Promise<void> => {
    await acknowledgement;
    acknowledgement = once(port, 'message');
    postToParent({ batch }, getBatchBuffers(batch));
  };
  const reader = await findReader(input);
  postToParent({
    stats: await reader.read(input, onBatch, { ...options, onProgress: (progress) => postToParent({ progress }) }),
  });
}

// A rejection is left unhandled, so that it becomes the worker's `error` event.
void runReadRequest(workerData as ReadRequest);

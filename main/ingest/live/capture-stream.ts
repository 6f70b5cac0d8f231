import { PassThrough, pipeline, type Readable } from 'node:stream';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { FrameSplitter } from '../capture/frame-splitter.ts';
import { CaptureChain } from './capture-chain.ts';
import type { FeedBuffer } from './feed-buffer.ts';

/** Bytes buffered during a flush. Beyond this, the writer blocks and may drop packets. */
const BUFFER_BYTES = 1 << 25;
const POLL_INTERVAL_MS = 50;

/** Meters a capture read from a pipe, until the pipe closes or `signal` is aborted. */
export async function meterCaptureStream(
  stream: Readable,
  name: string,
  feedBuffer: FeedBuffer,
  signal: AbortSignal,
): Promise<void> {
  const chain = new CaptureChain();
  const file = { id: 0, name };
  const splitter = new FrameSplitter((frame) => chain.addFrame(frame, file));
  const buffered = pipeline(stream, new PassThrough({ highWaterMark: BUFFER_BYTES }), () => {});
  let hasEnded = false;
  feedBuffer.snapshotProviders.push((feedBatch, isFull) => {
    chain.format = splitter.format;
    chain.appendSnapshot(feedBatch, isFull, hasEnded ? Infinity : undefined);
    if (hasEnded && splitter.dataLossWarning) feedBatch.stats.at(-1)?.warnings.push(splitter.dataLossWarning);
  });
  for (;;) {
    const chunk = buffered.read() as Buffer | null;
    if (chunk) splitter.push(chunk);
    if (buffered.destroyed || splitter.isMalformed || signal.aborted) break;
    feedBuffer.pendingBatch.parts.push(...chain.takeEndedFlows());
    await feedBuffer.flushIfDue();
    await (chunk ? setImmediate() : setTimeout(POLL_INTERVAL_MS));
  }
  const streamError = buffered.errored;
  buffered.destroy();
  hasEnded = true;
  await feedBuffer.flush();
  if (streamError) throw streamError;
}

import type { JobContext } from '../../platform/job-context.ts';
import type { IngestCounters } from '../ingest-counters.ts';
import { readChunks } from '../input.ts';
import type { Input } from '../reader.ts';
import type { Frame } from './capture-format.ts';
import type { Datagram } from './datagram.ts';
import { FrameSplitter } from './frame-splitter.ts';
import { PacketDecoder } from './packet-decoder.ts';

interface ChunkListener {
  /** Awaited after each chunk, which applies backpressure. */
  afterChunk?(): Promise<void>;
}

/** Calls `onFrame` for each frame of a capture. Adds a warning to `counters` if the file is corrupt or truncated. */
export async function readCapture(
  input: Input,
  counters: IngestCounters,
  jobContext: JobContext,
  { onFrame, afterChunk }: ChunkListener & { onFrame(frame: Frame): void },
): Promise<void> {
  const splitter = new FrameSplitter(onFrame);
  for await (const chunk of readChunks(input, { ...jobContext, onCorruption: counters.warn })) {
    splitter.push(chunk);
    await afterChunk?.();
    if (splitter.isMalformed) break;
  }
  if (splitter.dataLossWarning) counters.warn(splitter.dataLossWarning);
}

/** Calls `onDatagram` for each IP datagram of a capture. Other frames are counted as skipped in `counters`. */
export async function readDatagrams(
  input: Input,
  counters: IngestCounters,
  jobContext: JobContext,
  { onDatagram, afterChunk }: ChunkListener & { onDatagram(datagram: Datagram): void },
): Promise<void> {
  const decoder = new PacketDecoder(counters, onDatagram);
  await readCapture(input, counters, jobContext, { onFrame: (frame) => decoder.decode(frame), afterChunk });
  decoder.flushFragments(Infinity);
}

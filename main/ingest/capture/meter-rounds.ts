import fs from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import type { FlowBatch } from '../../shared/flows/batch.ts';
import { readChunks } from '../input.ts';
import type { Input } from '../reader.ts';
import { Meter, type MeterOptions, type MeterStats } from './meter.ts';

/** Small enough to stay in the CPU cache between reading and parsing. */
const CHUNK_BYTES = 1 << 18;
const CHUNKS_PER_YIELD = 64;

/** The flows that ended in one round, and the fraction of the file read so far. */
export interface MeterRound {
  flows: FlowBatch;
  fraction: number;
}

export type MeterRounds = AsyncGenerator<MeterRound, MeterStats>;

/** Reads the first `size` bytes of an uncompressed file into one reused buffer: several times faster than a stream. */
function* readUncompressedChunks({ path, size }: Input): Generator<Buffer> {
  const buffer = Buffer.allocUnsafeSlow(CHUNK_BYTES);
  const fileDescriptor = fs.openSync(path, 'r');
  using cleanup = new DisposableStack();
  cleanup.defer(() => fs.closeSync(fileDescriptor));
  for (
    let offset = 0, bytesRead;
    (bytesRead = fs.readSync(fileDescriptor, buffer, 0, Math.min(CHUNK_BYTES, size - offset), offset));
    offset += bytesRead
  ) {
    yield buffer.subarray(0, bytesRead);
  }
}

/** Meters a file on the calling thread. */
export async function* generateMeterRounds(input: Input, options: MeterOptions, signal?: AbortSignal): MeterRounds {
  const meter = new Meter(options);
  const corruptionWarnings: string[] = [];
  let decompressedFraction: number | undefined;
  const chunks =
    input.compression === 'none'
      ? readUncompressedChunks(input)
      : readChunks(input, {
          signal,
          onCorruption: (warning) => corruptionWarnings.push(warning),
          onProgress: ({ fraction }) => (decompressedFraction = fraction),
        });
  let chunkCount = 0;
  for await (const chunk of chunks) {
    for (const flows of meter.push(chunk))
      yield { flows, fraction: decompressedFraction ?? meter.position / input.size };
    if (meter.isMalformed) break;
    if (++chunkCount % CHUNKS_PER_YIELD === 0) await setImmediate(undefined, { signal });
  }
  for (const flows of meter.flush()) yield { flows, fraction: 1 };
  const stats = meter.getStats();
  return { ...stats, warnings: [...corruptionWarnings, ...stats.warnings] };
}

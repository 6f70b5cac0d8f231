import { memoize } from '../../shared/memoize.ts';
import type { Packet } from '../capture/packet.ts';

const MIN_SAMPLE_BYTES = 16;
const MAX_SAMPLE_BYTES = 256;
const N_LOG_N = Float64Array.from({ length: MAX_SAMPLE_BYTES + 1 }, (_, n) => (n ? n * Math.log2(n) : 0));
const byteCounts = new Uint16Array(256);

/** Expected sample entropy of `size` uniformly random bytes. It is well under 8 bits for small samples. */
const getExpectedRandomEntropy = memoize((size: number): number => {
  let probability = (255 / 256) ** size;
  let sum = 0;
  for (let count = 1; count <= size; count++) {
    probability *= (size - count + 1) / (count * 255);
    sum += probability * N_LOG_N[count];
  }
  return Math.log2(size) - (256 * sum) / size;
});

/** Returns the entropy of the payload's first bytes divided by that of random bytes. NaN below MIN_SAMPLE_BYTES. */
export function computeRandomness({ data, offset, capturedLength }: Packet): number {
  if (capturedLength < MIN_SAMPLE_BYTES) return NaN;
  const size = Math.min(capturedLength, MAX_SAMPLE_BYTES);
  let sum = 0;
  byteCounts.fill(0);
  for (let index = offset; index < offset + size; index++) {
    const count = byteCounts[data[index]]++;
    sum += N_LOG_N[count + 1] - N_LOG_N[count];
  }
  return Math.max(0, Math.log2(size) - sum / size) / getExpectedRandomEntropy(size);
}

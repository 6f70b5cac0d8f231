import { createHash } from 'node:crypto';

/**
 * A generator whose draws depend only on `key`, so that a recording's settings are independent of the recording order.
 */
export function createRng(key: string) {
  let drawCount = 0;
  const drawUniform = () => createHash('md5').update(`${key}/${drawCount++}`).digest().readUInt32BE() / 2 ** 32;
  const drawInteger = (low: number, high: number) => low + Math.floor(drawUniform() * (high - low + 1));
  const pick = <T>(options: readonly T[]) => options[drawInteger(0, options.length - 1)];
  return {
    drawInteger,
    pick,
    drawBoolean: (probability: number) => drawUniform() < probability,
    /** Uniform on a log scale, like real sizes and pauses. */
    drawLogUniform: (low: number, high: number) => Math.round(low * (high / low) ** drawUniform()),
    drawLetters: (count: number) =>
      Array.from({ length: count }, () => pick([...'abcdefghijklmnopqrstuvwxyz'])).join(''),
  };
}

export type Rng = ReturnType<typeof createRng>;

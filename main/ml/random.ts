/** A seeded pseudorandom generator (Mulberry32). Each `stream` of a seed is a separate sequence. */
export class Random {
  readonly #state = new Int32Array(1);

  constructor(seed: number, stream = 0) {
    this.#state[0] = seed;
    this.#state[0] = this.#nextBits() ^ Math.imul(stream + 1, 0x9e3779b1);
  }

  #nextBits(): number {
    const state = (this.#state[0] = (this.#state[0] + 0x6d2b79f5) | 0);
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return mixed ^ (mixed >>> 14);
  }

  /** Returns a uniform value in [0, 1). */
  next(): number {
    return (this.#nextBits() >>> 0) / 2 ** 32;
  }

  /** Returns a uniform integer in [0, `limit`). */
  below(limit: number): number {
    return Math.floor(this.next() * limit);
  }

  normal(): number {
    return Math.sqrt(-2 * Math.log(1 - this.next())) * Math.cos(2 * Math.PI * this.next());
  }

  /** One Fisher-Yates step: swaps a random item at or after `drawnCount` to that index, and returns it. */
  drawWithoutReplacement(items: Int32Array, drawnCount: number): number {
    const other = drawnCount + this.below(items.length - drawnCount);
    const item = items[other];
    items[other] = items[drawnCount];
    return (items[drawnCount] = item);
  }

  /** Shuffles in place. */
  shuffle<Items extends { length: number; [index: number]: unknown }>(items: Items): Items {
    for (let last = items.length - 1; last > 0; last--) {
      const other = this.below(last + 1);
      const item = items[last];
      items[last] = items[other];
      items[other] = item;
    }
    return items;
  }
}

/** Caches the result for the current key, and runs at most one computation at a time. */
export class SingleFlightCache<Result> {
  #entry?: { key: string; result: Promise<Result>; isRunning: boolean };

  /** `getKey` returns a string that changes whenever the inputs of `compute` change. */
  async get(getKey: () => string, compute: () => Promise<Result>): Promise<Result> {
    while (this.#entry?.isRunning && this.#entry.key !== getKey()) await this.#entry.result.catch(() => {});
    const key = getKey();
    if (this.#entry?.key === key) return this.#entry.result;
    const result = compute()
      .catch((error: unknown) => {
        this.#entry = undefined;
        throw error;
      })
      .finally(() => (entry.isRunning = false));
    const entry: { key: string; result: Promise<Result>; isRunning: boolean } = { key, result, isRunning: true };
    this.#entry = entry;
    return result;
  }
}

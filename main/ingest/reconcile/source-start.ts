import type { FlowBatch } from '../../shared/flows/batch.ts';

/** Finds the time of a source's first packet or row. Concatenated captures may go back in time after it. */
export class SourceStartFinder {
  start: number | null = null;
  #recordNumber = Infinity;

  addBatch({ length, numbers: { record_number: recordNumbers, start: starts } }: FlowBatch): this {
    for (let row = 0; recordNumbers && starts && row < length; row++) {
      if (!(recordNumbers[row] < this.#recordNumber) || !Number.isSafeInteger(Math.floor(starts[row]))) continue;
      this.#recordNumber = recordNumbers[row];
      this.start = Math.floor(starts[row]);
    }
    return this;
  }
}

import { createListColumn, Dictionary, type FlowBatch } from '../../shared/flows/batch.ts';
import type { ObservedRow } from './packet.ts';

/** Writes a batch's optional columns. Each column is allocated on its first write. */
export class ObservationWriter implements ObservedRow {
  row = 0;
  isReversed = false;
  readonly isColumnRequired: (column: string) => boolean;
  readonly #batch: FlowBatch;
  readonly #texts = new Map<string, { codes: Int32Array; dictionary: Dictionary }>();
  readonly #lists = new Map<string, number[][]>();

  constructor(batch: FlowBatch, isColumnRequired: (column: string) => boolean) {
    this.#batch = batch;
    this.isColumnRequired = isColumnRequired;
  }

  setNumber(name: string, value: number): void {
    (this.#batch.numbers[name] ??= new Float64Array(this.#batch.length).fill(NaN))[this.row] = value;
  }

  setText(name: string, value: string): void {
    let column = this.#texts.get(name);
    if (!column) {
      column = { codes: new Int32Array(this.#batch.length).fill(-1), dictionary: new Dictionary() };
      this.#texts.set(name, column);
      this.#batch.texts[name] = { codes: column.codes, values: column.dictionary.values };
    }
    column.codes[this.row] = column.dictionary.encode(value);
  }

  setList(name: string, values: number[]): void {
    let lists = this.#lists.get(name);
    if (!lists) this.#lists.set(name, (lists = new Array<number[]>(this.#batch.length).fill([])));
    lists[this.row] = values;
  }

  swapEndpoints(): void {
    this.isReversed = true;
  }

  getListColumns(): FlowBatch['lists'] {
    return Object.fromEntries([...this.#lists].map(([name, lists]) => [name, createListColumn(lists)]));
  }
}

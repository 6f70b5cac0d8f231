import { createEmptyBatch, type FlowBatch, WINDOW_COLUMNS } from '../../shared/flows/batch.ts';
import { type Formula, FORMULAS } from './formulas.ts';
import { SIDE_SIZE, START_TIME, type Statistics } from './statistics.ts';

/** Feature columns of flows or windows. Each row is computed when added, so its running state need not be retained. */
export class FeatureTable {
  readonly #featureNames: string[];
  readonly #formulas: Formula[];
  #columns: Float64Array[];
  #rowCount = 0;

  constructor(featureNames: string[], expectedRowCount: number) {
    this.#featureNames = featureNames;
    this.#formulas = featureNames.map((name) => FORMULAS[name]);
    this.#columns = [...WINDOW_COLUMNS, ...featureNames].map(() => new Float64Array(expectedRowCount + 1));
  }

  addRow(state: Statistics, forwardSide: number, flowRow: number, sourceSide: number): void {
    const row = this.#rowCount++;
    if (row === this.#columns[0].length) this.#grow();
    const columns = this.#columns;
    const formulas = this.#formulas;
    const fwd = forwardSide * SIDE_SIZE;
    columns[0][row] = flowRow;
    columns[1][row] = state[START_TIME];
    columns[2][row] = forwardSide ^ sourceSide;
    for (let index = 0; index < formulas.length; index++) {
      columns[WINDOW_COLUMNS.length + index][row] = formulas[index](state, fwd, SIDE_SIZE - fwd);
    }
  }

  getFeatureColumns(): FlowBatch['numbers'] {
    return this.#getColumnsByName(this.#featureNames, WINDOW_COLUMNS.length);
  }

  toWindowBatch(): FlowBatch {
    return {
      ...createEmptyBatch(this.#rowCount),
      numbers: this.#getColumnsByName([...WINDOW_COLUMNS, ...this.#featureNames], 0),
    };
  }

  #getColumnsByName(names: string[], firstColumnIndex: number): FlowBatch['numbers'] {
    return Object.fromEntries(
      names.map((name, index) => [name, this.#columns[firstColumnIndex + index].subarray(0, this.#rowCount)]),
    );
  }

  #grow(): void {
    this.#columns = this.#columns.map((column) => {
      const grown = new Float64Array(column.length * 2);
      grown.set(column);
      return grown;
    });
  }
}

import { selectMatrixRows } from '../dataset.ts';
import type { Matrix } from '../learner.ts';
import type { Pool } from './pool.ts';
import { buildQueue, type QueueOptions } from './queue.ts';

export interface ReplayOptions extends Omit<QueueOptions, 'size' | 'excludedRows' | 'priorScores' | 'priorityChoices'> {
  /** The total number of labels to query. */
  budget: number;
  /** Labels per training round. Defaults to 25, and grows with the label count. */
  batch?: number;
}

export interface ReplayRound {
  /** The rows queried so far, and the oracle's labels for them. */
  queriedRows: number[];
  labels: number[];
  /** Class probabilities of the test rows, from the model fitted to those labels. */
  probabilities: Float32Array;
}

/** 25 up to 500 labels, 50 up to 1,000, 100 up to 2,000, and so on. */
function getDefaultBatchSize(labelCount: number): number {
  return labelCount < 500 ? 25 : 50 * 2 ** Math.floor(Math.log2(labelCount / 500));
}

/** Simulates the labelling loop. `oracle` replaces the analyst, and is the only source of labels. */
export async function* replayLabelling(
  pool: Pool,
  classes: string[],
  oracle: (row: number) => number,
  testRows: Matrix,
  options: ReplayOptions,
): AsyncGenerator<ReplayRound> {
  const queriedRows: number[] = [];
  const labels: number[] = [];
  for (;;) {
    const labelled = {
      features: pool.features,
      x: selectMatrixRows(pool.x, queriedRows),
      classes,
      y: Uint16Array.from(labels),
    };
    const size = Math.min(
      options.batch ?? getDefaultBatchSize(queriedRows.length),
      options.budget - queriedRows.length,
    );
    const { suggestions, predict } = await buildQueue(pool, labelled, { ...options, size, excludedRows: queriedRows });
    if (queriedRows.length > 0) {
      const probabilities = predict
        ? await predict(testRows)
        : new Float32Array(testRows.rowCount * classes.length).map((_, cell) =>
            Number(cell % classes.length === labels[0]),
          );
      yield { queriedRows: [...queriedRows], labels: [...labels], probabilities };
    }
    if (suggestions.length === 0) return;
    for (const { row } of suggestions) {
      queriedRows.push(row);
      labels.push(oracle(row));
    }
  }
}

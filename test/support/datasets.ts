import type { Dataset } from '../../main/ml/learner.ts';
import { argmaxRows } from '../../main/ml/probabilities.ts';
import { Random } from '../../main/ml/random.ts';

export function createDataset(rows: number[][], y: number[], classes = ['a', 'b', 'c']): Dataset {
  const columns = rows[0].map((_, feature) => Float32Array.from(rows, (row) => row[feature]));
  const features = columns.map((_, feature) => ({ name: `f${feature}` }));
  return { features, x: { rowCount: rows.length, columns }, classes, y: Uint16Array.from(y) };
}

/**
 * Flow-like data: heavy tails, a categorical, noise, a constant, missing values, and a class (`unseen`) with no rows.
 */
export function createFlowLikeDataset(rowCount: number, seed: number): Dataset {
  const random = new Random(seed);
  const y = Array.from({ length: rowCount }, (_, row) => [0, 2, 3][row % 3]);
  const rows = y.map((label) => [
    Math.exp(5 + 3 * label + random.normal()),
    random.next() < 0.1 ? NaN : Math.exp((label === 2 ? 4 : 0) + random.normal()),
    random.next() < 0.8 ? Number(label === 3) : random.below(3),
    random.normal(),
    7,
  ]);
  const features = [
    { name: 'bytes' },
    { name: 'duration' },
    { name: 'service', categories: ['dns', 'tls', 'ssh'] },
    { name: 'noise' },
    { name: 'constant' },
  ];
  return { ...createDataset(rows, y, ['chat', 'unseen', 'voice', 'video']), features };
}

export function computeAccuracy(probabilities: Float32Array, { y, classes }: Dataset) {
  return argmaxRows(probabilities, classes.length).filter((label, row) => label === y[row]).length / y.length;
}

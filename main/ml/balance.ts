import { createIndexRange, partitionByClass, selectDatasetRows } from './dataset.ts';
import type { Dataset } from './learner.ts';
import { Random } from './random.ts';

const SMOTE_NEIGHBOR_COUNT = 5;
/** Neighbors are searched in a random sample of this size, which keeps the time linear. */
const MAX_SMOTE_CANDIDATES = 512;

/** Randomly reduces the largest class to at most `ratio` times the total of the others. */
export function downSampleMajority(data: Dataset, ratio: number, seed: number): Dataset {
  const [largest, ...others] = partitionByClass(data.y, data.classes.length).sort((a, b) => b.length - a.length);
  const minorityRows = others.flat();
  const limit = Math.round(minorityRows.length * ratio);
  if (minorityRows.length === 0 || largest.length <= limit) return data;
  return selectDatasetRows(
    data,
    Int32Array.from([...minorityRows, ...new Random(seed).shuffle(largest).slice(0, limit)]).sort(),
  );
}

/** Returns row-major values, scaled so that no heavy-tailed feature dominates distances. */
function scaleForDistance({ x, features }: Dataset): Float32Array {
  const columnCount = features.length;
  const points = new Float32Array(x.rowCount * columnCount);
  x.columns.forEach((column, feature) => {
    const logs = column.map((value) => (Number.isFinite(value) ? Math.asinh(value) : 0));
    const span = logs.reduce((max, value) => Math.max(max, Math.abs(value)), 0) || 1;
    logs.forEach((value, row) => (points[row * columnCount + feature] = value / span));
  });
  return points;
}

function findNearestRows(points: Float32Array, columnCount: number, row: number, candidates: number[]): number[] {
  const nearest: { other: number; distance: number }[] = [];
  for (const other of candidates) {
    let distance = 0;
    for (let index = 0; index < columnCount; index++)
      distance += (points[row * columnCount + index] - points[other * columnCount + index]) ** 2;
    if (other === row || distance >= nearest[SMOTE_NEIGHBOR_COUNT - 1]?.distance) continue;
    nearest.push({ other, distance });
    nearest.sort((a, b) => a.distance - b.distance).splice(SMOTE_NEIGHBOR_COUNT);
  }
  return nearest.length > 0 ? nearest.map(({ other }) => other) : [row];
}

/**
 * SMOTE (Chawla et al., 2002): oversamples each class to the size of the largest, by interpolating between a row and
 * one of its nearest same-class neighbors. Categorical values, and values missing in either row, are copied from the
 * first.
 */
export function applySmote(data: Dataset, seed: number): Dataset {
  const random = new Random(seed);
  const points = scaleForDistance(data);
  const classRows = partitionByClass(data.y, data.classes.length).filter((rows) => rows.length > 0);
  const targetSize = Math.max(...classRows.map((rows) => rows.length));
  const synthetic = classRows.flatMap((rows) => {
    const candidates = random.shuffle(rows).slice(0, MAX_SMOTE_CANDIDATES);
    const neighborCache: number[][] = [];
    return Array.from({ length: targetSize - rows.length }, (_, position) => {
      const index = position % rows.length;
      const neighbors = (neighborCache[index] ??= findNearestRows(
        points,
        data.features.length,
        rows[index],
        candidates,
      ));
      return { from: rows[index], to: neighbors[random.below(neighbors.length)], step: random.next() };
    });
  });
  const oversampled = selectDatasetRows(data, [
    ...createIndexRange(data.x.rowCount),
    ...synthetic.map(({ from }) => from),
  ]);
  oversampled.x.columns.forEach((column, feature) => {
    if (data.features[feature].categories) return;
    synthetic.forEach(({ from, to, step }, index) => {
      column[data.x.rowCount + index] += step * (column[to] - column[from]) || 0;
    });
  });
  return oversampled;
}

import { countRowsByClass, createIndexRange, partitionByClass, partitionByGroup } from './dataset.ts';
import { Random } from './random.ts';

export interface Fold {
  train: Int32Array;
  test: Int32Array;
}

interface Labels {
  y: Uint16Array;
  classes: string[];
}

function buildFolds(foldIndexes: Int32Array, foldCount: number): Fold[] {
  const rows = createIndexRange(foldIndexes.length);
  return Array.from({ length: foldCount }, (_, fold) => ({
    train: rows.filter((row) => foldIndexes[row] !== fold),
    test: rows.filter((row) => foldIndexes[row] === fold),
  })).filter(({ train, test }) => train.length > 0 && test.length > 0);
}

/** Returns random folds with equal class proportions; fewer than `foldCount` if there are fewer rows. */
export function createStratifiedFolds({ y, classes }: Labels, foldCount: number, seed: number): Fold[] {
  const random = new Random(seed);
  const foldIndexes = new Int32Array(y.length);
  partitionByClass(y, classes.length)
    .flatMap((rows) => random.shuffle(rows))
    .forEach((row, position) => (foldIndexes[row] = position % foldCount));
  return buildFolds(foldIndexes, foldCount);
}

/** Returns one random split that holds out `testFraction` of each class. */
export function createStratifiedSplit({ y, classes }: Labels, testFraction: number, seed: number): Fold {
  const random = new Random(seed);
  const isHeldOut = new Uint8Array(y.length);
  for (const rows of partitionByClass(y, classes.length)) {
    for (const row of random.shuffle(rows).slice(0, Math.round(rows.length * testFraction))) isHeldOut[row] = 1;
  }
  const rows = createIndexRange(y.length);
  return { train: rows.filter((row) => !isHeldOut[row]), test: rows.filter((row) => isHeldOut[row]) };
}

/**
 * Returns folds that never split a group; fewer than `foldCount` if there are fewer groups. Groups are assigned,
 * largest first, to the fold with the smallest fraction of their classes.
 */
export function createGroupedFolds(
  { y, classes }: Labels,
  groups: Int32Array,
  foldCount: number,
  seed: number,
): Fold[] {
  const classSizes = countRowsByClass(y, classes.length);
  const foldTotals = Array.from({ length: foldCount }, () => ({
    rowCount: 0,
    classFractions: new Float64Array(classes.length),
  }));
  const foldIndexes = new Int32Array(y.length);
  for (const rows of new Random(seed).shuffle(partitionByGroup(groups)).sort((a, b) => b.length - a.length)) {
    const loads = foldTotals.map((fold) =>
      rows.reduce((sum, row) => sum + fold.classFractions[y[row]], fold.rowCount * 1e-12),
    );
    const fold = loads.indexOf(Math.min(...loads));
    foldTotals[fold].rowCount += rows.length;
    for (const row of rows) {
      foldIndexes[row] = fold;
      foldTotals[fold].classFractions[y[row]] += 1 / classSizes[y[row]];
    }
  }
  return buildFolds(foldIndexes, foldCount);
}

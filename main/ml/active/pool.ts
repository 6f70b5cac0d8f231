import { createIndexRange, selectMatrixRows } from '../dataset.ts';
import type { Feature, Matrix } from '../learner.ts';
import { appendRatioColumns, appendRatioFeatures, findRatios, type Ratio } from '../preprocess/ratios.ts';
import { type ColumnScale, fitScaling, scaleRows } from '../preprocess/scaling.ts';
import { Random } from '../random.ts';
import type { DenseMatrix } from '../simd/dense.ts';
import { createNeighborSearch, type NeighborSearch } from '../simd/neighbor-search.ts';
import { BIN_COUNT, type BinnedMatrix, type Binning, binRows, fitBinning } from '../trees/bins.ts';
import { findFirstDuplicates } from './duplicates.ts';

/** The rows that may be queried, with the preprocessing that needs no labels. */
export interface Pool {
  features: Feature[];
  x: Matrix;
  firstDuplicate: Int32Array;
  ratios: Ratio[];
  /** Scales the features and their ratios. */
  scaling: ColumnScale[];
  binning: Binning;
  binned: BinnedMatrix;
  /** 1 for the rows with the rarest values, which are the most likely to belong to an undiscovered class. */
  isOutlier: Uint8Array;
}

const SCALING_SAMPLE_SIZE = 10_000;
const OUTLIER_COUNT = 300;

function markOutliers({ rowCount, featureCount, bins }: BinnedMatrix, firstDuplicate: Int32Array): Uint8Array {
  const surprisals = new Float32Array(rowCount);
  for (let feature = 0; feature < featureCount; feature++) {
    const column = bins.subarray(feature * rowCount, (feature + 1) * rowCount);
    const counts = new Float32Array(BIN_COUNT);
    for (let row = 0; row < rowCount; row++) counts[column[row]]++;
    const binSurprisals = counts.map((count) => Math.log(rowCount / count));
    for (let row = 0; row < rowCount; row++) surprisals[row] += binSurprisals[column[row]];
  }
  const threshold =
    surprisals
      .filter((_, row) => firstDuplicate[row] === row)
      .sort()
      .at(-OUTLIER_COUNT) ?? 0;
  return new Uint8Array(rowCount).map((_, row) => Number(surprisals[row] >= threshold));
}

/** Call once per set of rows, and reuse the result in every labelling round. */
export function createPool(features: Feature[], x: Matrix): Pool {
  const sample = {
    features,
    x: selectMatrixRows(x, new Random(0).shuffle(createIndexRange(x.rowCount)).subarray(0, SCALING_SAMPLE_SIZE)),
  };
  const ratios = findRatios(sample);
  const firstDuplicate = findFirstDuplicates(x);
  const binning = fitBinning(x);
  const bins = binRows(binning, x);
  const scaling = fitScaling(appendRatioFeatures(ratios, sample));
  return {
    features,
    x,
    firstDuplicate,
    ratios,
    scaling,
    binning,
    binned: bins,
    isOutlier: markOutliers(bins, firstDuplicate),
  };
}

/** Maps rows to the space in which the pool measures distance. */
export function projectRows({ scaling, ratios }: Pool, x: Matrix): DenseMatrix {
  return scaleRows(scaling, appendRatioColumns(ratios, x));
}

export function createUnweightedSearch(points: DenseMatrix, neighborCount: number): NeighborSearch {
  return createNeighborSearch(points, new Float32Array(points.columnCount).fill(1), neighborCount);
}

import { countRowsByClass } from '../dataset.ts';
import type { Dataset, FitOptions, Learner, Matrix } from '../learner.ts';
import { encodeRows, type Encoding, fitEncoding } from '../preprocess/encoding.ts';
import { applySoftmax } from '../probabilities.ts';
import { createZeroMatrix, type DenseMatrix } from '../simd/dense.ts';

interface CentroidModel {
  encoding: Encoding;
  means: DenseMatrix;
  classSizes: Float64Array;
  /** Each input's within-class variance, which normalizes its distances. */
  variances: Float32Array;
}

const MIN_VARIANCE = 0.05;

async function fit(data: Dataset, { signal }: FitOptions): Promise<CentroidModel> {
  signal?.throwIfAborted();
  const encoding = fitEncoding(data);
  const { rowCount, columnCount, values } = encodeRows(encoding, data.x);
  const classSizes = countRowsByClass(data.y, data.classes.length);
  const sums = new Float64Array(classSizes.length * columnCount);
  const squares = new Float64Array(columnCount);
  data.y.forEach((label, row) => {
    for (let index = 0; index < columnCount; index++) {
      sums[label * columnCount + index] += values[row * columnCount + index];
      squares[index] += values[row * columnCount + index] ** 2;
    }
  });
  const means = createZeroMatrix(classSizes.length, columnCount);
  sums.forEach((sum, cell) => {
    means.values[cell] = sum / (classSizes[Math.floor(cell / columnCount)] || 1);
    squares[cell % columnCount] -= sum * means.values[cell];
  });
  return { encoding, means, classSizes, variances: Float32Array.from(squares, (sum) => sum / rowCount + MIN_VARIANCE) };
}

async function predict({ encoding, means, classSizes, variances }: CentroidModel, x: Matrix): Promise<Float32Array> {
  const { columnCount, values } = encodeRows(encoding, x);
  const scores = new Float32Array(x.rowCount * classSizes.length);
  for (let row = 0; row < x.rowCount; row++) {
    classSizes.forEach((size, label) => {
      let squares = 0;
      for (let index = 0; index < columnCount; index++) {
        squares +=
          (values[row * columnCount + index] - means.values[label * columnCount + index]) ** 2 / variances[index];
      }
      scores[row * classSizes.length + label] = size > 0 ? -Math.sqrt(squares) : -Infinity;
    });
  }
  return applySoftmax(scores, classSizes.length);
}

export const centroid: Learner<CentroidModel> = { title: 'Nearest centroid', defaults: {}, fit, predict };

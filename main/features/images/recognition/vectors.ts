import {
  createZeroMatrix,
  type DenseMatrix,
  getRow,
  multiplyMatrices,
  transposeMatrix,
} from '../../../ml/simd/dense.ts';

export function stackRows(vectors: Float32Array[], width: number = vectors[0].length): DenseMatrix {
  const matrix = createZeroMatrix(vectors.length, width);
  vectors.forEach((vector, row) => matrix.values.set(vector, row * width));
  return matrix;
}

export function splitRows(matrix: DenseMatrix): Float32Array[] {
  return Array.from({ length: matrix.rowCount }, (_, row) => getRow(matrix, row));
}

export function computeDotProduct(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let index = 0; index < a.length; index++) sum += a[index] * b[index];
  return sum;
}

/** Returns a copy with each row multiplied by `getFactor(row, index)`. */
export function scaleRows(matrix: DenseMatrix, getFactor: (row: Float32Array, index: number) => number): DenseMatrix {
  const scaled = { ...matrix, values: matrix.values.slice() };
  splitRows(scaled).forEach((row, index) => {
    const factor = getFactor(row, index);
    for (let column = 0; column < row.length; column++) row[column] *= factor;
  });
  return scaled;
}

export function normaliseRows(matrix: DenseMatrix): DenseMatrix {
  return scaleRows(matrix, (row) => 1 / Math.sqrt(computeDotProduct(row, row) + 1e-10));
}

/** The dot product of every row of `a` with every row of `b`. */
export function computeSimilarities(a: DenseMatrix, b: DenseMatrix): DenseMatrix {
  return multiplyMatrices(a, transposeMatrix(b));
}

export function computeEuclideanDistance(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let index = 0; index < a.length; index++) sum += (a[index] - b[index]) ** 2;
  return Math.sqrt(sum);
}

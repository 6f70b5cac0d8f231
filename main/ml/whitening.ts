import { createZeroMatrix, type DenseMatrix } from './simd/dense.ts';

/** For a symmetric M, the triangular R with R Rᵀ = (M + ridge I)⁻¹: the inverse of its Cholesky factor. */
export function computeWhiteningMatrix({ columnCount, values }: DenseMatrix, ridge: number): DenseMatrix {
  const lower = new Float64Array(columnCount * columnCount);
  const inverse = new Float64Array(columnCount * columnCount);
  for (let row = 0; row < columnCount; row++) {
    for (let column = 0; column <= row; column++) {
      let residual = values[row * columnCount + column];
      for (let index = 0; index < column; index++)
        residual -= lower[row * columnCount + index] * lower[column * columnCount + index];
      lower[row * columnCount + column] =
        column < row ? residual / lower[column * (columnCount + 1)] : Math.sqrt(Math.max(residual, 0) + ridge);
    }
    for (let column = 0; column <= row; column++) {
      let residual = Number(column === row);
      for (let index = column; index < row; index++)
        residual -= lower[row * columnCount + index] * inverse[column * columnCount + index];
      inverse[column * columnCount + row] = residual / lower[row * (columnCount + 1)];
    }
  }
  return { ...createZeroMatrix(columnCount, columnCount), values: Float32Array.from(inverse) };
}

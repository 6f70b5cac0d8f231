import { instantiateKernel, type Kernel } from './kernel.ts';

/** A row-major matrix. */
export interface DenseMatrix {
  rowCount: number;
  columnCount: number;
  values: Float32Array;
}

export function createZeroMatrix(rowCount: number, columnCount: number): DenseMatrix {
  return { rowCount, columnCount, values: new Float32Array(rowCount * columnCount) };
}

/** Returns a view, not a copy. */
export function getRow({ columnCount, values }: DenseMatrix, row: number): Float32Array {
  return values.subarray(row * columnCount, (row + 1) * columnCount);
}

export function gatherRows(source: DenseMatrix, rows: ArrayLike<number>): DenseMatrix {
  const picked = createZeroMatrix(rows.length, source.columnCount);
  for (let index = 0; index < rows.length; index++)
    picked.values.set(getRow(source, rows[index]), index * source.columnCount);
  return picked;
}

export function transposeMatrix({ rowCount, columnCount, values }: DenseMatrix): DenseMatrix {
  const result = createZeroMatrix(columnCount, rowCount);
  for (let row = 0; row < rowCount; row++) {
    for (let column = 0; column < columnCount; column++)
      result.values[column * rowCount + row] = values[row * columnCount + column];
  }
  return result;
}

let kernel: Kernel | undefined;

function multiplyStrided(
  a: DenseMatrix,
  b: DenseMatrix,
  rowCount: number,
  rowStride: number,
  innerStride: number,
): DenseMatrix {
  const bOffset = a.values.length;
  const outputOffset = bOffset + b.values.length + 8;
  const byteLength = 4 * (outputOffset + (rowCount + 4) * b.columnCount + 4 * a.columnCount + 8);
  if (!kernel || kernel.buffer.byteLength < byteLength) kernel = instantiateKernel(2 * byteLength);
  const memory = new Float32Array(kernel.buffer);
  memory.set(a.values);
  memory.set(b.values, bOffset);
  kernel.multiply(
    0,
    4 * rowStride,
    4 * innerStride,
    4 * bOffset,
    4 * outputOffset,
    rowCount,
    b.rowCount,
    b.columnCount,
  );
  return {
    rowCount,
    columnCount: b.columnCount,
    values: memory.slice(outputOffset, outputOffset + rowCount * b.columnCount),
  };
}

/** a × b */
export function multiplyMatrices(a: DenseMatrix, b: DenseMatrix): DenseMatrix {
  return multiplyStrided(a, b, a.rowCount, a.columnCount, 1);
}

/** aᵀ × b */
export function multiplyTransposed(a: DenseMatrix, b: DenseMatrix): DenseMatrix {
  return multiplyStrided(a, b, a.columnCount, 1, a.columnCount);
}

import type { Dataset, Matrix } from './learner.ts';

type NumericArray = Float64Array | Float32Array | Int32Array | Uint32Array | Uint16Array | Uint8Array;

/** Returns the indexes 0 to `count` - 1. */
export function createIndexRange(count: number): Int32Array {
  const rows = new Int32Array(count);
  for (let row = 0; row < count; row++) rows[row] = row;
  return rows;
}

export function gatherValues<Values extends NumericArray>(values: Values, rows: ArrayLike<number>): Values {
  const picked = new (values.constructor as new (length: number) => Values)(rows.length);
  for (let index = 0; index < rows.length; index++) picked[index] = values[rows[index]];
  return picked;
}

export function selectMatrixRows(x: Matrix, rows: ArrayLike<number>): Matrix {
  return { rowCount: rows.length, columns: x.columns.map((column) => gatherValues(column, rows)) };
}

export function selectDatasetRows(data: Dataset, rows: ArrayLike<number>): Dataset {
  return {
    ...data,
    x: selectMatrixRows(data.x, rows),
    y: gatherValues(data.y, rows),
    weights: data.weights && gatherValues(data.weights, rows),
    groups: data.groups && gatherValues(data.groups, rows),
  };
}

export function countRowsByClass(y: Uint16Array, classCount: number): Float64Array {
  const counts = new Float64Array(classCount);
  for (let row = 0; row < y.length; row++) counts[y[row]]++;
  return counts;
}

export function partitionByClass(y: Uint16Array, classCount: number): number[][] {
  const rows = Array.from({ length: classCount }, (): number[] => []);
  y.forEach((label, row) => rows[label].push(row));
  return rows;
}

export function partitionByGroup(groups: Int32Array): number[][] {
  const members = new Map<number, number[]>();
  groups.forEach((group, row) => members.get(group)?.push(row) ?? members.set(group, [row]));
  return [...members.values()];
}

export function concatArrays<Values extends NumericArray>(parts: Values[]): Values {
  if (parts.length === 1) return parts[0];
  const length = parts.reduce((sum, part) => sum + part.length, 0);
  const result = new (parts[0].constructor as new (length: number) => Values)(length);
  parts.reduce((offset, part) => (result.set(part, offset), offset + part.length), 0);
  return result;
}

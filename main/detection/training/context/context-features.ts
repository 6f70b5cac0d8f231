import { selectMatrixRows } from '../../../ml/dataset.ts';
import type { Matrix } from '../../../ml/learner.ts';
import { CONTEXT_FEATURES, generateHostTimeSlots } from './host-time-slots.ts';
import type { Traffic } from './traffic.ts';

/** A subset of a matrix's rows, with the host context features appended. */
interface Chunk {
  rows: Int32Array;
  x: Matrix;
}

const CHUNK_ROWS = 65_536;

function createChunk(x: Matrix, rows: number[], contexts: Float32Array[]): Chunk {
  const columns = CONTEXT_FEATURES.map(() => new Float32Array(rows.length));
  contexts.forEach((context, index) => {
    for (let feature = 0; feature < context.length; feature++) columns[feature][index] = context[feature];
  });
  return {
    rows: Int32Array.from(rows),
    x: { rowCount: rows.length, columns: [...selectMatrixRows(x, rows).columns, ...columns] },
  };
}

/** Yields the rows that have host context, at most CHUNK_ROWS at a time. */
export function* generateContextChunks(
  x: Matrix,
  traffic: Traffic,
  includeRow = (row: number): boolean => row < x.rowCount,
): Generator<Chunk> {
  let rows: number[] = [];
  let contexts: Float32Array[] = [];
  for (const slot of generateHostTimeSlots(traffic)) {
    let context: Float32Array | undefined;
    for (const row of slot.rows.filter(includeRow)) {
      contexts.push((context ??= slot.computeFeatures()));
      if (rows.push(row) < CHUNK_ROWS) continue;
      yield createChunk(x, rows, contexts);
      rows = [];
      contexts = [];
    }
  }
  if (rows.length > 0) yield createChunk(x, rows, contexts);
}

/** The matrix with `CONTEXT_FEATURES` after its own columns, missing for rows that have no host context. */
export function appendContextFeatures(x: Matrix, traffic: Traffic): Matrix {
  const added = CONTEXT_FEATURES.map(() => new Float32Array(x.rowCount).fill(NaN));
  for (const chunk of generateContextChunks({ rowCount: x.rowCount, columns: [] }, traffic)) {
    chunk.x.columns.forEach((column, feature) =>
      chunk.rows.forEach((row, index) => (added[feature][row] = column[index])),
    );
  }
  return { rowCount: x.rowCount, columns: [...x.columns, ...added] };
}

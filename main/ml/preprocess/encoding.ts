import { computeMean } from '../../shared/sums.ts';
import type { Dataset, Matrix } from '../learner.ts';
import { createZeroMatrix, type DenseMatrix } from '../simd/dense.ts';
import { type CategoricalScale, type ColumnScale, computeLevel, fitScaling, type NumericScale } from './scaling.ts';

/** One input of a linear or neural model, before standardization. */
type EncodedInput =
  /** A level, clamped between two bounds. */
  { type: 'piece'; low: number; high: number } | { type: 'category'; index: number } | { type: 'missing' };

export interface EncodedColumn {
  scale: ColumnScale;
  inputs: (EncodedInput & { mean: number; standardDeviation: number })[];
}

/** Maps features to inputs with a mean of 0 and a variance of at most 1. */
export type Encoding = EncodedColumn[];

const MAX_CATEGORIES = 24;
const SAMPLE_SIZE = 5000;
// Lower limits of the standard deviation. Without them, the rare values of a near-constant input would dominate.
const MIN_STANDARD_DEVIATION = { piece: 0.15, category: 0.5, missing: 0.5 };

function createCategoryInputs(scale: CategoricalScale, column: Float32Array): EncodedInput[] {
  const counts = new Uint32Array(scale.categoryCount + 1);
  for (const value of column) counts[computeLevel(scale, value)]++;
  const presentCategories = [...counts.keys()]
    .filter((index) => counts[index] > 0)
    .sort((a, b) => counts[b] - counts[a]);
  return presentCategories.slice(0, MAX_CATEGORIES).map((index) => ({ type: 'category', index }));
}

function createPiecewiseInputs({ knots, hasMissingValues }: NumericScale, maxPieceCount: number): EncodedInput[] {
  const count = Math.min(maxPieceCount, knots.length - 1);
  const pieces = Array.from({ length: count }, (_, index): EncodedInput => ({
    type: 'piece',
    low: index / count,
    high: (index + 1) / count,
  }));
  return hasMissingValues ? [...pieces, { type: 'missing' }] : pieces;
}

function computeInputValue(input: EncodedInput, value: number, level: number): number {
  if (input.type === 'piece') return Math.min(1, Math.max(0, (level - input.low) / (input.high - input.low)));
  return Number(input.type === 'category' ? level === input.index : !Number.isFinite(value));
}

/** With a `pieceCount` above 1, a linear model can fit a piecewise linear function of each feature. */
export function fitEncoding(data: Pick<Dataset, 'features' | 'x'>, pieceCount = 1): Encoding {
  const step = Math.ceil(data.x.rowCount / SAMPLE_SIZE);
  return fitScaling(data).map((scale) => {
    const column = data.x.columns[scale.feature];
    const sample = column.filter((_, row) => row % step === 0);
    const levels = sample.map((value) => computeLevel(scale, value));
    const inputs =
      'categoryCount' in scale ? createCategoryInputs(scale, column) : createPiecewiseInputs(scale, pieceCount);
    return {
      scale,
      inputs: inputs.map((input) => {
        const values = sample.map((value, row) => computeInputValue(input, value, levels[row]));
        const mean = computeMean(values);
        const variance = values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / values.length;
        return { ...input, mean, standardDeviation: Math.max(Math.sqrt(variance), MIN_STANDARD_DEVIATION[input.type]) };
      }),
    };
  });
}

/** Returns at least 1: if every feature is constant, there is one input, which is always 0. */
export function countInputs(encoding: Encoding): number {
  return encoding.reduce((columnCount, { inputs }) => columnCount + inputs.length, 0) || 1;
}

export function encodeRows(encoding: Encoding, x: Matrix): DenseMatrix {
  const { columnCount, values } = createZeroMatrix(x.rowCount, countInputs(encoding));
  let columnOffset = 0;
  for (const { scale, inputs } of encoding) {
    const column = x.columns[scale.feature];
    for (let row = 0; row < x.rowCount; row++) {
      const level = computeLevel(scale, column[row]);
      for (let index = 0; index < inputs.length; index++) {
        const input = inputs[index];
        values[row * columnCount + columnOffset + index] =
          (computeInputValue(input, column[row], level) - input.mean) / input.standardDeviation;
      }
    }
    columnOffset += inputs.length;
  }
  return { rowCount: x.rowCount, columnCount, values };
}

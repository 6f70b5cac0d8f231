import { computeMean } from '../../shared/sums.ts';
import type { Dataset, Matrix } from '../learner.ts';
import { createZeroMatrix, type DenseMatrix, multiplyTransposed } from '../simd/dense.ts';

/** One feature divided by another or, with a `power` of 1, multiplied by it. */
export interface Ratio {
  firstFeature: number;
  secondFeature: number;
  power: 1 | -1;
}

type UnlabelledData = Pick<Dataset, 'features' | 'x'>;

const MAX_RATIOS = 30;
const MAX_RATIOS_PER_FEATURE = 4;
const SAMPLE_SIZE = 2000;
const MIN_DISTINCT_VALUES = 20;
const MAX_FEATURES = 256;
/** A pair with less residual variance than this is one feature, duplicated. */
const DUPLICATE_VARIANCE = 1e-3;

/** Returns the centred logarithms of high-cardinality features, and a mask of where they are finite. */
function computeCenteredLogs({ features, x }: UnlabelledData): {
  selectedFeatures: number[];
  logs: DenseMatrix;
  finiteMask: DenseMatrix;
} {
  const rowCount = Math.min(x.rowCount, SAMPLE_SIZE);
  const samples = x.columns.map((column) =>
    new Float32Array(rowCount).map((_, index) => Math.log(column[Math.floor((index * x.rowCount) / rowCount)])),
  );
  const selectedFeatures = [...features.keys()]
    .filter((feature) => !features[feature].categories && new Set(samples[feature]).size > MIN_DISTINCT_VALUES)
    .slice(0, MAX_FEATURES);
  const logs = createZeroMatrix(rowCount, selectedFeatures.length);
  const finiteMask = createZeroMatrix(rowCount, selectedFeatures.length);
  selectedFeatures.forEach((feature, index) => {
    const finite = samples[feature].filter(Number.isFinite);
    const mean = computeMean(finite);
    samples[feature].forEach((value, row) => {
      if (!Number.isFinite(value)) return;
      logs.values[row * selectedFeatures.length + index] = value - mean;
      finiteMask.values[row * selectedFeatures.length + index] = 1;
    });
  });
  return { selectedFeatures, logs, finiteMask };
}

/** Returns every pair, with the variance of its log ratio relative to the lower of the two features' variances. */
function scoreFeaturePairs(data: UnlabelledData): (Ratio & { residualVariance: number })[] {
  const { selectedFeatures, logs, finiteMask } = computeCenteredLogs(data);
  const counts = multiplyTransposed(finiteMask, finiteMask).values;
  const sums = multiplyTransposed(logs, finiteMask).values;
  const squares = multiplyTransposed({ ...logs, values: logs.values.map((value) => value * value) }, finiteMask).values;
  const products = multiplyTransposed(logs, logs).values;
  return selectedFeatures.flatMap((secondFeature, b) =>
    selectedFeatures.slice(0, b).map((firstFeature, a) => {
      const ab = a * selectedFeatures.length + b;
      const ba = b * selectedFeatures.length + a;
      const [firstVariance, secondVariance] = [ab, ba].map((cell) => squares[cell] - sums[cell] ** 2 / counts[ab]);
      const covariance = products[ab] - (sums[ab] * sums[ba]) / counts[ab];
      const residualVariance =
        counts[ab] > MIN_DISTINCT_VALUES
          ? (firstVariance + secondVariance - 2 * Math.abs(covariance)) / Math.min(firstVariance, secondVariance)
          : NaN;
      return { firstFeature, secondFeature, power: covariance > 0 ? -1 : 1, residualVariance };
    }),
  );
}

/**
 * Finds ratios of strongly correlated features, without labels. Such a ratio is often discriminative (bytes per second
 * over packets per second is packet size), and axis-aligned tree splits cannot express it.
 */
export function findRatios(data: UnlabelledData): Ratio[] {
  const pairs = scoreFeaturePairs(data)
    .filter(({ residualVariance }) => residualVariance < 1)
    .sort((a, b) => a.residualVariance - b.residualVariance);
  const useCounts = new Uint8Array(data.features.length);
  const ratios: Ratio[] = [];
  for (const { firstFeature, secondFeature, power, residualVariance } of pairs) {
    if (residualVariance < DUPLICATE_VARIANCE) useCounts[secondFeature] = MAX_RATIOS_PER_FEATURE;
    if (
      ratios.length === MAX_RATIOS ||
      useCounts[firstFeature] === MAX_RATIOS_PER_FEATURE ||
      useCounts[secondFeature] === MAX_RATIOS_PER_FEATURE
    )
      continue;
    useCounts[firstFeature]++;
    useCounts[secondFeature]++;
    ratios.push({ firstFeature, secondFeature, power });
  }
  return ratios;
}

/** Appends a column per ratio. Non-finite ratios become NaN. */
export function appendRatioColumns(ratios: Ratio[], { rowCount, columns }: Matrix): Matrix {
  const added = ratios.map(({ firstFeature, secondFeature, power }) => {
    const a = columns[firstFeature];
    const b = columns[secondFeature];
    const column = new Float32Array(rowCount);
    for (let row = 0; row < rowCount; row++) {
      column[row] = power === 1 ? a[row] * b[row] : a[row] / b[row];
      if (!Number.isFinite(column[row])) column[row] = NaN;
    }
    return column;
  });
  return { rowCount, columns: [...columns, ...added] };
}

export function appendRatioFeatures<Table extends UnlabelledData>(ratios: Ratio[], table: Table): Table {
  const { features } = table;
  const added = ratios.map(({ firstFeature, secondFeature, power }) => ({
    name: `${features[firstFeature].name} ${power === 1 ? '×' : '/'} ${features[secondFeature].name}`,
  }));
  return { ...table, features: [...features, ...added], x: appendRatioColumns(ratios, table.x) };
}

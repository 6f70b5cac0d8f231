import { predictInBlocks } from './block-prediction.ts';
import { countRowsByClass, gatherValues } from './dataset.ts';
import { Adam } from './gradient/adam.ts';
import { resolveEpochCount, runGradientDescent, subsampleDataset } from './gradient/descent.ts';
import { applyCrossEntropy } from './gradient/losses.ts';
import type { Dataset, Explanation, FitOptions, Learner, Matrix } from './learner.ts';
import { type ColumnScale, computeLevel, fitScaling } from './preprocess/scaling.ts';
import { applySoftmax } from './probabilities.ts';
import { Random } from './random.ts';
import { createZeroMatrix, type DenseMatrix } from './simd/dense.ts';

/** Flow statistics are far from Gaussian, so likelihoods are histograms. */
interface NaiveBayesModel {
  binCount: number;
  priors: Float64Array;
  /** For each feature, the log likelihood of each bin in each class. */
  tables: { scale: ColumnScale; logLikelihoods: Float32Array }[];
  weights: Float32Array;
}

const defaults = { bins: 32, weighted: true };
const BATCH_ROWS = 128;
const WEIGHT_FIT_SAMPLE_SIZE = 20_000;
/** The weight, in rows, of the overall histogram that is added to each class's. */
const SMOOTHING = 2;

function findBin(scale: ColumnScale, value: number, binCount: number): number {
  if ('categoryCount' in scale) return computeLevel(scale, value);
  return Number.isFinite(value) ? Math.round(computeLevel(scale, value) * (binCount - 1)) : binCount;
}

function computeLogLikelihoods(
  scale: ColumnScale,
  { x, y }: Dataset,
  classSizes: Float64Array,
  binCount: number,
): Float32Array {
  const totals = new Float64Array(1 + ('categoryCount' in scale ? scale.categoryCount : binCount));
  const counts = new Float64Array(totals.length * classSizes.length);
  x.columns[scale.feature].forEach((value, row) => {
    const bin = findBin(scale, value, binCount);
    totals[bin]++;
    counts[bin * classSizes.length + y[row]]++;
  });
  // Likelihoods are relative to the overall histogram, so a bin that was empty in training contributes 0.
  return Float32Array.from(counts, (count, cell) => {
    const fraction = totals[Math.floor(cell / classSizes.length)] / x.rowCount;
    return fraction > 0
      ? Math.log((count / fraction + SMOOTHING) / (classSizes[cell % classSizes.length] + SMOOTHING))
      : 0;
  });
}

/** For each table, the offset of each row's log likelihoods. */
function findLikelihoodOffsets({ binCount, priors, tables }: NaiveBayesModel, x: Matrix): Int32Array[] {
  return tables.map(({ scale }) => {
    const column = x.columns[scale.feature];
    return new Int32Array(x.rowCount).map((_, row) => findBin(scale, column[row], binCount) * priors.length);
  });
}

function computeLogPosteriors(
  { priors, tables, weights }: NaiveBayesModel,
  offsets: Int32Array[],
  rowCount: number,
): DenseMatrix {
  const { columnCount, values } = createZeroMatrix(rowCount, priors.length);
  const logPriors = priors.map(Math.log);
  for (let row = 0; row < rowCount; row++) values.set(logPriors, row * columnCount);
  tables.forEach(({ logLikelihoods }, table) => {
    offsets[table].forEach((cell, row) => {
      for (let label = 0; label < columnCount; label++)
        values[row * columnCount + label] += weights[table] * logLikelihoods[cell + label];
    });
  });
  return { rowCount, columnCount, values };
}

/** Fits a weight per feature, so that correlated features are not counted repeatedly (Zaidi et al., 2013). */
async function fitFeatureWeights(model: NaiveBayesModel, { x, y }: Dataset, options: FitOptions): Promise<void> {
  const { tables, weights } = model;
  const allOffsets = findLikelihoodOffsets(model, x);
  const optimizer = new Adam(weights);
  await runGradientDescent({
    ...options,
    rowCount: x.rowCount,
    random: new Random(options.seed),
    epochs: resolveEpochCount(0, x.rowCount, BATCH_ROWS, 300, 30),
    batchRows: BATCH_ROWS,
    rate: 0.03,
    step(batch, rate) {
      const offsets = allOffsets.map((column) => gatherValues(column, batch));
      const errors = computeLogPosteriors(model, offsets, batch.length);
      const score = applyCrossEntropy(errors, gatherValues(y, batch));
      const gradients = new Float32Array(weights.length);
      tables.forEach(({ logLikelihoods }, table) => {
        offsets[table].forEach((cell, row) => {
          for (let label = 0; label < errors.columnCount; label++) {
            gradients[table] += errors.values[row * errors.columnCount + label] * logLikelihoods[cell + label];
          }
        });
      });
      optimizer.step(gradients, rate);
      weights.set(weights.map((weight) => Math.min(1, Math.max(0, weight))));
      return score;
    },
  });
}

async function fit(data: Dataset, options: FitOptions): Promise<NaiveBayesModel> {
  const { bins: binCount, weighted } = { ...defaults, ...options.settings };
  const classSizes = countRowsByClass(data.y, data.classes.length);
  const tables = fitScaling(data).map((scale) => ({
    scale,
    logLikelihoods: computeLogLikelihoods(scale, data, classSizes, binCount),
  }));
  const weights = new Float32Array(tables.length).fill(weighted ? 0.3 : 1);
  const model = { binCount, priors: classSizes.map((size) => size / data.x.rowCount), tables, weights };
  if (weighted) await fitFeatureWeights(model, subsampleDataset(data, WEIGHT_FIT_SAMPLE_SIZE, options.seed), options);
  return model;
}

function predict(model: NaiveBayesModel, x: Matrix): Promise<Float32Array> {
  const classCount = model.priors.length;
  return predictInBlocks(x, classCount, (block) =>
    applySoftmax(computeLogPosteriors(model, findLikelihoodOffsets(model, block), block.rowCount).values, classCount),
  );
}

async function explain(
  { binCount, priors, tables, weights }: NaiveBayesModel,
  x: Matrix,
  row: number,
  label: number,
): Promise<Explanation> {
  const features = tables.map(({ scale, logLikelihoods }, table) => ({
    feature: scale.feature,
    amount:
      weights[table] * logLikelihoods[findBin(scale, x.columns[scale.feature][row], binCount) * priors.length + label],
  }));
  return { type: 'contributions', features: features.sort((a, b) => b.amount - a.amount) };
}

export const naiveBayes: Learner<NaiveBayesModel> = { title: 'Naive Bayes', defaults, fit, predict, explain };

import { applySmote, downSampleMajority } from './balance.ts';
import { countRowsByClass } from './dataset.ts';
import { selectByChiSquare, selectDatasetColumns, selectMatrixColumns } from './feature-selection.ts';
import { loadLearner, type ModelKind } from './kinds.ts';
import type { Dataset, FitOptions, Matrix, Settings } from './learner.ts';
import { argmaxRows } from './probabilities.ts';

/** A fitted learner of any kind, with the preprocessing that all kinds share. */
export interface Classifier {
  kind: ModelKind;
  /** Indexes of the columns passed to the learner. */
  selectedFeatures: number[];
  /** The median of each selected column. */
  medians: Float32Array;
  /** Each class's fraction of the training rows. */
  classPriors: Float32Array;
  /** Absent if no feature varied or only one class occurred. The prediction is then `classPriors`. */
  state?: unknown;
}

export interface TrainingConfig extends FitOptions {
  kind: ModelKind;
}

/**
 * Hyperparameters of every kind: `select` keeps that many features by chi-square; `balance` is `none`, `down` or
 * `smote`.
 */
export const SHARED_SETTINGS: Settings = { select: 0, balance: 'none' };

const DOWN_SAMPLE_RATIO = 1.5;
const MEDIAN_SAMPLE_SIZE = 501;

/** Throws if no kind in `kinds` has a setting, or if its value has the wrong type or range. */
export async function validateSettings(kinds: ModelKind[], settings: Settings = {}): Promise<void> {
  const learners = await Promise.all(kinds.map(loadLearner));
  const defaultSettings: Settings = Object.assign({}, SHARED_SETTINGS, ...learners.map(({ defaults }) => defaults));
  for (const [name, value] of Object.entries(settings)) {
    if (!Object.hasOwn(defaultSettings, name))
      throw new Error(`there is no setting "${name}"; there are ${Object.keys(defaultSettings).join(', ')}`);
    const defaultValue = defaultSettings[name];
    // If the default is an integer above 1, the value must be a positive integer.
    const isCount = typeof defaultValue === 'number' && defaultValue > 1 && Number.isInteger(defaultValue);
    const isInRange =
      typeof value === 'number' ? value >= 0 && (!isCount || (value >= 1 && Number.isInteger(value))) : true;
    if (typeof value !== typeof defaultValue || !isInRange)
      throw new Error(`the setting ${name} cannot be ${value}; its default is ${defaultValue}`);
  }
}

export function hasDistinctValues(column: ArrayLike<number>): boolean {
  for (let row = 1; row < column.length; row++) if (!Object.is(column[row], column[0])) return true;
  return false;
}

function estimateMedian(column: Float32Array): number {
  const size = Math.min(column.length, MEDIAN_SAMPLE_SIZE);
  const sample = Float32Array.from({ length: size }, (_, index) => column[Math.floor((index * column.length) / size)]);
  const finiteValues = sample.filter(Number.isFinite).sort();
  return finiteValues[finiteValues.length >> 1] ?? NaN;
}

function balanceClasses(data: Dataset, method: Settings[string], seed: number): Dataset {
  if (method === 'none') return data;
  if (method === 'down') return downSampleMajority(data, DOWN_SAMPLE_RATIO, seed);
  if (method === 'smote') return applySmote(data, seed);
  throw new Error(`the setting balance is none, down or smote, not "${method}"`);
}

/** Drops constant features, selects features and balances classes, using only `data`, and then fits the learner. */
export async function fitClassifier(data: Dataset, { kind, ...options }: TrainingConfig): Promise<Classifier> {
  const learner = await loadLearner(kind);
  // A learner that declares one of the shared settings applies it itself.
  const settings = Object.entries(options.settings ?? {}).filter(([name]) => !(name in learner.defaults));
  const { select, balance } = { ...SHARED_SETTINGS, ...Object.fromEntries(settings) };
  let selectedFeatures = [...data.features.keys()].filter((feature) => hasDistinctValues(data.x.columns[feature]));
  if (select)
    selectedFeatures = selectByChiSquare(selectDatasetColumns(data, selectedFeatures), Number(select)).map(
      (index) => selectedFeatures[index],
    );
  const selectedData = selectDatasetColumns(data, selectedFeatures);
  const classPriors = Float32Array.from(
    countRowsByClass(data.y, data.classes.length),
    (count) => count / data.y.length,
  );
  const isLearnable = selectedFeatures.length > 0 && classPriors[argmaxRows(classPriors, classPriors.length)[0]] < 1;
  const state = isLearnable
    ? await learner.fit(balanceClasses(selectedData, balance, options.seed), options)
    : undefined;
  return {
    kind,
    selectedFeatures,
    medians: Float32Array.from(selectedData.x.columns, estimateMedian),
    classPriors,
    state,
  };
}

export async function predictProbabilities(
  { kind, selectedFeatures, classPriors, state }: Classifier,
  x: Matrix,
): Promise<Float32Array> {
  if (state === undefined || x.rowCount === 0) {
    return Float32Array.from(
      { length: x.rowCount * classPriors.length },
      (_, index) => classPriors[index % classPriors.length],
    );
  }
  return (await loadLearner(kind)).predict(state, selectMatrixColumns(x, selectedFeatures));
}

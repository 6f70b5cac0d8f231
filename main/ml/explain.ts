import { computeSum } from '../shared/sums.ts';
import { type Classifier, predictProbabilities } from './classifier.ts';
import { selectMatrixRows } from './dataset.ts';
import { selectMatrixColumns } from './feature-selection.ts';
import { loadLearner } from './kinds.ts';
import type { Contributions, Explanation, Matrix } from './learner.ts';
import { argmaxRows } from './probabilities.ts';

const IMPORTANCE_SAMPLE_SIZE = 48;

/** Model-agnostic contributions: the drop in the probability of `label` when each feature is replaced by its median. */
async function explainByOcclusion(
  classifier: Classifier,
  x: Matrix,
  row: number,
  label: number,
): Promise<Contributions> {
  const { selectedFeatures, medians, classPriors } = classifier;
  const copies = selectMatrixRows(x, new Int32Array(selectedFeatures.length + 1).fill(row));
  selectedFeatures.forEach((feature, index) => (copies.columns[feature][index + 1] = medians[index]));
  const probabilities = await predictProbabilities(classifier, copies);
  const features = selectedFeatures
    .map((feature, index) => ({
      feature,
      amount: probabilities[label] - probabilities[(index + 1) * classPriors.length + label],
    }))
    .filter(({ amount }) => amount !== 0);
  return { type: 'contributions', features: features.sort((a, b) => b.amount - a.amount) };
}

/** Explains why `row` was predicted as `label`. Contributions index the columns of `x`, largest first. */
export async function explainPrediction(
  classifier: Classifier,
  x: Matrix,
  row: number,
  label: number,
): Promise<Explanation> {
  const { kind, selectedFeatures, state } = classifier;
  const learner = await loadLearner(kind);
  if (!learner.explain || state === undefined) return explainByOcclusion(classifier, x, row, label);
  const explanation = await learner.explain(state, selectMatrixColumns(x, selectedFeatures), row, label);
  if (explanation.type !== 'contributions') return explanation;
  return {
    ...explanation,
    features: explanation.features.map(({ feature, amount }) => ({ feature: selectedFeatures[feature], amount })),
  };
}

/** Returns each column's fraction of the absolute contributions, over an evenly spaced sample of rows. */
export async function computeFeatureImportance(classifier: Classifier, x: Matrix): Promise<number[]> {
  const size = Math.min(x.rowCount, IMPORTANCE_SAMPLE_SIZE);
  const sample = selectMatrixRows(
    x,
    Array.from({ length: size }, (_, index) => Math.floor((index * x.rowCount) / size)),
  );
  const labels = argmaxRows(await predictProbabilities(classifier, sample), classifier.classPriors.length);
  const sums = x.columns.map(() => 0);
  for (const [row, label] of labels.entries()) {
    const explanation = await explainPrediction(classifier, sample, row, label);
    const { features } =
      explanation.type === 'contributions' ? explanation : await explainByOcclusion(classifier, sample, row, label);
    for (const { feature, amount } of features) sums[feature] += Math.abs(amount);
  }
  const total = computeSum(sums) || 1;
  return sums.map((sum) => sum / total);
}

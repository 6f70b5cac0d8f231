import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { applySmote, downSampleMajority } from '../../../main/ml/balance.ts';
import { fitClassifier, validateSettings } from '../../../main/ml/classifier.ts';
import { countRowsByClass, gatherValues } from '../../../main/ml/dataset.ts';
import { computeFeatureImportance, explainPrediction } from '../../../main/ml/explain.ts';
import { computeChiSquares } from '../../../main/ml/feature-selection.ts';
import { createGroupedFolds, createStratifiedFolds } from '../../../main/ml/folds.ts';
import { createDataset, createFlowLikeDataset } from '../../support/datasets.ts';

test('grouped folds test every row once, and never split a group', async () => {
  const rows = fc.array(fc.tuple(fc.nat(2), fc.nat(12)), { minLength: 20, maxLength: 80 });
  await fc.assert(
    fc.property(rows, fc.nat(), (table, seed) => {
      const groups = Int32Array.from(table, ([, group]) => group);
      const folds = createGroupedFolds(
        createDataset(
          table,
          table.map(([label]) => label),
        ),
        groups,
        5,
        seed,
      );
      expect(folds.flatMap(({ test }) => [...test]).sort((a, b) => a - b)).toEqual([...table.keys()]);
      for (const { train, test } of folds) {
        expect(gatherValues(groups, train).filter((group) => gatherValues(groups, test).includes(group))).toHaveLength(
          0,
        );
      }
    }),
  );
});

test('stratified folds distribute each class evenly', () => {
  const data = createFlowLikeDataset(150, 1);
  const counts = createStratifiedFolds(data, 5, 1).map(({ test }) => [
    ...countRowsByClass(gatherValues(data.y, test), 4),
  ]);
  expect(counts).toEqual(Array(5).fill([10, 0, 10, 10]));
});

test('chi-square matches a worked example', () => {
  // Scaled to 0..1, the first column sums to 0.25 and 1.75 by class, where 1 and 1 are expected.
  const data = createDataset(
    [
      [2, 0],
      [3, 1],
      [5, 0],
      [6, 1],
    ],
    [0, 0, 1, 1],
  );
  expect(computeChiSquares(data)).toEqual([1.125, 0]);
});

const IMBALANCED = createDataset(
  Array.from({ length: 110 }, (_, row) => [row, 2 * row]),
  Array.from({ length: 110 }, (_, row) => Number(row >= 100)),
  ['benign', 'tor'],
);

test('down-sampling reduces only the largest class', () => {
  expect([...countRowsByClass(downSampleMajority(IMBALANCED, 1.5, 1).y, 2)]).toEqual([15, 10]);
});

test('SMOTE oversamples the minority class by interpolating between its rows', () => {
  const { x, y } = applySmote(IMBALANCED, 1);
  const [first, second] = x.columns.map((column) => [...column.subarray(110)]);
  expect([...countRowsByClass(y, 2)]).toEqual([100, 100]);
  expect(new Set(first).size).toBe(90);
  expect(
    first.filter((value, index) => value < 100 || value > 109 || Math.abs(second[index] - 2 * value) > 1e-3),
  ).toEqual([]);
});

test('explanations and importances index the original columns after feature selection', async () => {
  const data = createFlowLikeDataset(600, 1);
  const classifier = await fitClassifier(data, { kind: 'naive-bayes', seed: 1, settings: { select: 3 } });
  expect(classifier.selectedFeatures).toEqual([0, 1, 2]);
  expect(await explainPrediction(classifier, data.x, 0, 0)).toMatchObject({ features: { 0: { feature: 0 } } });
  const importances = await computeFeatureImportance(classifier, data.x);
  expect(importances.indexOf(Math.max(...importances))).toBe(0);
});

test.each([
  [{ tress: 5 }, 'no setting "tress"'],
  [{ trees: 0 }, 'trees cannot be 0'],
  [{ trees: 'many' }, 'trees cannot be many'],
])('the settings %j are refused', async (settings, expectedMessage) => {
  await expect(validateSettings(['forest'], settings)).rejects.toThrow(expectedMessage);
});

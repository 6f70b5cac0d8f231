import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { applyCalibration, fitCalibration } from '../../../main/ml/calibration.ts';
import { computeCurves } from '../../../main/ml/evaluation/curves.ts';
import { computeScores } from '../../../main/ml/evaluation/scores.ts';
import { computeWilcoxonPValue } from '../../../main/ml/evaluation/wilcoxon.ts';

const LABELS = Uint16Array.of(0, 0, 0, 1, 1, 2, 2, 2);
const PROBABILITIES = Float32Array.from(
  [
    [7, 2, 1],
    [5, 3, 2],
    [2, 6, 2],
    [1, 8, 1],
    [5, 4, 1],
    [1, 2, 7],
    [2, 2, 6],
    [3, 4, 3],
  ].flat(),
  (tenths) => tenths / 10,
);

test("scores agree with scikit-learn's", () => {
  const scores = computeScores(PROBABILITIES, LABELS, ['benign', 'tor', 'vpn'], [1, 2]);
  const closeTo = (value: number) => expect.closeTo(value, 4);
  expect(scores).toMatchObject({
    accuracy: 0.625,
    macroPrecision: closeTo(0.66667),
    macroRecall: closeTo(0.61111),
    macroF1: closeTo(0.62222),
    kappa: closeTo(0.44186),
    auc: closeTo(0.89167),
    mse: closeTo(0.21),
    confusion: [
      [2, 1, 0],
      [1, 1, 0],
      [0, 1, 2],
    ],
    classes: { 1: { kappa: closeTo(0.14286), curves: { averagePrecision: closeTo(0.75) } } },
    detection: { accuracy: 0.75, falsePositiveRate: closeTo(0.33333), falseNegativeRate: closeTo(0.2) },
  });
});

test('the area under the ROC curve is the probability that a positive outranks a negative', async () => {
  const scores = fc.array(fc.nat(6), { minLength: 1, maxLength: 30 });
  await fc.assert(
    fc.property(scores, scores, (positives, negatives) => {
      const wins = positives.flatMap((a) => negatives.map((b) => (Math.sign(a - b) + 1) / 2));
      const curves = computeCurves(Float32Array.from([...positives, ...negatives]), (row) => row < positives.length);
      expect(curves?.auc).toBeCloseTo(wins.reduce((sum, win) => sum + win) / wins.length, 9);
      expect(curves?.roc.at(-1)).toEqual([1, 1]);
    }),
  );
});

test("Wilcoxon's p-value agrees with SciPy's exact one", () => {
  const differences = [6, 8, 14, 16, 23, 24, 28, 29, 41, -48, 49, 56, 60, -67, 75];
  expect(
    computeWilcoxonPValue(
      differences,
      differences.map(() => 0),
    ),
  ).toBeCloseTo(0.0412597656, 8);
  expect(computeWilcoxonPValue([1, 2, 3], [1, 2, 3])).toBe(1);
});

test('calibration lowers an overconfident probability to the observed rate', () => {
  const y = Uint16Array.from({ length: 1000 }, (_, row) => Number(row % 10 >= 7));
  const overconfident = Float32Array.from({ length: 2000 }, (_, index) => (index % 2 ? 0.001 : 0.999));
  expect(applyCalibration(overconfident, 2, fitCalibration(overconfident, y))[0]).toBeCloseTo(0.7, 1);
});

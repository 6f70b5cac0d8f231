import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { selectMatrixRows } from '../../../main/ml/dataset.ts';
import { argmaxRows } from '../../../main/ml/probabilities.ts';
import { boost } from '../../../main/ml/trees/boost.ts';
import { c45, formatCondition, growC45, listC45Paths } from '../../../main/ml/trees/c45.ts';
import { computeLeafSumsSync, computeTreeContributions } from '../../../main/ml/trees/ensemble.ts';
import { forest, tree } from '../../../main/ml/trees/forest.ts';
import { createDataset, createFlowLikeDataset } from '../../support/datasets.ts';

test('an unpruned tree reproduces any labelling of distinct rows', async () => {
  const cell = fc.oneof(
    fc.integer({ min: -5, max: 5 }),
    fc.float({ noNaN: true, noDefaultInfinity: true }),
    fc.constant(NaN),
  );
  const rows = fc.uniqueArray(fc.tuple(cell, cell, fc.nat(2)), {
    minLength: 1,
    maxLength: 60,
    size: 'max',
    selector: ([a, b]) => `${a} ${b}`,
  });
  await fc.assert(
    fc.asyncProperty(rows, async (table) => {
      const data = createDataset(
        table.map((row) => row.slice(0, 2)),
        table.map((row) => row[2]),
      );
      expect(argmaxRows(await tree.predict(await tree.fit(data, { seed: 1 }), data.x), 3)).toEqual(data.y);
    }),
  );
});

test('parallel and single-threaded predictions are equal', async () => {
  const ensemble = await forest.fit(createFlowLikeDataset(300, 1), { seed: 1, settings: { trees: 10 } });
  const { x } = createFlowLikeDataset(9000, 2);
  expect(await forest.predict(ensemble, x)).toEqual(computeLeafSumsSync(ensemble, x));
});

test.each([forest, boost])('$title applies sample weights to duplicate rows', async (learner) => {
  const y = Array.from({ length: 80 }, (_, row) => Number(row % 4 === 0));
  const data = {
    ...createDataset(
      y.map(() => [1]),
      y,
    ),
    weights: Float32Array.from(y, (label) => (label ? 3 : 1 / 3)),
  };
  const probabilities = await learner.predict(await learner.fit(data, { seed: 1 }), data.x);
  expect(probabilities[1]).toBeCloseTo(0.75, 1);
});

test('contributions sum to the difference from the base rate, and rank the informative feature first', async () => {
  const data = createFlowLikeDataset(900, 1);
  const ensemble = await forest.fit(data, { seed: 1 });
  const { features } = await computeTreeContributions(ensemble, data.x, 0, 0);
  const [probability] = await forest.predict(ensemble, selectMatrixRows(data.x, [0]));
  expect(features.reduce((sum, { amount }) => sum + amount, 0)).toBeCloseTo(probability - 1 / 3, 1);
  expect(data.features[features[0].feature].name).toBe('bytes');
});

test('a cancelled forest stops, and leaves the threads usable', async () => {
  const controller = new AbortController();
  const options = { seed: 1, signal: controller.signal, onProgress: () => controller.abort(new Error('cancelled')) };
  await expect(forest.fit(createFlowLikeDataset(300, 1), options)).rejects.toThrow('cancelled');
  expect((await forest.fit(createFlowLikeDataset(300, 1), { seed: 1 })).nodes.length).toBeGreaterThan(100);
});

// Quinlan's worked example. The expected tree is the published one.
const GOLF = {
  ...createDataset(
    [
      [0, 85, 85, 0],
      [0, 80, 90, 1],
      [1, 83, 78, 0],
      [2, 70, 96, 0],
      [2, 68, 80, 0],
      [2, 65, 70, 1],
      [1, 64, 65, 1],
      [0, 72, 95, 0],
      [0, 69, 70, 0],
      [2, 75, 80, 0],
      [0, 75, 70, 1],
      [1, 72, 90, 1],
      [1, 81, 75, 0],
      [2, 71, 80, 1],
    ],
    [0, 0, 1, 1, 1, 0, 1, 0, 1, 1, 1, 1, 1, 0],
    ['stay', 'play'],
  ),
  features: [
    { name: 'outlook', categories: ['sunny', 'overcast', 'rain'] },
    { name: 'temperature' },
    { name: 'humidity' },
    { name: 'windy', categories: ['no', 'yes'] },
  ],
};

test("C4.5 grows Quinlan's golf tree", () => {
  const paths = listC45Paths(growC45(GOLF)).map(({ conditions, counts }) => [
    conditions.map((condition) => formatCondition(condition, GOLF.features)).join(', '),
    counts,
  ]);
  expect(paths).toEqual([
    [expect.stringMatching(/^outlook is sunny, humidity ≤ 7\d/), [0, 2]],
    [expect.stringMatching(/^outlook is sunny, humidity > 7\d/), [3, 0]],
    ['outlook is overcast', [0, 4]],
    ['outlook is rain, windy is no', [0, 3]],
    ['outlook is rain, windy is yes', [2, 0]],
  ]);
});

test('C4.5 sends a missing value down every branch', async () => {
  const { x } = createDataset([[0, 70, NaN, 0]], [0]);
  const [stay] = await c45.predict(await c45.fit(GOLF, { seed: 1 }), x);
  expect(stay).toBeCloseTo(3 / 5);
});

test('C4.5 prunes a split that only fits noise', () => {
  const rows = Array.from({ length: 40 }, (_, row) => [row % 4]);
  const y = rows.map((_, row) => Number(row === 1 || row === 5 || row === 2));
  const data = { ...createDataset(rows, y), features: [{ name: 'noise', categories: ['a', 'b', 'c', 'd'] }] };
  expect(growC45(data).split).toBeUndefined();
});

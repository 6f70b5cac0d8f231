import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { drawPrioritySample } from '../../../main/ml/active/candidates.ts';
import { createPool } from '../../../main/ml/active/pool.ts';
import { buildQueue } from '../../../main/ml/active/queue.ts';
import { replayLabelling } from '../../../main/ml/active/replay.ts';
import { STRATEGIES } from '../../../main/ml/active/strategies.ts';
import { findSuspectLabels } from '../../../main/ml/active/suspect-labels.ts';
import {
  computeLeastConfidence,
  computeMarginUncertainty,
  computeNormalizedEntropy,
} from '../../../main/ml/active/uncertainty.ts';
import { selectDatasetRows } from '../../../main/ml/dataset.ts';
import { findRatios } from '../../../main/ml/preprocess/ratios.ts';
import { Random } from '../../../main/ml/random.ts';
import { computeAccuracy, createDataset, createFlowLikeDataset } from '../../support/datasets.ts';

const STRATEGY_NAMES = Object.keys(STRATEGIES);
const createRange = (count) => [...Array(count).keys()];
const createDatasetPool = ({ features, x }) => createPool(features, x);

/** Returns compact, well-separated clusters of the given sizes, one per class. */
function createClusters(sizes, seed = 1) {
  const random = new Random(seed);
  const centres = sizes.map(() => createRange(6).map(() => 100 * random.next()));
  const y = sizes.flatMap((size, cluster) => Array(size).fill(cluster));
  const rows = y.map((cluster) => centres[cluster].map((centre) => Math.exp(centre / 10 + 0.02 * random.normal())));
  return createDataset(
    rows,
    y,
    sizes.map((_, cluster) => `class ${cluster}`),
  );
}

async function getSuggestions(data, excludedRows, options) {
  return (
    await buildQueue(createDatasetPool(data), selectDatasetRows(data, excludedRows), {
      seed: 1,
      excludedRows,
      ...options,
    })
  ).suggestions;
}

test('the three uncertainty measures match a worked example', () => {
  const probabilities = Float32Array.of(0.25, 0.5, 0.25, 0);
  expect([computeLeastConfidence(probabilities), computeMarginUncertainty(probabilities)]).toEqual([0.5, 0.75]);
  expect(computeNormalizedEntropy(probabilities)).toBeCloseTo(1.5 / 2);
});

test('a priority sample estimates the population total', () => {
  const sizes = Float32Array.from(createRange(20_000), (index) => 1 + (index % 100) ** 2);
  const { indexes, inverseProbabilities } = drawPrioritySample(sizes, 2000, new Random(1));
  const estimate = inverseProbabilities.reduce(
    (sum, inverseProbability, index) => sum + inverseProbability * sizes[indexes[index]],
    0,
  );
  expect(indexes).toHaveLength(2000);
  expect(estimate / sizes.reduce((sum, size) => sum + size, 0)).toBeCloseTo(1, 1);
});

test('duplicates are rows that are equal in every feature, including missing values', async () => {
  const value = fc.constantFrom(0, -0, 1, -1, 2, NaN, Infinity);
  await fc.assert(
    fc.property(fc.array(fc.tuple(value, value, value), { minLength: 1, maxLength: 200, size: 'max' }), (rows) => {
      const firstEqual = rows.map((row) => rows.findIndex((other) => String(other) === String(row)));
      expect([...createDatasetPool(createDataset(rows, [])).firstDuplicate]).toEqual(firstEqual);
    }),
    { numRuns: 30 },
  );
});

test('the ratio of two rates is found without labels', () => {
  const random = new Random(1);
  const rows = createRange(500).map(() => {
    const packetRate = Math.exp(3 * random.normal());
    return [Math.exp(random.normal()), packetRate * (100 + 1000 * random.next()), packetRate];
  });
  expect(findRatios(createDataset(rows, []))[0]).toEqual({ firstFeature: 1, secondFeature: 2, power: -1 });
});

describe('before any label or model', () => {
  const data = createClusters([2000, 500, 100, 50, 30, 20]);

  test.each(STRATEGY_NAMES.filter((name) => name !== 'random'))('%s starts with a diverse batch', async (strategy) => {
    const batch = await getSuggestions(data, [], { size: 12, strategy });
    expect(new Set(batch.map(({ row }) => data.y[row])).size).toBe(6);
    expect(batch[0]).toMatchObject({ probabilities: null, similar: [], reason: { type: 'typical' } });
  });

  test('rows with high prior scores come first', async () => {
    const priorScores = Float32Array.from(data.y, (label) => (label === 4 ? 0.9 : 0));
    const [first] = await getSuggestions(data, [], { size: 5, priorScores });
    expect([data.y[first.row], first.reason.type]).toEqual([4, 'suspected']);
  });
});

describe.each(STRATEGY_NAMES)('the %s strategy', (strategy) => {
  test('queries at most one of 1,000 identical uncertain rows, and counts its duplicates', async () => {
    const labelledRows = [
      ...createRange(10).map((index) => [index, index]),
      ...createRange(10).map((index) => [90 + index, 90 + index]),
    ];
    const rows = [
      ...labelledRows,
      ...Array(1000).fill([5, 95]),
      ...createRange(20).map((index) => [3 + 5 * index, 1 + 5 * index]),
    ];
    const data = createDataset(
      rows,
      createRange(rows.length).map((row) => Number(row >= 10)),
      ['low', 'high'],
    );
    const batch = await getSuggestions(data, createRange(20), { size: 10, strategy });
    expect(new Set(batch.map(({ row }) => row)).size).toBe(10);
    expect(batch.filter(({ row }) => row < 1020).length).toBeLessThanOrEqual(1);
    const allSuggestions = await getSuggestions(data, createRange(20), { size: 21, strategy });
    expect(allSuggestions.filter(({ duplicateCount }) => duplicateCount > 0)).toMatchObject([
      { row: 20, duplicateCount: 999 },
    ]);
  });

  test('queries the oracle once per row, and only for the rows that it reports', async () => {
    const data = selectDatasetRows(createFlowLikeDataset(40, 1), [...createRange(40), 0, 0, 1]);
    const queriedRows = [];
    const oracle = (row) => data.y[queriedRows[queriedRows.push(row) - 1]];
    const rounds = await Array.fromAsync(
      replayLabelling(createDatasetPool(data), data.classes, oracle, data.x, {
        budget: 99,
        batch: 20,
        seed: 1,
        strategy,
      }),
    );
    expect(rounds.at(-1).queriedRows).toEqual(queriedRows);
    expect(queriedRows.toSorted((a, b) => a - b)).toEqual(createRange(43));
  });
});

test.each(['forest', 'tree', 'boost'])(
  'margin sampling with a %s, after SMOTE, learns from few labels',
  async (kind) => {
    const data = createFlowLikeDataset(300, 1);
    const testData = createFlowLikeDataset(90, 2);
    const options = { budget: 50, seed: 1, strategy: 'margin', kind, settings: { balance: 'smote' } };
    const { probabilities } = (
      await Array.fromAsync(
        replayLabelling(createDatasetPool(data), data.classes, (row) => data.y[row], testData.x, options),
      )
    ).at(-1);
    expect(computeAccuracy(probabilities, testData)).toBeGreaterThan(0.9);
  },
);

test('the default strategy queries near the decision boundary, names both classes, and lists similar rows', async () => {
  const data = createDataset(
    createRange(1000).map((row) => [1000 + row]),
    createRange(1000).map((row) => Number(row >= 500)),
    ['low', 'high'],
  );
  const excludedRows = createRange(25).map((index) => 20 + 40 * index);
  const [{ row, reason, probabilities, similar }] = await getSuggestions(data, excludedRows, { size: 3 });
  expect(row > 460 && row < 500).toBe(true);
  expect(reason.text).toMatch(/^The model is uncertain between (low|high) \(\d+%\) and (low|high) \(\d+%\)/);
  expect(probabilities[0] + probabilities[1]).toBeCloseTo(1);
  expect(
    similar
      .slice(0, 2)
      .map(({ labelledIndex }) => excludedRows[labelledIndex])
      .toSorted(),
  ).toEqual([460, 500]);
});

test('the default strategy finds a class of 4 rows among 30,000', async () => {
  const data = createClusters([20_000, 10_000, 4]);
  const excludedRows = createRange(60).map((index) => 500 * index);
  const batch = await getSuggestions(data, excludedRows, { size: 25 });
  expect(batch.map(({ row }) => data.y[row])).toContain(2);
});

test('only the incorrect label is reported as suspect', async () => {
  const data = createClusters([40, 40]);
  data.y[3] = 1;
  expect(await findSuspectLabels(data, { seed: 1 })).toMatchObject([{ labelledIndex: 3, predictedClass: 0 }]);
});

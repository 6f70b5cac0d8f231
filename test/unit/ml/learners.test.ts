import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { anfis } from '../../../main/ml/anfis/anfis.ts';
import { logistic, perceptron } from '../../../main/ml/gradient/logistic.ts';
import { svm } from '../../../main/ml/gradient/svm.ts';
import { loadLearner } from '../../../main/ml/kinds.ts';
import { enn } from '../../../main/ml/neighbors/enn.ts';
import { knn, localKnn, weightedKnn } from '../../../main/ml/neighbors/knn.ts';
import { computeLevel, fitScaling } from '../../../main/ml/preprocess/scaling.ts';
import { Random } from '../../../main/ml/random.ts';
import { loadTensorFlow } from '../../../main/ml/tensorflow.ts';
import { computeAccuracy, createDataset, createFlowLikeDataset } from '../../support/datasets.ts';

process.env.NIGHTJAR_TENSORFLOW = 'wasm';

function generateDataset(count, featureCount, seed, getLabel) {
  const random = new Random(seed);
  const rows = Array.from({ length: count }, () =>
    Array.from({ length: featureCount }, () => 100 + 100 * random.next()),
  );
  return createDataset(rows, rows.map(getLabel).map(Number), ['no', 'yes']);
}

async function measureHeldOutAccuracy(learner, featureCount, getLabel, settings = {}) {
  const testData = generateDataset(300, featureCount, 2, getLabel);
  const state = await learner.fit(generateDataset(600, featureCount, 1, getLabel), { seed: 1, settings });
  return computeAccuracy(await learner.predict(state, testData.x), testData);
}

describe('scaling', () => {
  const fitScale = (values) =>
    fitScaling(
      createDataset(
        values.map((value) => [value]),
        [],
      ),
    )[0];

  test('keeps the order of any values, between 0 and 1', async () => {
    await fc.assert(
      fc.property(fc.uniqueArray(fc.float({ noNaN: true, noDefaultInfinity: true }), { minLength: 3 }), (values) => {
        const scale = fitScale(values);
        const levels = values.toSorted((a, b) => a - b).map((value) => computeLevel(scale, value));
        expect(levels).toEqual(levels.toSorted((a, b) => a - b));
        expect([levels[0], levels.at(-1)]).toEqual([0, 1]);
      }),
    );
  });

  test('is not compressed by an outlier, and does not depend on the unit', () => {
    const values = [...Array.from({ length: 99 }, (_, index) => index + 1), 1e12];
    const seconds = fitScale(values);
    const microseconds = fitScale(values.map((value) => value * 1e6));
    expect(computeLevel(seconds, 90) - computeLevel(seconds, 10)).toBeGreaterThan(0.25);
    expect(computeLevel(microseconds, 50e6)).toBeCloseTo(computeLevel(seconds, 50), 5);
  });

  test('imputes a missing value with the mean, and drops constant features', () => {
    expect(computeLevel(fitScale([0, 1, 1, 1, NaN]), NaN)).toBeCloseTo(0.75, 0);
    expect([fitScale([3, 3]), fitScale([NaN, Infinity])]).toEqual([undefined, undefined]);
  });
});

describe('neighbours', () => {
  const paperOptions = { seed: 1, settings: { localMetric: false } };
  const createCategoricalDataset = (rows, y) => {
    const data = createDataset(rows, y);
    return { ...data, features: data.features.map(({ name }) => ({ name, categories: ['p', 'q', 'r', 's'] })) };
  };

  test('LocalKNN without the local metric matches a worked example', async () => {
    // From (0, 0) the distances are 0, 1, 1 and 2, so σ² = 0.5 and the weights are 1, e⁻¹, e⁻¹ and e⁻⁴.
    const data = createCategoricalDataset(
      [
        [0, 0],
        [3, 0],
        [0, 1],
        [2, 2],
      ],
      [0, 1, 1, 2],
    );
    const state = await localKnn.fit(data, paperOptions);
    const total = 1 + 2 / Math.E + Math.E ** -4;
    const probabilities = await localKnn.predict(state, data.x);
    [1, 2 / Math.E, Math.E ** -4].forEach((weight, label) =>
      expect(probabilities[label]).toBeCloseTo(weight / total, 5),
    );
    const { neighbours } = await localKnn.explain(state, data.x, 0, 0);
    expect(neighbours.map(({ label, distance }) => [label, distance])).toEqual([
      [0, 0],
      [1, 1],
      [1, 1],
      [2, 2],
    ]);
  });

  test('LocalKNN weights equidistant neighbors equally', async () => {
    const state = await localKnn.fit(createCategoricalDataset([[0], [1], [2], [2]], [0, 1, 2, 2]), paperOptions);
    expect([...(await localKnn.predict(state, createDataset([[3]], []).x))]).toEqual([0.25, 0.25, 0.5]);
  });

  test('learned metrics ignore noise features', async () => {
    const getLabel = (row) => row[3] > 150;
    expect(await measureHeldOutAccuracy(knn, 60, getLabel)).toBeLessThan(0.8);
    expect(await measureHeldOutAccuracy(weightedKnn, 60, getLabel)).toBeGreaterThan(0.93);
    expect(await measureHeldOutAccuracy(localKnn, 60, getLabel)).toBeGreaterThan(0.93);
  });

  test('ENN has higher recall than KNN on a sparse class that overlaps a dense one', async () => {
    const random = new Random(3);
    const generateCluster = (standardDeviation) =>
      Array.from({ length: 200 }, () => Array.from({ length: 6 }, () => 50 + standardDeviation * random.normal()));
    const data = createDataset(
      [...generateCluster(1), ...generateCluster(3)],
      [...Array(200).fill(0), ...Array(200).fill(1)],
    );
    const sparse = createDataset(generateCluster(3), Array(200).fill(1));
    const measureRecall = async (learner) =>
      computeAccuracy(await learner.predict(await learner.fit(data, { seed: 1 }), sparse.x), sparse);
    expect(await measureRecall(enn)).toBeGreaterThan((await measureRecall(knn)) + 0.03);
  });
});

test('the SVM and the perceptron learn XOR, which logistic regression cannot', async () => {
  const getLabel = ([a, b]) => a > 150 !== b > 150;
  expect(await measureHeldOutAccuracy(logistic, 2, getLabel)).toBeLessThan(0.65);
  expect(await measureHeldOutAccuracy(svm, 2, getLabel)).toBeGreaterThan(0.93);
  expect(await measureHeldOutAccuracy(perceptron, 2, getLabel)).toBeGreaterThan(0.93);
});

test('logistic regression recovers the probabilities that generated its data', async () => {
  const rows = Array.from({ length: 2000 }, (_, row) => [row % 2]);
  const data = createDataset(
    rows,
    rows.map(([value], row) => Number((row >> 1) % 10 < (value ? 8 : 3))),
    ['no', 'yes'],
  );
  const probabilities = await logistic.predict(await logistic.fit(data, { seed: 1 }), data.x);
  expect(probabilities[1]).toBeCloseTo(0.3, 2);
  expect(probabilities[3]).toBeCloseTo(0.8, 2);
});

describe('ANFIS', () => {
  test('recovers the rule that generated its data, and reports the rules that fired', async () => {
    const data = generateDataset(600, 3, 1, ([a, b]) => a > 130 && b <= 170);
    const state = await anfis.fit(data, { seed: 1 });
    const [{ conditions, conclusion, support, confidence }] = anfis.listRules(state);
    expect(conditions.toSorted().join(', ')).toMatch(/^f0 > 1(29|30)[.\d]*, f1 ≤ 1(69|70)[.\d]*$/);
    expect([conclusion, confidence > 0.95]).toEqual(['yes', true]);
    expect(support).toBeCloseTo(0.49, 1);
    const { rules } = await anfis.explain(state, createDataset([[180, 120, 150]], []).x, 0, 1);
    expect(rules[0].text).toContain(`If ${conditions.join(' and ')} then yes`);
    expect(rules[0].firingStrength).toBeGreaterThan(0.95);
  });

  test('fits an oblique boundary with two rules, which a tree of that size cannot', async () => {
    expect(await measureHeldOutAccuracy(anfis, 2, ([a, b]) => a > b, { rules: 2 })).toBeGreaterThan(0.95);
  });
});

describe.each(['dnn', 'flatten-dnn', 'bilstm', 'anfis', 'mlp', 'svm'])('training %s', (kind) => {
  test('reports each epoch, stops when aborted, and leaks no tensors', async () => {
    const tf = await loadTensorFlow();
    const initialTensorCount = tf.memory().numTensors;
    const controller = new AbortController();
    const epochs = [];
    const onProgress = ({ epochMetrics }) =>
      epochMetrics && epochs.push(epochMetrics) === 3 && controller.abort(new Error('Cancelled'));
    const options = { seed: 1, settings: { epochs: 8 }, signal: controller.signal, onProgress };
    await expect((await loadLearner(kind)).fit(createFlowLikeDataset(120, 1), options)).rejects.toThrow('Cancelled');
    expect(epochs.map(({ epoch }) => epoch)).toEqual([1, 2, 3]);
    expect(epochs[2].loss).toBeLessThan(epochs[0].loss);
    expect(epochs[2].accuracy).toBeGreaterThan(0.5);
    expect(tf.getBackend()).toBe('wasm');
    expect(tf.memory().numTensors).toBeLessThanOrEqual(initialTensorCount);
  });
});

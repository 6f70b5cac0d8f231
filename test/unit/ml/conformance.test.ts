import path from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { selectDatasetRows, selectMatrixRows } from '../../../main/ml/dataset.ts';
import { loadLearner, MODEL_KINDS } from '../../../main/ml/kinds.ts';
import { loadModelFile, saveModelFile } from '../../../main/ml/model-file.ts';
import { STATE_SCHEMAS } from '../../../main/ml/state-schemas.ts';
import { computeAccuracy, createDataset, createFlowLikeDataset } from '../../support/datasets.ts';
import { scratchDirectory } from '../../support/temp-files.ts';

process.env.NIGHTJAR_TENSORFLOW = 'wasm';

const trainingData = createFlowLikeDataset(150, 1);
const testData = createFlowLikeDataset(90, 2);
const FAST_SETTINGS = {
  dnn: { epochs: 8, batchRows: 50 },
  'flatten-dnn': { epochs: 4, batchRows: 50 },
  bilstm: { epochs: 4, batchRows: 50 },
  stacking: { folds: 2 },
};

function expectProbabilities(probabilities, rowCount, classCount) {
  expect(probabilities).toHaveLength(rowCount * classCount);
  expect(probabilities.every((probability) => probability >= 0 && probability <= 1.0001)).toBe(true);
  for (let start = 0; start < probabilities.length; start += classCount) {
    expect(
      probabilities.subarray(start, start + classCount).reduce((sum, probability) => sum + probability),
    ).toBeCloseTo(1, 3);
  }
}

describe.each(MODEL_KINDS)('%s', (kind) => {
  const options = { seed: 7, settings: FAST_SETTINGS[kind] };
  const oneEpochOptions = { seed: 7, settings: { ...FAST_SETTINGS[kind], epochs: 1 } };
  let learner, state, predicted;
  beforeAll(async () => {
    learner = await loadLearner(kind);
    state = await learner.fit(trainingData, options);
    predicted = await learner.predict(state, testData.x);
  });

  test('learns heavy-tailed, categorical and partly missing features, without mutating its input', () => {
    expectProbabilities(predicted, 90, 4);
    expect(computeAccuracy(predicted, testData)).toBeGreaterThan(0.85);
    expect(trainingData).toEqual(createFlowLikeDataset(150, 1));
  });

  test('gives a near-zero probability to a class with no training rows', () => {
    expect(Math.max(...predicted.filter((_, cell) => cell % 4 === 1))).toBeLessThan(0.02);
  });

  test('is deterministic for a given seed', async () => {
    expect(await learner.predict(await learner.fit(trainingData, options), testData.x)).toEqual(predicted);
  });

  test('has the same state and predictions after being saved and loaded', async () => {
    const file = path.join(scratchDirectory(), 'model');
    await saveModelFile(file, STATE_SCHEMAS[kind].encode(state));
    const loaded = STATE_SCHEMAS[kind].parse(loadModelFile(file));
    expect(loaded).toEqual(state);
    expect(await learner.predict(loaded, testData.x)).toEqual(predicted);
  });

  test('predicts a single row as it does in a batch, and accepts an empty batch', async () => {
    const singleRowProbabilities = await learner.predict(state, selectMatrixRows(testData.x, [5]));
    singleRowProbabilities.forEach((probability, label) =>
      expect(probability).toBeCloseTo(predicted[5 * 4 + label], 4),
    );
    expect(await learner.predict(state, selectMatrixRows(testData.x, []))).toHaveLength(0);
  });

  test('predicts rows whose values are missing, infinite or far out of range', async () => {
    const rows = [NaN, Infinity, -Infinity, 3e38, -3e38].map((value) => [value, value, NaN, value, value]);
    expectProbabilities(await learner.predict(state, createDataset(rows, []).x), 5, 4);
  });

  test.each([
    ['two rows', selectDatasetRows(trainingData, [0, 1])],
    ['one class', selectDatasetRows(trainingData, [0, 3, 6])],
    ['constant features', createDataset(Array(4).fill([1, NaN]), [0, 1, 0, 1])],
  ])('trains on %s', async (_, data) => {
    const stored = STATE_SCHEMAS[kind].encode(await learner.fit(data, oneEpochOptions));
    const probabilities = await learner.predict(STATE_SCHEMAS[kind].parse(stored), data.x);
    expectProbabilities(probabilities, data.x.rowCount, data.classes.length);
  });
});

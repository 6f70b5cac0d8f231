import { beforeAll, expect, test } from 'vitest';
import { createPool } from '../../main/ml/active/pool.ts';
import { replayLabelling } from '../../main/ml/active/replay.ts';
import { loadLearner } from '../../main/ml/kinds.ts';
import { computeAccuracy } from '../support/datasets.ts';
import { loadRealExamples, SIX_CLASSES, splitSeventyThirty } from '../support/real-examples.ts';

let torSplit;
beforeAll(async () => {
  torSplit = splitSeventyThirty((await loadRealExamples('tor-categories', 'label')).data, 1);
});

async function measureAccuracy(kind, [train, testSet], settings = {}) {
  const learner = await loadLearner(kind);
  return computeAccuracy(await learner.predict(await learner.fit(train, { seed: 1, settings }), testSet.x), testSet);
}

test.each([
  ['stacking', 0.865, { folds: 3 }],
  ['anfis', 0.84, {}],
  ['dnn', 0.82, { epochs: 4 }],
  ['flatten-dnn', 0.82, { epochs: 4 }],
  ['bilstm', 0.78, { epochs: 2 }],
])('%s classifies the categories of Tor traffic', async (kind, minAccuracy, settings) => {
  expect(await measureAccuracy(kind, torSplit, settings)).toBeGreaterThan(minAccuracy);
});

test('LocalKNN is more accurate than plain KNN, and than its published form', async () => {
  const localAccuracy = await measureAccuracy('local-knn', torSplit);
  expect(localAccuracy).toBeGreaterThan(await measureAccuracy('knn', torSplit));
  expect(localAccuracy).toBeGreaterThan(await measureAccuracy('local-knn', torSplit, { localMetric: false }));
});

test("ANFIS is above the study's 86.15% on its six classes", async () => {
  const { data } = await loadRealExamples('unsw-nb15', 'attack_cat', SIX_CLASSES);
  expect(await measureAccuracy('anfis', splitSeventyThirty(data, 1), { maxRows: 12_000, epochs: 6 })).toBeGreaterThan(
    0.8615,
  );
});

test('the default strategy with 200 labels is more accurate than random sampling with 400', async () => {
  const [train, testSet] = torSplit;
  const pool = createPool(train.features, train.x);
  const measureFinalAccuracy = async (options) => {
    const rounds = await Array.fromAsync(
      replayLabelling(pool, train.classes, (row) => train.y[row], testSet.x, { seed: 1, ...options }),
    );
    return computeAccuracy(rounds.at(-1).probabilities, testSet);
  };
  expect(await measureFinalAccuracy({ budget: 200 })).toBeGreaterThan(
    await measureFinalAccuracy({ budget: 400, batch: 400, strategy: 'random' }),
  );
});

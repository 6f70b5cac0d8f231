import { selectDatasetRows } from '../../main/ml/dataset.ts';
import { selectDatasetColumns } from '../../main/ml/feature-selection.ts';
import { createStratifiedSplit } from '../../main/ml/folds.ts';
import { loadLearner } from '../../main/ml/kinds.ts';
import { loadTensorFlow } from '../../main/ml/tensorflow.ts';
import { computeAccuracy } from '../support/datasets.ts';
import { loadRealExamples, SIX_CLASSES, splitSeventyThirty } from '../support/real-examples.ts';
import { computeMeanPercent, measureSeconds, runPeerTask } from './learners-peers.ts';

const SEEDS = [1, 2, 3];
const PUBLISHED_VARIANT = 'local-knn, as printed';

async function compareLearners(title, { data, ownColumns }, seeds, names) {
  const splits = seeds.map((seed) => splitSeventyThirty(data, seed));
  const evaluateXgboost = (columnCount) => ({
    accuracy: computeMeanPercent(
      splits.map((split, index) => runPeerTask('xgboost', split, columnCount, seeds[index])),
    ),
  });
  const table = { XGBoost: evaluateXgboost(ownColumns) };
  if (ownColumns < data.features.length)
    table['XGBoost, with our derived features'] = evaluateXgboost(data.features.length);
  for (const name of names) {
    const learner = await loadLearner(name.split(',')[0]);
    const settings = name === PUBLISHED_VARIANT ? { localMetric: false } : {};
    const accuracies = [];
    let seconds = 0;
    for (const [index, [train, test]] of splits.entries()) {
      const fitted = await measureSeconds(() => learner.fit(train, { seed: seeds[index], settings }));
      accuracies.push(computeAccuracy(await learner.predict(fitted.result, test.x), test));
      seconds = fitted.seconds;
    }
    table[name] = { accuracy: computeMeanPercent(accuracies), 'seconds to train': seconds };
  }
  console.log(`${title}, random 70/30 splits, seeds ${seeds}`);
  console.table(table);
}

async function measureKnnSpeed({ data, ownColumns }) {
  const originalFeatures = selectDatasetColumns(data, [...Array(ownColumns).keys()]);
  const rows = createStratifiedSplit(originalFeatures, 24_000 / originalFeatures.x.rowCount, 1);
  const train = selectDatasetRows(originalFeatures, rows.train);
  const test = selectDatasetRows(originalFeatures, rows.test);
  const learner = await loadLearner('local-knn');
  const state = await learner.fit(train, { seed: 1 });
  const nightjarResult = await measureSeconds(() => learner.predict(state, test.x));
  const peerResult = runPeerTask('knn', [train, test], ownColumns, 1);
  console.log(`Predicting ${test.x.rowCount} rows of unsw-nb15 from ${train.x.rowCount}, on every core`);
  console.table({
    LocalKNN: {
      seconds: nightjarResult.seconds,
      accuracy: computeMeanPercent([computeAccuracy(nightjarResult.result, test)]),
    },
    'scikit-learn, Manhattan': {
      seconds: Number(peerResult.seconds.toFixed(2)),
      accuracy: computeMeanPercent([peerResult.accuracy]),
    },
  });
}

await measureKnnSpeed(await loadRealExamples('unsw-nb15', 'attack_cat'));
console.log(`TensorFlow.js backend: ${(await loadTensorFlow()).getBackend()}`);
await compareLearners('tor-categories', await loadRealExamples('tor-categories', 'label'), SEEDS, [
  ...[
    'local-knn',
    PUBLISHED_VARIANT,
    'weighted-knn',
    'knn',
    'enn',
    'centroid',
    'naive-bayes',
    'logistic',
    'svm',
    'mlp',
  ],
  ...['stacking', 'anfis', 'ratio-trees', 'dnn', 'flatten-dnn', 'bilstm'],
]);
const sixClasses = await loadRealExamples('unsw-nb15', 'attack_cat', SIX_CLASSES);
await compareLearners("unsw-nb15's six classes", sixClasses, [1], ['anfis', 'naive-bayes', 'svm', 'knn', 'local-knn']);

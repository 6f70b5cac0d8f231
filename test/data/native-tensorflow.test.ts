import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { expect, test } from 'vitest';
import { loadLearner } from '../../main/ml/kinds.ts';
import { saveModelFile } from '../../main/ml/model-file.ts';
import { loadTensorFlow } from '../../main/ml/tensorflow.ts';
import { computeAccuracy, createFlowLikeDataset } from '../support/datasets.ts';
import { scratchDirectory } from '../support/temp-files.ts';

const PREDICT_SCRIPT = `
  import { loadLearner } from '../../main/ml/kinds.ts';
  import { loadModelFile } from '../../main/ml/model-file.ts';
  import { loadTensorFlow } from '../../main/ml/tensorflow.ts';
  const { kind, state, x } = await loadModelFile(process.argv[1]);
  const probabilities = [...(await (await loadLearner(kind)).predict(state, x))];
  console.log(JSON.stringify({ backend: (await loadTensorFlow()).getBackend(), probabilities }));`;

test.each(['dnn', 'flatten-dnn', 'bilstm'])('%s trains on tfjs-node, and predicts the same on WASM', async (kind) => {
  expect((await loadTensorFlow()).getBackend()).toBe('tensorflow');
  const learner = await loadLearner(kind);
  const testSet = createFlowLikeDataset(60, 2);
  const state = await learner.fit(createFlowLikeDataset(150, 1), { seed: 1, settings: { epochs: 8, batchRows: 50 } });
  const nativeProbabilities = await learner.predict(state, testSet.x);
  expect(computeAccuracy(nativeProbabilities, testSet)).toBeGreaterThan(0.85);

  const file = path.join(scratchDirectory(), 'model');
  await saveModelFile(file, { kind, state, x: testSet.x });
  const { stdout, stderr } = spawnSync(process.execPath, ['--input-type=module', '-e', PREDICT_SCRIPT, file], {
    cwd: import.meta.dirname,
    env: { ...process.env, NIGHTJAR_TENSORFLOW: 'wasm' },
    encoding: 'utf8',
  });
  expect(stderr).toBe('');
  const { backend, probabilities } = JSON.parse(stdout);
  expect(backend).toBe('wasm');
  nativeProbabilities.forEach((probability, index) => expect(probabilities[index]).toBeCloseTo(probability, 3));
});

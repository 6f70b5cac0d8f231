import fs from 'node:fs';
import path from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { loadModel, saveModel } from '../../../main/detection/training/model-io.ts';
import { SHARED_SETTINGS } from '../../../main/ml/classifier.ts';
import { upgradeFormat1 } from '../../../main/ml/format-1.ts';
import { loadLearner } from '../../../main/ml/kinds.ts';
import { loadModelFile, saveModelFile } from '../../../main/ml/model-file.ts';
import { writeTempFile } from '../../support/temp-files.ts';

const CONTENT = {
  name: 'é ✓',
  edges: [-Infinity, NaN],
  parts: [Uint8Array.of(1), Float64Array.of(0.1, 2).subarray(1)],
};

async function saveTestFile() {
  const file = writeTempFile('model', '');
  await saveModelFile(file, CONTENT);
  return { file, bytes: fs.readFileSync(file) };
}

test('plain data round-trips', async () => {
  expect(loadModelFile((await saveTestFile()).file)).toEqual(CONTENT);
});

test('a modified byte or a truncation at any offset is rejected', async () => {
  const { file, bytes } = await saveTestFile();
  await fc.assert(
    fc.property(
      fc.nat(bytes.length - 1),
      fc.integer({ min: 1, max: 255 }),
      fc.boolean(),
      (offset, xorMask, isTruncated) => {
        fs.writeFileSync(
          file,
          isTruncated
            ? bytes.subarray(0, offset)
            : bytes.map((byte, index) => (index === offset ? byte ^ xorMask : byte)),
        );
        expect(() => loadModelFile(file)).toThrow(/is damaged|not a Nightjar model|newer Nightjar/);
      },
    ),
  );
});

test('a newer format is rejected with its version', async () => {
  const { file, bytes } = await saveTestFile();
  fs.writeFileSync(file, bytes.with(bytes.indexOf('\n') + 1, 3));
  expect(() => loadModelFile(file)).toThrow('format 3, from a newer Nightjar');
});

test('a valid container with other content is rejected as a model', async () => {
  await expect(loadModel((await saveTestFile()).file)).rejects.toThrow('card is not as expected');
});

test('a file whose version byte is changed to an older format is refused', async () => {
  const { file, bytes } = await saveTestFile();
  fs.writeFileSync(file, bytes.with(bytes.indexOf('\n') + 1, 1));
  expect(() => loadModelFile(file)).toThrow('its checksum does not match');
});

const FIXTURES = path.join(import.meta.dirname, '../../fixtures');

test("a learner's state that lacks a key is refused, with the key's name", async () => {
  const stored = loadModelFile(path.join(FIXTURES, 'format-1/knn.model'));
  delete stored.stages[0].flowClassifier.state.neighborCount;
  const file = writeTempFile('model', '');
  await saveModelFile(file, stored);
  await expect(loadModel(file)).rejects.toThrow('neighborCount is not as expected');
});

describe.each(fs.globSync('format-1*/*.model', { cwd: FIXTURES }))('%s', (name) => {
  test('is saved in format 2 as the same model, which a second upgrade leaves unchanged', async () => {
    const model = await loadModel(path.join(FIXTURES, name));
    const file = writeTempFile('model', '');
    await saveModel(file, model);
    expect(await loadModel(file)).toEqual(model);
    expect(upgradeFormat1(loadModelFile(file))).toEqual(loadModelFile(file));
  });

  test('names only hyperparameters that its learner still has', async () => {
    const { card } = await loadModel(path.join(FIXTURES, name));
    const { defaults } = await loadLearner(card.kind);
    expect(Object.keys({ ...SHARED_SETTINGS, ...defaults })).toEqual(
      expect.arrayContaining(Object.keys(card.settings)),
    );
  });
});

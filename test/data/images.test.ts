import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createMobileNetExtractor } from '../../main/features/images/embedding/mobilenet.ts';
import { computeCentreWeights } from '../../main/features/images/embedding/pooling.ts';
import { readMobileNet } from '../../main/features/images/embedding/weights.ts';
import { runAddBackboneJob } from '../../main/features/images/network-jobs.ts';
import { computeDotProduct, stackRows } from '../../main/features/images/recognition/vectors.ts';
import { readClassifierConfig } from '../../main/features/images/repository/classifier-config.ts';
import { createSiameseEmbedder, trainSiameseNetwork } from '../../main/features/images/siamese/network.ts';
import { computePairAccuracy, sampleBalancedPairs } from '../../main/features/images/siamese/pairs.ts';
import { Random } from '../../main/ml/random.ts';
import { loadTensorFlow } from '../../main/ml/tensorflow.ts';
import { parseJsonLines, runNightjar } from '../support/command.ts';
import {
  decodePixels,
  evaluatePredictions,
  extractGroceryDataset,
  getBackbonePath,
  writeClassifyInput,
} from '../support/grocery.ts';
import { drawDirectory } from '../support/synthetic-images.ts';
import { scratchDirectory } from '../support/temp-files.ts';
import { openTempWorkspace } from '../support/workspace.ts';

const TIMEOUT_MS = 180_000;

test(
  'grocery photos are classified from five examples, and most from other categories are unknown',
  () => {
    const categories = extractGroceryDataset(scratchDirectory()).filter((_, index) => index % 6 === 1);
    const inputArgs = writeClassifyInput(scratchDirectory(), categories, { ways: 10, shots: 5, queries: 8 });
    const [simple, full] = [[], ['--backbone', getBackbonePath()]].map((extraArgs) =>
      evaluatePredictions(
        parseJsonLines(runNightjar(['images', 'classify', ...inputArgs, ...extraArgs]).stdout),
        categories.slice(0, 10),
      ),
    );
    expect(simple.naming).toBeGreaterThan(0.8);
    expect(full.naming).toBeGreaterThan(0.85);
    expect(full.known).toBeGreaterThan(0.75);
    expect(full.unknown).toBeGreaterThan(0.5);
  },
  TIMEOUT_MS,
);

test(
  'MobileNet gives the same results on WebAssembly',
  async () => {
    const examples = await drawDirectory(scratchDirectory(), ['discs', 'dots'], 1, { sorted: true });
    const queryDirectory = await drawDirectory(scratchDirectory(), ['discs', 'rings'], 1, { from: 5 });
    const [native, wasm] = ['', 'wasm'].map((NIGHTJAR_TENSORFLOW) => {
      const command = [
        'images',
        'classify',
        queryDirectory,
        '--examples',
        examples,
        '--backbone',
        getBackbonePath(),
        '--format',
        'json',
      ];
      return parseJsonLines(runNightjar(command, { env: { ...process.env, NIGHTJAR_TENSORFLOW } }).stdout);
    });
    expect(native).toHaveLength(2);
    expect(wasm).toEqual(native.map((line) => ({ ...line, score: expect.closeTo(line.score, 2) })));
  },
  TIMEOUT_MS,
);

test(
  "the MobileNet extractor agrees with TensorFlow.js's layers model",
  async () => {
    const tf = await loadTensorFlow();
    const [pixels] = await decodePixels(fs.globSync(`${await drawDirectory(scratchDirectory(), ['rings'], 1)}/*`));
    const model = await tf.loadLayersModel(`file://${getBackbonePath()}/model.json`);
    const truncatedModel = tf.model({ inputs: model.inputs, outputs: model.getLayer('conv_pw_13_relu').output });
    const featureMaps = truncatedModel.predict(
      tf.tensor(Float32Array.from(pixels), [1, 224, 224, 3]).div(127.5).sub(1),
    );
    const expected = featureMaps
      .mul(tf.tensor(computeCentreWeights(7), [1, 7, 7, 1]))
      .sum([1, 2])
      .sqrt()
      .dataSync();
    const actual = createMobileNetExtractor(
      tf,
      readMobileNet(getBackbonePath()),
    )([pixels])[0].subarray(-expected.length);
    expect(
      computeDotProduct(actual, expected) /
        Math.sqrt(computeDotProduct(actual, actual) * computeDotProduct(expected, expected)),
    ).toBeCloseTo(1, 4);
  },
  TIMEOUT_MS,
);

test(
  'the complete weights are downloaded from a mirror',
  async () => {
    const server = http.createServer(({ url }, response) =>
      response.end(fs.readFileSync(path.join(getBackbonePath(), path.basename(url)))),
    );
    onTestFinished(() => void server.close().closeAllConnections());
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const { db, directory } = openTempWorkspace();
    await runAddBackboneJob(
      { workspace: directory, from: { url: `http://127.0.0.1:${server.address().port}/v1/model.json` } },
      {},
    );
    expect(readClassifierConfig(db).backbone.sha256).toBe(readMobileNet(getBackbonePath()).sha256);
  },
  TIMEOUT_MS,
);

test(
  "the paper's network learns to separate synthetic images, and can be cancelled",
  async () => {
    const drawImages = async (firstSeed: number) =>
      decodePixels(
        fs
          .globSync(
            `${await drawDirectory(scratchDirectory(), ['discs', 'dots', 'stripes'], 4, { from: firstSeed })}/*`,
          )
          .sort(),
      );
    const labels = [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2];
    const images = await drawImages(0);
    const losses = [];
    const network = await trainSiameseNetwork(images, labels, {
      epochs: 6,
      batchesPerEpoch: 5,
      onProgress: ({ epochMetrics }) => losses.push(epochMetrics.loss),
    });
    const embeddings = stackRows(await createSiameseEmbedder(network).embed(await drawImages(4)));
    expect([embeddings.columnCount, losses.at(-1) < losses[0] / 2]).toEqual([128, true]);
    expect(
      computePairAccuracy(embeddings, sampleBalancedPairs(labels, 100, new Random(1)), network.distanceThreshold),
    ).toBeGreaterThan(0.8);

    const abortController = new AbortController();
    const training = trainSiameseNetwork(images, labels, {
      batchesPerEpoch: 1,
      signal: abortController.signal,
      onProgress: () => abortController.abort(new Error('Cancelled')),
    });
    await expect(training).rejects.toThrow('Cancelled');
  },
  TIMEOUT_MS,
);

// End-to-end training time, accuracy compared with XGBoost, and the gain from host context on held-out captures.
import fs from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import { fitStage, predictStage } from '../../main/detection/training/stage.ts';
import { Random } from '../../main/ml/random.ts';
import { parseJsonLines } from '../support/command.ts';
import { computeAccuracy } from '../support/datasets.ts';
import { getRealDataPath } from '../support/real-data.ts';
import { loadRealExamples, splitSeventyThirty } from '../support/real-examples.ts';
import { computeMeanPercent, runPeerTask } from './learners-peers.ts';
import { CACHE_DIRECTORY, ensurePython, NIGHTJAR_COMMAND, timeCommandRuns } from './measure.ts';

const PEER_COMMAND = [ensurePython(), path.join(import.meta.dirname, 'models-peers.py')];
const MODEL_PATH = path.join(CACHE_DIRECTORY, 'bench.model');
const SEEDS = [1, 2, 3, 4, 5];

const runJsonCommand = (command: string[]) => parseJsonLines(timeCommandRuns(command, { runs: 1 }).stdout);

function writeSplitFiles(table: string) {
  const [header, ...lines] = gunzipSync(fs.readFileSync(table)).toString().trimEnd().split('\n');
  const random = new Random(1);
  const isTest = lines.map(() => random.next() < 0.3);
  return [false, true].map((isTestSide) => {
    const file = path.join(CACHE_DIRECTORY, `split-${isTestSide ? 'test' : 'train'}.csv`);
    fs.writeFileSync(file, `${[header, ...lines.filter((_, row) => isTest[row] === isTestSide)].join('\n')}\n`);
    return file;
  });
}

function measureTrainingSpeed() {
  const fullTable = getRealDataPath('flows/unsw-nb15.csv.gz');
  const [train, test] = writeSplitFiles(fullTable);
  const table = {};
  for (const [kind, peerName] of Object.entries({ forest: 'scikit-learn', boost: 'XGBoost' })) {
    const options = [
      '--target',
      'attack_cat',
      '--kind',
      kind,
      '--no-validate',
      '--out',
      MODEL_PATH,
      '--format',
      'json',
    ];
    const [card] = runJsonCommand([...NIGHTJAR_COMMAND, 'train', train, ...options]);
    const [{ accuracy }] = runJsonCommand([...NIGHTJAR_COMMAND, 'evaluate', MODEL_PATH, test, '--format', 'json']);
    const excludedColumns = card.left_out.flatMap(({ columns }) => columns).join();
    const buildPeerCommand = (file: string) => [...PEER_COMMAND, kind, file, 'attack_cat', MODEL_PATH, excludedColumns];
    const { seconds, cpuSeconds } = timeCommandRuns([...NIGHTJAR_COMMAND, 'train', fullTable, ...options]);
    const peerRun = timeCommandRuns(buildPeerCommand(fullTable));
    table[peerName] = {
      seconds: peerRun.seconds,
      'CPU seconds': peerRun.cpuSeconds,
      accuracy: computeMeanPercent(runJsonCommand([...buildPeerCommand(train), test])),
    };
    table[kind] = {
      seconds,
      'CPU seconds': cpuSeconds,
      accuracy: computeMeanPercent([accuracy]),
      'times as fast': Number((peerRun.seconds / seconds).toFixed(1)),
    };
  }
  console.log('Training on unsw-nb15 with the same columns; accuracy on a random 70/30 split');
  console.table(table);
}

async function evaluateTorCategories() {
  const { data, ownColumns } = await loadRealExamples('tor-categories', 'label');
  const splits = SEEDS.map((seed) => splitSeventyThirty(data, seed));
  const evaluateXgboost = (columns: number) =>
    computeMeanPercent(splits.map((split, index) => runPeerTask('xgboost', split, columns, SEEDS[index])));
  const table = {
    XGBoost: evaluateXgboost(ownColumns),
    'XGBoost, with our derived features': evaluateXgboost(data.features.length),
  };
  for (const [kind, usesPooling] of [['forest'], ['boost'], ['auto'], ['auto', true]] as const) {
    const accuracies = [];
    for (const [index, split] of splits.entries()) {
      const [train, test] = split.map((dataset) => (usesPooling ? dataset : { ...dataset, traffic: undefined }));
      accuracies.push(
        computeAccuracy(await predictStage(await fitStage(train, { kind, seed: SEEDS[index] }), test), test),
      );
    }
    table[usesPooling ? `${kind}, pooling each connection's test rows` : kind] = computeMeanPercent(accuracies);
  }
  console.log(`Accuracy on tor-categories, random 70/30 splits, seeds ${SEEDS}`);
  console.table(table);
}

function evaluateHeldOutCaptures() {
  const table = {};
  for (const target of ['Category', 'Label']) {
    for (const options of [
      ['--kinds', 'forest', '--no-context'],
      ['--kinds', 'auto'],
    ]) {
      const file = getRealDataPath('flows/darknet.csv.gz');
      const [scores] = runJsonCommand([
        ...NIGHTJAR_COMMAND,
        'compare',
        file,
        '--target',
        target,
        '--group',
        'Capture',
        '--split',
        'unseen',
        '--format',
        'json',
        ...options,
      ]);
      table[`${target}: ${options.slice(1).join(' ')}`] = {
        'unicast rows': computeMeanPercent([scores.unicast_accuracy]),
        'all rows': computeMeanPercent([scores.accuracy]),
        'mean per capture': computeMeanPercent([scores.accuracy_per_group]),
        seconds: Math.round(scores.seconds),
      };
      const recalls = scores.classes.map(({ name, recall }) => `${name} ${computeMeanPercent([recall])}`);
      console.log(`Recall for ${target}, ${options.slice(1).join(' ')}: ${recalls.join(', ')}`);
    }
  }
  console.log('Accuracy on darknet, 5 folds by capture');
  console.table(table);
}

evaluateHeldOutCaptures();
await evaluateTorCategories();
measureTrainingSpeed();

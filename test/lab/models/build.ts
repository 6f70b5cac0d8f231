// `npm run models -- [NAME...]`: trains the built-in models on the lab's `training` run, and writes their cards.
import fs from 'node:fs';
import path from 'node:path';
import { format } from 'prettier';
import { getBuiltinModelPath, saveBuiltinModel, toFeatureMatrix } from '../../../main/detection/builtin/model.ts';
import { readFlows } from '../../../main/ingest/read-flows.ts';
import { createGroupedFolds } from '../../../main/ml/folds.ts';
import type { Dataset } from '../../../main/ml/learner.ts';
import { argmaxRows } from '../../../main/ml/probabilities.ts';
import { boost } from '../../../main/ml/trees/boost.ts';
import type { Ensemble } from '../../../main/ml/trees/ensemble.ts';
import { Dictionary } from '../../../main/shared/flows/batch.ts';
import { requireRunRecordings } from '../manifest.ts';
import { formatModelCard, type PredictedExample } from './card.ts';
import { torCategory, tunnelCategory } from './categories.ts';
import { flowRecord } from './flow-record.ts';
import { LAB_ORIGIN, type ModelDefinition, type TrainingExample } from './model-definition.ts';
import { nested, opaque } from './opaque.ts';

const FOLD_COUNT = 4;
const SEED = 1;

const requestedNames = process.argv.slice(2);
const definitions = [opaque, nested, flowRecord, torCategory, tunnelCategory].filter(
  ({ modelSpec }) => requestedNames.length === 0 || requestedNames.includes(modelSpec.name),
);

/** Returns each model definition's examples from one run. */
async function collectExamples(run: 'training' | 'held-out') {
  const examplesByModel = definitions.map((): TrainingExample[] => []);
  for (const recording of requireRunRecordings(run)) {
    await readFlows(recording.file, (flows) =>
      definitions.forEach((config, index) => examplesByModel[index].push(...config.extractExamples(recording, flows))),
    );
  }
  return examplesByModel;
}

function buildDataset({ modelSpec }: ModelDefinition, examples: TrainingExample[]): Dataset {
  return {
    features: modelSpec.features.map((name) => ({ name })),
    classes: [...modelSpec.classes],
    x: toFeatureMatrix(
      examples.map(({ features }) => features),
      modelSpec.features.length,
    ),
    y: Uint16Array.from(examples, ({ label }) => modelSpec.classes.indexOf(label)),
  };
}

const fitEnsemble = (config: ModelDefinition, examples: TrainingExample[]) =>
  boost.fit(buildDataset(config, examples), { seed: SEED, settings: config.settings });

async function predictExamples(
  config: ModelDefinition,
  ensemble: Ensemble,
  examples: TrainingExample[],
): Promise<PredictedExample[]> {
  const { modelSpec, threshold } = config;
  const probabilities = await boost.predict(ensemble, buildDataset(config, examples).x);
  return Array.from(argmaxRows(probabilities, ensemble.classCount), (label, row) => {
    const isConfident = probabilities[row * ensemble.classCount + label] >= threshold.probability;
    return { ...examples[row], prediction: isConfident ? modelSpec.classes[label] : threshold.fallbackClass };
  });
}

async function crossValidate(config: ModelDefinition, examples: TrainingExample[]) {
  const names = new Dictionary();
  const groups = Int32Array.from(examples, ({ group }) => names.encode(group));
  const selectExamples = (rows: Int32Array) => Array.from(rows, (row) => examples[row]);
  const foldPredictions: PredictedExample[][] = [];
  for (const { train, test } of createGroupedFolds(buildDataset(config, examples), groups, FOLD_COUNT, SEED)) {
    foldPredictions.push(
      await predictExamples(config, await fitEnsemble(config, selectExamples(train)), selectExamples(test)),
    );
  }
  return foldPredictions.flat();
}

const training = await collectExamples('training');
const heldOut = await collectExamples('held-out');
for (const [index, config] of definitions.entries()) {
  const examples = [...training[index], ...((await config.loadExtraExamples?.()) ?? [])];
  const ensemble = await fitEnsemble(config, examples);
  const file = getBuiltinModelPath(config.modelSpec.name);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  await saveBuiltinModel(config.modelSpec, ensemble);
  const heldOutPredictions = await predictExamples(
    config,
    ensemble,
    heldOut[index].filter(({ origin }) => origin === LAB_ORIGIN),
  );
  const card = formatModelCard(config, examples, await crossValidate(config, examples), heldOutPredictions);
  fs.writeFileSync(file.replace(/model$/, 'md'), await format(card, { parser: 'markdown' }));
  console.log(`${file}: ${examples.length} rows, ${fs.statSync(file).size} bytes`);
}

import { z } from 'zod';
import type { Calibration } from '../../ml/calibration.ts';
import { predictProbabilities } from '../../ml/classifier.ts';
import { loadModelFile, saveModelFile } from '../../ml/model-file.ts';
import { classifierSchema, float32s, strings } from '../../ml/state-schemas.ts';
import { formatError } from '../../shared/errors.ts';
import { defineRecord } from '../../shared/stored-schema.ts';
import { computeSum } from '../../shared/sums.ts';
import { cardSchema } from './card-schemas.ts';
import { CONTEXT_FEATURES } from './context/host-time-slots.ts';
import type { Pooling } from './context/pooling.ts';
import { listModelFeatures, type ModelInput } from './features.ts';
import type { Model } from './model.ts';
import type { Stage } from './stage.ts';

const contextClassifierSchema = defineRecord<NonNullable<Stage['contextClassifier']>>({
  classifier: ['classifier', classifierSchema],
  requiredColumns: ['requiredColumns', strings],
  hasCaptureLabels: ['hasCaptureLabels', z.boolean()],
});
const poolingSchema = defineRecord<Pooling>({
  by: ['by', z.enum(['host', 'connection'])],
  strength: ['strength', z.number().min(0).max(1)],
  classPriors: ['classPriors', float32s],
});
const calibrationSchema = defineRecord<Calibration>({
  power: ['power', z.number().positive()],
  floor: ['floor', z.number().positive()],
});
const stageSchema = defineRecord<Stage>({
  classes: ['classes', strings.min(2)],
  flowClassifier: ['flowClassifier', classifierSchema],
  contextClassifier: ['contextClassifier', contextClassifierSchema.optional()],
  pooling: ['pooling', poolingSchema.optional()],
  calibration: ['calibration', calibrationSchema.optional()],
});
const inputSchema = defineRecord<ModelInput>({
  key: ['key', z.string()],
  name: ['name', z.string()],
  categories: ['categories', strings.optional()],
});
const modelSchema = defineRecord<Model>({
  card: ['card', cardSchema],
  inputs: ['inputs', z.array(inputSchema).min(1)],
  cut: ['windowCut', z.enum(['10s', 'cicflowmeter']).nullable()],
  stages: ['stages', z.array(stageSchema).min(1).max(2)],
});

/** Scores one row with each classifier, because the schema does not check that array lengths agree. */
async function assertModelPredicts({ inputs, stages }: Model): Promise<void> {
  const columns = [...listModelFeatures(inputs), ...CONTEXT_FEATURES].map(() => Float32Array.of(NaN));
  for (const { classes, flowClassifier, contextClassifier } of stages) {
    for (const fitted of contextClassifier ? [flowClassifier, contextClassifier.classifier] : [flowClassifier]) {
      const probabilities = await predictProbabilities(fitted, { rowCount: 1, columns });
      const total = computeSum(probabilities);
      if (probabilities.length !== classes.length || !(Math.abs(total - 1) < 0.01))
        throw new Error('it gives no probabilities');
    }
  }
}

export async function saveModel(path: string, model: Model): Promise<void> {
  await saveModelFile(path, z.encode(modelSchema, model));
}

export async function loadModel(path: string): Promise<Model> {
  const content = loadModelFile(path);
  try {
    const model = z.decode(modelSchema, content);
    await assertModelPredicts(model);
    return model;
  } catch (error) {
    const reason =
      error instanceof z.ZodError
        ? `${error.issues[0].path.join('.') || 'its content'} is not as expected`
        : formatError(error);
    throw new Error(`${path} is not a model that this Nightjar can use: ${reason}`, { cause: error });
  }
}

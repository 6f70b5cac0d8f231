// The stored form of model cards and comparisons, in model files and in SQLite.
import { z } from 'zod';
import type { RankingCurves } from '../../ml/evaluation/curves.ts';
import type { ClassScores, Scores } from '../../ml/evaluation/scores.ts';
import { upgradeFormat1 } from '../../ml/format-1.ts';
import { MODEL_KINDS } from '../../ml/kinds.ts';
import { strings, uint } from '../../ml/state-schemas.ts';
import type { EpochMetrics } from '../../platform/job-context.ts';
import { defineRecord, type RecordFields } from '../../shared/stored-schema.ts';
import type { ComparedModel } from './compare.ts';
import type { FeatureExclusion } from './leak-guard.ts';
import type { ModelCard, StageCard } from './model.ts';
import type { GroupCvScores, HoldoutScores } from './validate.ts';

/** Accepts null because JSON in SQLite holds NaN and the infinities as null. */
const metric = z.custom<number>((value) => value === null || typeof value === 'number');
const points = z.array(z.tuple([metric, metric]));

const curvesSchema = defineRecord<RankingCurves>({
  auc: ['auc', metric],
  averagePrecision: ['averagePrecision', metric],
  roc: ['roc', points],
  precisionRecall: ['precisionRecall', points],
});
const classScoreFields: RecordFields<ClassScores> = {
  name: ['name', z.string()],
  rowCount: ['rowCount', uint],
  precision: ['precision', metric],
  recall: ['recall', metric],
  f1: ['f1', metric],
  kappa: ['kappa', metric],
  falsePositiveRate: ['falsePositiveRate', metric],
  falseNegativeRate: ['falseNegativeRate', metric],
  curves: ['curves', curvesSchema.nullable()],
};
const detectionSchema = defineRecord<NonNullable<Scores['detection']>>({
  ...classScoreFields,
  accuracy: ['accuracy', metric],
});
const heldOutFields: RecordFields<HoldoutScores> = {
  rowCount: ['rowCount', uint],
  accuracy: ['accuracy', metric],
  macroPrecision: ['macroPrecision', metric],
  macroRecall: ['macroRecall', metric],
  macroF1: ['macroF1', metric],
  kappa: ['kappa', metric],
  auc: ['auc', metric],
  mse: ['mse', metric],
  detection: ['detection', detectionSchema.nullable()],
  classes: ['classes', z.array(defineRecord<ClassScores>(classScoreFields))],
  confusion: ['confusion', z.array(z.array(uint))],
  folds: ['folds', z.array(metric)],
  standardDeviation: ['standardDeviation', metric],
};
const heldOutSchema = defineRecord<HoldoutScores>(heldOutFields);
const groupCvSchema = defineRecord<GroupCvScores>({
  ...heldOutFields,
  accuracyPerGroup: ['accuracyPerGroup', metric],
  unicastAccuracy: ['unicastAccuracy', metric],
});

export const epochSchema = defineRecord<EpochMetrics>({
  epoch: ['epoch', uint],
  loss: ['loss', metric],
  accuracy: ['accuracy', metric],
  validationLoss: ['validationLoss', metric.optional()],
  validationAccuracy: ['validationAccuracy', metric.optional()],
});
const classSizeSchema = defineRecord<StageCard['classes'][number]>({
  name: ['name', z.string()],
  rowCount: ['rowCount', uint],
});
const importanceSchema = defineRecord<NonNullable<StageCard['importance']>[number]>({
  feature: ['feature', z.string()],
  fraction: ['fraction', metric],
});
const stageCardSchema = defineRecord<StageCard>({
  target: ['target', z.string()],
  classes: ['classes', z.array(classSizeSchema)],
  mergedSpellings: ['mergedSpellings', z.array(strings)],
  unlabelledCount: ['unlabelledCount', uint],
  usesHostContext: ['usesHostContext', z.boolean()],
  poolsBy: ['poolsBy', z.enum(['host', 'connection']).nullable()],
  groupCvScores: ['groupCvScores', groupCvSchema.nullable()],
  randomSplitScores: ['randomSplitScores', heldOutSchema.nullable()],
  importance: ['importance', z.array(importanceSchema).nullable()],
  epochs: ['epochs', z.array(epochSchema)],
});
const exclusionSchema = defineRecord<FeatureExclusion>({
  reason: ['reason', z.string()],
  columns: ['columns', strings],
});

export const cardSchema = defineRecord<ModelCard>({
  kind: ['kind', z.enum(MODEL_KINDS)],
  title: ['title', z.string()],
  settings: ['settings', z.record(z.string(), z.union([metric, z.string(), z.boolean()]))],
  seed: ['seed', metric],
  source: ['source', z.string()],
  rowCount: ['rowCount', uint],
  features: ['features', strings],
  excludedFeatures: ['excludedFeatures', z.array(exclusionSchema)],
  groupedBy: ['groupedBy', z.string()],
  containsTrainingRows: ['containsTrainingRows', z.boolean()],
  stages: ['stages', z.array(stageCardSchema).min(1)],
});

export const comparedModelsSchema = z.array(
  defineRecord<ComparedModel>({
    kind: ['kind', z.enum(MODEL_KINDS)],
    seconds: ['seconds', metric],
    groupCvScores: ['groupCvScores', groupCvSchema.nullable()],
    randomSplitScores: ['randomSplitScores', heldOutSchema.nullable()],
    rankingScores: ['rankingScores', heldOutSchema],
    pValue: ['pValue', metric],
  }),
);

/** Decodes a card or comparison from SQLite, where rows of format 1 remain as they were written. */
export function decodeModelJson<Value>(schema: z.ZodType<Value>, json: string): Value {
  return z.decode(schema, upgradeFormat1(JSON.parse(json)));
}

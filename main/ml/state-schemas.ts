// The stored form of every learner's fitted state, in format 2. Learners are imported as types, so none is loaded.
import { z } from 'zod';
import { defineRecord } from '../shared/stored-schema.ts';
import type { anfis } from './anfis/anfis.ts';
import type { Premise } from './anfis/rule-base.ts';
import type { auto } from './auto.ts';
import type { Classifier } from './classifier.ts';
import type { Layer } from './gradient/layers.ts';
import type { perceptron } from './gradient/logistic.ts';
import type { svm } from './gradient/svm.ts';
import { MODEL_KINDS, type ModelKind } from './kinds.ts';
import type { Feature, Learner, ReadableRule } from './learner.ts';
import type { CandidateName } from './model-selection.ts';
import type { naiveBayes } from './naive-bayes.ts';
import type { centroid } from './neighbors/centroid.ts';
import type { enn } from './neighbors/enn.ts';
import type { KnnModel } from './neighbors/neighbor-weights.ts';
import type { dnn } from './neural/networks.ts';
import type { EncodedColumn } from './preprocess/encoding.ts';
import type { Ratio } from './preprocess/ratios.ts';
import type { CategoricalScale, NumericScale } from './preprocess/scaling.ts';
import type { ratioTrees } from './ratio-trees.ts';
import type { DenseMatrix } from './simd/dense.ts';
import type { stacking } from './stacking.ts';
import type { Binning } from './trees/bins.ts';
import type { c45, C45Node } from './trees/c45.ts';
import type { Ensemble } from './trees/ensemble.ts';

type FittedState<LearnerType> = LearnerType extends Learner<infer State> ? State : never;
type EncodedInput<Type> = Extract<EncodedColumn['inputs'][number], { type: Type }>;

/** Unlike `z.number()`, accepts NaN and the infinities. */
export const float = z.custom<number>((value) => typeof value === 'number');
export const uint = z.int().min(0);
export const strings = z.array(z.string());
export const float32s = z.instanceof(Float32Array);
const float64s = z.instanceof(Float64Array);
const uints = z.array(uint);

/** Extends `record` so that its `state` is converted by the schema that `getStateSchema` selects. */
function defineStateHolder<Value extends { state?: unknown }>(
  record: z.ZodType<Value>,
  getStateSchema: (value: Value) => z.ZodType,
): z.ZodType<Value> {
  return z.codec(record, z.custom<Value>(), {
    decode: (value) => ({ ...value, state: z.decode(getStateSchema(value), value.state) }),
    encode: (value) => ({ ...value, state: z.encode(getStateSchema(value), value.state) }),
  });
}

export const denseSchema = defineRecord<DenseMatrix>({
  rowCount: ['rowCount', uint],
  columnCount: ['columnCount', uint],
  values: ['values', float32s],
});
export const ruleSchema = defineRecord<ReadableRule>({
  conditions: ['conditions', strings],
  conclusion: ['conclusion', z.string()],
  support: ['support', float],
  confidence: ['confidence', float],
});
const layerSchema = defineRecord<Layer>({ weights: ['weights', denseSchema], biases: ['biases', float32s] });

// Preprocessing

const curveSchema = defineRecord<NumericScale>({
  feature: ['feature', uint],
  knots: ['knots', float32s],
  levels: ['levels', float32s],
  imputedLevel: ['imputedLevel', float],
  hasMissingValues: ['hasMissingValues', z.boolean()],
});
const codingSchema = defineRecord<CategoricalScale>({
  feature: ['feature', uint],
  categoryCount: ['categoryCount', uint],
});
const scaleSchema = z.union([curveSchema, codingSchema]);
const encodedInputSchema = z.union([
  defineRecord<EncodedInput<'piece'>>({
    type: ['type', z.literal('piece')],
    low: ['low', float],
    high: ['high', float],
    mean: ['mean', float],
    standardDeviation: ['standardDeviation', float],
  }),
  defineRecord<EncodedInput<'category'>>({
    type: ['type', z.literal('category')],
    index: ['index', uint],
    mean: ['mean', float],
    standardDeviation: ['standardDeviation', float],
  }),
  defineRecord<EncodedInput<'missing'>>({
    type: ['type', z.literal('missing')],
    mean: ['mean', float],
    standardDeviation: ['standardDeviation', float],
  }),
]);
const encodingSchema = z.array(
  defineRecord<EncodedColumn>({ scale: ['scale', scaleSchema], inputs: ['inputs', z.array(encodedInputSchema)] }),
);
const ratioSchema = defineRecord<Ratio>({
  firstFeature: ['firstFeature', uint],
  secondFeature: ['secondFeature', uint],
  power: ['power', z.literal([1, -1])],
});

// Trees

const binningSchema = defineRecord<Binning>({
  edges: ['edges', float32s],
  missingBins: ['missing', z.instanceof(Uint8Array)],
});
const ensembleSchema = defineRecord<Ensemble>({
  binning: ['binning', binningSchema],
  classCount: ['classCount', uint],
  nodes: ['nodes', z.instanceof(Int32Array)],
  leaves: ['leaves', float32s],
});
const c45SplitSchema = defineRecord<NonNullable<C45Node['split']>>({
  feature: ['feature', uint],
  threshold: ['threshold', float.optional()],
  categories: ['categories', uints.optional()],
  children: ['children', z.array(z.lazy(() => c45NodeSchema))],
});
const c45NodeSchema: z.ZodType<C45Node> = defineRecord<C45Node>({
  counts: ['counts', z.array(float)],
  split: ['split', c45SplitSchema.optional()],
});
const featureSchema = defineRecord<Feature>({
  name: ['name', z.string()],
  categories: ['categories', strings.optional()],
});
const c45Schema = defineRecord<FittedState<typeof c45>>({
  root: ['root', c45NodeSchema],
  features: ['features', z.array(featureSchema)],
  classes: ['classes', strings],
});
const ratioTreesSchema = defineRecord<FittedState<typeof ratioTrees>>({
  ratios: ['ratios', z.array(ratioSchema)],
  extraTrees: ['extraTrees', ensembleSchema],
  boostedTrees: ['boostedTrees', ensembleSchema],
});

// Neighbors

const knnSchema = defineRecord<KnnModel>({
  scaling: ['scaling', z.array(scaleSchema)],
  weights: ['weights', float32s],
  points: ['points', denseSchema],
  labels: ['labels', z.instanceof(Uint16Array)],
  classCount: ['classCount', uint],
  candidateCount: ['candidateCount', float],
  neighborCount: ['neighborCount', float],
  weighting: ['weighting', z.enum(['equal', 'inverse', 'gaussian', 'local'])],
});
const ennSchema = defineRecord<FittedState<typeof enn>>({
  knnModel: ['knnModel', knnSchema],
  kthNeighborDistances: ['kthNeighborDistances', float32s],
  isKthNeighborSameClass: ['isKthNeighborSameClass', z.instanceof(Uint8Array)],
  classSizes: ['classSizes', float64s],
  classCoherence: ['classCoherence', float64s],
});
const centroidSchema = defineRecord<FittedState<typeof centroid>>({
  encoding: ['encoding', encodingSchema],
  means: ['means', denseSchema],
  classSizes: ['classSizes', float64s],
  variances: ['variances', float32s],
});

// Linear, kernel and neural models

const perceptronSchema = defineRecord<FittedState<typeof perceptron>>({
  encoding: ['encoding', encodingSchema],
  layers: ['layers', z.array(layerSchema)],
  classCount: ['classCount', uint],
});
const landmarksSchema = defineRecord<FittedState<typeof svm>['landmarks']>({
  encoding: ['encoding', encodingSchema],
  points: ['points', denseSchema],
  gamma: ['gamma', float],
});
const svmSchema = defineRecord<FittedState<typeof svm>>({
  landmarks: ['landmarks', landmarksSchema],
  margins: ['margins', layerSchema],
  plattScaling: ['plattScaling', z.array(layerSchema)],
});
const likelihoodsSchema = defineRecord<FittedState<typeof naiveBayes>['tables'][number]>({
  scale: ['scale', scaleSchema],
  logLikelihoods: ['logLikelihoods', float32s],
});
const naiveBayesSchema = defineRecord<FittedState<typeof naiveBayes>>({
  binCount: ['bins', uint],
  priors: ['priors', float64s],
  tables: ['tables', z.array(likelihoodsSchema)],
  weights: ['weights', float32s],
});
const categoryTestSchema = defineRecord<Premise['among'][number]>({
  feature: ['feature', uint],
  categories: ['categories', uints],
});
const premiseSchema = defineRecord<Premise>({
  above: ['above', uints],
  below: ['below', uints],
  among: ['among', z.array(categoryTestSchema)],
});
const anfisSchema = defineRecord<FittedState<typeof anfis>>({
  curves: ['curves', z.array(curveSchema)],
  curveIndexes: ['curveIndexes', uints],
  centres: ['centres', float32s],
  logSlopes: ['steepness', float32s],
  premises: ['premises', z.array(premiseSchema)],
  encoding: ['encoding', encodingSchema],
  classCount: ['classCount', uint],
  constants: ['constants', float32s],
  weights: ['weights', float32s],
  rules: ['rules', z.array(ruleSchema)],
});
const networkSchema = defineRecord<FittedState<typeof dnn>>({
  architecture: ['architecture', z.enum(['dnn', 'flatten-dnn', 'bilstm'])],
  inputCount: ['inputCount', uint],
  classCount: ['classCount', uint],
  encoding: ['encoding', encodingSchema],
  weights: ['weights', z.array(float32s)],
});

// Ensembles of other learners

const stackingSchema = defineRecord<FittedState<typeof stacking>>({
  classCount: ['classCount', uint],
  folds: ['folds', z.array(z.tuple([ensembleSchema, svmSchema, perceptronSchema]))],
  metaLearner: ['metaLearner', z.array(layerSchema)],
});
const memberNameSchema: z.ZodType<CandidateName> = z.enum(['boost', 'forest', 'extra', 'network']);
const memberSchema = defineStateHolder(
  defineRecord<FittedState<typeof auto>['members'][number]>({
    name: ['name', memberNameSchema],
    weight: ['weight', float],
    state: ['state', z.unknown()],
  }),
  ({ name }) => (name === 'network' ? perceptronSchema : ensembleSchema),
);
const blendSchema = defineRecord<FittedState<typeof auto>>({
  ratios: ['ratios', z.array(ratioSchema)],
  members: ['members', z.array(memberSchema)],
});

export const STATE_SCHEMAS: Record<ModelKind, z.ZodType> = {
  auto: blendSchema,
  forest: ensembleSchema,
  tree: ensembleSchema,
  boost: ensembleSchema,
  c45: c45Schema,
  'ratio-trees': ratioTreesSchema,
  'local-knn': knnSchema,
  knn: knnSchema,
  'weighted-knn': knnSchema,
  enn: ennSchema,
  centroid: centroidSchema,
  svm: svmSchema,
  logistic: perceptronSchema,
  'naive-bayes': naiveBayesSchema,
  stacking: stackingSchema,
  anfis: anfisSchema,
  mlp: perceptronSchema,
  dnn: networkSchema,
  'flatten-dnn': networkSchema,
  bilstm: networkSchema,
};

export const classifierSchema = defineStateHolder(
  defineRecord<Classifier>({
    kind: ['kind', z.enum(MODEL_KINDS)],
    selectedFeatures: ['selectedFeatures', uints],
    medians: ['medians', float32s],
    classPriors: ['classPriors', float32s],
    state: ['state', z.unknown().optional()],
  }),
  ({ kind }) => STATE_SCHEMAS[kind].optional(),
);

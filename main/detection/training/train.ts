import { SHARED_SETTINGS, type TrainingConfig, validateSettings } from '../../ml/classifier.ts';
import { countRowsByClass } from '../../ml/dataset.ts';
import { computeFeatureImportance } from '../../ml/explain.ts';
import { loadLearner } from '../../ml/kinds.ts';
import type { Progress } from '../../platform/job-context.ts';
import type { WindowCut } from '../../shared/flows/batch.ts';
import { FEATURES } from '../../shared/flows/features.ts';
import { generateContextChunks } from './context/context-features.ts';
import { CONTEXT_FEATURES } from './context/host-time-slots.ts';
import type { ModelInput } from './features.ts';
import type { LabelledTable } from './labelled-table.ts';
import type { Model, StageCard } from './model.ts';
import { type Examples, fitStage, type Stage } from './stage.ts';
import { buildTrainingSet, type TrainingSetOptions, type TrainingTarget } from './training-set.ts';
import { validateByGroup, validateByRandomSplit } from './validate.ts';

export interface TrainOptions extends TrainingSetOptions, TrainingConfig {
  /** Whether to estimate the accuracy on held-out rows, which also calibrates the probabilities. On by default. */
  validate?: boolean;
}

/** With this many groups the folds barely differ, so fewer folds give the same estimate. */
const MANY_GROUPS = 10_000;
const REDUCED_FOLD_COUNT = 3;
const MAX_LISTED_FEATURES = 30;
const IMPORTANCE_SAMPLE = 1000;
const MAX_10S_WINDOW_US = 10.5e6;

/** CICFlowMeter features imply its own cut, unless no row is longer than ISCXTor2016's 10 s. */
function inferWindowCut({ batch, cut }: LabelledTable, inputs: ModelInput[]): WindowCut | null {
  if (cut !== undefined) return cut;
  if (!inputs.some(({ key }) => FEATURES.some(({ name }) => name === key))) return null;
  const durations = batch.numbers.flow_duration;
  return durations && !durations.some((duration) => duration > MAX_10S_WINDOW_US) ? '10s' : 'cicflowmeter';
}

async function rankFeatureImportance(
  { flowClassifier, contextClassifier }: Stage,
  examples: Examples,
): Promise<StageCard['importance']> {
  const { x, traffic, features } = examples;
  const step = Math.ceil(x.rowCount / IMPORTANCE_SAMPLE);
  const [chunk] =
    contextClassifier && traffic
      ? generateContextChunks(x, traffic, (row) => row % step === 0 && row < x.rowCount)
      : [];
  const fractions = await (contextClassifier && chunk
    ? computeFeatureImportance(contextClassifier.classifier, chunk.x)
    : computeFeatureImportance(flowClassifier, x));
  const all = [...features, ...CONTEXT_FEATURES];
  const ranked = fractions
    .map((fraction, index) => ({ feature: all[index].name, fraction }))
    .sort((a, b) => b.fraction - a.fraction);
  return ranked.filter(({ fraction }) => fraction > 0).slice(0, MAX_LISTED_FEATURES);
}

async function trainStage(
  target: TrainingTarget,
  rowCount: number,
  options: TrainOptions,
): Promise<{ stage: Stage; card: StageCard }> {
  const { header, mergedSpellings, examples } = target;
  const { kind, seed, settings, signal, onProgress, validate = true } = options;
  const config = { kind, seed, settings, signal, onProgress };
  const foldCount = new Set(examples.groups).size >= MANY_GROUPS ? REDUCED_FOLD_COUNT : undefined;
  const groupCv = validate ? await validateByGroup(target, config, foldCount) : null;
  const randomSplitScores = validate ? await validateByRandomSplit(target, config) : null;
  onProgress?.({ stage: `Learning ${header}` });
  const fits: StageCard['epochs'][] = [];
  const recordEpoch = (progress: Progress): void => {
    // A stage with host context also fits a flow classifier, whose epochs restart from 1.
    if (progress.epochMetrics?.epoch === 1) fits.push([]);
    if (progress.epochMetrics) fits.at(-1)?.push(progress.epochMetrics);
    onProgress?.(progress);
  };
  const stage = {
    ...(await fitStage(examples, { ...config, onProgress: recordEpoch })),
    calibration: groupCv?.calibration,
  };
  const counts = countRowsByClass(examples.y, examples.classes.length);
  const card = {
    target: header,
    classes: examples.classes.map((name, label) => ({ name, rowCount: counts[label] })),
    mergedSpellings,
    unlabelledCount: rowCount - examples.y.length,
    usesHostContext: stage.contextClassifier !== undefined,
    poolsBy: stage.pooling?.by ?? null,
    groupCvScores: groupCv?.scores ?? null,
    randomSplitScores,
    importance: validate ? await rankFeatureImportance(stage, examples) : null,
    epochs: fits.at(0) ?? [],
  };
  return { stage, card };
}

export async function trainModel(table: LabelledTable, options: TrainOptions): Promise<Model> {
  const { kind, seed } = options;
  await validateSettings([kind], options.settings);
  const { title, defaults, containsTrainingRows = false } = await loadLearner(kind);
  const { inputs, excludedFeatures, groupedBy, target, category } = buildTrainingSet(table, options);
  const rowCount = table.batch.length;
  const trained = [await trainStage(target, rowCount, options)];
  if (category) trained.push(await trainStage(category, rowCount, options));
  const card = {
    kind,
    title,
    settings: { ...SHARED_SETTINGS, ...defaults, ...options.settings },
    seed,
    source: table.name,
    rowCount,
    features: inputs.map(({ name }) => name),
    excludedFeatures,
    groupedBy,
    containsTrainingRows,
    stages: trained.map(({ card }) => card),
  };
  return { card, inputs, cut: inferWindowCut(table, inputs), stages: trained.map(({ stage }) => stage) };
}

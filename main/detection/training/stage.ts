import { applyCalibration, type Calibration } from '../../ml/calibration.ts';
import { type Classifier, fitClassifier, predictProbabilities, type TrainingConfig } from '../../ml/classifier.ts';
import { concatArrays, createIndexRange, selectDatasetRows, selectMatrixRows } from '../../ml/dataset.ts';
import type { Dataset, Matrix } from '../../ml/learner.ts';
import { scatterRows } from '../../ml/probabilities.ts';
import { buildContextDataset, hasCaptureLevelLabels } from './context/context-dataset.ts';
import { generateContextChunks } from './context/context-features.ts';
import {
  computeLabelAgreement,
  createPooling,
  NEIGHBOURHOODS,
  type Pooling,
  poolProbabilities,
} from './context/pooling.ts';
import { listAvailableColumns, selectTrafficRows, type Traffic } from './context/traffic.ts';

/** Flows to score. Without `traffic`, no host context is used. */
export interface StageInput {
  x: Matrix;
  /** The rows of `x`, followed by context-only flows, which are not scored. */
  traffic?: Traffic;
}

export type Examples = Dataset & StageInput;

/** The classifiers for one label column. */
export interface Stage {
  classes: string[];
  /** Uses only the flow's own features. */
  flowClassifier: Classifier;
  /**
   * Also uses host context, computed from `requiredColumns`. Unless `hasCaptureLabels`, it is averaged with
   * `flowClassifier`, because context features can be memorized.
   */
  contextClassifier?: { classifier: Classifier; requiredColumns: string[]; hasCaptureLabels: boolean };
  pooling?: Pooling;
  calibration?: Calibration;
}

export function selectExampleRows(examples: Examples, rows: Int32Array): Examples {
  const { x, traffic } = examples;
  const contextRows = createIndexRange(traffic?.src.length ?? 0).subarray(x.rowCount);
  return {
    ...selectDatasetRows(examples, rows),
    traffic: traffic && selectTrafficRows(traffic, concatArrays([rows, contextRows])),
  };
}

export async function fitStage({ traffic, ...data }: Examples, config: TrainingConfig): Promise<Stage> {
  const { classes, y } = data;
  if (!traffic) return { classes, flowClassifier: await fitClassifier(data, config) };
  const requiredColumns = listAvailableColumns(traffic);
  const by = requiredColumns.includes('start') ? 'host' : 'connection';
  const agreement = computeLabelAgreement(NEIGHBOURHOODS[by](traffic), y, classes.length);
  const hasCaptureLabels = hasCaptureLevelLabels(data, traffic, agreement);
  const contextual = buildContextDataset(data, traffic, hasCaptureLabels, config.seed);
  const contextClassifier = contextual && {
    classifier: await fitClassifier(contextual, config),
    requiredColumns,
    hasCaptureLabels,
  };
  // With host context the flow classifier matters less, so `auto`'s model selection is not repeated for it.
  const flowClassifier = await fitClassifier(
    data,
    contextClassifier && config.kind === 'auto' ? { ...config, kind: 'boost' } : config,
  );
  return {
    classes,
    flowClassifier,
    contextClassifier,
    pooling: createPooling(by, agreement, flowClassifier.classPriors),
  };
}

/** Returns `traffic` if it has every column that the context classifier was trained with. */
export function getContextTraffic({ contextClassifier }: Stage, { traffic }: StageInput): Traffic | undefined {
  const known = contextClassifier && traffic ? listAvailableColumns(traffic) : [];
  return contextClassifier?.requiredColumns.every((name) => known.includes(name)) ? traffic : undefined;
}

export async function predictStage(stage: Stage, flows: StageInput): Promise<Float32Array> {
  const { classes, flowClassifier, contextClassifier, pooling, calibration } = stage;
  const { x, traffic } = flows;
  let probabilities: Float32Array = new Float32Array(x.rowCount * classes.length);
  const isScored = new Uint8Array(x.rowCount);
  const source = getContextTraffic(stage, flows);
  if (contextClassifier && source) {
    for (const chunk of generateContextChunks(x, source)) {
      const contextProbabilities = await predictProbabilities(contextClassifier.classifier, chunk.x);
      const flowProbabilities = contextClassifier.hasCaptureLabels
        ? contextProbabilities
        : await predictProbabilities(flowClassifier, chunk.x);
      scatterRows(
        probabilities,
        chunk.rows,
        contextProbabilities.map((probability, index) => (probability + flowProbabilities[index]) / 2),
      );
      for (const row of chunk.rows) isScored[row] = 1;
    }
  }
  const rest = createIndexRange(x.rowCount).filter((row) => !isScored[row]);
  scatterRows(
    probabilities,
    rest,
    await predictProbabilities(flowClassifier, rest.length === x.rowCount ? x : selectMatrixRows(x, rest)),
  );
  if (pooling && traffic) probabilities = poolProbabilities(probabilities, traffic, pooling);
  return calibration ? applyCalibration(probabilities, classes.length, calibration) : probabilities;
}

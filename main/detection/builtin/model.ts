import type { Matrix } from '../../ml/learner.ts';
import { loadModelFile, saveModelFile } from '../../ml/model-file.ts';
import { applySoftmax } from '../../ml/probabilities.ts';
import { computeLeafSumsSync, type Ensemble } from '../../ml/trees/ensemble.ts';
import { getResourcePath } from '../../platform/paths.ts';
import { memoize } from '../../shared/memoize.ts';

/** A built-in model's features and classes, shared by training and detection. */
export interface ModelSpec {
  name: string;
  features: readonly string[];
  classes: readonly string[];
}

/** The stored form of a built-in model's boosted trees. It is positional, so that `scan` need not load zod to read it. */
type StoredBuiltinModel = [
  features: readonly string[],
  classes: readonly string[],
  binEdges: Float32Array,
  missingBins: Uint8Array,
  nodes: Int32Array,
  leaves: Float32Array,
];

const MAX_BROTLI_QUALITY = 11;

/** The rows of a batch that a model applies to, with their features in the spec's order. */
export interface CandidateRows {
  rows: number[];
  features: number[][];
}

export function getBuiltinModelPath(name: string): string {
  return getResourcePath(`models/${name}.model`);
}

export function toFeatureMatrix(rows: number[][], featureCount: number): Matrix {
  const columns = Array.from({ length: featureCount }, () => new Float32Array(rows.length));
  rows.forEach((values, row) => {
    for (let feature = 0; feature < featureCount; feature++) columns[feature][row] = values[feature];
  });
  return { rowCount: rows.length, columns };
}

export function saveBuiltinModel(
  { name, features, classes }: ModelSpec,
  { binning, nodes, leaves }: Ensemble,
): Promise<void> {
  const stored: StoredBuiltinModel = [features, classes, binning.edges, binning.missingBins, nodes, leaves];
  return saveModelFile(getBuiltinModelPath(name), stored, MAX_BROTLI_QUALITY);
}

const loadEnsemble = memoize((spec: ModelSpec): Ensemble => {
  const [features, classes, edges, missing, nodes, leaves] = loadModelFile(
    getBuiltinModelPath(spec.name),
  ) as StoredBuiltinModel;
  if (String([features, classes]) !== String([spec.features, spec.classes])) {
    throw new Error(`The built-in model ${spec.name} does not fit this version: run \`npm run models\``);
  }
  return { binning: { edges, missingBins: missing }, classCount: classes.length, nodes, leaves };
});

/** Row-major class probabilities. The model file is loaded on the first call that has rows. */
export function predictBuiltin(spec: ModelSpec, rows: number[][]): Float32Array {
  if (rows.length === 0) return new Float32Array();
  const scores = computeLeafSumsSync(loadEnsemble(spec), toFeatureMatrix(rows, spec.features.length));
  return applySoftmax(scores, spec.classes.length);
}

import { concatArrays, createIndexRange } from '../../../ml/dataset.ts';
import { Random } from '../../../ml/random.ts';
import { type DenseMatrix, getRow, multiplyMatrices } from '../../../ml/simd/dense.ts';
import type { JobContext } from '../../../platform/job-context.ts';
import { applyHead, type SiameseHead, trainHead } from '../siamese/head.ts';
import { groupRowsByCategory } from '../siamese/pairs.ts';
import { computeClassProbabilities, fitLinearClassifier, type LinearClassifier } from './linear-classifier.ts';
import { computeInDistributionScore, estimateDistanceScale } from './open-set.ts';
import { fitSubspace, projectOntoSubspace } from './subspace.ts';
import {
  computeEuclideanDistance,
  computeSimilarities,
  normaliseRows,
  scaleRows,
  splitRows,
  stackRows,
} from './vectors.ts';

export interface EmbeddedExample {
  /** Category index. Indices are contiguous from 0. */
  label: number;
  /** The image's embedding, followed by the embeddings of its augmented views. */
  views: Float32Array[];
}

/** The unlabelled images to classify. Embeddings are loaded one block at a time. */
export interface QuerySet {
  size: number;
  getEmbedding(row: number): Float32Array;
}

interface ImagePrediction {
  /** The highest-scoring category, even if the image is unknown. */
  label: number;
  /** The in-distribution score multiplied by the probability of `label`, in [0, 1]. */
  score: number;
  isKnown: boolean;
  /** The runner-up categories, best first. */
  runnerUpLabels: number[];
  /** Indices of the most similar examples in the predicted category. */
  nearestExampleIndices: number[];
}

export interface FewShotResult {
  /** One per query, or empty if there are no examples. */
  predictions: ImagePrediction[];
  /** Unit vectors for the examples, then the queries. The dot product of two is their similarity. */
  projections: Float32Array[];
  head: SiameseHead;
}

/** Queries are processed in blocks of this size. Only the first block is used for self-training. */
const QUERY_BLOCK_SIZE = 2000;
const HEAD_WEIGHT = 0.4;
const TOP_K = 3;

export function createQuerySet(embeddings: Float32Array[]): QuerySet {
  return { size: embeddings.length, getEmbedding: (row) => embeddings[row] };
}

function flattenViews(examples: EmbeddedExample[]): [views: Float32Array[], labels: number[]] {
  return [examples.flatMap(({ views }) => views), examples.flatMap(({ label, views }) => views.map(() => label))];
}

function selectTopK(candidates: number[], scores: Float32Array): number[] {
  return candidates.toSorted((a, b) => scores[b] - scores[a]).slice(0, TOP_K);
}

type Predictor = (embeddings: Float32Array[], projections: DenseMatrix, classScores: DenseMatrix) => ImagePrediction[];

function createPredictor(
  examples: EmbeddedExample[],
  exampleIndicesByLabel: number[][],
  exampleProjections: DenseMatrix,
  classifier: LinearClassifier,
): Predictor {
  const distanceScale = estimateDistanceScale(...flattenViews(examples));
  const labels = [...exampleIndicesByLabel.keys()];
  return (embeddings, projections, classScores) => {
    const supervisedScores = multiplyMatrices(projections, classifier.supervisedWeights);
    const exampleSimilarities = computeSimilarities(projections, exampleProjections);
    const probabilities = computeClassProbabilities(classScores);
    return embeddings.map((embedding, row) => {
      const [label, ...runnerUpLabels] = selectTopK(labels, getRow(classScores, row));
      const nearestExampleIndices = selectTopK(exampleIndicesByLabel[label], getRow(exampleSimilarities, row));
      const distance =
        Math.min(
          ...nearestExampleIndices.map((index) => computeEuclideanDistance(embedding, examples[index].views[0])),
        ) / distanceScale;
      const inDistributionScore = computeInDistributionScore({
        classScores: getRow(supervisedScores, row),
        label,
        exampleCount: exampleIndicesByLabel[label].length,
        distance,
      });
      return {
        label,
        score: inDistributionScore * getRow(probabilities, row)[label],
        isKnown: inDistributionScore >= 0.5,
        runnerUpLabels,
        nearestExampleIndices,
      };
    });
  };
}

/**
 * Few-shot classification of `querySet`. Trains a head unless `options.head` is set; a head trained on any categories
 * is valid.
 */
export function classifyQueries(
  examples: EmbeddedExample[],
  querySet: QuerySet,
  options: JobContext & { head?: SiameseHead } = {},
): FewShotResult {
  const order = new Random(1).shuffle(createIndexRange(querySet.size));
  const readBlock = (start: number): Float32Array[] =>
    Array.from(order.subarray(start, start + QUERY_BLOCK_SIZE), (row) => querySet.getEmbedding(row));
  const [views, labels] = flattenViews(examples);
  const firstBlock = readBlock(0);
  const space = fitSubspace(views, firstBlock);
  const head = options.head ?? trainHead(space, views, labels);
  const projectBlock = (embeddings: Float32Array[]): DenseMatrix => {
    const headOutputs = splitRows(scaleRows(applyHead(head, embeddings), () => HEAD_WEIGHT));
    const rows = splitRows(projectOntoSubspace(space, embeddings)).map((row, index) =>
      concatArrays([row, headOutputs[index]]),
    );
    return stackRows(rows, space.axes.columnCount + head.axes.columnCount);
  };

  const exampleIndicesByLabel = groupRowsByCategory(examples.map(({ label }) => label));
  const exampleProjections = normaliseRows(projectBlock(examples.map((example) => example.views[0])));
  const firstBlockProjections = projectBlock(firstBlock);
  const classifier =
    examples.length > 0 &&
    fitLinearClassifier(projectBlock(views), labels, exampleIndicesByLabel.length, firstBlockProjections);
  const predictBlock = classifier && createPredictor(examples, exampleIndicesByLabel, exampleProjections, classifier);
  const result: FewShotResult = { predictions: [], projections: splitRows(exampleProjections), head };
  for (let start = 0; start < querySet.size; start += QUERY_BLOCK_SIZE) {
    options.onProgress?.({ stage: 'Classifying images', fraction: start / querySet.size });
    const embeddings = start === 0 ? firstBlock : readBlock(start);
    const projections = start === 0 ? firstBlockProjections : projectBlock(embeddings);
    splitRows(normaliseRows(projections)).forEach(
      (projection, index) => (result.projections[examples.length + order[start + index]] = projection),
    );
    if (!predictBlock) continue;
    const classScores =
      start === 0 ? classifier.queryScores : multiplyMatrices(projections, classifier.selfTrainedWeights);
    predictBlock(embeddings, projections, classScores).forEach(
      (prediction, index) => (result.predictions[order[start + index]] = prediction),
    );
  }
  return result;
}

import { Random } from '../../../ml/random.ts';
import { computeSum } from '../../../shared/sums.ts';
import { computeSimilarities, normaliseRows, splitRows, stackRows } from './vectors.ts';

const PERPLEXITY = 20;
const STEP_COUNT = 300;
/** Attraction is multiplied by `exaggeration` for the first steps, which lets clusters form. */
const EARLY_EXAGGERATION = { stepCount: 80, exaggeration: 8 };

interface AffinityEdge {
  from: number;
  to: number;
  affinity: number;
}

/**
 * One point's conditional probability for each neighbour, with the Gaussian precision found by bisection to match
 * `perplexity`.
 */
function computeNeighbourProbabilities(squaredDistances: number[], perplexity: number): number[] {
  let low = -4;
  let high = 12;
  let probabilities: number[] = [];
  for (let step = 0; step < 20; step++) {
    const middle = (low + high) / 2;
    const weights = squaredDistances.map((distance) => Math.exp((squaredDistances[0] - distance) * Math.exp(middle)));
    const total = computeSum(weights);
    probabilities = weights.map((weight) => weight / total);
    const entropy = probabilities.reduce((sum, probability) => sum - probability * Math.log(probability + 1e-12), 0);
    [low, high] = entropy > Math.log(perplexity) ? [middle, high] : [low, middle];
  }
  return probabilities;
}

function buildAffinityEdges(vectors: Float32Array[]): AffinityEdge[] {
  const unitVectors = normaliseRows(stackRows(vectors));
  const perplexity = Math.min(PERPLEXITY, vectors.length / 4);
  return splitRows(computeSimilarities(unitVectors, unitVectors)).flatMap((similarityRow, from) => {
    const others = [...similarityRow.keys()].filter((other) => other !== from);
    const nearest = others.sort((a, b) => similarityRow[b] - similarityRow[a]).slice(0, Math.ceil(3 * perplexity));
    const distances = nearest.map((other) => 2 - 2 * similarityRow[other]);
    return computeNeighbourProbabilities(distances, perplexity).map((probability, index) => ({
      from,
      to: nearest[index],
      affinity: probability / 2,
    }));
  });
}

/** The repulsive force on each point, in the units of the edges' affinities. */
function computeRepulsiveForces(points: Float64Array): Float64Array {
  const forces = new Float64Array(points.length);
  let total = 0;
  for (let a = 0; a < points.length; a += 2) {
    for (let b = 0; b < a; b += 2) {
      const x = points[a] - points[b];
      const y = points[a + 1] - points[b + 1];
      const kernel = 1 / (1 + x * x + y * y);
      total += 2 * kernel;
      forces[a] += kernel * kernel * x;
      forces[a + 1] += kernel * kernel * y;
      forces[b] -= kernel * kernel * x;
      forces[b + 1] -= kernel * kernel * y;
    }
  }
  return forces.map((force) => (force * points.length) / (2 * total + 1e-12));
}

/** t-SNE (van der Maaten and Hinton, 2008): maps `vectors` to 2D points, preserving neighbourhoods. */
export function computeTsne(vectors: Float32Array[]): [x: number, y: number][] {
  if (vectors.length < 2) return vectors.map(() => [0, 0]);
  const edges = buildAffinityEdges(vectors);
  const random = new Random(1);
  const points = Float64Array.from({ length: 2 * vectors.length }, () => 0.01 * random.normal());
  const velocities = new Float64Array(points.length);
  for (let step = 0; step < STEP_COUNT; step++) {
    const [exaggeration, momentum] =
      step < EARLY_EXAGGERATION.stepCount ? [EARLY_EXAGGERATION.exaggeration, 0.5] : [1, 0.85];
    const forces = computeRepulsiveForces(points);
    for (const { from, to, affinity } of edges) {
      const x = points[2 * from] - points[2 * to];
      const y = points[2 * from + 1] - points[2 * to + 1];
      const attraction = (exaggeration * affinity) / (1 + x * x + y * y);
      forces[2 * from] -= attraction * x;
      forces[2 * from + 1] -= attraction * y;
      forces[2 * to] += attraction * x;
      forces[2 * to + 1] += attraction * y;
    }
    forces.forEach(
      (force, index) => (points[index] += velocities[index] = momentum * velocities[index] + force / exaggeration),
    );
  }
  return vectors.map((_, index) => [points[2 * index], points[2 * index + 1]]);
}

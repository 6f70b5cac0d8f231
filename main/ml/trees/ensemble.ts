import { selectMatrixRows } from '../dataset.ts';
import type { Contributions, Dataset, FitOptions, Matrix } from '../learner.ts';
import { runInParallel } from '../threads/pool.ts';
import { createSharedArray, toSharedArray } from '../threads/shared-arrays.ts';
import type { Task, TaskName } from '../threads/tasks.ts';
import { type Binning, binRows, fitBinning } from './bins.ts';
import { BIN_MASK, computeTreeLinks, concatTrees, FEATURE_SHIFT, type Trees, unpackLeftFraction } from './nodes.ts';
import { BLOCK_ROWS, type LinkedTrees, type SumJob, sumLeaves } from './sum-leaves.ts';

/** Trees whose leaf values sum to a row's scores. */
export interface Ensemble extends Trees {
  binning: Binning;
  classCount: number;
}

const linkedTreesCache = new WeakMap<Ensemble, LinkedTrees>();
const nodeMeansCache = new WeakMap<Ensemble, Float32Array[]>();

/** Grows `memberCount` members in parallel, and averages them. `settings` is spread into the grower's job. */
export async function growEnsemble<Job>(
  taskName: TaskName,
  grower: Task<Job, Trees>,
  memberCount: number,
  data: Dataset,
  { seed, settings, signal, onProgress }: FitOptions,
): Promise<Ensemble> {
  const binning = fitBinning(data.x);
  const classCount = data.classes.length;
  const featureCount = data.features.length;
  const job = {
    ...settings,
    ...binRows(binning, data.x),
    y: toSharedArray(data.y),
    weights: data.weights && toSharedArray(data.weights),
    classCount,
    seed,
    // A `featureShare` of 0 means the square root of the feature count.
    featuresPerSplit: Math.min(
      featureCount,
      Math.ceil(Number(settings?.featureShare) * featureCount) || Math.floor(Math.sqrt(featureCount)),
    ),
  } as Job;
  const onPart = (fraction: number): void => onProgress?.({ stage: 'Growing trees', fraction });
  const { nodes, leaves } = concatTrees(
    await runInParallel(taskName, grower, job, memberCount, { signal, onPart }),
    classCount,
  );
  for (let index = 0; index < leaves.length; index++) leaves[index] /= memberCount;
  return { binning, classCount, nodes, leaves };
}

function getLinkedTrees(ensemble: Ensemble): LinkedTrees {
  let trees = linkedTreesCache.get(ensemble);
  if (!trees) {
    const { roots, right } = computeTreeLinks(ensemble.nodes);
    trees = {
      roots,
      right: toSharedArray(right),
      nodes: toSharedArray(ensemble.nodes),
      leaves: toSharedArray(ensemble.leaves),
    };
    linkedTreesCache.set(ensemble, trees);
  }
  return trees;
}

function createSumJob(ensemble: Ensemble, x: Matrix): SumJob {
  const { binning, classCount } = ensemble;
  return {
    ...binRows(binning, x),
    ...getLinkedTrees(ensemble),
    classCount,
    sums: createSharedArray(Float32Array, x.rowCount * classCount),
  };
}

/** Returns each row's scores, computed in parallel. */
export async function computeLeafSums(ensemble: Ensemble, x: Matrix): Promise<Float32Array> {
  const job = createSumJob(ensemble, x);
  await runInParallel('sumLeaves', sumLeaves, job, Math.ceil(x.rowCount / BLOCK_ROWS));
  return job.sums.slice();
}

/** Returns each row's scores, computed on this thread. Suits a small ensemble. */
export function computeLeafSumsSync(ensemble: Ensemble, x: Matrix): Float32Array {
  const job = createSumJob(ensemble, x);
  const sumBlock = sumLeaves(job);
  for (let block = 0; block * BLOCK_ROWS < x.rowCount; block++) sumBlock(block);
  return job.sums.slice();
}

/** Returns the mean score of class `label` under each node, over the training rows that reached it. */
function getNodeMeans(ensemble: Ensemble, label: number): Float32Array {
  const cached = nodeMeansCache.get(ensemble) ?? [];
  nodeMeansCache.set(ensemble, cached);
  if (cached[label]) return cached[label];
  const { nodes, right, leaves } = getLinkedTrees(ensemble);
  const means = new Float32Array(nodes.length);
  for (let node = nodes.length - 1; node >= 0; node--) {
    const leftFraction = unpackLeftFraction(nodes[node]);
    means[node] =
      nodes[node] < 0
        ? leaves[~nodes[node] * ensemble.classCount + label]
        : leftFraction * means[node + 1] + (1 - leftFraction) * means[right[node]];
  }
  return (cached[label] = means);
}

/** Saabas's method: the change in the expected score at each split is attributed to that split's feature. */
export async function computeTreeContributions(
  ensemble: Ensemble,
  x: Matrix,
  row: number,
  label: number,
): Promise<Contributions> {
  const { nodes, right, roots } = getLinkedTrees(ensemble);
  const { bins } = binRows(ensemble.binning, selectMatrixRows(x, [row]));
  const means = getNodeMeans(ensemble, label);
  const amounts = new Float64Array(bins.length);
  for (let node of roots) {
    while (nodes[node] >= 0) {
      const feature = nodes[node] >> FEATURE_SHIFT;
      const next = bins[feature] <= (nodes[node] & BIN_MASK) ? node + 1 : right[node];
      amounts[feature] += means[next] - means[node];
      node = next;
    }
  }
  const features = Array.from(amounts, (amount, feature) => ({ feature, amount })).filter(({ amount }) => amount !== 0);
  return { type: 'contributions', features: features.sort((a, b) => b.amount - a.amount) };
}

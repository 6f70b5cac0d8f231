import type { Dataset } from '../learner.ts';
import { runInParallel } from '../threads/pool.ts';
import { createSharedArray } from '../threads/shared-arrays.ts';
import { binRows } from '../trees/bins.ts';
import { growForest } from '../trees/grow-forest.ts';
import { computeTreeLinks, concatTrees } from '../trees/nodes.ts';
import { BLOCK_ROWS, sumLeaves } from '../trees/sum-leaves.ts';
import type { Pool } from './pool.ts';

const TREE_COUNT = 10;

/** Approximates each pool row's uncertainty as the disagreement of a small forest grown on the pool's bins. */
export async function estimateUncertainties(
  pool: Pool,
  labelled: Dataset,
  seed: number,
  signal?: AbortSignal,
): Promise<Float32Array> {
  const classCount = labelled.classes.length;
  const growJob = {
    ...binRows(pool.binning, labelled.x),
    y: labelled.y,
    classCount,
    seed,
    draws: 1,
    featuresPerSplit: Math.ceil(pool.features.length / 4),
    maxDepth: 20,
    minSplit: 2,
    randomCuts: false,
  };
  const trees = concatTrees(await runInParallel('growForest', growForest, growJob, TREE_COUNT, { signal }), classCount);
  const sums = createSharedArray(Float32Array, pool.x.rowCount * classCount);
  const sumJob = { ...pool.binned, ...trees, ...computeTreeLinks(trees.nodes), classCount, sums };
  await runInParallel('sumLeaves', sumLeaves, sumJob, Math.ceil(pool.x.rowCount / BLOCK_ROWS), { signal });
  const uncertainties = new Float32Array(pool.x.rowCount);
  for (let row = 0; row < uncertainties.length; row++) {
    let maxVotes = 0;
    for (let cell = row * classCount; cell < (row + 1) * classCount; cell++)
      if (sums[cell] > maxVotes) maxVotes = sums[cell];
    uncertainties[row] = 1 - maxVotes / TREE_COUNT;
  }
  return uncertainties;
}

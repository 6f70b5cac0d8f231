import type { Random } from '../../../ml/random.ts';
import { createZeroMatrix, type DenseMatrix, getRow } from '../../../ml/simd/dense.ts';
import { computeEuclideanDistance } from '../recognition/vectors.ts';

export interface ImagePair {
  a: number;
  b: number;
  isSameCategory: boolean;
}

/** Returns the row indices of each non-empty category. */
export function groupRowsByCategory(labels: ArrayLike<number>): number[][] {
  const rows: number[][] = [];
  for (let row = 0; row < labels.length; row++) (rows[labels[row]] ??= []).push(row);
  return rows.filter(Boolean);
}

function sampleTwoDistinct<Item>(items: Item[], random: Random): [Item, Item] {
  const firstIndex = random.below(items.length);
  return [items[firstIndex], items[(firstIndex + 1 + random.below(items.length - 1)) % items.length]];
}

/**
 * Samples `pairsPerKind` same-category pairs and as many different-category pairs, uniformly over categories. Returns
 * none if either kind is impossible.
 */
export function sampleBalancedPairs(labels: ArrayLike<number>, pairsPerKind: number, random: Random): ImagePair[] {
  const categories = groupRowsByCategory(labels);
  const pairableCategories = categories.filter((rows) => rows.length > 1);
  if (categories.length < 2 || pairableCategories.length === 0) return [];
  return Array.from({ length: 2 * pairsPerKind }, (_, index) => {
    const isSameCategory = index % 2 === 0;
    const [a, b] = isSameCategory
      ? sampleTwoDistinct(pairableCategories[random.below(pairableCategories.length)], random)
      : sampleTwoDistinct(categories, random).map((rows) => rows[random.below(rows.length)]);
    return { a, b, isSameCategory };
  });
}

export function computePairDistance(embeddings: DenseMatrix, { a, b }: ImagePair): number {
  return computeEuclideanDistance(getRow(embeddings, a), getRow(embeddings, b));
}

/**
 * The mean contrastive loss (Hadsell, Chopra and LeCun, 2006) and its gradient for each embedding. The loss is d² for a
 * same-category pair, and max(0, margin - d)² otherwise.
 */
export function computeContrastiveLoss(
  embeddings: DenseMatrix,
  pairs: ImagePair[],
  margin: number,
): { loss: number; gradients: DenseMatrix } {
  const gradients = createZeroMatrix(embeddings.rowCount, embeddings.columnCount);
  let loss = 0;
  for (const pair of pairs) {
    const distance = computePairDistance(embeddings, pair);
    const excess = pair.isSameCategory ? distance : Math.min(0, distance - margin);
    loss += excess ** 2 / pairs.length;
    const gradientScale = (2 * excess) / (pairs.length * (distance + 1e-9));
    const a = getRow(embeddings, pair.a);
    const b = getRow(embeddings, pair.b);
    const gradientA = getRow(gradients, pair.a);
    const gradientB = getRow(gradients, pair.b);
    for (let index = 0; index < a.length; index++) {
      gradientA[index] += gradientScale * (a[index] - b[index]);
      gradientB[index] -= gradientScale * (a[index] - b[index]);
    }
  }
  return { loss, gradients };
}

/** Fraction of pairs classified correctly when a distance below `distanceThreshold` predicts the same category. */
export function computePairAccuracy(embeddings: DenseMatrix, pairs: ImagePair[], distanceThreshold: number): number {
  return (
    pairs.filter((pair) => computePairDistance(embeddings, pair) < distanceThreshold === pair.isSameCategory).length /
    pairs.length
  );
}

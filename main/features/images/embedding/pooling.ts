import { concatArrays } from '../../../ml/dataset.ts';

/** A sine window over a square. Weights fall from the centre to the border, because subjects tend to be centred. */
export function computeCentreWeights(side: number): Float32Array {
  const computeAxisWeight = (index: number): number => Math.sin((Math.PI * (index + 0.5)) / side);
  return Float32Array.from(
    { length: side * side },
    (_, index) => computeAxisWeight(index % side) * computeAxisWeight(Math.floor(index / side)),
  );
}

/**
 * Concatenates histograms into a unit vector, in which each group's norm is proportional to its weight. Square roots
 * (the Hellinger kernel) stop a few large counts from dominating distances.
 */
export function computeHellingerEmbedding(groups: { weight: number; parts: Float32Array[] }[]): Float32Array {
  const squaredWeightSum = groups.reduce((sum, { weight }) => sum + weight * weight, 0);
  return concatArrays(
    groups.flatMap(({ weight, parts }) =>
      parts.map((counts) => {
        const total = counts.reduce((sum, count) => sum + count, 1e-9);
        const scale = (weight * weight) / (squaredWeightSum * parts.length * total);
        return counts.map((count) => Math.sqrt(count * scale));
      }),
    ),
  );
}

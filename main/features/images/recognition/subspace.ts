import { Random } from '../../../ml/random.ts';
import { createZeroMatrix, type DenseMatrix, multiplyMatrices, multiplyTransposed } from '../../../ml/simd/dense.ts';
import { computeWhiteningMatrix } from '../../../ml/whitening.ts';
import { normaliseRows, splitRows, stackRows } from './vectors.ts';

/** A centre and the principal axes of a set of embeddings. */
export interface Subspace {
  centre: Float32Array;
  axes: DenseMatrix;
}

const MAX_AXES = 256;
/**
 * Weight of the examples' mean in the centre. Without it, a query set dominated by one category would pull the centre
 * into that category.
 */
const EXAMPLE_CENTRE_WEIGHT = 0.6;

/** Subtracts `centre` from each embedding, and scales the result to unit length. */
function centreAndNormalise(centre: Float32Array, embeddings: Float32Array[]): DenseMatrix {
  const offsets = stackRows(embeddings, centre.length);
  for (const row of splitRows(offsets)) for (let index = 0; index < row.length; index++) row[index] -= centre[index];
  return normaliseRows(offsets);
}

/** Returns orthonormal columns with the same span. Linearly dependent columns shrink towards zero. */
function orthonormaliseColumns(columns: DenseMatrix): DenseMatrix {
  const gram = multiplyTransposed(columns, columns);
  return multiplyMatrices(columns, computeWhiteningMatrix(gram, 1e-5 * gram.values[0] + 1e-12));
}

function computeWeightedCentre(examples: Float32Array[], allEmbeddings: Float32Array[]): Float32Array {
  const centre = new Float32Array(allEmbeddings[0].length);
  const addWeightedMean = (rows: Float32Array[], weight: number): void => {
    for (const row of rows)
      for (let index = 0; index < row.length; index++) centre[index] += (weight * row[index]) / rows.length;
  };
  addWeightedMean(examples, EXAMPLE_CENTRE_WEIGHT);
  addWeightedMean(allEmbeddings, examples.length > 0 ? 1 - EXAMPLE_CENTRE_WEIGHT : 1);
  return centre;
}

/**
 * Finds the principal axes, in roughly descending order of variance, by subspace iteration (Halko, Martinsson and
 * Tropp, 2011).
 */
export function fitSubspace(examples: Float32Array[], queries: Float32Array[]): Subspace {
  const allEmbeddings = [...examples, ...queries];
  const centre = computeWeightedCentre(examples, allEmbeddings);
  const rows = centreAndNormalise(centre, allEmbeddings);
  const random = new Random(1);
  const randomMatrix = createZeroMatrix(rows.rowCount, Math.min(MAX_AXES, rows.rowCount, rows.columnCount));
  randomMatrix.values = randomMatrix.values.map(() => random.normal());
  const initialAxes = orthonormaliseColumns(multiplyTransposed(rows, randomMatrix));
  return {
    centre,
    axes: orthonormaliseColumns(multiplyTransposed(rows, orthonormaliseColumns(multiplyMatrices(rows, initialAxes)))),
  };
}

/** An embedding far from the subspace gets a small norm, and therefore a low similarity to every other. */
export function projectOntoSubspace({ centre, axes }: Subspace, embeddings: Float32Array[]): DenseMatrix {
  return multiplyMatrices(centreAndNormalise(centre, embeddings), axes);
}

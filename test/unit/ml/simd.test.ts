import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Random } from '../../../main/ml/random.ts';
import {
  createZeroMatrix,
  getRow,
  multiplyMatrices,
  multiplyTransposed,
  transposeMatrix,
} from '../../../main/ml/simd/dense.ts';
import { createNeighborSearch } from '../../../main/ml/simd/neighbor-search.ts';

function generateIntegerMatrix(rowCount, columnCount, limit, random) {
  return {
    rowCount,
    columnCount,
    values: createZeroMatrix(rowCount, columnCount).values.map(() => random.below(limit)),
  };
}

test('matrix products of any shape match a naive implementation', async () => {
  const size = fc.integer({ min: 1, max: 21 });
  await fc.assert(
    fc.property(size, size, size, fc.nat(), (rowCount, inner, columnCount, seed) => {
      const random = new Random(seed);
      const a = generateIntegerMatrix(rowCount, inner, 9, random);
      const b = generateIntegerMatrix(inner, columnCount, 9, random);
      const expected = createZeroMatrix(rowCount, columnCount).values.map((_, cell) =>
        getRow(a, Math.floor(cell / columnCount)).reduce(
          (sum, value, index) => sum + value * getRow(b, index)[cell % columnCount],
          0,
        ),
      );
      expect(multiplyMatrices(a, b).values).toEqual(expected);
      expect(multiplyTransposed(transposeMatrix(a), b).values).toEqual(expected);
    }),
  );
});

test('the neighbor search matches brute force, with duplicates and capped features', async () => {
  const integerUpTo = (max) => fc.integer({ min: 1, max });
  await fc.assert(
    fc.property(
      integerUpTo(700),
      integerUpTo(9),
      integerUpTo(120),
      integerUpTo(30),
      fc.nat(),
      (rowCount, columnCount, count, limit, seed) => {
        const random = new Random(seed);
        const points = generateIntegerMatrix(rowCount, columnCount, limit, random);
        const caps = new Float32Array(columnCount).map((_, feature) => (feature % 3 === 2 ? 1 : 100));
        const query = generateIntegerMatrix(1, columnCount, limit, random).values;
        const computeDistance = (row) =>
          getRow(points, row).reduce(
            (sum, value, index) => sum + Math.min(Math.abs(value - query[index]), caps[index]),
            0,
          );
        const found = createNeighborSearch(points, caps, count)(query);
        expect(found.distances).toEqual(
          new Float32Array(rowCount)
            .map((_, row) => computeDistance(row))
            .sort()
            .slice(0, count),
        );
        expect(Float32Array.from(found.rows, computeDistance)).toEqual(found.distances);
        expect(new Set(found.rows).size).toBe(found.rows.length);
      },
    ),
  );
});

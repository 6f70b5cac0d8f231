import { type DenseMatrix, getRow } from '../simd/dense.ts';
import { createUnweightedSearch } from './pool.ts';

/**
 * Greedy facility location. The gain of labelling a point is the weighted sum of the reductions in its neighbors'
 * distances to their nearest labelled point.
 */
export class FacilityLocation {
  readonly #points: DenseMatrix;
  /** For each point, the points that have it among their nearest neighbors. */
  readonly #reverseNeighbors: { point: number; getLabelDistance: number }[][];
  readonly #weights: Float32Array;
  readonly #distances: Float32Array;
  readonly #selected = new Set<number>();

  constructor(points: DenseMatrix, labelledPoints: DenseMatrix, weights: Float32Array, neighborCount: number) {
    const searchPoints = createUnweightedSearch(points, neighborCount);
    const searchLabelled = labelledPoints.rowCount > 0 ? createUnweightedSearch(labelledPoints, 1) : undefined;
    this.#points = points;
    // Without labelled points, use the typical distance between two unrelated points.
    this.#distances = weights.map(
      (_, point) => searchLabelled?.(getRow(points, point)).distances[0] ?? points.columnCount / 2,
    );
    this.#weights = weights;
    this.#reverseNeighbors = Array.from(weights, () => []);
    weights.forEach((_, point) => {
      const { rows, distances } = searchPoints(getRow(points, point));
      rows.forEach((other, index) => this.#reverseNeighbors[other].push({ point, getLabelDistance: distances[index] }));
    });
  }

  /** Returns the unselected point with the highest `score`. */
  findBestPoint(score: (point: number) => number): number {
    let bestPoint = -1;
    let bestScore = -Infinity;
    for (let point = 0; point < this.#reverseNeighbors.length; point++) {
      const value = this.#selected.has(point) ? -Infinity : score(point);
      if (value > bestScore) {
        bestPoint = point;
        bestScore = value;
      }
    }
    return bestPoint;
  }

  getLabelDistance(point: number): number {
    return this.#distances[point];
  }

  computeGain(candidate: number): number {
    let gain = 0;
    for (const { point, getLabelDistance } of this.#reverseNeighbors[candidate]) {
      if (getLabelDistance < this.#distances[point])
        gain += this.#weights[point] * (this.#distances[point] - getLabelDistance);
    }
    return gain;
  }

  /** Marks `selectedPoint` as labelled, and returns the neighbors whose nearest labelled point it becomes. */
  selectPoint(selectedPoint: number): number[] {
    this.#selected.add(selectedPoint);
    const coveredNeighbors = this.#reverseNeighbors[selectedPoint].filter(
      ({ point, getLabelDistance }) => getLabelDistance < this.#distances[point],
    );
    const { columnCount, values } = this.#points;
    this.#distances.forEach((previousDistance, point) => {
      let distance = 0;
      for (let index = 0; index < columnCount && distance < previousDistance; index++) {
        distance += Math.min(
          1,
          Math.abs(values[point * columnCount + index] - values[selectedPoint * columnCount + index]),
        );
      }
      this.#distances[point] = Math.min(previousDistance, distance);
    });
    return coveredNeighbors.map(({ point }) => point);
  }
}

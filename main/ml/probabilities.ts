/** Returns each row's most probable class. */
export function argmaxRows(probabilities: Float32Array, classCount: number): Uint16Array {
  const best = new Uint16Array(probabilities.length / classCount);
  for (let row = 0, offset = 0; row < best.length; row++, offset += classCount) {
    for (let label = 1; label < classCount; label++) {
      if (probabilities[offset + label] > probabilities[offset + best[row]]) best[row] = label;
    }
  }
  return best;
}

/** Turns each row's scores into probabilities, in place. */
export function applySoftmax(scores: Float32Array, classCount: number): Float32Array {
  for (let start = 0; start < scores.length; start += classCount) {
    const end = start + classCount;
    let maxScore = -Infinity;
    let total = 0;
    for (let index = start; index < end; index++) if (scores[index] > maxScore) maxScore = scores[index];
    for (let index = start; index < end; index++) total += scores[index] = Math.exp(scores[index] - maxScore);
    for (let index = start; index < end; index++) scores[index] /= total;
  }
  return scores;
}

/** Scales each row to sum to 1, in place. */
export function normalizeRows(weights: Float32Array, classCount: number): Float32Array {
  for (let start = 0; start < weights.length; start += classCount) {
    let total = 0;
    for (let index = start; index < start + classCount; index++) total += weights[index];
    for (let index = start; index < start + classCount; index++) weights[index] /= total;
  }
  return weights;
}

/** Copies the `probabilities` of `rows` to those rows of `target`. */
export function scatterRows(target: Float32Array, rows: Int32Array, probabilities: Float32Array): void {
  const classCount = probabilities.length / rows.length;
  rows.forEach((row, index) => {
    for (let label = 0; label < classCount; label++)
      target[row * classCount + label] = probabilities[index * classCount + label];
  });
}

/** Maps one row's class probabilities to an uncertainty from 0 to 1. */
export type UncertaintyMeasure = (probabilities: Float32Array) => number;

export function findTopTwoClasses(probabilities: Float32Array): [number, number] {
  let [best, second] = probabilities[1] > probabilities[0] ? [1, 0] : [0, 1];
  for (let label = 2; label < probabilities.length; label++) {
    if (probabilities[label] > probabilities[best]) [best, second] = [label, best];
    else if (probabilities[label] > probabilities[second]) second = label;
  }
  return [best, second];
}

export const computeLeastConfidence: UncertaintyMeasure = (probabilities) => 1 - Math.max(...probabilities);

export const computeMarginUncertainty: UncertaintyMeasure = (probabilities) => {
  const [best, second] = findTopTwoClasses(probabilities);
  return 1 - (probabilities[best] - probabilities[second]);
};

export const computeNormalizedEntropy: UncertaintyMeasure = (probabilities) =>
  probabilities.reduce((sum, probability) => (probability > 0 ? sum - probability * Math.log(probability) : sum), 0) /
  Math.log(probabilities.length);

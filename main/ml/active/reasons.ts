import type { QueryReason } from './round.ts';
import { findTopTwoClasses } from './uncertainty.ts';

function formatClassProbability(probabilities: Float32Array, classes: string[], label: number): string {
  return `${classes[label]} (${Math.round(100 * probabilities[label])}%)`;
}

function formatRepresentedCount(rowCount: number): string {
  return rowCount < 2
    ? ''
    : `, and it stands for about ${Number(rowCount.toPrecision(2)).toLocaleString('en', { maximumFractionDigits: 0 })} like it`;
}

/** The second class is named only if its probability is at least this. */
const MIN_SECOND_CLASS_PROBABILITY = 0.1;

export const REASONS = {
  typical: (rowCount: number): QueryReason => ({
    type: 'typical',
    text: `Nothing close to it has a label${formatRepresentedCount(rowCount)}`,
  }),
  suspected: (rowCount: number): QueryReason => ({
    type: 'suspected',
    text: `The current detection suspects it${formatRepresentedCount(rowCount)}`,
  }),
  novel: (): QueryReason => ({
    type: 'novel',
    text: 'It is unlike anything labelled so far, and may be of a new class',
  }),
  rare: (probabilities: Float32Array, classes: string[], label: number): QueryReason => ({
    type: 'rare',
    text: `It may be ${formatClassProbability(probabilities, classes, label)}, which has few labels`,
  }),
  torn: (probabilities: Float32Array, classes: string[], rowCount = 1): QueryReason => {
    const [best, second] = findTopTwoClasses(probabilities);
    if (probabilities[second] < MIN_SECOND_CLASS_PROBABILITY) return REASONS.unsure(probabilities, classes, rowCount);
    const topClasses = `${formatClassProbability(probabilities, classes, best)} and ${formatClassProbability(probabilities, classes, second)}`;
    return { type: 'torn', text: `The model is uncertain between ${topClasses}${formatRepresentedCount(rowCount)}` };
  },
  unsure: (probabilities: Float32Array, classes: string[], rowCount = 1): QueryReason => ({
    type: 'unsure',
    text: `The model's prediction, ${formatClassProbability(probabilities, classes, findTopTwoClasses(probabilities)[0])}, is among its least certain${formatRepresentedCount(rowCount)}`,
  }),
  disputed: (agreeingCount: number, memberCount: number): QueryReason => ({
    type: 'disputed',
    text: `${agreeingCount} of a committee of ${memberCount} models agree on it`,
  }),
  random: (): QueryReason => ({ type: 'random', text: 'It was drawn at random' }),
};

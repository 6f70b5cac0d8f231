import { selectDatasetRows } from './dataset.ts';
import type { Fold } from './folds.ts';
import { perceptron } from './gradient/logistic.ts';
import type { Dataset, Learner, Settings } from './learner.ts';
import { boost } from './trees/boost.ts';
import { forest } from './trees/forest.ts';

interface BlendCandidate {
  learner: Learner;
  settings: Settings;
  /** Overrides of `settings` that speed up model selection. */
  selectionSettings: Settings;
}

const CANDIDATES = {
  boost: {
    learner: boost,
    settings: { rounds: 100, rate: 0.2, maxDepth: 7, featureShare: 0.15 },
    selectionSettings: { rounds: 40, rate: 0.3, members: 1 },
  },
  forest: { learner: forest, settings: { trees: 60 }, selectionSettings: { trees: 20 } },
  extra: {
    learner: forest,
    settings: { randomCuts: true, featureShare: 0.15, draws: 0 },
    selectionSettings: { trees: 20 },
  },
  network: { learner: perceptron, settings: {}, selectionSettings: { epochs: 12 } },
} satisfies Record<string, BlendCandidate>;

export type CandidateName = keyof typeof CANDIDATES;
export const CANDIDATE_NAMES = Object.keys(CANDIDATES) as CandidateName[];
export const getCandidate = (name: CandidateName): BlendCandidate => CANDIDATES[name];

function sumSquaredErrors(probabilities: Float32Array, { y, classes }: Dataset): number {
  const squares = probabilities.reduce((sum, probability) => sum + probability ** 2, 0);
  return y.reduce((sum, label, row) => sum + 1 - 2 * probabilities[row * classes.length + label], squares);
}

/** Thread task. Each part fits one candidate on one fold, and returns its squared error on the held-out rows. */
export function evaluateCandidates({
  data,
  folds,
  seed,
}: {
  data: Dataset;
  folds: Fold[];
  seed: number;
}): (part: number) => Promise<number> {
  return async (part) => {
    const { learner, settings, selectionSettings } = getCandidate(CANDIDATE_NAMES[Math.floor(part / folds.length)]);
    const fold = folds[part % folds.length];
    const train = selectDatasetRows(data, fold.train);
    const test = selectDatasetRows(data, fold.test);
    const state = await learner.fit(train, { seed, settings: { ...settings, ...selectionSettings } });
    return sumSquaredErrors(await learner.predict(state, test.x), test);
  };
}

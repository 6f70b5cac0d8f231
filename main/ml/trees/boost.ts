import type { Learner } from '../learner.ts';
import { applySoftmax } from '../probabilities.ts';
import { computeLeafSums, computeTreeContributions, type Ensemble, growEnsemble } from './ensemble.ts';
import { growBoost } from './grow-boost.ts';

/** Each of the `members` is boosted independently, on its own thread and row samples, and their scores are averaged. */
const defaults = {
  members: 2,
  rounds: 70,
  rate: 0.3,
  maxDepth: 8,
  featureShare: 0.2,
  draws: 1.2,
  lambda: 1,
  minChild: 1,
};

export const boost: Learner<Ensemble> = {
  title: 'Gradient boosting',
  defaults,
  fit(data, options) {
    const settings = { ...defaults, ...options.settings };
    return growEnsemble('growBoost', growBoost, settings.members, data, { ...options, settings });
  },
  predict: async (ensemble, x) => applySoftmax(await computeLeafSums(ensemble, x), ensemble.classCount),
  explain: computeTreeContributions,
};

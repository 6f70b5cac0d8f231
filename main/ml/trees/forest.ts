import type { Learner, Settings } from '../learner.ts';
import { computeLeafSums, computeTreeContributions, type Ensemble, growEnsemble } from './ensemble.ts';
import { growForest } from './grow-forest.ts';

/** Above this row count, each tree's sample size grows with the square root of the row count. */
const FULL_BOOTSTRAP_ROWS = 16_000;

function createForestLearner(title: string, defaults: Settings): Learner<Ensemble> {
  return {
    title,
    defaults,
    fit(data, options) {
      const settings = { ...defaults, ...options.settings };
      const draws = Number(settings.draws) * Math.min(1, Math.sqrt(FULL_BOOTSTRAP_ROWS / data.x.rowCount));
      return growEnsemble('growForest', growForest, Number(settings.trees), data, {
        ...options,
        settings: { ...settings, draws },
      });
    },
    predict: computeLeafSums,
    explain: computeTreeContributions,
  };
}

export const forest = createForestLearner('Random forest', {
  trees: 100,
  draws: 1,
  featureShare: 0,
  maxDepth: 64,
  minSplit: 2,
  randomCuts: false,
});

export const tree = createForestLearner('Decision tree', {
  trees: 1,
  draws: 0,
  featureShare: 1,
  maxDepth: 64,
  minSplit: 2,
  randomCuts: false,
});

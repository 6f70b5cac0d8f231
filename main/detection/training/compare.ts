import { validateSettings } from '../../ml/classifier.ts';
import { computeWilcoxonPValue } from '../../ml/evaluation/wilcoxon.ts';
import { loadLearner, type ModelKind } from '../../ml/kinds.ts';
import type { FitOptions } from '../../ml/learner.ts';
import type { Progress } from '../../platform/job-context.ts';
import type { TrainingSet } from './training-set.ts';
import { type GroupCvScores, type HoldoutScores, validateByGroup, validateByRandomSplit } from './validate.ts';

export interface CompareOptions extends FitOptions {
  kinds: ModelKind[];
  /** Which splits to run. Models are ranked on unseen groups whenever those are run. */
  split: 'both' | 'unseen' | 'random';
  /** Without it, 5 folds of unseen groups and one random 70/30 split. */
  folds?: number;
}

export interface ComparedModel {
  kind: ModelKind;
  seconds: number;
  groupCvScores: GroupCvScores | null;
  randomSplitScores: HoldoutScores | null;
  /** Whichever of the two is used for ranking. */
  rankingScores: HoldoutScores;
  /** Wilcoxon's p-value against the best model, over the same folds. Null for the best, or with a single split. */
  pValue: number | null;
}

/** Evaluates each kind on the same folds, and sorts the results by descending accuracy. */
export async function compareModelKinds({ target }: TrainingSet, options: CompareOptions): Promise<ComparedModel[]> {
  const { kinds, split, folds, seed, settings, signal, onProgress } = options;
  await validateSettings(kinds, settings);
  const results: ComparedModel[] = [];
  for (const [index, kind] of kinds.entries()) {
    const started = performance.now();
    const stage = `Trying ${(await loadLearner(kind)).title} (${index + 1} of ${kinds.length})`;
    const report = (progress: Progress): void => onProgress?.({ ...progress, stage });
    const config = { kind, seed, settings, signal, onProgress: report };
    const groupCvScores = split === 'random' ? null : ((await validateByGroup(target, config, folds))?.scores ?? null);
    const randomSplitScores = split === 'unseen' ? null : await validateByRandomSplit(target, config, folds);
    const rankingScores = groupCvScores ?? randomSplitScores;
    if (!rankingScores) throw new Error('there are too few rows or groups to hold any out');
    results.push({
      kind,
      seconds: (performance.now() - started) / 1000,
      groupCvScores,
      randomSplitScores,
      rankingScores,
      pValue: null,
    });
  }
  const [best, ...others] = results.sort((a, b) => b.rankingScores.accuracy - a.rankingScores.accuracy);
  const computePValue = ({ folds }: HoldoutScores): number | null =>
    folds.length > 1 ? computeWilcoxonPValue(best.rankingScores.folds, folds) : null;
  return [best, ...others.map((other) => ({ ...other, pValue: computePValue(other.rankingScores) }))];
}

import type { ModelKind } from '../../ml/kinds.ts';
import type { Settings } from '../../ml/learner.ts';
import type { EpochMetrics } from '../../platform/job-context.ts';
import type { WindowCut } from '../../shared/flows/batch.ts';
import type { ModelInput } from './features.ts';
import type { FeatureExclusion } from './leak-guard.ts';
import type { Stage } from './stage.ts';
import type { GroupCvScores, HoldoutScores } from './validate.ts';

export interface StageCard {
  target: string;
  classes: { name: string; rowCount: number }[];
  /** The spellings of each class that had several. */
  mergedSpellings: string[][];
  unlabelledCount: number;
  usesHostContext: boolean;
  /** The neighbourhood over which predictions are pooled, if training showed that it shares a class. */
  poolsBy: 'host' | 'connection' | null;
  /** These three are null without validation. */
  groupCvScores: GroupCvScores | null;
  randomSplitScores: HoldoutScores | null;
  importance: { feature: string; fraction: number }[] | null;
  /** Each epoch's loss and accuracy in the final fit, for a learner that has epochs. */
  epochs: EpochMetrics[];
}

/** A model's metadata and validation results. */
export interface ModelCard {
  kind: ModelKind;
  title: string;
  settings: Settings;
  seed: number;
  source: string;
  rowCount: number;
  features: string[];
  excludedFeatures: FeatureExclusion[];
  /** The groups of cross-validation, such as `values of Capture`. */
  groupedBy: string;
  /** Whether the file holds training rows' features. It never holds their addresses. */
  containsTrainingRows: boolean;
  /** The target's stage, and then the category's if there is one. */
  stages: StageCard[];
}

/** What a model file holds. */
export interface Model {
  card: ModelCard;
  inputs: ModelInput[];
  /** How a capture's connections are split into rows for it; null for whole flows. */
  cut: WindowCut | null;
  stages: Stage[];
}

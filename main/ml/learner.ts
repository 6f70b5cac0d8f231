import type { JobContext } from '../platform/job-context.ts';

/** One array per feature. NaN is a missing value. */
export interface Matrix {
  rowCount: number;
  columns: Float32Array[];
}

export interface Feature {
  name: string;
  /** Present on a categorical feature, whose values are indexes into it. */
  categories?: string[];
}

export interface Dataset {
  features: Feature[];
  x: Matrix;
  classes: string[];
  /** Each row's index into `classes`. A class may have no rows. */
  y: Uint16Array;
  /** Sample weights, with a mean of about 1. Only the tree learners use them. */
  weights?: Float32Array;
  /** Group ids, such as one per capture. No split separates the rows of a group. */
  groups?: Int32Array;
}

export interface FitOptions extends JobContext {
  seed: number;
  /** Overrides of the learner's `defaults`. */
  settings?: Settings;
}

export type Settings = Record<string, number | string | boolean>;

/** Each feature's contribution to the predicted class, largest first. */
export interface Contributions {
  type: 'contributions';
  features: { feature: number; amount: number }[];
}

export type Explanation =
  | Contributions
  | { type: 'rules'; rules: { text: string; firingStrength: number }[] }
  | { type: 'neighbours'; neighbours: { label: number; distance: number; weight: number }[] };

export interface ReadableRule {
  conditions: string[];
  /** The most frequent class among the rows for which the rule fires. */
  conclusion: string;
  /** The fraction of training rows that the rule covers, and the fraction of those that are of its class. */
  support: number;
  confidence: number;
}

/**
 * A learning algorithm. Its fitted state includes its preprocessing, is immutable, and is plain data (JSON values and
 * typed arrays) with a schema in `STATE_SCHEMAS`.
 */
export interface Learner<State = unknown> {
  title: string;
  /** The keys are released: `--set` and model cards use them. */
  defaults: Settings;
  /** Whether the fitted state contains features of training rows, which an export discloses. */
  containsTrainingRows?: boolean;
  fit(data: Dataset, options: FitOptions): Promise<State>;
  /** Returns row-major class probabilities: one value per row and class. */
  predict(state: State, x: Matrix): Promise<Float32Array>;
  /** If absent, `explainByOcclusion` is used. */
  explain?(state: State, x: Matrix, row: number, predictedClass: number): Promise<Explanation>;
  /** For a rule-based model, returns its rules in descending order of support. */
  listRules?(state: State): ReadableRule[];
}

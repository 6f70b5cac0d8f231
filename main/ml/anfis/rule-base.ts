import { computeSum } from '../../shared/sums.ts';
import type { Dataset } from '../learner.ts';
import { computeLevel, type NumericScale } from '../preprocess/scaling.ts';
import { type C45Node, type C45Path, growC45, listC45Paths } from '../trees/c45.ts';

/** `above` and `below` are indexes of thresholds. Rules share a threshold if their tree paths did. */
export interface Premise {
  above: number[];
  below: number[];
  among: { feature: number; categories: number[] }[];
}

export interface RuleBase {
  curves: NumericScale[];
  /** For each threshold, its index in `curves`. */
  curveIndexes: number[];
  /** Each threshold's membership function is a sigmoid of the feature's level, with this centre and log slope. */
  centres: Float32Array;
  logSlopes: Float32Array;
  premises: Premise[];
}

const INITIAL_SLOPE = 40;
/** The log membership of a row in another category. It is finite, so that some rule always fires. */
const MISMATCH_LOG_MEMBERSHIP = -9;

function computeTotalEntropy(counts: number[]): number {
  const rowCount = computeSum(counts);
  return counts.reduce((sum, count) => (count > 0 ? sum - count * Math.log(count / rowCount) : sum), 0);
}

/** Cost-complexity pruning: keeps a subtree only if it reduces entropy by `leafCost` per added leaf. */
function pruneTree({ counts, split }: C45Node, leafCost: number): { node: C45Node; cost: number } {
  const leaf = { node: { counts }, cost: computeTotalEntropy(counts) + leafCost };
  if (!split) return leaf;
  const children = split.children.map((child) => pruneTree(child, leafCost));
  const cost = children.reduce((sum, child) => sum + child.cost, 0);
  return cost < leaf.cost
    ? { node: { counts, split: { ...split, children: children.map(({ node }) => node) } }, cost }
    : leaf;
}

/** Returns the paths of a C4.5 tree, pruned to at most `maxPathCount`. */
export function growInitialPaths(data: Dataset, maxPathCount: number): C45Path[] {
  const tree = growC45(data, { minLeaf: Math.max(2, Math.round(data.x.rowCount / 2000)) });
  let paths = listC45Paths(tree);
  for (let leafCost = 1; paths.length > Math.max(1, maxPathCount); leafCost *= 1.1)
    paths = listC45Paths(pruneTree(tree, leafCost).node);
  return paths;
}

export function buildRuleBase(paths: C45Path[], curves: NumericScale[]): RuleBase {
  const thresholdIndexes = new Map<string, number>();
  const curveIndexes: number[] = [];
  const centres: number[] = [];
  function internThreshold(feature: number, value: number | undefined): number[] {
    const curve = curves.findIndex((candidate) => candidate.feature === feature);
    if (value === undefined || curve < 0) return [];
    const key = `${feature} ${value}`;
    const index = thresholdIndexes.get(key) ?? thresholdIndexes.size;
    thresholdIndexes.set(key, index);
    curveIndexes[index] = curve;
    centres[index] = computeLevel(curves[curve], value);
    return [index];
  }
  const premises = paths.map(({ conditions }) => ({
    above: conditions.flatMap((condition) =>
      'categories' in condition ? [] : internThreshold(condition.feature, condition.above),
    ),
    below: conditions.flatMap((condition) =>
      'categories' in condition ? [] : internThreshold(condition.feature, condition.atMost),
    ),
    among: conditions.filter((condition) => 'categories' in condition),
  }));
  const logSlopes = new Float32Array(centres.length).fill(Math.log(INITIAL_SLOPE));
  return { curves, curveIndexes, centres: Float32Array.from(centres), logSlopes, premises };
}

export interface Firing {
  /** For each threshold, its sigmoid's argument. */
  logits: Float32Array;
  /** The rules that fire, with strengths that sum to 1. */
  firedRules: { rule: number; strength: number }[];
}

/** A rule whose log strength is this far below the maximum does not fire. */
const LOG_STRENGTH_CUTOFF = 5;

function computeLogSigmoid(value: number): number {
  return Math.abs(value) > 12 ? Math.min(value, 0) : -Math.log(1 + Math.exp(-value));
}

/** ANFIS layers 1 to 3: fuzzification, product firing and normalization. Products use logs to avoid underflow. */
export function createRuleFiring(
  ruleBase: RuleBase,
): (columns: Float32Array[], levels: Float32Array, row: number) => Firing {
  const { curveIndexes, centres, premises } = ruleBase;
  const slopes = ruleBase.logSlopes.map(Math.exp);
  const logits = new Float32Array(centres.length);
  const logAbove = new Float32Array(centres.length);
  const logStrengths = new Float32Array(premises.length);
  return (columns, levels, row) => {
    for (let index = 0; index < centres.length; index++) {
      logits[index] = slopes[index] * (levels[curveIndexes[index]] - centres[index]);
      logAbove[index] = computeLogSigmoid(logits[index]);
    }
    let maxLogStrength = -Infinity;
    for (let rule = 0; rule < premises.length; rule++) {
      const { above, below, among } = premises[rule];
      let sum = 0;
      for (const index of above) sum += logAbove[index];
      for (const index of below) sum += logAbove[index] - logits[index];
      for (const { feature, categories } of among)
        if (!categories.includes(columns[feature][row])) sum += MISMATCH_LOG_MEMBERSHIP;
      logStrengths[rule] = sum;
      if (logStrengths[rule] > maxLogStrength) maxLogStrength = logStrengths[rule];
    }
    const firedRules: Firing['firedRules'] = [];
    for (let rule = 0; rule < logStrengths.length; rule++) {
      if (logStrengths[rule] >= maxLogStrength - LOG_STRENGTH_CUTOFF)
        firedRules.push({ rule, strength: Math.exp(logStrengths[rule] - maxLogStrength) });
    }
    const total = firedRules.reduce((sum, { strength }) => sum + strength, 0);
    for (const rule of firedRules) rule.strength /= total;
    return { logits, firedRules };
  };
}

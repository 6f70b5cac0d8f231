import { computeSum } from '../../shared/sums.ts';
import { countRowsByClass, createIndexRange, gatherValues } from '../dataset.ts';
import type { Dataset, Feature, Learner, Matrix, Settings } from '../learner.ts';
import { SplitSelector, type SplitTest } from './c45-split.ts';

export interface C45Node {
  /** The training row count of each class. */
  counts: number[];
  split?: SplitTest & { children: C45Node[] };
}

type Condition = { feature: number; above?: number; atMost?: number } | { feature: number; categories: number[] };

export interface C45Path {
  /** At most one for each feature. */
  conditions: Condition[];
  counts: number[];
}

const defaults = { minLeaf: 2, maxDepth: 40, confidence: 0.25 };

/** Returns the branch of `value`, or -1 if it is missing or a category that this node did not see in training. */
function findBranch({ threshold = 0, categories }: SplitTest, value: number): number {
  if (categories) return categories.indexOf(value);
  return Number.isNaN(value) ? -1 : Number(value > threshold);
}

/** A leaf's pessimistic error count: the upper confidence limit of its error rate, times its row count. */
function estimateErrorCount(counts: number[], confidence: number): number {
  const rowCount = computeSum(counts);
  const errorCount = rowCount - Math.max(...counts);
  if (errorCount === 0) return rowCount * (1 - confidence ** (1 / rowCount));
  // Shore's approximation to the normal quantile.
  const z = 5.5556 * (1 - (confidence / (1 - confidence)) ** 0.1186);
  const rate = Math.min(1, (errorCount + 0.5) / rowCount);
  const margin = z * Math.sqrt((rate * (1 - rate)) / rowCount + (z / rowCount) ** 2 / 4);
  return (rowCount * (rate + (z * z) / (2 * rowCount) + margin)) / (1 + (z * z) / rowCount);
}

/** Grows a tree, and prunes each subtree whose estimated error is no lower than a leaf's. */
export function growC45(data: Dataset, settings: Settings = {}): C45Node {
  const { minLeaf, maxDepth, confidence } = { ...defaults, ...settings };
  const selector = new SplitSelector(data, minLeaf);

  function growSubtree(rows: Int32Array, depth: number): { node: C45Node; errorCount: number } {
    const counts = [...countRowsByClass(gatherValues(data.y, rows), data.classes.length)];
    const leaf = { node: { counts }, errorCount: estimateErrorCount(counts, confidence) };
    const isTerminal = depth >= maxDepth || rows.length < 2 * minLeaf || counts.includes(rows.length);
    const test = isTerminal ? undefined : selector.selectSplit(rows);
    if (!test) return leaf;
    const branchRows = (test.categories ?? [0, 1]).map((): number[] => []);
    const missingRows: number[] = [];
    for (const row of rows) (branchRows[findBranch(test, data.x.columns[test.feature][row])] ?? missingRows).push(row);
    const largest = branchRows.reduce((longest, part) => (part.length > longest.length ? part : longest));
    for (const row of missingRows) largest.push(row);
    const subtrees = branchRows.map((part) => growSubtree(Int32Array.from(part), depth + 1));
    const errorCount = computeSum(subtrees.map((child) => child.errorCount));
    if (leaf.errorCount <= errorCount + 0.1) return leaf;
    return { node: { counts, split: { ...test, children: subtrees.map((child) => child.node) } }, errorCount };
  }

  return growSubtree(createIndexRange(data.x.rowCount), 0).node;
}

function addCondition(
  conditions: Condition[],
  { feature, threshold, categories }: SplitTest,
  branch: number,
): Condition[] {
  const existing = conditions.find((condition) => condition.feature === feature);
  const bound = branch === 0 ? { atMost: threshold } : { above: threshold };
  const condition = categories ? { feature, categories: [categories[branch]] } : { feature, ...existing, ...bound };
  return existing ? conditions.map((other) => (other === existing ? condition : other)) : [...conditions, condition];
}

/** Returns every root-to-leaf path. */
export function listC45Paths({ counts, split }: C45Node, conditions: Condition[] = []): C45Path[] {
  if (!split) return [{ conditions, counts }];
  return split.children.flatMap((child, branch) => listC45Paths(child, addCondition(conditions, split, branch)));
}

export function formatCondition(condition: Condition, features: Feature[]): string {
  const { name, categories = [] } = features[condition.feature];
  if ('categories' in condition)
    return `${name} is ${condition.categories.map((index) => categories[index]).join(' or ')}`;
  const [above, atMost] = [condition.above, condition.atMost].map((bound) => bound && Number(bound.toPrecision(6)));
  if (atMost === undefined) return `${name} > ${above}`;
  return above === undefined ? `${name} ≤ ${atMost}` : `${above} < ${name} ≤ ${atMost}`;
}

/** Adds a row's probabilities to `target`. A missing value follows every branch, weighted by its training rows. */
function addRowProbabilities(
  { counts, split }: C45Node,
  x: Matrix,
  row: number,
  weight: number,
  target: Float32Array,
): void {
  const rowCount = computeSum(counts);
  if (!split)
    return counts.forEach((count, label) => (target[row * counts.length + label] += (weight * count) / rowCount));
  const branch = findBranch(split, x.columns[split.feature][row]);
  if (branch >= 0) return addRowProbabilities(split.children[branch], x, row, weight, target);
  for (const child of split.children)
    addRowProbabilities(child, x, row, (weight * computeSum(child.counts)) / rowCount, target);
}

export const c45: Learner<{ root: C45Node; features: Feature[]; classes: string[] }> = {
  title: 'C4.5',
  defaults,
  fit: async (data, { settings }) => ({
    root: growC45(data, settings),
    features: data.features,
    classes: data.classes,
  }),
  async predict({ root }, x) {
    const probabilities = new Float32Array(x.rowCount * root.counts.length);
    for (let row = 0; row < x.rowCount; row++) addRowProbabilities(root, x, row, 1, probabilities);
    return probabilities;
  },
  async explain({ root, features, classes }, x, row, predictedClass) {
    let conditions: Condition[] = [];
    for (let { split } = root; split;) {
      const branch = findBranch(split, x.columns[split.feature][row]);
      if (branch >= 0) conditions = addCondition(conditions, split, branch);
      split = split.children[branch]?.split;
    }
    const premise = conditions.map((condition) => formatCondition(condition, features)).join(' and ');
    return {
      type: 'rules',
      rules: [{ text: `If ${premise || 'nothing is known'} then ${classes[predictedClass]}`, firingStrength: 1 }],
    };
  },
};

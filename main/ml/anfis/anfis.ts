import { computeSum } from '../../shared/sums.ts';
import { predictInBlocks } from '../block-prediction.ts';
import { countRowsByClass, selectMatrixRows } from '../dataset.ts';
import { subsampleDataset } from '../gradient/descent.ts';
import { ABSENT_CLASS_LOGIT } from '../gradient/layers.ts';
import type { Dataset, Explanation, FitOptions, Learner, Matrix, ReadableRule } from '../learner.ts';
import { countInputs, fitEncoding } from '../preprocess/encoding.ts';
import { invertLevel } from '../preprocess/scaling.ts';
import { applySoftmax } from '../probabilities.ts';
import { formatCondition } from '../trees/c45.ts';
import { createInference, type FuzzySystem, scaleAndEncodeRows } from './inference.ts';
import { buildRuleBase, growInitialPaths, type Premise } from './rule-base.ts';
import { tuneSystem } from './tuning.ts';

interface AnfisModel extends FuzzySystem {
  /** The tuned rules as text, in the order of `premises`. */
  rules: ReadableRule[];
}

const defaults = { rules: 100, epochs: 0, maxRows: 100_000 };
const SMOOTHING = 0.5;
const MAX_EXPLAINED_RULES = 5;

function initializeSystem(data: Dataset, maxRuleCount: number): FuzzySystem {
  const paths = growInitialPaths(data, maxRuleCount);
  const encoding = fitEncoding(data);
  const curves = encoding.flatMap(({ scale }) => ('knots' in scale ? [scale] : []));
  const classSizes = countRowsByClass(data.y, data.classes.length);
  const constants = Float32Array.from(
    paths.flatMap(({ counts }) => {
      const maxCount = Math.max(...counts);
      return counts.map((count, label) =>
        classSizes[label] > 0 ? Math.log((count + SMOOTHING) / (maxCount + SMOOTHING)) : ABSENT_CLASS_LOGIT,
      );
    }),
  );
  const weights = new Float32Array(constants.length * countInputs(encoding));
  return { ...buildRuleBase(paths, curves), encoding, classCount: classSizes.length, constants, weights };
}

/** Each bound is the feature value at which the membership is 0.5. */
function formatPremise(
  { curves, curveIndexes, centres }: FuzzySystem,
  premise: Premise,
  { features }: Dataset,
): string[] {
  const bounds = new Map<number, { feature: number; above?: number; atMost?: number }>();
  for (const [thresholds, side] of [
    [premise.above, 'above'],
    [premise.below, 'atMost'],
  ] as const) {
    for (const index of thresholds) {
      const curve = curves[curveIndexes[index]];
      const value = Number(invertLevel(curve, centres[index]).toPrecision(4));
      bounds.set(curve.feature, { feature: curve.feature, ...bounds.get(curve.feature), [side]: value });
    }
  }
  return [...premise.among, ...bounds.values()].map((condition) => formatCondition(condition, features));
}

function describeRules(system: FuzzySystem, data: Dataset): ReadableRule[] {
  const infer = createInference(system, scaleAndEncodeRows(system, data.x));
  const strengthsByClass = system.premises.map(() => new Float64Array(system.classCount));
  data.y.forEach((label, row) =>
    infer(row).firedRules.forEach(({ rule, strength }) => (strengthsByClass[rule][label] += strength)),
  );
  return system.premises.map((premise, rule) => {
    const totalStrength = computeSum(strengthsByClass[rule]);
    const maxCount = Math.max(...strengthsByClass[rule]);
    return {
      conditions: formatPremise(system, premise, data),
      conclusion: data.classes[strengthsByClass[rule].indexOf(maxCount)],
      support: totalStrength / data.x.rowCount,
      confidence: totalStrength > 0 ? maxCount / totalStrength : 0,
    };
  });
}

async function fit(dataset: Dataset, options: FitOptions): Promise<AnfisModel> {
  const settings = { ...defaults, ...options.settings };
  const data = subsampleDataset(dataset, settings.maxRows, options.seed);
  options.onProgress?.({ stage: 'Growing a C4.5 tree' });
  const system = initializeSystem(data, settings.rules);
  await tuneSystem(system, data, options, settings.epochs);
  return { ...system, rules: describeRules(system, data) };
}

function predict(system: AnfisModel, x: Matrix): Promise<Float32Array> {
  return predictInBlocks(x, system.classCount, (block) => {
    const infer = createInference(system, scaleAndEncodeRows(system, block));
    const scores = new Float32Array(block.rowCount * system.classCount);
    for (let row = 0; row < block.rowCount; row++) scores.set(infer(row).scores, row * system.classCount);
    return applySoftmax(scores, system.classCount);
  });
}

async function explain(system: AnfisModel, x: Matrix, row: number): Promise<Explanation> {
  const { firedRules } = createInference(system, scaleAndEncodeRows(system, selectMatrixRows(x, [row])))(0);
  const strongest = firedRules.sort((a, b) => b.strength - a.strength).slice(0, MAX_EXPLAINED_RULES);
  return {
    type: 'rules',
    rules: strongest.map(({ rule, strength }) => {
      const { conditions, conclusion, confidence } = system.rules[rule];
      const outcome = `${conclusion} (${Math.round(100 * confidence)}% of such training rows)`;
      return { text: `If ${conditions.join(' and ') || 'nothing is known'} then ${outcome}`, firingStrength: strength };
    }),
  };
}

export const anfis: Learner<AnfisModel> = {
  title: 'C4.5 with ANFIS',
  defaults,
  fit,
  predict,
  explain,
  listRules: ({ rules }) => rules.filter(({ support }) => support > 0).sort((a, b) => b.support - a.support),
};

import { Adam } from '../gradient/adam.ts';
import { resolveEpochCount, runGradientDescent } from '../gradient/descent.ts';
import { applyCrossEntropy } from '../gradient/losses.ts';
import type { Dataset, FitOptions } from '../learner.ts';
import { Random } from '../random.ts';
import { getRow } from '../simd/dense.ts';
import { createInference, type FuzzySystem, type Inference, scaleAndEncodeRows } from './inference.ts';

const BATCH_ROWS = 128;
const LEARNING_RATES = { centres: 0.002, logSlopes: 0.03, constants: 0.03, weights: 0.02 };
const PARAMETER_NAMES = Object.keys(LEARNING_RATES) as (keyof typeof LEARNING_RATES)[];
/** Smaller errors are not backpropagated. */
const MIN_ERROR = 1e-4;

type Gradients = Record<keyof typeof LEARNING_RATES, Float32Array>;

function addMembershipGradients(
  system: FuzzySystem,
  gradients: Gradients,
  logits: Float32Array,
  rule: number,
  strengthGradient: number,
): void {
  const { above, below } = system.premises[rule];
  for (const [thresholds, sign] of [
    [above, 1],
    [below, -1],
  ] as const) {
    for (const index of thresholds) {
      const gradient = (strengthGradient * sign) / (1 + Math.exp(sign * logits[index]));
      gradients.centres[index] -= gradient * Math.exp(system.logSlopes[index]);
      gradients.logSlopes[index] += gradient * logits[index];
    }
  }
}

/** Backpropagates one row's errors to the consequents and memberships of the rules that fired. */
function addRowGradients(
  system: FuzzySystem,
  gradients: Gradients,
  inference: Inference,
  input: Float32Array,
  errors: Float32Array,
): void {
  const { logits, firedRules, consequents, scores } = inference;
  const { weights } = gradients;
  for (const { rule, strength } of firedRules) {
    let strengthGradient = 0;
    for (let label = 0, cell = rule * errors.length; label < errors.length; label++, cell++) {
      const error = strength * errors[label];
      if (Math.abs(error) < MIN_ERROR) continue;
      strengthGradient += error * (consequents[cell] - scores[label]);
      gradients.constants[cell] += error;
      for (let index = 0; index < input.length; index++) weights[cell * input.length + index] += error * input[index];
    }
    if (strengthGradient !== 0) addMembershipGradients(system, gradients, logits, rule, strengthGradient);
  }
}

/** Tunes memberships and consequents together, in place, by gradient descent on the cross-entropy. */
export async function tuneSystem(
  system: FuzzySystem,
  data: Dataset,
  options: FitOptions,
  epochs: unknown,
): Promise<void> {
  const rows = scaleAndEncodeRows(system, data.x);
  const optimizers = PARAMETER_NAMES.map((name) => new Adam(system[name]));
  const gradients = Object.fromEntries(
    PARAMETER_NAMES.map((name) => [name, new Float32Array(system[name].length)]),
  ) as Gradients;
  await runGradientDescent({
    ...options,
    rowCount: data.x.rowCount,
    random: new Random(options.seed),
    epochs: resolveEpochCount(epochs, data.x.rowCount, BATCH_ROWS, 2000, 30),
    batchRows: BATCH_ROWS,
    rate: 1,
    step(batch, rate) {
      const infer = createInference(system, rows);
      const total = { loss: 0, correctCount: 0 };
      for (const row of batch) {
        const inference = infer(row);
        const errors = { rowCount: 1, columnCount: system.classCount, values: inference.scores.slice() };
        const { loss, correctCount } = applyCrossEntropy(errors, data.y.subarray(row, row + 1));
        total.loss += loss;
        total.correctCount += correctCount;
        addRowGradients(system, gradients, inference, getRow(rows.inputs, row), errors.values);
      }
      PARAMETER_NAMES.forEach((name, index) => {
        optimizers[index].step(
          gradients[name],
          rate * LEARNING_RATES[name],
          name === 'weights' ? batch.length / data.x.rowCount : 0,
        );
        gradients[name].fill(0);
      });
      return total;
    },
  });
}

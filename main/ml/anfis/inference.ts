import type { Matrix } from '../learner.ts';
import { encodeRows, type Encoding } from '../preprocess/encoding.ts';
import { scaleRows } from '../preprocess/scaling.ts';
import { type DenseMatrix, getRow } from '../simd/dense.ts';
import { createRuleFiring, type Firing, type RuleBase } from './rule-base.ts';

/** A first-order Takagi-Sugeno system: each rule's consequent is a linear score per class. */
export interface FuzzySystem extends RuleBase {
  encoding: Encoding;
  classCount: number;
  /** The consequents, indexed by rule and then class: a constant, and a weight per input. */
  constants: Float32Array;
  weights: Float32Array;
}

export interface PreparedRows {
  x: Matrix;
  levels: DenseMatrix;
  inputs: DenseMatrix;
}

export function scaleAndEncodeRows({ curves, encoding }: FuzzySystem, x: Matrix): PreparedRows {
  return { x, levels: scaleRows(curves, x), inputs: encodeRows(encoding, x) };
}

export interface Inference extends Firing {
  /** Each fired rule's score for each class, and their weighted sum. */
  consequents: Float32Array;
  scores: Float32Array;
}

/** Returns a function that runs all five ANFIS layers on one row. Its result's arrays are reused by the next call. */
export function createInference(system: FuzzySystem, { x, levels, inputs }: PreparedRows): (row: number) => Inference {
  const { classCount, constants, weights } = system;
  const { columnCount, values } = inputs;
  const fireRules = createRuleFiring(system);
  const consequents = new Float32Array(constants.length);
  const scores = new Float32Array(classCount);
  return (row) => {
    const { logits, firedRules } = fireRules(x.columns, getRow(levels, row), row);
    scores.fill(0);
    for (const { rule, strength } of firedRules) {
      for (let label = 0, cell = rule * classCount; label < classCount; label++, cell++) {
        let sum = constants[cell];
        for (let index = 0; index < columnCount; index++)
          sum += weights[cell * columnCount + index] * values[row * columnCount + index];
        consequents[cell] = sum;
        scores[label] += strength * sum;
      }
    }
    return { logits, firedRules, consequents, scores };
  };
}

import { createIndexRange, selectDatasetRows, selectMatrixRows } from '../dataset.ts';
import { argmaxRows } from '../probabilities.ts';
import { createZeroMatrix, type DenseMatrix, getRow } from '../simd/dense.ts';
import { drawPrioritySample } from './candidates.ts';
import { selectInformativeRows } from './informative.ts';
import { REASONS } from './reasons.ts';
import type { QueryChoice, QueryReason, QueryRound, QueryStrategy } from './round.ts';
import {
  computeLeastConfidence,
  computeMarginUncertainty,
  computeNormalizedEntropy,
  type UncertaintyMeasure,
} from './uncertainty.ts';

const MAX_RANKED_ROWS = 40_000;
const COMMITTEE_SIZE = 5;

/** Ties are broken at random, so that they do not favor the first rows of a file. */
function selectMostUncertain(
  round: QueryRound,
  rows: Int32Array,
  predictions: DenseMatrix,
  measureUncertainty: UncertaintyMeasure,
  getReason: (probabilities: Float32Array) => QueryReason,
): QueryChoice[] {
  const uncertainties = Float32Array.from(rows, (_, index) => measureUncertainty(getRow(predictions, index)));
  const order = round.random.shuffle([...rows.keys()]).sort((a, b) => uncertainties[b] - uncertainties[a]);
  return order
    .slice(0, round.size)
    .map((index) => ({ row: rows[index], reason: getReason(getRow(predictions, index)) }));
}

function createUncertaintyStrategy(
  measureUncertainty: UncertaintyMeasure,
  getReason: (probabilities: Float32Array, classes: string[]) => QueryReason,
): QueryStrategy {
  return async (round) => {
    const { pool, labelled, predict } = round;
    if (!predict) return selectInformativeRows(round);
    const { rows } = await round.sampleCandidates(MAX_RANKED_ROWS);
    const predictions = {
      rowCount: rows.length,
      columnCount: labelled.classes.length,
      values: await predict(selectMatrixRows(pool.x, rows)),
    };
    return selectMostUncertain(round, rows, predictions, measureUncertainty, (probabilities) =>
      getReason(probabilities, labelled.classes),
    );
  };
}

/** Query by bagging (Abe and Mamitsuka, 1998): the entropy of the votes of models fitted to resampled labels. */
async function selectByCommittee(round: QueryRound): Promise<QueryChoice[]> {
  const { pool, labelled, random } = round;
  if (!round.predict) return selectInformativeRows(round);
  const { rows } = await round.sampleCandidates(MAX_RANKED_ROWS / COMMITTEE_SIZE);
  const x = selectMatrixRows(pool.x, rows);
  const votes = createZeroMatrix(rows.length, labelled.classes.length);
  for (let member = 0; member < COMMITTEE_SIZE; member++) {
    const predict = await round.fitPredictor(
      selectDatasetRows(
        labelled,
        createIndexRange(labelled.x.rowCount).map(() => random.below(labelled.x.rowCount)),
      ),
    );
    argmaxRows(await predict(x), votes.columnCount).forEach(
      (label, index) => (votes.values[index * votes.columnCount + label] += 1 / COMMITTEE_SIZE),
    );
  }
  return selectMostUncertain(round, rows, votes, computeNormalizedEntropy, (probabilities) =>
    REASONS.disputed(Math.round(COMMITTEE_SIZE * Math.max(...probabilities)), COMMITTEE_SIZE),
  );
}

async function selectAtRandom({ candidates, size, random }: QueryRound): Promise<QueryChoice[]> {
  const { indexes } = drawPrioritySample(candidates.counts, size, random);
  return Array.from(random.shuffle(indexes), (index) => ({ row: candidates.rows[index], reason: REASONS.random() }));
}

/** Each query strategy, with its default model kind. */
export const STRATEGIES = {
  default: { choose: selectInformativeRows, kind: 'ratio-trees' },
  'least-confidence': { choose: createUncertaintyStrategy(computeLeastConfidence, REASONS.unsure), kind: 'forest' },
  margin: { choose: createUncertaintyStrategy(computeMarginUncertainty, REASONS.torn), kind: 'forest' },
  entropy: { choose: createUncertaintyStrategy(computeNormalizedEntropy, REASONS.unsure), kind: 'forest' },
  committee: { choose: selectByCommittee, kind: 'forest' },
  random: { choose: selectAtRandom, kind: 'forest' },
} as const;

export type StrategyName = keyof typeof STRATEGIES;

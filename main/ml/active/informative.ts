import { countRowsByClass, gatherValues, selectMatrixRows } from '../dataset.ts';
import { getRow } from '../simd/dense.ts';
import { ALWAYS_SAMPLED_WEIGHT, drawPrioritySample } from './candidates.ts';
import { FacilityLocation } from './facility-location.ts';
import { projectRows } from './pool.ts';
import { REASONS } from './reasons.ts';
import type { QueryChoice, QueryReason, QueryRound } from './round.ts';
import { computeMarginUncertainty } from './uncertainty.ts';

const MAX_SCORED_ROWS = 8000;
const MAX_COMPARED_ROWS = 1500;
/** With few labels, each must cover a wider neighborhood. */
const NEIGHBOR_COUNTS = { early: 64, later: 16 };
const EARLY_LABEL_COUNT = 100;
const MIN_UTILITY = 1e-3;
/** The weight of a row whose prior score is 1, relative to a row whose prior score is 0. */
const PRIOR_SCORE_WEIGHT = 100;
/** A class with fewer labels than this counts as rare. */
const RARE_CLASS_LABEL_COUNT = 10;
const RARE_CLASS_WEIGHT = 0.3;
/** Every nth selection is the row furthest from any label. The interval is shorter until a model exists. */
const NOVELTY_INTERVALS = { withoutModel: 3, withModel: 20 };

interface RowUtility {
  /** The estimated value of labelling the row. */
  utility: number;
  getReason(rowCount: number): QueryReason;
}

function estimatePriorUtility(priorScore: number): RowUtility {
  return {
    utility: 1 + PRIOR_SCORE_WEIGHT * priorScore,
    getReason: priorScore >= 0.5 ? REASONS.suspected : REASONS.typical,
  };
}

async function estimateUtilities(
  { pool, labelled, predict, priorScores }: QueryRound,
  rows: Int32Array,
): Promise<RowUtility[]> {
  if (!predict) return Array.from(rows, (row) => estimatePriorUtility(priorScores?.[row] || 0));
  const { classes } = labelled;
  const labelDeficits = countRowsByClass(labelled.y, classes.length).map((count) =>
    Math.max(0, 1 - count / RARE_CLASS_LABEL_COUNT),
  );
  const predictions = {
    rowCount: rows.length,
    columnCount: classes.length,
    values: await predict(selectMatrixRows(pool.x, rows)),
  };
  return Array.from(rows, (_, index) => {
    const probabilities = getRow(predictions, index);
    const uncertainty = computeMarginUncertainty(probabilities) ** 3;
    const rarityBonuses = probabilities.map(
      (probability, label) => RARE_CLASS_WEIGHT * probability * labelDeficits[label],
    );
    const rarityBonus = Math.max(...rarityBonuses);
    return {
      utility: MIN_UTILITY + uncertainty + rarityBonus,
      getReason: (count) =>
        rarityBonus > uncertainty
          ? REASONS.rare(probabilities, classes, rarityBonuses.indexOf(rarityBonus))
          : REASONS.torn(probabilities, classes, count),
    };
  });
}

/**
 * The default strategy: selects uncertain rows that represent many others and are far from existing labels and from the
 * rest of the batch. It also favors rare classes, and periodically selects the most novel row.
 */
export async function selectInformativeRows(round: QueryRound): Promise<QueryChoice[]> {
  const { pool, labelled, size, random } = round;
  const scored = await round.sampleCandidates(Math.max(MAX_SCORED_ROWS, size));
  const estimates = await estimateUtilities(round, scored.rows);
  const totalUtilities = scored.counts.map((count, index) => count * estimates[index].utility);
  const samplingWeights = totalUtilities.map((totalUtility, index) =>
    pool.isOutlier[scored.rows[index]] ? ALWAYS_SAMPLED_WEIGHT : totalUtility,
  );
  const { indexes, inverseProbabilities } = drawPrioritySample(
    samplingWeights,
    Math.max(MAX_COMPARED_ROWS, size),
    random,
  );
  const rows = gatherValues(scored.rows, indexes);
  const coverage = new FacilityLocation(
    projectRows(pool, selectMatrixRows(pool.x, rows)),
    projectRows(pool, labelled.x),
    inverseProbabilities.map((inverseProbability, index) => inverseProbability * totalUtilities[indexes[index]]),
    labelled.x.rowCount < EARLY_LABEL_COUNT ? NEIGHBOR_COUNTS.early : NEIGHBOR_COUNTS.later,
  );
  const utilities = Array.from(indexes, (sampleIndex) => estimates[sampleIndex].utility);
  // Before a model exists, novelty favors distant clusters over isolated rows, because labels are scarce.
  const computeNovelty = (index: number): number =>
    round.predict
      ? coverage.getLabelDistance(index)
      : coverage.computeGain(index) * coverage.getLabelDistance(index) ** 3;
  return Array.from({ length: Math.min(size, rows.length) }, (_, position) => {
    const isNoveltyPick =
      (labelled.x.rowCount + position + 1) %
        (round.predict ? NOVELTY_INTERVALS.withModel : NOVELTY_INTERVALS.withoutModel) ===
      0;
    const point = coverage.findBestPoint((index) =>
      isNoveltyPick ? computeNovelty(index) : coverage.computeGain(index) * utilities[index],
    );
    const count = coverage
      .selectPoint(point)
      .reduce((sum, index) => sum + inverseProbabilities[index] * scored.counts[indexes[index]], 0);
    return { row: rows[point], reason: isNoveltyPick ? REASONS.novel() : estimates[indexes[point]].getReason(count) };
  });
}

import type { Dataset, Matrix } from '../learner.ts';
import type { Random } from '../random.ts';
import type { Candidates } from './candidates.ts';
import type { Pool } from './pool.ts';

export type Predict = (x: Matrix) => Promise<Float32Array>;

/** Why a row was chosen. */
export interface QueryReason {
  type: 'typical' | 'suspected' | 'novel' | 'rare' | 'torn' | 'unsure' | 'disputed' | 'random';
  text: string;
}

export interface QueryChoice {
  row: number;
  reason: QueryReason;
}

/** The input of a query strategy. It holds no labels of candidate rows. */
export interface QueryRound {
  pool: Pool;
  labelled: Dataset;
  candidates: Candidates;
  size: number;
  random: Random;
  priorScores?: Float32Array;
  /** Absent until two classes have labels. */
  predict?: Predict;
  /** Fits the round's model kind to `data`. */
  fitPredictor(data: Dataset): Promise<Predict>;
  /** Samples about `limit` candidates, favoring uncertain ones. Returns all of them if there are fewer. */
  sampleCandidates(limit: number): Promise<Candidates>;
}

/** Selects at most `round.size` candidates, best first. */
export type QueryStrategy = (round: QueryRound) => Promise<QueryChoice[]>;

import { computeCurves, type RankingCurves } from '../../../ml/evaluation/curves.ts';
import { Random } from '../../../ml/random.ts';
import { computeMean } from '../../../shared/sums.ts';
import { applyHead, HEAD_DISTANCE_THRESHOLD } from '../siamese/head.ts';
import { computePairAccuracy, computePairDistance, sampleBalancedPairs } from '../siamese/pairs.ts';
import { classifyQueries, createQuerySet, type EmbeddedExample } from './few-shot.ts';
import { stackRows } from './vectors.ts';

/** One category's embeddings, from which episodes are sampled. */
export interface CategorySamples {
  examples: EmbeddedExample['views'][];
  /** If absent, the examples outside an episode's support set are its queries. */
  queries?: Float32Array[];
}

export interface EpisodeConfig {
  ways: number;
  shots: number;
}

export interface FewShotScore extends EpisodeConfig {
  /** Fraction of queries that were classified correctly. */
  accuracy: number;
  /** Same-or-different accuracy on balanced pairs. Null if no two queries share a category. */
  pairAccuracy: number | null;
  curves: Pick<RankingCurves, 'auc' | 'roc'> | null;
}

const MAX_QUERIES_PER_CATEGORY = 10;
const PAIRS_PER_KIND = 300;

/** Returns the categories that have `shots` examples and at least one query. */
export function filterEligibleCategories(categories: CategorySamples[], shots: number): CategorySamples[] {
  return categories.filter(({ examples, queries }) => examples.length >= (queries ? shots : shots + 1));
}

function sampleEpisode(
  categories: CategorySamples[],
  { ways, shots }: EpisodeConfig,
  random: Random,
): { supportExamples: EmbeddedExample[]; queryExamples: EmbeddedExample[] } {
  const supportExamples: EmbeddedExample[] = [];
  const queryExamples: EmbeddedExample[] = [];
  const episodeCategories = random.shuffle(filterEligibleCategories(categories, shots)).slice(0, ways);
  episodeCategories.forEach((category, label) => {
    const examples = random.shuffle([...category.examples]);
    const queries = category.queries
      ? random.shuffle([...category.queries])
      : examples.slice(shots).map(([image]) => image);
    supportExamples.push(...examples.slice(0, shots).map((views) => ({ label, views })));
    queryExamples.push(...queries.slice(0, MAX_QUERIES_PER_CATEGORY).map((image) => ({ label, views: [image] })));
  });
  return { supportExamples, queryExamples };
}

/**
 * N-way K-shot scores, averaged over random episodes that each train a head. If `distanceThreshold` is set, the
 * embeddings come from a Siamese network, and pairs are judged on their distances directly.
 */
export function evaluateEpisodes(
  categories: CategorySamples[],
  config: EpisodeConfig,
  { episodeCount, distanceThreshold }: { episodeCount: number; distanceThreshold?: number },
): FewShotScore {
  const random = new Random(config.ways, config.shots);
  const classAccuracies: number[] = [];
  const pairAccuracies: number[] = [];
  const pairScores: number[] = [];
  const pairLabels: boolean[] = [];
  for (let episode = 0; episode < episodeCount; episode++) {
    const { supportExamples, queryExamples } = sampleEpisode(categories, config, random);
    const queries = queryExamples.map(({ views }) => views[0]);
    const labels = queryExamples.map(({ label }) => label);
    const { predictions, head } = classifyQueries(supportExamples, createQuerySet(queries));
    classAccuracies.push(computeMean(predictions.map(({ label }, index) => Number(label === labels[index]))));
    const pairs = sampleBalancedPairs(labels, PAIRS_PER_KIND, random);
    const pairEmbeddings = distanceThreshold === undefined ? applyHead(head, queries) : stackRows(queries);
    if (pairs.length > 0)
      pairAccuracies.push(computePairAccuracy(pairEmbeddings, pairs, distanceThreshold ?? HEAD_DISTANCE_THRESHOLD));
    pairScores.push(...pairs.map((pair) => -computePairDistance(pairEmbeddings, pair)));
    pairLabels.push(...pairs.map((pair) => pair.isSameCategory));
  }
  const curves = computeCurves(Float32Array.from(pairScores), (index) => pairLabels[index]);
  return {
    ...config,
    accuracy: computeMean(classAccuracies),
    pairAccuracy: curves && computeMean(pairAccuracies),
    curves: curves && { auc: curves.auc, roc: curves.roc },
  };
}

import { appendContextFeatures } from '../../main/detection/training/context/context-features.ts';
import { CONTEXT_FEATURES } from '../../main/detection/training/context/host-time-slots.ts';
import { createPool } from '../../main/ml/active/pool.ts';
import { buildQueue } from '../../main/ml/active/queue.ts';
import { replayLabelling } from '../../main/ml/active/replay.ts';
import { createIndexRange, selectDatasetRows } from '../../main/ml/dataset.ts';
import { Random } from '../../main/ml/random.ts';
import { computeAccuracy } from '../support/datasets.ts';
import { loadRealExamples, splitSeventyThirty } from '../support/real-examples.ts';
import { computeMeanPercent, measureSeconds, runPeerTask } from './learners-peers.ts';

const SEEDS = [1, 2, 3];
const BUDGETS = [50, 100, 250, 500, 1000];

async function computeLearningCurve([train, test], seed, options = {}) {
  const rounds = replayLabelling(createPool(train.features, train.x), train.classes, (row) => train.y[row], test.x, {
    budget: 500,
    seed,
    ...options,
  });
  const points = {};
  for await (const { queriedRows, probabilities } of rounds)
    points[queriedRows.length] = computeAccuracy(probabilities, test);
  return points;
}

function addContextFeatures(dataset) {
  return {
    ...dataset,
    features: [...dataset.features, ...CONTEXT_FEATURES],
    x: appendContextFeatures(dataset.x, dataset.traffic),
  };
}

async function compareStrategies(name, target) {
  const { data, ownColumns } = await loadRealExamples(name, target);
  const curves = {};
  for (const seed of SEEDS) {
    const split = splitSeventyThirty(data, seed);
    const { margin, random } = runPeerTask('labelling', split, ownColumns, seed);
    const curvesByTitle = {
      'scikit-learn, random': random,
      'scikit-learn, margin': margin,
      "Nightjar's model, random": await computeLearningCurve(split, seed, {
        strategy: 'random',
        kind: 'ratio-trees',
        batch: 50,
      }),
      'Nightjar, no host context': await computeLearningCurve(split, seed),
    };
    if (name === 'darknet') curvesByTitle['Nightjar'] = await computeLearningCurve(split.map(addContextFeatures), seed);
    for (const [title, points] of Object.entries(curvesByTitle)) (curves[title] ??= []).push(points);
  }
  const averageCurves = (runs) =>
    BUDGETS.filter((labelCount) => labelCount in runs[0]).map((labelCount) => [
      labelCount,
      computeMeanPercent(runs.map((points) => points[labelCount])),
    ]);
  console.log(`${name}: accuracy by number of labels, random 70/30 splits, seeds ${SEEDS}`);
  console.table(
    Object.fromEntries(Object.entries(curves).map(([title, runs]) => [title, Object.fromEntries(averageCurves(runs))])),
  );
}

/** Resamples the darknet rows, with slightly scaled timings so that no two rows are duplicates. */
async function measureQueueLatency() {
  const { data } = await loadRealExamples('darknet', 'Category');
  const random = new Random(1);
  const large = selectDatasetRows(
    data,
    createIndexRange(1_002_000).map(() => random.below(data.x.rowCount)),
  );
  const scaleFactors = Float32Array.from(large.y, () => 1 + random.next() / 10);
  const timingColumns = large.x.columns.filter((_, feature) => /duration|gap|IAT/i.test(data.features[feature].name));
  for (const column of timingColumns) column.forEach((value, row) => (column[row] = value * scaleFactors[row]));
  const poolResult = await measureSeconds(() => createPool(large.features, large.x));
  const labelledRows = createIndexRange(2000);
  const roundSeconds = [];
  for (const seed of SEEDS) {
    roundSeconds.push(
      (
        await measureSeconds(() =>
          buildQueue(poolResult.result, selectDatasetRows(large, labelledRows), {
            size: 50,
            seed,
            excludedRows: labelledRows,
          }),
        )
      ).seconds,
    );
  }
  const distinctCount = new Set(poolResult.result.firstDuplicate).size;
  console.log(`1M unlabelled rows (${distinctCount} distinct) of ${large.features.length} features, and 2,000 labels`);
  console.log(
    `Opening the pool, once: ${poolResult.seconds} s. Retraining and reordering: ${roundSeconds.join(' s, ')} s.`,
  );
}

await measureQueueLatency();
await compareStrategies('tor-categories', 'label');
await compareStrategies('unsw-nb15', 'attack_cat');
await compareStrategies('darknet', 'Category');

import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { evaluateEpisodes } from '../../../../main/features/images/recognition/episodes.ts';
import { classifyQueries, createQuerySet } from '../../../../main/features/images/recognition/few-shot.ts';
import { fitSubspace } from '../../../../main/features/images/recognition/subspace.ts';
import { computeTsne } from '../../../../main/features/images/recognition/tsne.ts';
import { AUGMENTATIONS } from '../../../../main/features/images/siamese/augment.ts';
import { applyHead, HEAD_DISTANCE_THRESHOLD, trainHead } from '../../../../main/features/images/siamese/head.ts';
import {
  computeContrastiveLoss,
  computePairAccuracy,
  sampleBalancedPairs,
} from '../../../../main/features/images/siamese/pairs.ts';
import { Random } from '../../../../main/ml/random.ts';

/**
 * Gaussian clusters around each label's unit vector. Axes 12 to 15 carry only noise, with standard deviation
 * `nuisanceNoise`.
 */
function sampleClusters(labels: number[], seed: number, { noise = 0.1, nuisanceNoise = noise } = {}) {
  const random = new Random(seed);
  return labels.map((label) =>
    Float32Array.from(
      { length: 16 },
      (_, axis) => Number(axis === label) + (axis < 12 ? noise : nuisanceNoise) * random.normal(),
    ),
  );
}
const createCyclicLabels = (count: number, categoryCount: number) =>
  Array.from({ length: count }, (_, index) => index % categoryCount);
const createExamples = (labels: number[], ...rest) =>
  sampleClusters(labels, ...rest).map((view, index) => ({ label: labels[index], views: [view] }));
const computeAccuracy = (predictions, labels: number[]) =>
  predictions.filter(({ label }, index) => label === labels[index]).length / labels.length;

test('half of the sampled pairs share a category, for any class imbalance', async () => {
  const property = fc.property(fc.array(fc.nat(5)), fc.nat(), (extraLabels, seed) => {
    const labels = [0, 0, 1, ...extraLabels];
    const pairs = sampleBalancedPairs(labels, 20, new Random(seed));
    expect(pairs.filter(({ isSameCategory }) => isSameCategory)).toHaveLength(20);
    expect(
      pairs.filter(({ a, b, isSameCategory }) => a !== b && isSameCategory === (labels[a] === labels[b])),
    ).toHaveLength(40);
  });
  await fc.assert(property);
});

test('the contrastive loss and its gradients match a worked example', () => {
  // Distances of 5 for the same pair, and of 1 and 5 against a margin of 3: (25 + 4 + 0) / 3.
  const points = { rowCount: 3, columnCount: 2, values: Float32Array.of(0, 0, 3, 4, 0, 1) };
  const pairs = [
    { a: 0, b: 1, isSameCategory: true },
    { a: 0, b: 2, isSameCategory: false },
    { a: 0, b: 1, isSameCategory: false },
  ];
  const { loss, gradients } = computeContrastiveLoss(points, pairs, 3);
  expect([loss, ...gradients.values]).toEqual([29, -6, -4, 6, 8, 0, -4].map((thirds) => expect.closeTo(thirds / 3, 5)));
});

test('each of the six augmentations applies its transform', () => {
  const ramp = Uint8Array.from(
    { length: 3 * 20 * 20 },
    (_, index) => [10 * (Math.floor(index / 3) % 20), 10 * Math.floor(index / 60), 128][index % 3],
  );
  const applyAugmentation = (name) => AUGMENTATIONS[name](ramp, 20, new Random(3));
  const getPixel = (pixels, x, y) => [...pixels.subarray(3 * (20 * y + x), 3 * (20 * y + x + 1))];
  const measureSlope = (pixels, channel) =>
    (getPixel(pixels, 15, 10)[channel] - getPixel(pixels, 5, 10)[channel]) / 100;
  expect([getPixel(applyAugmentation('flipAcross'), 2, 3), getPixel(applyAugmentation('flipDown'), 2, 3)]).toEqual([
    [170, 30, 128],
    [20, 160, 128],
  ]);
  expect(measureSlope(applyAugmentation('crop'), 0)).toSatisfy((fraction) => fraction >= 0.54 && fraction <= 0.71);
  expect(Math.abs(measureSlope(applyAugmentation('rotate'), 1))).toSatisfy((sine) => sine > 0 && sine <= 0.51);
  expect(Math.log(applyAugmentation('gamma')[2] / 255) / Math.log(128 / 255)).toSatisfy(
    (gamma) => gamma >= 2 && gamma <= 3.05,
  );
  expect(new Set(applyAugmentation('noise').filter((_, index) => index % 3 === 2)).size).toBeGreaterThan(20);
});

test('the head learns to ignore non-discriminative dimensions', () => {
  const labels = createCyclicLabels(60, 4);
  const queryLabels = createCyclicLabels(80, 4);
  const examples = sampleClusters(labels, 1, { nuisanceNoise: 1 });
  const queries = sampleClusters(queryLabels, 2, { nuisanceNoise: 1 });
  const space = fitSubspace(examples, []);
  const evaluateHead = (head) =>
    computePairAccuracy(
      applyHead(head, queries),
      sampleBalancedPairs(queryLabels, 300, new Random(1)),
      HEAD_DISTANCE_THRESHOLD,
    );
  expect(evaluateHead(space)).toBeLessThan(0.7);
  expect(evaluateHead(trainHead(space, examples, labels))).toBeGreaterThan(0.9);
});

test('classifies a new category from one example, without retraining the head', () => {
  const { head } = classifyQueries(createExamples(createCyclicLabels(15, 3), 1), createQuerySet([]));
  const queryLabels = createCyclicLabels(40, 4);
  const { predictions } = classifyQueries(
    createExamples([...createCyclicLabels(15, 3), 3], 1),
    createQuerySet(sampleClusters(queryLabels, 2)),
    { head },
  );
  expect(computeAccuracy(predictions, queryLabels)).toBe(1);
});

test('self-training on the query set is more accurate than classifying each query alone', () => {
  const examples = createExamples(createCyclicLabels(5, 5), 1, { noise: 0.27 });
  const queryLabels = createCyclicLabels(100, 5);
  const queries = sampleClusters(queryLabels, 2, { noise: 0.27 });
  const individualPredictions = queries.flatMap(
    (query) => classifyQueries(examples, createQuerySet([query])).predictions,
  );
  expect(computeAccuracy(classifyQueries(examples, createQuerySet(queries)).predictions, queryLabels)).toBeGreaterThan(
    computeAccuracy(individualPredictions, queryLabels) + 0.05,
  );
});

test('a large imbalanced query set retains its order and its rare category', () => {
  const queryLabels = Array.from({ length: 4500 }, (_, index) => (index % 100 === 7 ? 2 : Number(index % 10 === 0)));
  expect(
    computeAccuracy(
      classifyQueries(createExamples(createCyclicLabels(9, 3), 1), createQuerySet(sampleClusters(queryLabels, 2)))
        .predictions,
      queryLabels,
    ),
  ).toBe(1);
});

test('scores are in [0, 1] for any examples and queries, including identical ones', async () => {
  const vectorArbitrary = fc
    .array(fc.nat(1), { minLength: 4, maxLength: 4 })
    .map((values) => Float32Array.from(values));
  const property = fc.property(
    fc.array(vectorArbitrary, { minLength: 1 }),
    fc.array(vectorArbitrary),
    fc.integer({ min: 1, max: 3 }),
    (exampleVectors, queries, ways) => {
      const { predictions } = classifyQueries(
        exampleVectors.map((view, index) => ({ label: index % ways, views: [view] })),
        createQuerySet(queries),
      );
      expect(predictions.filter(({ score }) => score >= 0 && score <= 1)).toHaveLength(queries.length);
    },
  );
  await fc.assert(property, { numRuns: 40 });
});

test('scores are perfect for distinct categories, and at chance for one that is split in four', () => {
  const createCategories = (getLabel) =>
    [0, 1, 2, 3].map((index) => ({
      examples: sampleClusters(Array(15).fill(getLabel(index)), index).map((view) => [view]),
    }));
  const [distinct, split] = [(index) => index, () => 0].map((getLabel) =>
    evaluateEpisodes(createCategories(getLabel), { ways: 4, shots: 5 }, { episodeCount: 5 }),
  );
  expect([distinct.accuracy, distinct.pairAccuracy, distinct.curves.auc]).toEqual([
    1,
    expect.closeTo(1, 1),
    expect.closeTo(1, 1),
  ]);
  expect([split.accuracy < 0.4, split.pairAccuracy, split.curves.auc]).toEqual([
    true,
    expect.closeTo(0.5, 1),
    expect.closeTo(0.5, 0.8),
  ]);
});

test("each t-SNE point's nearest neighbour is in the same cluster", () => {
  const labels = createCyclicLabels(120, 6);
  const points = computeTsne(sampleClusters(labels, 1));
  const nearestLabels = points.map(([x, y], pointIndex) => {
    const distances = points.map(([u, v], other) => (other === pointIndex ? Infinity : Math.hypot(x - u, y - v)));
    return labels[distances.indexOf(Math.min(...distances))];
  });
  expect(nearestLabels).toEqual(labels);
});

import { predictInBlocks } from './block-prediction.ts';
import { selectDatasetRows, selectMatrixRows } from './dataset.ts';
import { createStratifiedFolds, type Fold } from './folds.ts';
import type { Layer } from './gradient/layers.ts';
import { fitLogistic, perceptron, predictWithLayers } from './gradient/logistic.ts';
import { svm } from './gradient/svm.ts';
import type { Dataset, FitOptions, Learner, Matrix, Settings } from './learner.ts';
import { createZeroMatrix, type DenseMatrix } from './simd/dense.ts';
import { runInParallel } from './threads/pool.ts';
import { toSharedArray } from './threads/shared-arrays.ts';
import { forest } from './trees/forest.ts';

interface StackingModel {
  classCount: number;
  /** For each fold, each member's fitted state. */
  folds: unknown[][];
  metaLearner: Layer[];
}

const defaults = { folds: 10 };

// The fold models are averaged, so each can be smaller than a standalone model.
const MEMBERS: { learner: Learner; settings: Settings }[] = [
  { learner: forest, settings: {} },
  { learner: svm, settings: { penalty: 1, landmarks: 192, maxRows: 20_000 } },
  { learner: perceptron, settings: { maxRows: 50_000 } },
];

/** Concatenates the members' probabilities. Square roots help the meta-learner separate small probabilities from 0. */
function buildMetaFeatures(probabilities: Float32Array[], rowCount: number, classCount: number): DenseMatrix {
  const metaFeatures = createZeroMatrix(rowCount, MEMBERS.length * classCount);
  probabilities.forEach((memberProbabilities, member) => {
    memberProbabilities.forEach((probability, cell) => {
      metaFeatures.values[
        Math.floor(cell / classCount) * metaFeatures.columnCount + member * classCount + (cell % classCount)
      ] = Math.sqrt(probability);
    });
  });
  return metaFeatures;
}

function predictWithMembers(states: unknown[], x: Matrix): Promise<Float32Array[]> {
  return Promise.all(MEMBERS.map(({ learner }, member) => learner.predict(states[member], x)));
}

interface FoldJob {
  data: Dataset;
  folds: Fold[];
  seed: number;
}

/** Thread task. Each part fits the members without one fold, and predicts that fold. */
export function fitFold({
  data,
  folds,
  seed,
}: FoldJob): (fold: number) => Promise<{ states: unknown[]; heldOut: DenseMatrix }> {
  return async (fold) => {
    const { train, test } = folds[fold];
    const trainingData = selectDatasetRows(data, train);
    const states: unknown[] = [];
    for (const { learner, settings } of MEMBERS)
      states.push(await learner.fit(trainingData, { seed: seed + fold, settings }));
    return {
      states,
      heldOut: buildMetaFeatures(
        await predictWithMembers(states, selectMatrixRows(data.x, test)),
        test.length,
        data.classes.length,
      ),
    };
  };
}

async function fit(dataset: Dataset, options: FitOptions): Promise<StackingModel> {
  const { seed, signal, onProgress } = options;
  const data = { ...dataset, x: { ...dataset.x, columns: dataset.x.columns.map(toSharedArray) } };
  const folds = createStratifiedFolds(data, Number(options.settings?.folds ?? defaults.folds), seed);
  if (folds.length === 0) throw new Error('Stacking needs at least two rows and two folds');
  const onPart = (fraction: number): void => onProgress?.({ stage: 'Training the members, fold by fold', fraction });
  const fitted = await runInParallel('fitFold', fitFold, { data, folds, seed }, folds.length, { signal, onPart });
  const metaFeatures = createZeroMatrix(data.x.rowCount, fitted[0].heldOut.columnCount);
  fitted.forEach(({ heldOut: { columnCount, values } }, fold) => {
    folds[fold].test.forEach((row, index) =>
      metaFeatures.values.set(values.subarray(index * columnCount, (index + 1) * columnCount), row * columnCount),
    );
  });
  const metaLearner = await fitLogistic(metaFeatures, data, options);
  return { classCount: data.classes.length, folds: fitted.map(({ states }) => states), metaLearner };
}

function predict({ classCount, folds, metaLearner }: StackingModel, x: Matrix): Promise<Float32Array> {
  return predictInBlocks(x, classCount, async (block) => {
    const means = MEMBERS.map(() => new Float32Array(block.rowCount * classCount));
    for (const states of folds) {
      (await predictWithMembers(states, block)).forEach((memberProbabilities, member) => {
        memberProbabilities.forEach((probability, cell) => (means[member][cell] += probability / folds.length));
      });
    }
    return predictWithLayers(metaLearner, buildMetaFeatures(means, block.rowCount, classCount));
  });
}

export const stacking: Learner<StackingModel> = {
  title: 'Stacking ensemble',
  defaults,
  containsTrainingRows: true,
  fit,
  predict,
};

import { countRowsByClass, selectDatasetRows, selectMatrixRows } from '../dataset.ts';
import { createStratifiedFolds } from '../folds.ts';
import type { Dataset, FitOptions } from '../learner.ts';
import { argmaxRows } from '../probabilities.ts';
import { forest } from '../trees/forest.ts';

export interface SuspectLabel {
  /** An index into the labelled dataset. */
  labelledIndex: number;
  /** The class predicted from the other labels, and its probability. */
  predictedClass: number;
  probability: number;
}

const FOLD_COUNT = 5;
const MIN_PROBABILITY = 0.8;
/** Classes with fewer labels are not checked, because their predictions are unreliable. */
const MIN_CLASS_SIZE = 5;

/** Finds labels that cross-validated forest predictions contradict, most confident prediction first. */
export async function findSuspectLabels(data: Dataset, { seed, signal }: FitOptions): Promise<SuspectLabel[]> {
  const classCount = data.classes.length;
  const classSizes = countRowsByClass(data.y, classCount);
  const suspects: SuspectLabel[] = [];
  for (const { train, test } of createStratifiedFolds(data, FOLD_COUNT, seed)) {
    const state = await forest.fit(selectDatasetRows(data, train), { seed, signal, settings: { trees: 50 } });
    const probabilities = await forest.predict(state, selectMatrixRows(data.x, test));
    argmaxRows(probabilities, classCount).forEach((predictedClass, index) => {
      const label = data.y[test[index]];
      const probability = probabilities[index * classCount + predictedClass];
      if (predictedClass !== label && probability >= MIN_PROBABILITY && classSizes[label] >= MIN_CLASS_SIZE) {
        suspects.push({ labelledIndex: test[index], predictedClass, probability });
      }
    });
  }
  return suspects.sort((a, b) => b.probability - a.probability);
}

import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import type { EpochMetrics, JobContext } from '../../platform/job-context.ts';
import { createIndexRange, partitionByClass, selectDatasetRows } from '../dataset.ts';
import type { Dataset } from '../learner.ts';
import { Random } from '../random.ts';

export interface TrainingSchedule {
  epochs: number;
  batchRows: number;
  /** The peak learning rate, which then follows a cosine decay. */
  rate: number;
}

/** Sums over a batch's rows. */
export interface BatchScore {
  loss: number;
  correctCount: number;
}

interface DescentOptions extends TrainingSchedule, JobContext {
  rowCount: number;
  random: Random;
  step(batch: Int32Array, rate: number): BatchScore | Promise<BatchScore>;
  /** Returns validation metrics, which are reported with each epoch's. */
  validate?(): Promise<Pick<EpochMetrics, 'validationLoss' | 'validationAccuracy'>>;
}

const WARM_UP_FRACTION = 0.05;
const STEPS_BETWEEN_YIELDS = 8;

/** Passes shuffled mini-batches to `step`, reports each epoch's loss and accuracy, and throws if `signal` aborts. */
export async function runGradientDescent(options: DescentOptions): Promise<void> {
  const { rowCount, epochs, random, signal, onProgress } = options;
  const order = createIndexRange(rowCount);
  const batchCount = Math.ceil(rowCount / options.batchRows);
  for (let epoch = 1, stepCount = 0; epoch <= epochs; epoch++) {
    random.shuffle(order);
    const metrics: EpochMetrics = { epoch, loss: 0, accuracy: 0 };
    for (let batch = 0; batch < batchCount; batch++, stepCount++) {
      if (stepCount % STEPS_BETWEEN_YIELDS === 0) await yieldToEventLoop();
      signal?.throwIfAborted();
      const progress = (stepCount + 0.5) / (epochs * batchCount);
      const rate = options.rate * Math.min(progress / WARM_UP_FRACTION, (1 + Math.cos(Math.PI * progress)) / 2);
      // Batches are equal in size, because a final batch of one or two rows would destabilize batch normalization.
      const batchRows = order.subarray(
        Math.floor((batch * rowCount) / batchCount),
        Math.floor(((batch + 1) * rowCount) / batchCount),
      );
      const { loss, correctCount } = await options.step(batchRows, rate);
      metrics.loss += loss / rowCount;
      metrics.accuracy += correctCount / rowCount;
    }
    onProgress?.({
      stage: 'Training',
      fraction: epoch / epochs,
      epochMetrics: { ...metrics, ...(await options.validate?.()) },
    });
  }
}

/**
 * Returns `requestedEpochs` or, if it is 0, the epochs that give about `targetStepCount` batches, from 4 to
 * `maxEpochs`.
 */
export function resolveEpochCount(
  requestedEpochs: unknown,
  rowCount: number,
  batchRows: number,
  targetStepCount: number,
  maxEpochs: number,
): number {
  return (
    Math.ceil(Number(requestedEpochs)) ||
    Math.min(maxEpochs, Math.max(4, Math.round(targetStepCount / Math.ceil(rowCount / batchRows))))
  );
}

const MIN_ROWS_PER_CLASS = 200;

/** Returns a stratified sample of about `limit` rows, with up to `MIN_ROWS_PER_CLASS` rows of every class. */
export function subsampleDataset(data: Dataset, limit: number, seed: number): Dataset {
  if (data.x.rowCount <= limit) return data;
  const random = new Random(seed);
  const sampledRows = partitionByClass(data.y, data.classes.length).flatMap((rows) =>
    random.shuffle(rows).slice(0, Math.max(MIN_ROWS_PER_CLASS, (rows.length * limit) / data.x.rowCount)),
  );
  return selectDatasetRows(data, Int32Array.from(sampledRows).sort());
}

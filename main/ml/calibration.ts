import { normalizeRows } from './probabilities.ts';

/** Maps each probability p to (p + floor) ** power, before normalization. It preserves the order of a row's classes. */
export interface Calibration {
  power: number;
  floor: number;
}

const POWERS = [1, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.15, 1.3, 1.5, 1.75, 2, 2.5, 3, 4];
const FLOORS = [1e-6, 1e-4, 1e-3, 1e-2, 0.05];
const MAX_SAMPLE_SIZE = 4000;

export function applyCalibration(
  probabilities: Float32Array,
  classCount: number,
  { power, floor }: Calibration,
): Float32Array {
  const result = probabilities.map((probability) => (probability + floor) ** power);
  return normalizeRows(result, classCount);
}

/** Temperature scaling (Guo et al., 2017): minimizes the log loss of held-out `probabilities` by grid search. */
export function fitCalibration(probabilities: Float32Array, y: Uint16Array): Calibration {
  const classCount = probabilities.length / y.length;
  const step = Math.ceil(y.length / MAX_SAMPLE_SIZE);
  const labels = y.filter((_, row) => row % step === 0);
  const sample = probabilities.filter((_, index) => Math.floor(index / classCount) % step === 0);
  const computeLoss = (calibration: Calibration): number => {
    const calibratedSample = applyCalibration(sample, classCount, calibration);
    // One pseudo-observation with a uniform label keeps error-free predictions from being calibrated to certainty.
    const priorLoss =
      calibratedSample.reduce((sum, probability) => sum - Math.log(probability), 0) / calibratedSample.length;
    return labels.reduce((sum, label, row) => sum - Math.log(calibratedSample[row * classCount + label]), priorLoss);
  };
  const grid = FLOORS.flatMap((floor) => POWERS.map((power) => ({ power, floor })));
  const losses = grid.map(computeLoss);
  return grid[losses.indexOf(Math.min(...losses))];
}

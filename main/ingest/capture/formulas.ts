// CICFlowMeter's features as its current build computes them, quirks included, so that a feature has the same meaning
// in a capture and in a CICFlowMeter CSV file.
import { PSH, URG } from './datagram.ts';
import * as field from './statistics.ts';
import type { Statistics } from './statistics.ts';

/** `fwd` and `bwd` are the offsets in `state` of each direction's fields. */
export type Formula = (state: Statistics, fwd: number, bwd: number) => number;
type SeriesStatistic = (state: Statistics, series: number) => number;

const divideOrZero = (dividend: number, divisor: number): number => (divisor === 0 ? 0 : dividend / divisor);
const floorDivide = (dividend: number, divisor: number): number => Math.floor(divideOrZero(dividend, divisor));

const getCount: SeriesStatistic = (state, series) => state[series + field.COUNT];
const getMin: SeriesStatistic = (state, series) => state[series + field.MIN];
const getMax: SeriesStatistic = (state, series) => state[series + field.MAX];
const getSum: SeriesStatistic = (state, series) =>
  state[series + field.SUM] + getCount(state, series) * state[series + field.ORIGIN];
const getMean: SeriesStatistic = (state, series) => divideOrZero(getSum(state, series), getCount(state, series));
const sumSquaredDeviations: SeriesStatistic = (state, series) =>
  Math.max(0, state[series + field.SQUARES] - divideOrZero(state[series + field.SUM] ** 2, getCount(state, series)));
const getStd: SeriesStatistic = (state, series) =>
  Math.sqrt(sumSquaredDeviations(state, series) / Math.max(1, getCount(state, series) - 1));

const getDuration = (state: Statistics): number => state[field.LAST_TIME] - state[field.START_TIME];
const getPayloadBytes = (state: Statistics): number =>
  getSum(state, field.LENGTHS) + getSum(state, field.SIDE_SIZE + field.LENGTHS);
const computeRate = (state: Statistics, dividend: number, zeroDurationValue: number): number =>
  getDuration(state) === 0 ? zeroDurationValue : dividend / (getDuration(state) / 1e6);

// CICFlowMeter counts the first packet twice in the length statistics of both directions combined.
const getLengthMean = (state: Statistics): number =>
  (getPayloadBytes(state) + state[field.FIRST_LENGTH]) / (field.getPacketCount(state) + 1);

const getLengthVariance: Formula = (state, fwd, bwd) => {
  const mean = getLengthMean(state);
  const sumSquaresAboutMean = (series: number): number =>
    sumSquaredDeviations(state, series) + getCount(state, series) * (getMean(state, series) - mean) ** 2;
  const firstPacketTerm = (state[field.FIRST_LENGTH] - mean) ** 2;
  return (
    (sumSquaresAboutMean(fwd + field.LENGTHS) + sumSquaresAboutMean(bwd + field.LENGTHS) + firstPacketTerm) /
    field.getPacketCount(state)
  );
};

function createSeriesFormulas(
  prefix: string,
  selectSeries: (fwd: number, bwd: number) => number,
): Record<string, Formula> {
  return {
    [`${prefix}_mean`]: (state, fwd, bwd) => getMean(state, selectSeries(fwd, bwd)),
    [`${prefix}_std`]: (state, fwd, bwd) => getStd(state, selectSeries(fwd, bwd)),
    [`${prefix}_max`]: (state, fwd, bwd) => getMax(state, selectSeries(fwd, bwd)),
    [`${prefix}_min`]: (state, fwd, bwd) => getMin(state, selectSeries(fwd, bwd)),
  };
}

function createDirectionFormulas(
  name: string,
  selectSide: (fwd: number, bwd: number) => number,
): Record<string, Formula> {
  const selectLengths = (fwd: number, bwd: number): number => selectSide(fwd, bwd) + field.LENGTHS;
  const selectGaps = (fwd: number, bwd: number): number => selectSide(fwd, bwd) + field.SIDE_GAPS;
  return {
    ...createSeriesFormulas(`${name}_len`, selectLengths),
    ...createSeriesFormulas(`${name}_iat`, selectGaps),
    [`${name}_packets`]: (state, fwd, bwd) => getCount(state, selectLengths(fwd, bwd)),
    [`${name}_payload`]: (state, fwd, bwd) => getSum(state, selectLengths(fwd, bwd)),
    [`${name}_iat_total`]: (state, fwd, bwd) => getSum(state, selectGaps(fwd, bwd)),
    [`${name}_header_bytes`]: (state, fwd, bwd) => state[selectSide(fwd, bwd) + field.HEADER_BYTES],
    [`${name}_packet_rate`]: (state, fwd, bwd) => computeRate(state, getCount(state, selectLengths(fwd, bwd)), 0),
    [`${name}_segment_mean`]: (state, fwd, bwd) => getMean(state, selectLengths(fwd, bwd)),
    [`${name}_subflow_packets`]: (state, fwd, bwd) =>
      floorDivide(getCount(state, selectLengths(fwd, bwd)), state[field.PAUSE_COUNT]),
    [`${name}_subflow_bytes`]: (state, fwd, bwd) =>
      floorDivide(getSum(state, selectLengths(fwd, bwd)), state[field.PAUSE_COUNT]),
  };
}

const FLAG_NAMES = ['fin', 'syn', 'rst', 'psh', 'ack', 'urg', 'ece', 'cwr'];
const returnZero: Formula = () => 0;

/** Keyed by the names in the feature catalogue. */
export const FORMULAS: Record<string, Formula> = {
  ...createDirectionFormulas('fwd', (fwd) => fwd),
  ...createDirectionFormulas('bwd', (_, bwd) => bwd),
  ...createSeriesFormulas('iat', () => field.GAPS),
  ...createSeriesFormulas('active', () => field.ACTIVE),
  ...createSeriesFormulas('idle', () => field.IDLE),
  ...Object.fromEntries(
    FLAG_NAMES.map((name, bit): [string, Formula] => [`${name}_count`, (state) => state[field.FLAG_COUNTS + bit]]),
  ),
  flow_duration: getDuration,
  payload_rate: (state) => computeRate(state, getPayloadBytes(state), NaN),
  packet_rate: (state) => computeRate(state, field.getPacketCount(state), NaN),
  len_min: (state, fwd, bwd) =>
    Math.min(
      getCount(state, fwd + field.LENGTHS) > 0 ? getMin(state, fwd + field.LENGTHS) : Infinity,
      getCount(state, bwd + field.LENGTHS) > 0 ? getMin(state, bwd + field.LENGTHS) : Infinity,
    ),
  len_max: (state, fwd, bwd) => Math.max(getMax(state, fwd + field.LENGTHS), getMax(state, bwd + field.LENGTHS)),
  len_mean: getLengthMean,
  len_variance: getLengthVariance,
  len_std: (state, fwd, bwd) => Math.sqrt(getLengthVariance(state, fwd, bwd)),
  packet_size_mean: (state) => (getPayloadBytes(state) + state[field.FIRST_LENGTH]) / field.getPacketCount(state),
  down_up_ratio: (state, fwd, bwd) =>
    floorDivide(getCount(state, bwd + field.LENGTHS), getCount(state, fwd + field.LENGTHS)),
  fwd_psh: (state) => (state[field.FIRST_FLAGS] & PSH ? 1 : 0),
  fwd_urg: (state) => (state[field.FIRST_FLAGS] & URG ? 1 : 0),
  bwd_psh: returnZero,
  bwd_urg: returnZero,
  // CICFlowMeter reports the bulks of both directions as backward.
  fwd_bulk_bytes: returnZero,
  fwd_bulk_packets: returnZero,
  fwd_bulk_rate: returnZero,
  bwd_bulk_bytes: (state) => floorDivide(state[field.BULK_BYTES], state[field.BULK_COUNT]),
  bwd_bulk_packets: (state) => floorDivide(state[field.BULK_PACKETS], state[field.BULK_COUNT]),
  bwd_bulk_rate: (state) => floorDivide(state[field.BULK_BYTES], state[field.BULK_TIME] / 1e6),
  fwd_init_window: (state, fwd) => state[fwd + field.FIRST_WINDOW],
  bwd_init_window: (state, _, bwd) => state[bwd + field.LAST_WINDOW],
  fwd_data_packets: (state, fwd) => state[fwd + field.DATA_PACKETS],
  fwd_header_min: (state, fwd) => state[fwd + field.HEADER_MIN],
};

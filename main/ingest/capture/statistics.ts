// Running state for CICFlowMeter's 76 features, in a plain array of doubles, which is cheap to allocate.
import type { LoggedPacket } from './packet-log.ts';

export type Statistics = number[];

// Fields of a series. Sums are relative to the first value (ORIGIN), which keeps the variance numerically stable
// without a division.
export const COUNT = 0;
export const ORIGIN = 1;
export const SUM = 2;
export const SQUARES = 3;
export const MIN = 4;
export const MAX = 5;
const SERIES_SIZE = 6;

// Fields of each side.
export const LENGTHS = 0;
export const SIDE_GAPS = SERIES_SIZE;
const SIDE_LAST_TIME = 2 * SERIES_SIZE;
export const HEADER_BYTES = SIDE_LAST_TIME + 1;
export const HEADER_MIN = SIDE_LAST_TIME + 2;
export const DATA_PACKETS = SIDE_LAST_TIME + 3;
export const FIRST_WINDOW = SIDE_LAST_TIME + 4;
export const LAST_WINDOW = SIDE_LAST_TIME + 5;
export const SIDE_SIZE = SIDE_LAST_TIME + 6;

// Fields of the whole flow.
export const GAPS = 2 * SIDE_SIZE;
export const ACTIVE = GAPS + SERIES_SIZE;
export const IDLE = ACTIVE + SERIES_SIZE;
/** Eight counters, in TCP flag bit order. */
export const FLAG_COUNTS = IDLE + SERIES_SIZE;
export const START_TIME = FLAG_COUNTS + 8;
export const LAST_TIME = START_TIME + 1;
export const FIRST_LENGTH = START_TIME + 2;
export const FIRST_FLAGS = START_TIME + 3;
export const FIRST_SIDE = START_TIME + 4;
export const PAUSE_COUNT = START_TIME + 5;
export const BULK_COUNT = START_TIME + 6;
export const BULK_PACKETS = START_TIME + 7;
export const BULK_BYTES = START_TIME + 8;
export const BULK_TIME = START_TIME + 9;
const ACTIVE_SINCE = START_TIME + 10;
const RUN_PACKETS = START_TIME + 11;
const RUN_BYTES = START_TIME + 12;
const RUN_START = START_TIME + 13;
const RUN_LAST = START_TIME + 14;

const PAUSE_THRESHOLD_US = 1e6;
const IDLE_THRESHOLD_US = 5e6;
const MIN_BULK_PACKETS = 4;

/** The NaN makes V8 store every element as a double from the start. */
const INITIAL_STATE = Array.from({ length: RUN_LAST + 1 }, (_, index) => (index === START_TIME ? NaN : 0));

export function getPacketCount(state: Statistics): number {
  return state[LENGTHS + COUNT] + state[SIDE_SIZE + LENGTHS + COUNT];
}

function addSample(state: Statistics, series: number, value: number): void {
  if (state[series + COUNT]++ === 0) {
    state[series + ORIGIN] = state[series + MIN] = state[series + MAX] = value;
    return;
  }
  const deviation = value - state[series + ORIGIN];
  state[series + SUM] += deviation;
  state[series + SQUARES] += deviation * deviation;
  if (value < state[series + MIN]) state[series + MIN] = value;
  if (value > state[series + MAX]) state[series + MAX] = value;
}

function addGap(state: Statistics, time: number): void {
  const gap = time - state[LAST_TIME];
  addSample(state, GAPS, gap);
  if (gap > PAUSE_THRESHOLD_US) state[PAUSE_COUNT]++;
  if (gap > IDLE_THRESHOLD_US) {
    if (state[LAST_TIME] > state[ACTIVE_SINCE]) addSample(state, ACTIVE, state[LAST_TIME] - state[ACTIVE_SINCE]);
    addSample(state, IDLE, gap);
    state[ACTIVE_SINCE] = time;
  }
}

/** A bulk is a run of packets with payload, from either side, without a pause. */
function addToBulk(state: Statistics, time: number, length: number): void {
  if (state[RUN_PACKETS] === 0 || time - state[RUN_LAST] > PAUSE_THRESHOLD_US) {
    state[RUN_PACKETS] = state[RUN_BYTES] = 0;
    state[RUN_START] = time;
  }
  state[RUN_BYTES] += length;
  const runPacketCount = ++state[RUN_PACKETS];
  if (runPacketCount >= MIN_BULK_PACKETS) {
    const isBulkStart = runPacketCount === MIN_BULK_PACKETS;
    if (isBulkStart) state[BULK_COUNT]++;
    state[BULK_PACKETS] += isBulkStart ? runPacketCount : 1;
    state[BULK_BYTES] += isBulkStart ? state[RUN_BYTES] : length;
    state[BULK_TIME] += time - state[isBulkStart ? RUN_START : RUN_LAST];
  }
  state[RUN_LAST] = time;
}

function accumulatePacket(state: Statistics, packet: LoggedPacket): void {
  const { time, length, headerLength, window } = packet;
  const sideOffset = packet.side * SIDE_SIZE;
  if (state[sideOffset + LENGTHS + COUNT] === 0) {
    state[sideOffset + FIRST_WINDOW] = window;
    state[sideOffset + HEADER_MIN] = headerLength;
  } else {
    addSample(state, sideOffset + SIDE_GAPS, time - state[sideOffset + SIDE_LAST_TIME]);
    if (headerLength < state[sideOffset + HEADER_MIN]) state[sideOffset + HEADER_MIN] = headerLength;
  }
  addSample(state, sideOffset + LENGTHS, length);
  state[sideOffset + HEADER_BYTES] += headerLength;
  state[sideOffset + LAST_WINDOW] = window;
  state[sideOffset + SIDE_LAST_TIME] = state[LAST_TIME] = time;
  for (let flags = packet.flags; flags !== 0; flags &= flags - 1)
    state[FLAG_COUNTS + 31 - Math.clz32(flags & -flags)]++;
  if (length > 0) addToBulk(state, time, length);
}

export function createStatistics(firstPacket: LoggedPacket): Statistics {
  const state = INITIAL_STATE.slice();
  state[START_TIME] = state[ACTIVE_SINCE] = firstPacket.time;
  state[FIRST_LENGTH] = firstPacket.length;
  state[FIRST_FLAGS] = firstPacket.flags;
  state[FIRST_SIDE] = firstPacket.side;
  accumulatePacket(state, firstPacket);
  return state;
}

export function addPacket(state: Statistics, packet: LoggedPacket): void {
  addGap(state, packet.time);
  if (packet.length > 0) state[packet.side * SIDE_SIZE + DATA_PACKETS]++;
  accumulatePacket(state, packet);
}

import { createGroupedFolds, type Fold } from '../../ml/folds.ts';
import type { Matrix } from '../../ml/learner.ts';
import { NEIGHBOURHOODS } from './context/pooling.ts';
import { buildHostTimeline, SLOT_SECONDS } from './context/timeline.ts';
import type { Traffic } from './context/traffic.ts';
import type { Examples } from './stage.ts';

/** Each row's cross-validation group, and a description of the grouping. */
interface Grouping {
  by: string;
  groups: Int32Array;
}

/** The longest block that gives enough groups is taken. */
const BLOCK_MINUTES = [60, 10, 2];
const MIN_GROUPS = 10;

function hashRows({ rowCount, columns }: Matrix): Float64Array {
  const high = new Int32Array(rowCount);
  const low = new Int32Array(rowCount);
  for (const column of columns) {
    const bits = new Int32Array(column.buffer, column.byteOffset, rowCount);
    for (let row = 0; row < rowCount; row++) {
      high[row] = Math.imul(high[row] ^ (high[row] >>> 15) ^ bits[row], 0x85ebca6b) + 1;
      low[row] = Math.imul((low[row] ^ (low[row] >>> 13)) + (bits[row] ^ (bits[row] >>> 16)), 0xc2b2ae35) + 1;
    }
  }
  return new Float64Array(high).map((hash, row) => (hash >>> 11) * 2 ** 32 + (low[row] >>> 0));
}

/** For each row, the first row with the same features. */
function findFirstDuplicates(x: Matrix): Int32Array {
  const firsts = new Map<number, number>();
  return Int32Array.from(hashRows(x), (hash, row) => firsts.get(hash) ?? (firsts.set(hash, row), row));
}

function listHostTimeGroupings(traffic: Traffic): Grouping[] {
  const { hosts } = buildHostTimeline(traffic);
  return BLOCK_MINUTES.map((minutes) => {
    const groups = new Int32Array(traffic.src.length).fill(-1);
    let group = -1;
    for (const { rows, slots } of hosts) {
      const blocks = slots.map((slot) => Math.floor((slot * SLOT_SECONDS) / (minutes * 60)));
      rows.forEach((row, index) => (groups[row] = blocks[index] === blocks[index - 1] ? group : ++group));
    }
    return { by: `hosts and ${minutes}-minute blocks`, groups };
  });
}

/** Assigns ungrouped rows one group for each set of duplicates. */
function fillMissingGroups({ by, groups }: Grouping, x: Matrix): Grouping {
  if (!groups.includes(-1)) return { by, groups };
  const firstDuplicates = findFirstDuplicates(x);
  return { by, groups: groups.map((group, row) => (group < 0 ? ~firstDuplicates[row] : group)) };
}

/** The strictest grouping that the table allows: the named one, hosts and time blocks, connections, or duplicates. */
export function selectGrouping(x: Matrix, traffic: Traffic | undefined, named?: Grouping): Grouping {
  if (named) return fillMissingGroups(named, x);
  const candidates = traffic && [
    ...listHostTimeGroupings(traffic),
    { by: 'connections', groups: NEIGHBOURHOODS.connection(traffic).cells },
  ];
  const grouping = candidates?.find(({ groups }) => groups.some((group) => group >= MIN_GROUPS - 1));
  return fillMissingGroups(grouping ?? { by: 'distinct rows', groups: new Int32Array(x.rowCount).fill(-1) }, x);
}

/**
 * Group-wise folds whose training rows include no duplicate of a test row. If that would remove most training rows, the
 * duplicates are inherent in the data and are kept.
 */
export function createGroupCvFolds(examples: Examples, groups: Int32Array, foldCount: number, seed: number): Fold[] {
  const firstDuplicates = findFirstDuplicates(examples.x);
  return createGroupedFolds(examples, groups, foldCount, seed).map(({ train, test }) => {
    const tested = new Uint8Array(firstDuplicates.length);
    for (const row of test) tested[firstDuplicates[row]] = 1;
    const deduplicated = train.filter((row) => !tested[firstDuplicates[row]]);
    return { train: deduplicated.length >= train.length / 2 ? deduplicated : train, test };
  });
}

import type { Matrix } from '../learner.ts';

/** Two independent 32-bit hashes per row. The probability of any collision in 10 million rows is 1 in 400,000. */
function hashRows({ rowCount, columns }: Matrix): [Int32Array, Int32Array] {
  const firstHashes = new Int32Array(rowCount);
  const secondHashes = new Int32Array(rowCount);
  for (const column of columns) {
    const bits = new Int32Array(column.buffer, column.byteOffset, rowCount);
    for (let row = 0; row < rowCount; row++) {
      // Hash all NaNs alike, and 0 and -0 alike.
      const word = column[row] ? bits[row] : -Number(column[row] !== 0);
      const a = Math.imul(firstHashes[row] ^ word, 0x9e3779b1);
      const b = Math.imul(secondHashes[row] + (word ^ (word >>> 16)), 0x85ebca6b);
      firstHashes[row] = a ^ (a >>> 15);
      secondHashes[row] = b ^ (b >>> 13);
    }
  }
  return [firstHashes, secondHashes];
}

/** For each row, the first row that equals it in every feature, which may be itself. */
export function findFirstDuplicates(x: Matrix): Int32Array {
  const [firstHashes, secondHashes] = hashRows(x);
  const mask = 2 ** Math.ceil(Math.log2(2 * x.rowCount + 1)) - 1;
  const slots = new Int32Array(mask + 1).fill(-1);
  return firstHashes.map((hash, row) => {
    for (let slot = hash & mask; ; slot = (slot + 1) & mask) {
      if (slots[slot] < 0) slots[slot] = row;
      const other = slots[slot];
      if (firstHashes[other] === hash && secondHashes[other] === secondHashes[row]) return other;
    }
  });
}

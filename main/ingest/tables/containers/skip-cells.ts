const LF = 10;
const CR = 13;
const BYTE_BROADCAST = 0x01010101;
const LOW_BITS = 0x7f7f7f7f;

/** Returns a mask with the top bit set in each byte of `word` that is zero. */
function maskZeroBytes(word: number): number {
  return ~(((word & LOW_BITS) + LOW_BITS) | word | LOW_BITS);
}

/**
 * Returns the offset of the line's end if, from `start`, it has exactly `expectedCellCount` cells and no quote;
 * otherwise -1. It scans four bytes at a time, so the unread columns of a wide table cost little.
 */
export function skipUnquotedCells(
  bytes: DataView,
  start: number,
  separator: number,
  quote: number,
  expectedCellCount: number,
): number {
  const separators = Math.imul(separator, BYTE_BROADCAST);
  const quotes = Math.imul(quote, BYTE_BROADCAST);
  const length = bytes.byteLength;
  let cellCount = 1;
  let offset = start;
  for (; offset + 4 <= length; offset += 4) {
    const word = bytes.getInt32(offset, true);
    if (
      maskZeroBytes(word ^ (LF * BYTE_BROADCAST)) |
      maskZeroBytes(word ^ (CR * BYTE_BROADCAST)) |
      maskZeroBytes(word ^ quotes)
    )
      break;
    cellCount += Math.imul(maskZeroBytes(word ^ separators) >>> 7, BYTE_BROADCAST) >>> 24;
  }
  for (; offset < length; offset++) {
    const byte = bytes.getUint8(offset);
    if (byte === LF || byte === CR) return cellCount === expectedCellCount ? offset : -1;
    if (byte === quote) break;
    if (byte === separator) cellCount++;
  }
  return -1;
}

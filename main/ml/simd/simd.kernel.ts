// AssemblyScript. The caller owns the memory and passes byte offsets into it; nothing is allocated here.

/**
 * out = a × b, in tiles of 4 × 8. `a` may have any strides, so transposing it is free. Edge tiles read and write past
 * the matrices: the caller adds padding, and each row's last tile is computed first, so that its overflow is
 * overwritten.
 */
export function multiply(
  a: usize,
  rowStride: usize,
  innerStride: usize,
  b: usize,
  out: usize,
  rowCount: i32,
  innerSize: i32,
  columnCount: i32,
): void {
  const rowBytes: usize = columnCount << 2;
  for (let row = 0; row < rowCount; row += 4) {
    for (let column = (columnCount - 1) & ~7; column >= 0; column -= 8) {
      let left = a + rowStride * row;
      let right = b + (column << 2);
      let low0 = f32x4.splat(0);
      let low1 = low0;
      let low2 = low0;
      let low3 = low0;
      let high0 = low0;
      let high1 = low0;
      let high2 = low0;
      let high3 = low0;
      for (let step = 0; step < innerSize; step++, left += innerStride, right += rowBytes) {
        const low = v128.load(right);
        const high = v128.load(right, 16);
        let factor = v128.load32_splat(left);
        low0 = addProduct(low0, factor, low);
        high0 = addProduct(high0, factor, high);
        factor = v128.load32_splat(left + rowStride);
        low1 = addProduct(low1, factor, low);
        high1 = addProduct(high1, factor, high);
        factor = v128.load32_splat(left + 2 * rowStride);
        low2 = addProduct(low2, factor, low);
        high2 = addProduct(high2, factor, high);
        factor = v128.load32_splat(left + 3 * rowStride);
        low3 = addProduct(low3, factor, low);
        high3 = addProduct(high3, factor, high);
      }
      const tile = out + rowBytes * row + (column << 2);
      storeEight(tile, low0, high0);
      storeEight(tile + rowBytes, low1, high1);
      storeEight(tile + 2 * rowBytes, low2, high2);
      storeEight(tile + 3 * rowBytes, low3, high3);
    }
  }
}

function addProduct(sum: v128, a: v128, b: v128): v128 {
  return f32x4.add(sum, f32x4.mul(a, b));
}

function storeEight(offset: usize, low: v128, high: v128): void {
  v128.store(offset, low);
  v128.store(offset, high, 16);
}

// The k-d tree that `neighbor-search.ts` writes. A node is four integers, then its bounding box: minima, then maxima.
const LEFT: usize = 0;
const RIGHT: usize = 4;
const FIRST_BLOCK: usize = 8;
const LAST_BLOCK: usize = 12;
const BOX: usize = 16;
// A block is 16 row numbers (-1 for none), then 16 values of each feature in turn.
const BLOCK_LINE: usize = 64;

let query: usize = 0;
let caps: usize = 0;
let featureBytes: usize = 0;
let boxBytes: usize = 0;
/**
 * A max-heap of the nearest rows so far. An entry is a distance's bits above a row number, so entries compare as
 * integers.
 */
let heap: usize = 0;
let heapSize: i32 = 0;
let worstDistance: f32 = 0;

/** Finds the `count` rows nearest to the query by Manhattan distance, with each feature's term limited to its cap. */
export function nearest(
  root: usize,
  featureCount: i32,
  queryOffset: usize,
  capsOffset: usize,
  results: usize,
  count: i32,
): void {
  query = queryOffset;
  caps = capsOffset;
  featureBytes = featureCount << 2;
  boxBytes = (featureBytes + 15) & ~15;
  heap = results;
  heapSize = count;
  worstDistance = Infinity;
  for (let index = 0; index < count; index++) store<u64>(heap + (index << 3), packHeapEntry(Infinity, 0));
  visitNode(root, 0);
  while (--heapSize > 0) {
    const last = load<u64>(heap + (heapSize << 3));
    store<u64>(heap + (heapSize << 3), load<u64>(heap));
    replaceWorst(last);
  }
}

function packHeapEntry(distance: f32, row: u32): u64 {
  return (u64(reinterpret<u32>(distance)) << 32) | u64(row);
}

function replaceWorst(value: u64): void {
  let index = 0;
  for (let child = 1; child < heapSize; child = 2 * index + 1) {
    const pair = heap + (child << 3);
    child += i32(child + 1 < heapSize) & i32(load<u64>(pair, 8) > load<u64>(pair));
    const larger = load<u64>(heap + (child << 3));
    if (larger <= value) break;
    store<u64>(heap + (index << 3), larger);
    index = child;
  }
  store<u64>(heap + (index << 3), value);
  worstDistance = load<f32>(heap, 4);
}

function visitNode(node: usize, bound: f32): void {
  if (bound >= worstDistance) return;
  const left = load<usize>(node, LEFT);
  if (left === 0) {
    const last = load<usize>(node, LAST_BLOCK);
    const blockBytes = BLOCK_LINE + (featureBytes << 4);
    for (let block = load<usize>(node, FIRST_BLOCK); block <= last && bound < worstDistance; block += blockBytes)
      scanBlock(block);
    return;
  }
  const right = load<usize>(node, RIGHT);
  const toLeft = computeBoxDistance(left + BOX);
  const toRight = computeBoxDistance(right + BOX);
  visitNode(toLeft <= toRight ? left : right, min(toLeft, toRight));
  visitNode(toLeft <= toRight ? right : left, max(toLeft, toRight));
}

function computeBoxDistance(box: usize): f32 {
  let sum = f32x4.splat(0);
  for (let offset: usize = 0; offset < boxBytes; offset += 16) {
    const value = v128.load(query + offset);
    const closest = f32x4.pmin(f32x4.pmax(value, v128.load(box + offset)), v128.load(box + boxBytes + offset));
    sum = addCappedDistance(sum, closest, value, v128.load(caps + offset));
  }
  return (
    f32x4.extract_lane(sum, 0) + f32x4.extract_lane(sum, 1) + f32x4.extract_lane(sum, 2) + f32x4.extract_lane(sum, 3)
  );
}

function addCappedDistance(sum: v128, a: v128, b: v128, cap: v128): v128 {
  return f32x4.add(sum, f32x4.pmin(f32x4.abs(f32x4.sub(a, b)), cap));
}

function scanBlock(block: usize): void {
  let sum0 = f32x4.splat(0);
  let sum1 = sum0;
  let sum2 = sum0;
  let sum3 = sum0;
  let line = block + BLOCK_LINE;
  for (let offset: usize = 0; offset < featureBytes; offset += 4, line += BLOCK_LINE) {
    const value = v128.load32_splat(query + offset);
    const cap = v128.load32_splat(caps + offset);
    sum0 = addCappedDistance(sum0, v128.load(line), value, cap);
    sum1 = addCappedDistance(sum1, v128.load(line, 16), value, cap);
    sum2 = addCappedDistance(sum2, v128.load(line, 32), value, cap);
    sum3 = addCappedDistance(sum3, v128.load(line, 48), value, cap);
  }
  if (!v128.any_true(f32x4.lt(f32x4.pmin(f32x4.pmin(sum0, sum1), f32x4.pmin(sum2, sum3)), f32x4.splat(worstDistance))))
    return;
  pushFourCandidates(sum0, block);
  pushFourCandidates(sum1, block + 16);
  pushFourCandidates(sum2, block + 32);
  pushFourCandidates(sum3, block + 48);
}

function pushFourCandidates(distances: v128, rows: usize): void {
  pushCandidate(f32x4.extract_lane(distances, 0), load<i32>(rows));
  pushCandidate(f32x4.extract_lane(distances, 1), load<i32>(rows, 4));
  pushCandidate(f32x4.extract_lane(distances, 2), load<i32>(rows, 8));
  pushCandidate(f32x4.extract_lane(distances, 3), load<i32>(rows, 12));
}

function pushCandidate(distance: f32, row: i32): void {
  if (distance < worstDistance && row >= 0) replaceWorst(packHeapEntry(distance, row));
}

/** Returns views of one reused array, to reduce garbage collection. Each view is valid until the next call. */
export function createScratchAllocator<Values extends Uint8Array | Int32Array | Uint32Array | Float64Array>(
  ArrayType: new (length: number) => Values,
): (length: number) => Values {
  let shared = new ArrayType(0);
  return (length) => (shared.length < length ? (shared = new ArrayType(length)) : shared).subarray(0, length) as Values;
}

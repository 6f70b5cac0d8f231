interface ArrayType<Values> {
  new (buffer: SharedArrayBuffer): Values;
  BYTES_PER_ELEMENT: number;
}

/** A zeroed array that threads read and write without copying. */
export function createSharedArray<Values>(type: ArrayType<Values>, length: number): Values {
  return new type(new SharedArrayBuffer(length * type.BYTES_PER_ELEMENT));
}

/** Returns `values` if it is in shared memory, and otherwise a shared copy. */
export function toSharedArray<Values extends ArrayBufferView>(values: Values): Values {
  if (values.buffer instanceof SharedArrayBuffer) return values;
  const buffer = new SharedArrayBuffer(values.byteLength);
  new Uint8Array(buffer).set(new Uint8Array(values.buffer, values.byteOffset, values.byteLength));
  return new (values.constructor as ArrayType<Values>)(buffer);
}

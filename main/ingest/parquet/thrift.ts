/** A struct is its fields by id. A number is an i32, a bigint an i64; a list is never empty. */
export type ThriftStruct = { [id: number]: ThriftValue | undefined };
type ThriftValue = number | bigint | string | Uint8Array | ThriftValue[] | ThriftStruct;

function appendVarint(output: number[], value: number): number[] {
  let rest = value;
  for (; rest >= 0x80; rest = Math.floor(rest / 0x80)) output.push((rest % 0x80) | 0x80);
  output.push(rest);
  return output;
}

export function encodeVarint(value: number): number[] {
  return appendVarint([], value);
}

function getCompactType(value: ThriftValue): number {
  if (typeof value === 'number') return 5;
  if (typeof value === 'bigint') return 6;
  if (typeof value === 'string' || value instanceof Uint8Array) return 8;
  return Array.isArray(value) ? 9 : 12;
}

function appendStruct(output: number[], struct: ThriftStruct): void {
  let previousId = 0;
  for (const key in struct) {
    const id = Number(key);
    const field = struct[id];
    if (field === undefined) continue;
    output.push(((id - previousId) << 4) | getCompactType(field));
    appendValue(output, field);
    previousId = id;
  }
  output.push(0);
}

function appendValue(output: number[], value: ThriftValue): void {
  // Parquet's numbers are never negative, so their zigzag form is their double.
  if (typeof value === 'number' || typeof value === 'bigint') appendVarint(output, Number(value) * 2);
  else if (typeof value === 'string') appendValue(output, Buffer.from(value));
  else if (value instanceof Uint8Array) {
    appendVarint(output, value.length);
    for (const byte of value) output.push(byte);
  } else if (Array.isArray(value)) {
    output.push((Math.min(value.length, 15) << 4) | getCompactType(value[0]));
    if (value.length >= 15) appendVarint(output, value.length);
    for (const item of value) appendValue(output, item);
  } else appendStruct(output, value);
}

/** Thrift's compact protocol, as far as Parquet's metadata needs it: no field is more than 15 after the one before. */
export function encodeThrift(struct: ThriftStruct): Buffer {
  const output: number[] = [];
  appendStruct(output, struct);
  return Buffer.from(output);
}

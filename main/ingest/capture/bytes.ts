// Buffer's read methods validate their arguments, which is too slow per packet field. Big-endian unless stated.

export function readU16(data: Uint8Array, offset: number): number {
  return (data[offset] << 8) | data[offset + 1];
}

export function readU24(data: Uint8Array, offset: number): number {
  return (data[offset] << 16) | readU16(data, offset + 1);
}

export function readI32(data: Uint8Array, offset: number): number {
  return (data[offset] << 24) | (data[offset + 1] << 16) | (data[offset + 2] << 8) | data[offset + 3];
}

export function readU16WithEndian(littleEndian: boolean, data: Uint8Array, offset: number): number {
  return littleEndian ? data[offset] | (data[offset + 1] << 8) : readU16(data, offset);
}

export function readU32WithEndian(littleEndian: boolean, data: Uint8Array, offset: number): number {
  if (!littleEndian) return readI32(data, offset) >>> 0;
  return (data[offset] | (data[offset + 1] << 8) | (data[offset + 2] << 16) | (data[offset + 3] << 24)) >>> 0;
}

export function alignTo4Bytes(length: number): number {
  return (length + 3) & ~3;
}

/** Mixes a 32-bit word into a fast, non-cryptographic hash. */
export function mixHash(hash: number, word: number): number {
  hash = Math.imul(hash ^ word, 0x9e3779b1);
  return hash ^ (hash >>> 15);
}

export function hashBytes(hash: number, data: Buffer, offset: number, end: number): number {
  for (; offset + 4 <= end; offset += 4) hash = mixHash(hash, readI32(data, offset));
  for (; offset < end; offset++) hash = mixHash(hash, data[offset]);
  return hash;
}

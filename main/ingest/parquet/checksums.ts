// DuckDB verifies no checksum, and a corrupt uncompressed page decodes to other values without an error. The encoder
// therefore stores its own checksums, where other readers ignore them.
import { createHash } from 'node:crypto';

export const FOOTER_CHECKSUM_MARKER: Buffer = Buffer.from('nightjar.footer:');
export const FOOTER_CHECKSUM_BYTES: number = FOOTER_CHECKSUM_MARKER.length + 8;

/** The checksum of a column chunk, which is stored in the chunk's key-value metadata. */
export function computeChunkChecksum(physicalType: number, buffers: Buffer[]): string {
  const hash = createHash('sha256').update(String(physicalType));
  for (const buffer of buffers) hash.update(buffer);
  return hash.digest('hex').slice(0, 16);
}

/** The marker and checksum that are stored between the last column chunk and the footer. */
export function encodeFooterChecksum(footer: Buffer): Buffer {
  return Buffer.concat([FOOTER_CHECKSUM_MARKER, createHash('sha256').update(footer).digest()], FOOTER_CHECKSUM_BYTES);
}

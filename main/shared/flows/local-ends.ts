import { type FlowBatch, getText } from './batch.ts';

const isTrue = (value: unknown): boolean =>
  value === true || (typeof value === 'string' && value !== 'F' && /^(?:t|true|1)$/i.test(value));

/** The `local_ends` value for a log's two flags, such as Zeek's `local_orig` and `local_resp`. */
export function parseLocalEnds(sourceFlag: unknown, destinationFlag: unknown): 'src' | 'dst' | 'both' | null {
  if (isTrue(sourceFlag)) return isTrue(destinationFlag) ? 'both' : 'src';
  return isTrue(destinationFlag) ? 'dst' : null;
}

/** Adds to `addresses` each endpoint that the `local_ends` column of `batch` reports as local. */
export function collectLocalAddresses({ length, texts }: FlowBatch, addresses: Set<string>): void {
  if (!texts.local_ends) return;
  for (const end of ['src', 'dst']) {
    const column = texts[`${end}_ip`];
    if (!column) continue;
    const isLocal = new Uint8Array(column.values.length);
    for (let row = 0; row < length; row++) {
      const ends = getText(texts.local_ends, row);
      if ((ends === end || ends === 'both') && column.codes[row] >= 0) isLocal[column.codes[row]] = 1;
    }
    for (const [code, address] of column.values.entries()) if (isLocal[code]) addresses.add(address);
  }
}

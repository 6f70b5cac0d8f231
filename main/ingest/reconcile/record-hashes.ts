// Finds the few records that may belong to one conversation, at a cost of 8 bytes per record.
import { concatArrays } from '../../ml/dataset.ts';
import { countBelow } from '../../shared/binary-search.ts';
import type { FlowBatch, TextColumn } from '../../shared/flows/batch.ts';

export type RecordKind = 'capture' | 'log';

/** The kinds of record that a source with this `IngestStats.format` holds. Tables and NetFlow have none. */
export function listRecordKinds(format: string): RecordKind[] {
  const formats = format.split(' + ');
  return [
    ...(formats.some((name) => name.startsWith('pcap')) ? ['capture' as const] : []),
    ...(formats.some((name) => /^(Zeek|Suricata)/.test(name)) ? ['log' as const] : []),
  ];
}

/** Null for a record that cannot be reconciled. Only the packet meter counts SYN flags. */
export function getRecordKind({ numbers, texts }: FlowBatch, row: number): RecordKind | null {
  const hasText = (column: TextColumn | undefined): boolean => column !== undefined && column.codes[row] >= 0;
  if (!hasText(texts.src_ip) || !hasText(texts.dst_ip) || !Number.isFinite(numbers.start?.[row])) return null;
  if (Number.isFinite(numbers.syn_count?.[row])) return 'capture';
  return hasText(texts.record_id) ? 'log' : null;
}

/** FNV-1a. */
function hashText(text: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return hash;
}

function createTextHasher(column: TextColumn | undefined): (row: number) => number {
  const hashes = new Int32Array(column?.values.map(hashText) ?? []);
  return (row) => (column ? hashes[column.codes[row]] : 0);
}

function mixHash(hash: number, value: number): number {
  const product = Math.imul(hash ^ value, 0x9e3779b1);
  return Math.imul(product ^ (product >>> 15), 0x85ebca6b);
}

/** A 52-bit hash of each record's endpoints, in either order, and of a log record's id. NaN if it has no kind. */
export function hashRecords(batch: FlowBatch): Float64Array {
  const { src_port: sourcePorts, dst_port: destinationPorts } = batch.numbers;
  const hashSource = createTextHasher(batch.texts.src_ip);
  const hashDestination = createTextHasher(batch.texts.dst_ip);
  const hashId = createTextHasher(batch.texts.record_id);
  const hashes = new Float64Array(batch.length).fill(NaN);
  for (let row = 0; row < batch.length; row++) {
    const kind = getRecordKind(batch, row);
    if (!kind) continue;
    const source = mixHash(hashSource(row), sourcePorts?.[row] ?? 0);
    const destination = mixHash(hashDestination(row), destinationPorts?.[row] ?? 0);
    const idHash = kind === 'log' ? hashId(row) : 0;
    hashes[row] = ((source + destination) >>> 0) * 2 ** 20 + (mixHash(source ^ destination, idHash) >>> 12);
  }
  return hashes;
}

export interface HashedSource {
  kinds: RecordKind[];
  /** One array for each batch. */
  hashes: Float64Array[];
}

function sortHashes(arrays: Float64Array[]): Float64Array {
  // With the empty array the result is always a copy, which can be sorted in place.
  const all = concatArrays<Float64Array>([new Float64Array(), ...arrays]);
  // NaN sorts last.
  return all.sort().subarray(0, all.findLastIndex((hash) => !Number.isNaN(hash)) + 1);
}

/** The hashes of the records that are being read. */
export class HashIndex {
  readonly #sorted: Float64Array;

  constructor(sources: HashedSource[]) {
    this.#sorted = sortHashes(
      sources.flatMap(({ kinds, hashes }) => {
        if (!kinds.includes('capture')) return hashes;
        // The meter has already decided that one capture's flows with equal endpoints are different conversations.
        return sortHashes(hashes).filter((hash, index, sorted) => hash !== sorted[index - 1]);
      }),
    );
  }

  has(hash: number): boolean {
    return this.#sorted[countBelow(this.#sorted, hash)] === hash;
  }

  findDuplicates(): Set<number> {
    const duplicates = new Set<number>();
    const sorted = this.#sorted;
    for (let index = 1; index < sorted.length; index++)
      if (sorted[index] === sorted[index - 1]) duplicates.add(sorted[index]);
    return duplicates;
  }
}

export function findRowsByHash(hashes: Float64Array, expected: Pick<Set<number>, 'has'>): number[] {
  const rows: number[] = [];
  for (let row = 0; row < hashes.length; row++) if (expected.has(hashes[row])) rows.push(row);
  return rows;
}

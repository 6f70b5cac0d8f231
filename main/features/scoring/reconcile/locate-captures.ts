import type { Source } from '../../../ingest/reader.ts';
import { listSourceSpans, spansCaptures } from '../../../ingest/reconcile/remeter.ts';
import { computeFileSha256 } from '../../../platform/sha256.ts';
import type { Database } from '../../../storage/database.ts';
import { listSources } from '../../../storage/sources.ts';
import type { Change } from './plan-changes.ts';
import type { StagedSource } from './request.ts';

/** Earlier captures are read again up to this size, plus that of the added ones. */
const MIN_REREAD_BYTES = 1 << 28;
/** For one conversation, so that a long-lived flow does not make each import read all earlier ones. */
const MAX_REREAD_FILES = 16;

/** The added captures, and the stored ones that hold parts of the changed flows and are unchanged on disk. */
export async function locateCaptures(
  db: Database,
  changes: Change[],
  added: StagedSource[],
): Promise<Map<number, Source>> {
  const captures = new Map(added.map(({ id, source }) => [id, source]));
  const sourceIdSets = changes
    .filter(({ records }) => spansCaptures(records))
    .map(({ records }) => new Set(listSourceSpans(records).map(({ sourceId }) => sourceId)).difference(captures));
  if (sourceIdSets.every(({ size }) => size === 0)) return captures;
  const sources = new Map(listSources(db).map((source) => [source.id, source]));
  const selectedIds = new Set<number>();
  let remainingBytes = added.reduce((sum, { size }) => sum + size, MIN_REREAD_BYTES);
  for (const ids of sourceIdSets.filter(({ size }) => size <= MAX_REREAD_FILES).sort((a, b) => a.size - b.size)) {
    const bytes = [...ids.difference(selectedIds)].reduce((sum, id) => sum + (sources.get(id)?.size ?? Infinity), 0);
    if (bytes > remainingBytes) continue;
    remainingBytes -= bytes;
    for (const id of ids) selectedIds.add(id);
  }
  for (const { id, name, path, sha256 } of [...selectedIds].flatMap((selectedId) => sources.get(selectedId) ?? []))
    if (path !== null && (await computeFileSha256(path).catch(() => '')) === sha256) captures.set(id, { path, name });
  return captures;
}

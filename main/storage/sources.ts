import type { IngestStats } from '../shared/flows/ingest-stats.ts';
import { getNowMicros } from '../shared/format/time.ts';
import { decodeJson, encodeJson } from '../shared/stored-schema.ts';
import type { Database } from './database.ts';
import { ingestStatsSchema, relatedFilesSchema } from './source-schema.ts';
import { resolveStoredPath, toStoredPath } from './stored-paths.ts';

export interface NewSource {
  id: number;
  name: string;
  /** The file's path at import. A live feed has no path, hash or size. */
  path: string | null;
  sha256: string | null;
  size: number | null;
  /** The files that were read with it, such as the ssl.log beside a Zeek conn.log. */
  relatedLogs: { name: string; sha256: string }[];
  ingestStats: IngestStats;
}

export interface StoredSource extends NewSource {
  importedAt: number;
  flows: number;
  flagged: number;
  /** Why the promoted model did not score it. */
  modelSkipped: string | null;
  /** The earliest and latest start of its flows. */
  first: number | null;
  last: number | null;
}

/** Newest first. */
export function listSources(db: Database, only: number | null = null): StoredSource[] {
  return db
    .prepare<object, Omit<StoredSource, 'relatedLogs' | 'ingestStats'> & { relatedLogs: string; ingestStats: string }>(
      `SELECT id, name, path, sha256, size, companions AS relatedLogs, imported_at AS importedAt,
              accounting AS ingestStats, total(length) AS flows,
         total(flagged) AS flagged, min(first_start) AS first, max(last_start) AS last,
         max(model_skipped) AS modelSkipped
       FROM sources LEFT JOIN segments ON source_id = id WHERE :only IS NULL OR id = :only GROUP BY id ORDER BY id DESC`,
    )
    .all({ only })
    .map((row) => ({
      ...row,
      path: row.path && resolveStoredPath(db, row.path),
      relatedLogs: decodeJson(relatedFilesSchema, row.relatedLogs),
      ingestStats: decodeJson(ingestStatsSchema, row.ingestStats),
    }));
}

export function getSource(db: Database, id: number): StoredSource {
  const source = listSources(db, id).at(0);
  if (!source) throw new Error(`There is no source ${id}: it may have been removed`);
  return source;
}

/** False if no imported file can have this size. The sizes of related files are not stored. */
export function mayHaveSourceOfSize(db: Database, size: number): boolean {
  return db.prepare("SELECT 1 FROM sources WHERE size = ? OR companions != '[]'").get(size) !== undefined;
}

export function findSourceByHash(db: Database, sha256: string): StoredSource | undefined {
  const find = db.prepare<object, number>(
    'SELECT id FROM sources WHERE sha256 = :sha256 OR instr(companions, :sha256)',
  );
  const id = find.pluck().get({ sha256 });
  return id === undefined ? undefined : listSources(db, id)[0];
}

/** Inserts a source, whose id comes from `reserveIds`, or updates the statistics of one that has grown. */
export function saveSource(db: Database, source: NewSource): void {
  db.prepare(
    `INSERT INTO sources VALUES (:id, :name, :path, :sha256, :size, :relatedLogs, :importedAt, :ingestStats)
     ON CONFLICT (id) DO UPDATE SET accounting = :ingestStats`,
  ).run({
    ...source,
    path: source.path && toStoredPath(db, source.path),
    importedAt: getNowMicros(),
    relatedLogs: encodeJson(relatedFilesSchema, source.relatedLogs),
    ingestStats: encodeJson(ingestStatsSchema, source.ingestStats),
  });
}

import type { Database } from '../database.ts';
import { FLOW_IDS_PER_SOURCE } from './flow-records.ts';
import type { SourceProgress } from './progress.ts';

/** Returns the cluster's sources as of the last alert sync. Each also has a row in `sources`. */
export function listSyncedSources(db: Database): { id: number; revision: string; scoredWith: string }[] {
  return db
    .prepare<[], ReturnType<typeof listSyncedSources>[number]>(
      'SELECT source_id AS id, revision, scored_with AS scoredWith FROM cluster_sources',
    )
    .all();
}

export function saveSyncedSource(db: Database, { source, revision, scoredWith }: SourceProgress): void {
  db.prepare('REPLACE INTO cluster_sources VALUES (?, ?, ?)').run(source.id, revision, scoredWith);
}

export function getSourceIdRange(sourceId: number): { sourceId: number; firstId: number; length: number } {
  return { sourceId, firstId: sourceId * FLOW_IDS_PER_SOURCE, length: FLOW_IDS_PER_SOURCE };
}

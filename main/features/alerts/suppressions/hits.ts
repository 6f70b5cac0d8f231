import { VERDICTS } from '../../../shared/flows/verdicts.ts';
import { getNowMicros } from '../../../shared/format/time.ts';
import { parseQuery } from '../../../shared/query/parse.ts';
import { matchAll, matchValue, type Query } from '../../../shared/query/tree.ts';
import { type Database, IDS_SUBQUERY, runTransaction } from '../../../storage/database.ts';
import type { FlowStore } from '../../../storage/flow-store.ts';
import { readSettings } from '../../../storage/settings.ts';
import type { Workspace } from '../../../storage/workspace.ts';
import { IS_UNEXPIRED, updateAlertSummaries } from '../summaries.ts';

export const MATCH_FLAGGED: Query = matchValue(
  'verdict',
  VERDICTS.filter((verdict) => verdict !== 'benign'),
);

export interface SuppressionHits {
  suppressionId: number;
  flowIds: number[];
}

export async function findFlaggedFlowIds(db: Database, flows: FlowStore, query: string): Promise<number[]> {
  const where = matchAll(MATCH_FLAGGED, parseQuery(query, { timeZone: readSettings(db).timeZone }));
  const batches = await Array.fromAsync(flows.batches({ where, columns: [] }));
  return batches.flatMap(({ numbers }) => Array.from(numbers.id ?? []));
}

/** Evaluates every unexpired suppression on `flows`, including removed ones, which an undo can restore. */
export async function findHits(db: Database, flows: FlowStore): Promise<SuppressionHits[]> {
  const select = db.prepare<object, { id: number; query: string }>(
    `SELECT id, query FROM suppressions WHERE ${IS_UNEXPIRED}
     UNION SELECT id, query FROM removed_suppressions WHERE ${IS_UNEXPIRED}`,
  );
  const hits: SuppressionHits[] = [];
  for (const [query, suppressions] of Map.groupBy(select.all({ now: getNowMicros() }), (row) => row.query)) {
    const flowIds = await findFlaggedFlowIds(db, flows, query);
    hits.push(...suppressions.map(({ id }) => ({ suppressionId: id, flowIds })));
  }
  return hits;
}

/** Stores that the query matches these flows, whatever their alerts' status. Returns the alert id of each new hit. */
export function recordHits(db: Database, { suppressionId, flowIds }: SuppressionHits): number[] {
  return db
    .prepare<object, number>(
      `INSERT OR IGNORE INTO suppression_hits
       SELECT alert_id, flow_id, :suppressionId FROM alert_flows WHERE flow_id IN ${IDS_SUBQUERY} RETURNING alert_id`,
    )
    .pluck()
    .all({ suppressionId, ids: JSON.stringify(flowIds) });
}

/** Marks the hits of a suppression as stale, for `refreshStaleHits`. */
export function invalidateHits(db: Database, suppressionId: number): void {
  db.prepare('REPLACE INTO stale_suppressions (suppression_id) VALUES (?)').run(suppressionId);
}

/** Invalidates the suppressions that were added after `findHits` returned `hits`. */
export function invalidateMissingHits(db: Database, hits: SuppressionHits[]): void {
  const select = db.prepare<object, number>(
    `SELECT id FROM suppressions WHERE ${IS_UNEXPIRED} AND id NOT IN ${IDS_SUBQUERY}`,
  );
  const ids = JSON.stringify(hits.map(({ suppressionId }) => suppressionId));
  for (const id of select.pluck().all({ ids, now: getNowMicros() })) invalidateHits(db, id);
}

/** Evaluates on all stored flows each suppression in force whose hits are marked stale. */
export async function refreshStaleHits({ db, flows }: Workspace): Promise<void> {
  const select = db.prepare<object, { markerId: number; suppressionId: number; query: string }>(
    `SELECT marker.id AS markerId, suppression_id AS suppressionId, query
     FROM stale_suppressions marker JOIN suppressions ON suppressions.id = suppression_id WHERE ${IS_UNEXPIRED}`,
  );
  const selectHits = db
    .prepare<[number], number>('SELECT flow_id FROM suppression_hits WHERE suppression_id = ?')
    .pluck();
  const deleteHits = db.prepare<object, number>(
    `DELETE FROM suppression_hits WHERE suppression_id = :suppressionId AND flow_id IN ${IDS_SUBQUERY} RETURNING alert_id`,
  );
  for (const { markerId, suppressionId, query } of select.all({ now: getNowMicros() })) {
    // Read before the query, so that the hits of an import that commits during it are not deleted.
    const previousIds = new Set(selectHits.all(suppressionId));
    const flowIds = await findFlaggedFlowIds(db, flows, query);
    runTransaction(db, () => {
      const ids = JSON.stringify([...previousIds.difference(new Set(flowIds))]);
      const unmatchedAlertIds = deleteHits.pluck().all({ suppressionId, ids });
      updateAlertSummaries(db, new Set([...unmatchedAlertIds, ...recordHits(db, { suppressionId, flowIds })]));
      // An invalidation during the query has replaced the marker, and the new one stays.
      db.prepare('DELETE FROM stale_suppressions WHERE id = ?').run(markerId);
    });
  }
}

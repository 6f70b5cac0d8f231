import { type Database, IDS_SUBQUERY } from '../../storage/database.ts';

/**
 * Whether a case cites the alert. Like a closed alert, it then accepts no more flows, so that new ones reach the queue.
 */
export const IS_ESCALATED = 'EXISTS (SELECT 1 FROM citations WHERE citations.alert_id = alerts.id)';

export const IS_UNDECIDED = `alerts.resolution IS NULL AND NOT ${IS_ESCALATED}`;

/** Whether a suppression's expiry, if any, is after `:now`. */
export const IS_UNEXPIRED = '(expires_at IS NULL OR expires_at > :now)';

/** The id of the newest audit entry. It orders changes of membership relative to decisions. */
export const CURRENT_SEQ = '(SELECT coalesce(max(id), 0) FROM audit)';

/** Recomputes the totals of these alerts from their flows. */
export function updateAlertSummaries(db: Database, alertIds: Iterable<number>): void {
  const ids = JSON.stringify([...alertIds]);
  db.prepare(`DELETE FROM alert_tallies WHERE alert_id IN ${IDS_SUBQUERY}`).run({ ids });
  db.prepare(
    `INSERT INTO alert_tallies
     SELECT alert_id, suppressed, count(*), max(severity), max(score), min(start), max(start + max(0, coalesce(duration, 0))),
       sum(bytes), count(DISTINCT peer), min(peer)
     FROM alert_members WHERE alert_id IN ${IDS_SUBQUERY} GROUP BY alert_id, suppressed`,
  ).run({ ids });
}

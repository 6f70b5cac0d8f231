import { type Resolution, RESOLUTION_TITLES } from '../../shared/api/triage.ts';
import { VERDICT_TITLES } from '../../shared/flows/verdicts.ts';
import { pluralize } from '../../shared/format/format.ts';
import { getNowMicros } from '../../shared/format/time.ts';
import { type ActionResult, runAuditedAction } from '../../storage/actions.ts';
import { type Database, IDS_SUBQUERY, runTransaction } from '../../storage/database.ts';
import { readSettings } from '../../storage/settings.ts';
import { type Alert, filterAlertIds, readAlerts } from './queue.ts';
import { evictSuppressedFlows } from './reconcile.ts';
import { CURRENT_SEQ } from './summaries.ts';

interface Decision {
  kind: string;
  formatSummary: (alerts: string) => string;
  /** Columns of `alerts`, with their new values. */
  columnValues: Record<string, string | number | null>;
}

function describeAlerts(db: Database, ids: number[]): string {
  if (ids.length > 1) return pluralize(ids.length, 'alert');
  const [{ verdict, host, source }] = readAlerts(db, ids);
  return `the ${VERDICT_TITLES[verdict]} alert on ${host ?? source}`;
}

/**
 * Returns the `ids` that have one of `statuses`, since another window may have changed them. Throws if there are none.
 */
function requireAlertsWithStatus(db: Database, ids: number[], statuses: Alert['status'][]): number[] {
  const matchingIds = filterAlertIds(db, ids, statuses);
  if (matchingIds.length === 0) throw new Error(`No alert among these is ${statuses.join(' or ')}`);
  return matchingIds;
}

function applyDecision(
  db: Database,
  ids: number[],
  { kind, formatSummary, columnValues }: Decision,
): ActionResult<number> {
  const columns = Object.keys(columnValues).map((column) => `${column} = :${column}`);
  const update = db.prepare(`UPDATE alerts SET ${columns.join()} WHERE id IN ${IDS_SUBQUERY}`);
  const action = { kind, summary: formatSummary(describeAlerts(db, ids)), subjects: ids.map((id) => `alert:${id}`) };
  return runAuditedAction(db, action, () => update.run({ ...columnValues, ids: JSON.stringify(ids) }).changes);
}

/** A decision covers only what the analyst saw, so suppressed flows move to an alert of their own. */
export function setSuppressedAside(db: Database, alerts: Alert[]): void {
  evictSuppressedFlows(
    db,
    alerts.map(({ id }) => id),
  );
}

export function closeAlerts(db: Database, ids: number[], resolution: Resolution): ActionResult<number> {
  return runTransaction(db, () => {
    const alertIds = requireAlertsWithStatus(db, ids, ['open', 'snoozed', 'escalated']);
    evictSuppressedFlows(db, alertIds);
    return applyDecision(db, alertIds, {
      kind: 'alerts.close',
      formatSummary: (name) => `Closed ${name} as ${RESOLUTION_TITLES[resolution].toLowerCase()}`,
      columnValues: {
        resolution,
        closed_by: readSettings(db).analyst,
        closed_at: getNowMicros(),
        decision_seq: db.prepare(`SELECT ${CURRENT_SEQ}`).pluck().get() as number,
        closed_in_bulk: Number(ids.length > 1),
        snoozed_until: null,
      },
    });
  });
}

export function snoozeAlerts(db: Database, ids: number[], until: number): ActionResult<number> {
  if (until <= getNowMicros()) throw new Error('A snooze must end in the future');
  return runTransaction(db, () =>
    applyDecision(db, requireAlertsWithStatus(db, ids, ['open', 'snoozed']), {
      kind: 'alerts.snooze',
      formatSummary: (name) => `Snoozed ${name}`,
      columnValues: { snoozed_until: until },
    }),
  );
}

export function reopenAlerts(db: Database, ids: number[]): ActionResult<number> {
  return runTransaction(db, () =>
    applyDecision(db, requireAlertsWithStatus(db, ids, ['closed', 'snoozed']), {
      kind: 'alerts.reopen',
      formatSummary: (name) => `Reopened ${name}`,
      columnValues: {
        resolution: null,
        closed_by: null,
        closed_at: null,
        closed_in_bulk: null,
        decision_seq: null,
        snoozed_until: null,
      },
    }),
  );
}

import { z } from 'zod';
import type { VpnEndpoint } from '../../../shared/api/triage.ts';
import type { Verdict } from '../../../shared/flows/verdicts.ts';
import { getNowMicros } from '../../../shared/format/time.ts';
import { decodeJson, defineRecord, encodeJson } from '../../../shared/stored-schema.ts';
import { type ActionResult, runAuditedAction } from '../../../storage/actions.ts';
import { type Database, IDS_SUBQUERY, runTransaction } from '../../../storage/database.ts';
import { readSettings } from '../../../storage/settings.ts';
import type { Workspace } from '../../../storage/workspace.ts';
import { reconcileAlerts } from '../reconcile.ts';
import { IS_UNDECIDED } from '../summaries.ts';
import { findFlaggedFlowIds, invalidateHits, recordHits, refreshStaleHits } from './hits.ts';

const endpointsSchema = z.array(
  defineRecord<VpnEndpoint>({
    gateway: ['gateway', z.string()],
    port: ['port', z.number().nullable()],
    proto: ['proto', z.number()],
  }),
);

/** The hits that hide a flow: those of a suppression in force, in an alert that is neither closed nor escalated. */
const ACTIVE_HITS = `(SELECT suppression_hits.* FROM suppression_hits JOIN alerts ON alerts.id = alert_id
  WHERE suppression_id IN tallied_suppressions AND ${IS_UNDECIDED})`;

export interface NewSuppression {
  query: string;
  reason: string;
  /** From this time on, the suppression hides nothing. */
  expiresAt: number | null;
  /** Set if the suppression represents a sanctioned VPN. */
  sanctioned?: VpnEndpoint[] | null;
}

export interface Suppression extends Required<NewSuppression> {
  id: number;
  createdBy: string;
  createdAt: number;
  expired: boolean;
  /** How many flagged flows it keeps out of the queue. */
  hits: number;
}

export interface SuppressionPreview {
  flows: number;
  alerts: number;
  hosts: number;
  verdicts: Verdict[];
}

/** What a suppression would take out of the queue now. */
export async function previewSuppression({ db, flows }: Workspace, query: string): Promise<SuppressionPreview> {
  const ids = JSON.stringify(await findFlaggedFlowIds(db, flows, query));
  reconcileAlerts(db);
  const { verdicts, ...counts } = db
    .prepare(
      `SELECT count(DISTINCT flow_id) AS flows, count(DISTINCT alert_id) AS alerts, count(DISTINCT host) AS hosts,
         json_group_array(DISTINCT verdict) AS verdicts
       FROM alert_members JOIN alerts ON alerts.id = alert_id
       WHERE flow_id IN ${IDS_SUBQUERY} AND NOT suppressed AND ${IS_UNDECIDED}`,
    )
    .get({ ids }) as Omit<SuppressionPreview, 'verdicts'> & { verdicts: string };
  return { ...counts, verdicts: JSON.parse(verdicts) as Verdict[] };
}

export async function addSuppression(workspace: Workspace, suppression: NewSuppression): Promise<ActionResult<number>> {
  const { db, flows } = workspace;
  const { query, reason, expiresAt, sanctioned } = suppression;
  if (expiresAt !== null && expiresAt <= getNowMicros()) throw new Error('The expiry must be in the future');
  const flowIds = await findFlaggedFlowIds(db, flows, query);
  const insert = db.prepare('INSERT INTO suppressions VALUES (NULL, ?, ?, ?, ?, ?, ?)');
  const row = [
    query,
    reason,
    expiresAt,
    sanctioned ? encodeJson(endpointsSchema, sanctioned) : null,
    readSettings(db).analyst,
    getNowMicros(),
  ];
  const summary = sanctioned ? `Sanctioned the VPN “${reason}”` : `Suppressed ${query}`;
  const added = runTransaction(db, () => {
    const result = runAuditedAction(
      db,
      (id: number) => ({
        kind: 'suppressions.add',
        summary,
        subjects: [`suppression:${id}`],
        details: { ...suppression },
      }),
      () => Number(insert.run(row).lastInsertRowid),
    );
    recordHits(db, { suppressionId: result.result, flowIds });
    // An import may have committed since `flowIds` was read.
    invalidateHits(db, result.result);
    return result;
  });
  await refreshStaleHits(workspace);
  return added;
}

/** The flows that it hid return to the queue. */
export function removeSuppression(db: Database, id: number): ActionResult<null> {
  const found = listSuppressions(db).find((suppression) => suppression.id === id);
  if (!found) throw new Error('That suppression has already been removed');
  const summary = found.sanctioned
    ? `Stopped sanctioning the VPN “${found.reason}”`
    : `Stopped suppressing ${found.query}`;
  return runAuditedAction(db, { kind: 'suppressions.remove', summary, subjects: [`suppression:${id}`] }, () => {
    db.prepare('DELETE FROM suppressions WHERE id = ?').run(id);
    return null;
  });
}

/** Newest first: all of them, or those that hide flows of one alert. */
export function listSuppressions(db: Database, alertId: number | null = null): Suppression[] {
  reconcileAlerts(db);
  const now = getNowMicros();
  return db
    .prepare<object, Omit<Suppression, 'sanctioned' | 'expired'> & { sanctioned: string | null }>(
      `SELECT id, query, reason, expires_at AS expiresAt, sanctioned, created_by AS createdBy, created_at AS createdAt,
         (SELECT count(*) FROM ${ACTIVE_HITS} WHERE suppression_id = id) AS hits
       FROM suppressions
       WHERE :alertId IS NULL OR id IN (SELECT suppression_id FROM ${ACTIVE_HITS} WHERE alert_id = :alertId)
       ORDER BY id DESC`,
    )
    .all({ alertId })
    .map((row) => ({
      ...row,
      sanctioned: row.sanctioned === null ? null : decodeJson(endpointsSchema, row.sanctioned),
      expired: row.expiresAt !== null && row.expiresAt <= now,
    }));
}

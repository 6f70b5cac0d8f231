import { ALERT_STATUSES, type AlertOrder, type AlertStatus, type Resolution } from '../../shared/api/triage.ts';
import { SEVERITIES, type Severity, type Verdict } from '../../shared/flows/verdicts.ts';
import { getNowMicros } from '../../shared/format/time.ts';
import { type Database, IDS_SUBQUERY, prepareCached } from '../../storage/database.ts';
import { reconcileAlerts } from './reconcile.ts';
import { IS_ESCALATED } from './summaries.ts';

/** The flagged flows of one host, service and verdict. Times are microseconds since 1970. */
export interface Alert {
  id: number;
  status: AlertStatus;
  /** Null where the source has no addresses; `source` then names it. */
  host: string | null;
  source: string | null;
  sourceId: number | null;
  sensor: string | null;
  verdict: Verdict;
  service: string | null;
  severity: Severity;
  score: number | null;
  /** The totals exclude suppressed flows, unless all flows are suppressed. */
  flows: number;
  suppressedFlows: number;
  bytes: number | null;
  firstSeen: number | null;
  lastSeen: number | null;
  peers: number;
  /** One of the peers. */
  peer: string | null;
  snoozedUntil: number | null;
  resolution: Resolution | null;
  closedBy: string | null;
  closedAt: number | null;
  closedInBulk: boolean;
  /** How the same host, service and verdict was last closed before this alert. */
  closedBefore: Resolution | null;
}

export interface AlertFilter {
  status?: AlertStatus;
  verdicts?: Verdict[];
  severities?: Severity[];
  host?: string;
  /** The host, or one of the peers. */
  address?: string;
  /** Words that must each occur in the host, service, verdict, resolution, sensor, source or a peer. */
  text?: string;
  from?: number;
  to?: number;
  order?: AlertOrder;
}

const ORDER_BY: Record<AlertOrder, string> = {
  severity: 'severity DESC, lastSeen DESC',
  newest: 'lastSeen DESC',
  flows: 'flows DESC',
  bytes: 'bytes DESC',
  host: 'host NULLS LAST, severity DESC',
};

const ALERTS_SQL = `
  SELECT alerts.id, host, sources.name AS source, source_id AS sourceId, sensor, verdict, service, severity, score, flows, bytes, peers, peer,
    first_seen AS firstSeen, last_seen AS lastSeen, snoozed_until AS snoozedUntil,
    resolution, closed_by AS closedBy, closed_at AS closedAt, closed_in_bulk AS closedInBulk,
    CASE WHEN resolution NOT NULL THEN 'closed' WHEN ${IS_ESCALATED} THEN 'escalated' WHEN suppressed THEN 'suppressed'
      WHEN snoozed_until > :now THEN 'snoozed' ELSE 'open' END AS status,
    coalesce((SELECT flows FROM alert_tallies WHERE alert_id = alerts.id AND suppressed), 0) AS suppressedFlows,
    (SELECT resolution FROM alerts earlier
      WHERE (earlier.host, earlier.verdict) = (alerts.host, alerts.verdict) AND earlier.service IS alerts.service
        AND earlier.sensor IS alerts.sensor AND earlier.id < alerts.id AND earlier.resolution NOT NULL
      ORDER BY earlier.id DESC) AS closedBefore
  FROM alerts
  JOIN alert_tallies ON alert_id = alerts.id
    AND suppressed = (SELECT min(suppressed) FROM alert_tallies WHERE alert_id = alerts.id)
  LEFT JOIN sources ON sources.id = source_id`;

const FILTER_SQL = `
  (:host IS NULL OR host = :host)
  AND (:address IS NULL OR host = :address OR id IN (SELECT alert_id FROM alert_flows WHERE peer = :address))
  AND (:verdicts = '[]' OR verdict IN (SELECT value FROM json_each(:verdicts)))
  AND (:severities = '[]' OR severity IN (SELECT value FROM json_each(:severities)))
  AND (:from IS NULL OR lastSeen >= :from) AND (:to IS NULL OR firstSeen < :to)
  AND NOT EXISTS (
    SELECT 1 FROM json_each(:words) word
    WHERE NOT instr(lower(concat_ws(' ', host, service, verdict, resolution, sensor, source)), lower(word.value))
      AND NOT EXISTS (SELECT 1 FROM alert_flows WHERE alert_id = queue.id AND instr(peer, lower(word.value))))`;

/** The alerts that match, in order, and how many of each status match the rest of the filter. */
export function findAlerts(
  db: Database,
  filter: AlertFilter = {},
): { ids: number[]; counts: Record<AlertStatus, number> } {
  reconcileAlerts(db);
  const matches = db
    .prepare<object, Pick<Alert, 'id' | 'status'>>(
      `SELECT id, status FROM (${ALERTS_SQL}) queue WHERE ${FILTER_SQL} ORDER BY ${ORDER_BY[filter.order ?? 'severity']}, id`,
    )
    .all({
      now: getNowMicros(),
      host: filter.host ?? null,
      address: filter.address ?? null,
      verdicts: JSON.stringify(filter.verdicts ?? []),
      severities: JSON.stringify(filter.severities?.map((severity) => SEVERITIES.indexOf(severity)) ?? []),
      from: filter.from ?? null,
      to: filter.to ?? null,
      words: JSON.stringify(filter.text?.match(/\S+/g) ?? []),
    });
  const counts = Object.fromEntries(ALERT_STATUSES.map((status) => [status, 0])) as Record<AlertStatus, number>;
  for (const { status } of matches) counts[status]++;
  return { ids: matches.filter(({ status }) => status === (filter.status ?? status)).map(({ id }) => id), counts };
}

/** In the order of `ids`. Alerts without flows are omitted. */
export function readAlerts(db: Database, ids: number[]): Alert[] {
  type Row = Omit<Alert, 'severity' | 'closedInBulk'> & { severity: number; closedInBulk: number | null };
  reconcileAlerts(db);
  const rows = db
    .prepare<object, Row>(`${ALERTS_SQL} WHERE alerts.id IN ${IDS_SUBQUERY}`)
    .all({ ids: JSON.stringify(ids), now: getNowMicros() });
  const alerts = new Map(
    rows.map((row) => [row.id, { ...row, severity: SEVERITIES[row.severity], closedInBulk: row.closedInBulk === 1 }]),
  );
  return ids.flatMap((id) => alerts.get(id) ?? []);
}

/** Returns the ids among `ids` whose status is one of `statuses`, without building an `Alert` for each. */
export function filterAlertIds(db: Database, ids: number[], statuses: AlertStatus[]): number[] {
  reconcileAlerts(db);
  return db
    .prepare<object, number>(
      `SELECT id FROM (${ALERTS_SQL}) WHERE id IN ${IDS_SUBQUERY} AND status IN (SELECT value FROM json_each(:statuses))`,
    )
    .pluck()
    .all({ ids: JSON.stringify(ids), statuses: JSON.stringify(statuses), now: getNowMicros() });
}

/** Sorted by descending severity, score and size. */
export function listAlertFlowIds(db: Database, alert: Alert, limit: number = -1): number[] {
  return prepareCached(
    db,
    `SELECT flow_id FROM alert_members WHERE alert_id = ? AND suppressed = ?
       ORDER BY severity DESC, score DESC, bytes DESC, flow_id LIMIT ?`,
  )
    .pluck()
    .all(alert.id, Number(alert.status === 'suppressed'), limit) as number[];
}
export function listHighSeverityAlertIds(db: Database): number[] {
  reconcileAlerts(db);
  return db
    .prepare<[number], number>('SELECT alert_id FROM alert_tallies WHERE NOT suppressed AND severity >= ?')
    .pluck()
    .all(SEVERITIES.indexOf('high'));
}

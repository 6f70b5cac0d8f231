import { type FlowBatch, getNumber, getText } from '../../shared/flows/batch.ts';
import { SEVERITIES, type Severity } from '../../shared/flows/verdicts.ts';
import { getNowMicros } from '../../shared/format/time.ts';
import type { Database } from '../../storage/database.ts';
import { CURRENT_SEQ, IS_UNDECIDED } from './summaries.ts';

/** Flows with consecutive ids, from one source. */
export interface FlowIdRange {
  sourceId: number;
  firstId: number;
  length: number;
}

export const IN_ID_RANGE = 'flow_id >= :firstId AND flow_id < :firstId + :length';

/** An alert's grouping key. `sourceId` is set only if there is no host. */
type GroupKey = [
  host: string | null,
  verdict: string | null,
  service: string | null,
  sensor: string | null,
  sourceId: number | null,
];

interface Member {
  alertId: number;
  flowId: number;
  group: string;
}

const GROUP_COLUMNS = ['host', 'verdict', 'service', 'sensor'];
const NUMBER_COLUMNS = ['score', 'start', 'duration', 'bytes', 'peer_port', 'proto'];
export const MEMBER_COLUMNS = [...GROUP_COLUMNS, ...NUMBER_COLUMNS, 'severity', 'peer'];

const UPSERT_MEMBER = `INSERT INTO alert_flows (alert_id, flow_id, severity, peer, ${NUMBER_COLUMNS.join()}, joined_seq)
  VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ${CURRENT_SEQ})
  ON CONFLICT DO UPDATE SET (severity, score, start, duration, bytes) =
    (excluded.severity, excluded.score, excluded.start, excluded.duration, excluded.bytes)`;

/**
 * Adds each flagged flow to its alert, removes the ranges' other flows from undecided alerts, and returns the changed
 * alerts' ids.
 */
export function assignFlowsToAlerts(db: Database, ranges: FlowIdRange[], flagged: FlowBatch[]): Set<number> {
  const { decided, undecided } = readMembership(db, ranges);
  const stale = new Set([...undecided.values()].flat());
  const changedAlertIds = new Set([...stale].map(({ alertId }) => alertId));
  const upsertMember = db.prepare(UPSERT_MEMBER);
  const getOrCreateAlert = createAlertResolver(db);
  const findSourceId = createSourceLookup(ranges);
  for (const { length, numbers, texts } of flagged) {
    for (let row = 0; row < length; row++) {
      const id = getNumber(numbers.id, row) as number;
      const [host, verdict, service, sensor] = GROUP_COLUMNS.map((name) => getText(texts[name], row));
      if (decided.has(`${id} ${host} ${verdict}`)) continue;
      const group: GroupKey = [host, verdict, service, sensor, host === null ? findSourceId(id) : null];
      const member = undecided.get(id)?.find((earlier) => earlier.group === JSON.stringify(group));
      if (member) stale.delete(member);
      const alertId = member?.alertId ?? getOrCreateAlert(group);
      const severity = Math.max(0, SEVERITIES.indexOf(getText(texts.severity, row) as Severity));
      upsertMember.run(
        alertId,
        id,
        severity,
        getText(texts.peer, row),
        ...NUMBER_COLUMNS.map((name) => getNumber(numbers[name], row)),
      );
      changedAlertIds.add(alertId);
    }
  }
  const deleteMember = db.prepare('DELETE FROM alert_flows WHERE alert_id = ? AND flow_id = ?');
  for (const { alertId, flowId } of stale) deleteMember.run(alertId, flowId);
  return changedAlertIds;
}

function createSourceLookup(ranges: FlowIdRange[]): (flowId: number) => number | null {
  let range: FlowIdRange | undefined;
  return (id) => {
    const containsId = ({ firstId, length }: FlowIdRange): boolean => id >= firstId && id < firstId + length;
    if (!range || !containsId(range)) range = ranges.find(containsId);
    return range?.sourceId ?? null;
  };
}

/** The current membership of the ranges' flows: decided for a host and verdict, or in undecided alerts. */
function readMembership(
  db: Database,
  ranges: FlowIdRange[],
): { decided: Set<string>; undecided: Map<number, Member[]> } {
  const decided = new Set<string>();
  const undecided = new Map<number, Member[]>();
  const members = db
    .prepare<FlowIdRange, [alertId: number, flowId: number, isDecided: number, ...GroupKey]>(
      `SELECT id, flow_id, NOT (${IS_UNDECIDED}), ${GROUP_COLUMNS.join()}, source_id
       FROM alert_flows JOIN alerts ON id = alert_id WHERE ${IN_ID_RANGE}`,
    )
    .raw();
  for (const range of ranges) {
    for (const [alertId, flowId, isDecided, ...group] of members.iterate(range)) {
      if (isDecided) decided.add(`${flowId} ${group[0]} ${group[1]}`);
      else undecided.set(flowId, [...(undecided.get(flowId) ?? []), { alertId, flowId, group: JSON.stringify(group) }]);
    }
  }
  return { decided, undecided };
}

/** Returns a function that finds a group's undecided alert, or creates one. */
function createAlertResolver(db: Database): (group: GroupKey) => number {
  const cache = new Map<string, number>();
  const find = db
    .prepare<GroupKey, number | null>(
      `SELECT max(id) FROM alerts
       WHERE host IS ? AND verdict = ? AND service IS ? AND sensor IS ? AND source_id IS ? 
         AND ${IS_UNDECIDED} AND NOT is_merged`,
    )
    .pluck();
  const add = db.prepare(
    `INSERT INTO alerts (${GROUP_COLUMNS.join()}, source_id, raised_at) VALUES (?, ?, ?, ?, ?, ?)`,
  );
  return (group) => {
    const key = JSON.stringify(group);
    const id = cache.get(key) ?? find.get(...group) ?? Number(add.run(...group, getNowMicros()).lastInsertRowid);
    cache.set(key, id);
    return id;
  };
}

// Derives alert membership and summaries from the current decisions and suppressions, whichever action or undo set
// them.
import { getNowMicros } from '../../shared/format/time.ts';
import { type Database, IDS_SUBQUERY, runTransaction } from '../../storage/database.ts';
import { CURRENT_SEQ, IS_UNDECIDED, IS_UNEXPIRED, updateAlertSummaries } from './summaries.ts';

interface FlowMove {
  flowId: number;
  fromId: number;
  toId: number;
}

/** Joins `alerts` to the alerts with the same grouping key as `origin`. */
const IS_SAME_GROUP = `alerts.host IS origin.host AND alerts.verdict = origin.verdict AND alerts.service IS origin.service
  AND alerts.sensor IS origin.sensor AND alerts.source_id IS origin.source_id`;

/** The stale alerts that are closed or escalated, each with the sequence number of that decision. */
const STALE_DECISIONS = `decisions AS MATERIALIZED (
  SELECT id, coalesce(decision_seq, (
    SELECT min(decision_seq) FROM citations JOIN citation_sequences ON citation_id = citations.id WHERE alert_id = alerts.id
  ), 0) AS seq FROM stale_alerts CROSS JOIN alerts USING (id) WHERE NOT (${IS_UNDECIDED}))`;

const IS_COVERED_BY_DECISION = 'past.alert_id = decisions.id AND past.joined_seq <= seq AND seq < past.left_seq';

const ACTIVE_SUPPRESSIONS = `SELECT id FROM suppressions WHERE ${IS_UNEXPIRED}`;
const CHANGED_SUPPRESSIONS = `SELECT id FROM (${ACTIVE_SUPPRESSIONS} UNION ALL SELECT id FROM tallied_suppressions)
  GROUP BY id HAVING count(*) = 1`;

function moveFlows(db: Database, moves: FlowMove[]): void {
  const member = 'alert_id = :fromId AND flow_id = :flowId';
  const archive = db.prepare(
    `INSERT INTO past_alert_flows SELECT alert_id, flow_id, joined_seq, ${CURRENT_SEQ} FROM alert_flows WHERE ${member}`,
  );
  const update = db.prepare(
    `UPDATE OR REPLACE alert_flows SET alert_id = :toId, joined_seq = ${CURRENT_SEQ} WHERE ${member}`,
  );
  for (const move of moves) {
    archive.run(move);
    update.run(move);
  }
  updateAlertSummaries(db, new Set(moves.flatMap(({ fromId, toId }) => [fromId, toId])));
}

/** Moves flows to another undecided alert of their group, which is created if there is none. */
function evictFlows(db: Database, flows: Omit<FlowMove, 'toId'>[]): void {
  const reuse = db.prepare<[number], number>(
    `UPDATE alerts SET is_merged = 0 WHERE id = (
       SELECT alerts.id FROM alerts origin JOIN alerts ON ${IS_SAME_GROUP}
       WHERE origin.id = ? AND alerts.id != origin.id AND ${IS_UNDECIDED} ORDER BY alerts.is_merged, alerts.id DESC)
     RETURNING id`,
  );
  const create = db.prepare(
    `INSERT INTO alerts (host, verdict, service, sensor, source_id, raised_at)
     SELECT host, verdict, service, sensor, source_id, raised_at FROM alerts WHERE id = ?`,
  );
  const moves = [...Map.groupBy(flows, ({ fromId }) => fromId)].flatMap(([fromId, members]) => {
    const toId = reuse.pluck().get(fromId) ?? Number(create.run(fromId).lastInsertRowid);
    return members.map((member) => ({ ...member, toId }));
  });
  moveFlows(db, moves);
}

/** Call before closing or escalating `alertIds`: a decision does not cover suppressed flows. */
export function evictSuppressedFlows(db: Database, alertIds: number[]): void {
  const select = db.prepare<object, Omit<FlowMove, 'toId'>>(
    `SELECT alert_id AS fromId, flow_id AS flowId FROM alert_members WHERE suppressed
     AND alert_id IN (SELECT alert_id FROM alert_tallies WHERE suppressed AND alert_id IN ${IDS_SUBQUERY})`,
  );
  evictFlows(db, select.all({ ids: JSON.stringify(alertIds) }));
}

/** Gives each stale decided alert exactly the flows that it had when the decision was first made. */
function restoreDecidedMembership(db: Database): void {
  const uncovered = db.prepare<[], Omit<FlowMove, 'toId'>>(
    `WITH ${STALE_DECISIONS} SELECT id AS fromId, flow_id AS flowId
     FROM decisions CROSS JOIN alert_flows member ON member.alert_id = id AND member.joined_seq > seq
     WHERE NOT EXISTS (SELECT 1 FROM past_alert_flows past WHERE ${IS_COVERED_BY_DECISION} AND past.flow_id = member.flow_id)`,
  );
  evictFlows(db, uncovered.all());
  const missing = db.prepare<[], FlowMove>(
    `WITH ${STALE_DECISIONS} SELECT alerts.id AS fromId, origin.id AS toId, past.flow_id AS flowId
     FROM decisions CROSS JOIN past_alert_flows past ON ${IS_COVERED_BY_DECISION}
     CROSS JOIN alerts origin ON origin.id = decisions.id
     CROSS JOIN alert_flows member ON member.flow_id = past.flow_id
     CROSS JOIN alerts ON alerts.id = member.alert_id AND ${IS_SAME_GROUP} AND ${IS_UNDECIDED}`,
  );
  moveFlows(db, missing.all());
}

/** Merges the undecided alerts of each stale alert's group into the oldest of them. */
function mergeUndecidedAlerts(db: Database): void {
  const pairs = db.prepare<[], Omit<FlowMove, 'flowId'>>(
    `WITH undecided AS MATERIALIZED (SELECT alerts.* FROM stale_alerts CROSS JOIN alerts USING (id) WHERE ${IS_UNDECIDED})
     SELECT max(origin.id, alerts.id) AS fromId, min(min(origin.id, alerts.id)) AS toId
     FROM undecided origin CROSS JOIN alerts ON ${IS_SAME_GROUP} AND alerts.id != origin.id
     WHERE ${IS_UNDECIDED} AND NOT alerts.is_merged GROUP BY fromId ORDER BY fromId`,
  );
  const selectFlowIds = db.prepare<[number], number>('SELECT flow_id FROM alert_flows WHERE alert_id = ?').pluck();
  const markMerged = db.prepare('UPDATE alerts SET is_merged = 1 WHERE id = ?');
  const targetIds = new Map<number, number>();
  const moves = pairs.all().flatMap((pair) => {
    const { fromId } = pair;
    const toId = targetIds.get(pair.toId) ?? pair.toId;
    targetIds.set(fromId, toId);
    markMerged.run(fromId);
    return selectFlowIds.all(fromId).map((flowId) => ({ flowId, fromId, toId }));
  });
  moveFlows(db, moves);
}

/** Call before reading alerts. Writes nothing unless a decision or the set of suppressions in force has changed. */
export function reconcileAlerts(db: Database): void {
  const parameters = { now: getNowMicros() };
  if (!db.prepare(`SELECT id FROM stale_alerts UNION ALL SELECT id FROM (${CHANGED_SUPPRESSIONS})`).get(parameters))
    return;
  runTransaction(db, () => {
    db.exec('UPDATE alerts SET is_merged = 0 WHERE is_merged AND id IN stale_alerts');
    restoreDecidedMembership(db);
    mergeUndecidedAlerts(db);
    const affectedIds = db
      .prepare<object, number>(
        `SELECT alert_id FROM suppression_hits WHERE suppression_id IN (${CHANGED_SUPPRESSIONS})
         UNION SELECT id FROM stale_alerts WHERE EXISTS (SELECT 1 FROM suppression_hits WHERE alert_id = id)`,
      )
      .pluck()
      .all(parameters);
    db.exec('DELETE FROM stale_alerts; DELETE FROM tallied_suppressions');
    db.prepare(`INSERT INTO tallied_suppressions ${ACTIVE_SUPPRESSIONS}`).run(parameters);
    updateAlertSummaries(db, affectedIds);
  });
}

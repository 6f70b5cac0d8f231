import type { Database } from '../../../storage/database.ts';
import { reconcileAlerts, removeFlowsFromAlerts, updateAlertSummaries } from '../../alerts/index.ts';
import { deleteInvalidatedLabels } from '../../labels/index.ts';

export interface FlowMove {
  oldId: number;
  id: number;
  sourceId: number;
}

/** Gives every reference to flows that cease to exist to the flows that take their place. */
export function moveFlowReferences(db: Database, moves: FlowMove[]): void {
  if (moves.length === 0) return;
  reconcileAlerts(db);
  deleteInvalidatedLabels(db);
  const params = {
    moves: JSON.stringify(moves.map(({ oldId, id }) => [oldId, id])),
  };
  const formatUpdate = (table: string): string =>
    `UPDATE OR IGNORE ${table} SET flow_id = move.value ->> 1 FROM json_each(:moves) move WHERE flow_id = move.value ->> 0`;
  for (const table of ['past_alert_flows', 'labelled_flows', 'flow_records', 'feed_keys'])
    db.prepare(formatUpdate(table)).run(params);
  const alertIds = db
    .prepare<object, number>(`${formatUpdate('alert_flows')} RETURNING alert_id`)
    .pluck()
    .all(params);
  updateAlertSummaries(db, new Set(alertIds));
  // What remains are members of alerts that already had the new flow.
  removeFlowsFromAlerts(
    db,
    moves.map(({ oldId, sourceId }) => ({ sourceId, firstId: oldId, length: 1 })),
  );
}

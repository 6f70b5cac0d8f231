import type { FlowBatch } from '../../shared/flows/batch.ts';
import { type Database, IDS_SUBQUERY } from '../../storage/database.ts';
import type { FlowStore } from '../../storage/flow-store.ts';
import { assignFlowsToAlerts, type FlowIdRange, IN_ID_RANGE, MEMBER_COLUMNS } from './members.ts';
import { reconcileAlerts } from './reconcile.ts';
import { updateAlertSummaries } from './summaries.ts';
import {
  findHits,
  invalidateMissingHits,
  MATCH_FLAGGED,
  recordHits,
  type SuppressionHits,
} from './suppressions/hits.ts';

export interface FlaggedFlows {
  batches: FlowBatch[];
  hits: SuppressionHits[];
}

/** Reads what `raiseAlerts` needs of newly scored flows, so that its transaction never waits on a query. */
export async function readFlaggedFlows(db: Database, flows: FlowStore): Promise<FlaggedFlows> {
  const batches = await Array.fromAsync(flows.batches({ where: MATCH_FLAGGED, columns: MEMBER_COLUMNS }));
  return { batches, hits: batches.length > 0 ? await findHits(db, flows) : [] };
}

/**
 * Updates alerts to match the scores of new, appended or rescored flows. Call it in the transaction that commits the
 * scores. Closed alerts never change: flows that they do not cover raise new ones. Returns the ids of the changed
 * alerts.
 */
export function raiseAlerts(db: Database, ranges: FlowIdRange[], { batches, hits }: FlaggedFlows): Set<number> {
  reconcileAlerts(db);
  const changedAlertIds = assignFlowsToAlerts(db, ranges, batches);
  const deleteHits = db.prepare(
    `DELETE FROM suppression_hits WHERE (alert_id, flow_id) IN (SELECT alert_id, flow_id FROM alert_flows WHERE ${IN_ID_RANGE})`,
  );
  for (const range of ranges) deleteHits.run(range);
  for (const found of hits) recordHits(db, found);
  if (batches.length > 0) invalidateMissingHits(db, hits);
  updateAlertSummaries(db, changedAlertIds);
  return changedAlertIds;
}

/** Also deletes the alerts that become empty. */
export function removeFlowsFromAlerts(db: Database, ranges: FlowIdRange[]): void {
  reconcileAlerts(db);
  const deletePast = db.prepare(`DELETE FROM past_alert_flows WHERE ${IN_ID_RANGE}`);
  for (const range of ranges) deletePast.run(range);
  const remove = db
    .prepare<FlowIdRange, number>(`DELETE FROM alert_flows WHERE ${IN_ID_RANGE} RETURNING alert_id`)
    .pluck();
  const changedAlertIds = new Set(ranges.flatMap((range) => remove.all(range)));
  updateAlertSummaries(db, changedAlertIds);
  const removeEmpty = db.prepare(
    `DELETE FROM alerts WHERE id IN ${IDS_SUBQUERY} AND id NOT IN (SELECT alert_id FROM alert_tallies)`,
  );
  removeEmpty.run({ ids: JSON.stringify([...changedAlertIds]) });
}

import { getNumber, getText } from '../../shared/flows/batch.ts';
import { matchValue } from '../../shared/query/tree.ts';
import type { Database } from '../../storage/database.ts';
import type { FlowStore } from '../../storage/flow-store.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { updateAlertSummaries } from '../alerts/index.ts';

/** Maps a flow of the earlier import to the same flow in a re-import. */
interface FlowIdMapping {
  oldId: number;
  id: number;
  start: number | null;
}

/** Read options can change a flow's times, but not these fields. */
const KEY_FIELDS = ['src_ip', 'src_port', 'dst_ip', 'dst_port', 'proto'];

async function* readFlowKeys(
  flows: FlowStore,
  sourceIds: number[],
): AsyncGenerator<Iterable<[string, number, number | null]>> {
  for await (const { length, numbers, texts } of flows.batches({
    where: matchValue('source', sourceIds),
    columns: [...KEY_FIELDS, 'start'],
  })) {
    yield Array.from({ length }, (_, row) => [
      KEY_FIELDS.map((name) => getText(texts[name], row) ?? getNumber(numbers[name], row)).join(' '),
      Number(getNumber(numbers.id, row)),
      getNumber(numbers.start, row),
    ]);
  }
}

/** Pairs the old flows that alerts or labels refer to with new ones: the nth with given endpoints matches the nth. */
export async function matchReimportedFlows(
  { db, flows }: Workspace,
  oldSourceIds: number[],
  newSource: { sourceId: number; flows: FlowStore },
): Promise<FlowIdMapping[]> {
  const referencedIds = new Set(
    db.prepare('SELECT flow_id FROM alert_flows UNION SELECT flow_id FROM labelled_flows').pluck().all(),
  );
  const queues = new Map<string, { ids: number[]; next: number }>();
  for await (const rows of readFlowKeys(flows, oldSourceIds))
    for (const [key, id] of rows) if (referencedIds.has(id)) queues.set(key, { ids: [], next: 0 });
  if (queues.size === 0) return [];
  for await (const rows of readFlowKeys(flows, oldSourceIds))
    for (const [key, id] of rows) queues.get(key)?.ids.push(id);
  const mappings: FlowIdMapping[] = [];
  for await (const rows of readFlowKeys(newSource.flows, [newSource.sourceId])) {
    for (const [key, id, start] of rows) {
      const queue = queues.get(key);
      const oldId = queue?.ids.at(queue.next++);
      if (oldId !== undefined && referencedIds.has(oldId)) mappings.push({ oldId, id, start });
    }
  }
  return mappings;
}

/** Points alerts and labels at the new flows. Call it in the transaction, before the old sources are deleted. */
export function remapFlowIds(db: Database, mappings: FlowIdMapping[], oldSourceIds: number[], sourceId: number): void {
  const move = db.prepare<FlowIdMapping, number>(
    'UPDATE OR IGNORE alert_flows SET flow_id = :id, start = :start WHERE flow_id = :oldId RETURNING alert_id',
  );
  const relabel = db.prepare('UPDATE labelled_flows SET flow_id = :id WHERE flow_id = :oldId');
  const moveHistory = db.prepare('UPDATE past_alert_flows SET flow_id = :id WHERE flow_id = :oldId');
  for (const mapping of mappings) {
    relabel.run(mapping);
    moveHistory.run(mapping);
  }
  updateAlertSummaries(db, new Set(mappings.flatMap((mapping) => move.pluck().all(mapping))));
  for (const id of oldSourceIds) db.prepare('UPDATE alerts SET source_id = ? WHERE source_id = ?').run(sourceId, id);
}

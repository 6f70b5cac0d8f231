import { createEmptyBatch, createListColumn, createTextColumn, type FlowBatch } from '../../shared/flows/batch.ts';
import { type ColumnSpec, IDENTITY_COLUMNS, OBSERVED_COLUMNS, SCORE_COLUMNS } from '../../shared/flows/columns.ts';
import { type Database, runTransaction } from '../../storage/database.ts';
import type { CellValue } from '../../storage/flow-store.ts';

/** A flow's columns and scores when it was labelled. A flow that came from a label file has no id. */
export type FlowSnapshot = Partial<Record<string, CellValue | number[]>> & { id?: number };

export const COLUMN_SPECS: Partial<Record<string, ColumnSpec>> = {
  ...IDENTITY_COLUMNS,
  ...OBSERVED_COLUMNS,
  ...SCORE_COLUMNS,
};

function getSnapshotKey(flow: FlowSnapshot): string {
  const { file, record_number, start, src_ip, src_port, dst_ip, dst_port, proto } = flow;
  const second = typeof start === 'number' ? Math.floor(start / 1e6) : null;
  return JSON.stringify([file, record_number, second, src_ip, src_port, dst_ip, dst_port, proto]);
}

/** Returns the snapshots' ids. They are written outside any action, to keep the audit log small. */
export function saveSnapshots(db: Database, flows: FlowSnapshot[]): number[] {
  const upsert = db.prepare<object, number>(
    `INSERT INTO labelled_flows (key, flow_id, flow) VALUES (:key, :id, :flow)
     ON CONFLICT (key) DO UPDATE SET flow_id = coalesce(:id, flow_id), flow = iif(:id IS NULL, flow, :flow) RETURNING id`,
  );
  // A merge with another source's record changes a flow's key, but not its id.
  const selectKey = db.prepare<[number | null], string>('SELECT key FROM labelled_flows WHERE flow_id = ? ORDER BY id');
  const getKey = (flow: FlowSnapshot): string => selectKey.pluck().get(flow.id ?? null) ?? getSnapshotKey(flow);
  return runTransaction(db, () =>
    flows.flatMap((flow) => upsert.pluck().all({ key: getKey(flow), id: flow.id ?? null, flow: JSON.stringify(flow) })),
  );
}

export function readSnapshots(db: Database, ids: number[]): FlowSnapshot[] {
  const read = db.prepare<[number], string>('SELECT flow FROM labelled_flows WHERE id = ?').pluck();
  return ids.map((id) => JSON.parse(read.get(id) ?? '{}') as FlowSnapshot);
}

/** The batch has every column that any snapshot has. */
export function snapshotsToBatch(flows: FlowSnapshot[]): FlowBatch {
  const batch = createEmptyBatch(flows.length);
  const names = new Set<string>();
  for (const flow of flows) for (const name in flow) names.add(name);
  for (const name of names) {
    const values = flows.map((flow) => flow[name]);
    const inferredType = values.some((value) => typeof value === 'string') ? 'text' : 'number';
    const type = COLUMN_SPECS[name]?.type ?? inferredType;
    if (type === 'list')
      batch.lists[name] = createListColumn(values.map((value) => (Array.isArray(value) ? value : [])));
    else if (type === 'number') batch.numbers[name] = new Float64Array(values.map((value) => Number(value ?? NaN)));
    else batch.texts[name] = createTextColumn(values.map((value) => value?.toString()));
  }
  return batch;
}

export function readSnapshotBatch(db: Database, labels: { snapshotId: number }[]): FlowBatch {
  const ids = labels.map(({ snapshotId }) => snapshotId);
  return snapshotsToBatch(readSnapshots(db, ids));
}

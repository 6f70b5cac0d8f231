import { appendContextFeatures } from '../../detection/training/context/context-features.ts';
import { CONTEXT_FEATURES } from '../../detection/training/context/host-time-slots.ts';
import { extractTraffic, TRAFFIC_COLUMNS } from '../../detection/training/context/traffic.ts';
import { concatBatches, filterRows } from '../../ingest/column-operations.ts';
import type { Dataset } from '../../ml/learner.ts';
import type { LabelTask } from '../../shared/api/labels.ts';
import type { FlowBatch } from '../../shared/flows/batch.ts';
import { matchAll, matchTimeRange, matchValue } from '../../shared/query/tree.ts';
import type { Workspace } from '../../storage/workspace.ts';

const CONTEXT_RADIUS_US = 41 * 60e6;
const MAX_CONTEXT_FLOWS = 200_000;

/** The columns that `computeHostContext` reads, besides `id`. */
export const CONTEXT_COLUMNS: string[] = ['host', ...TRAFFIC_COLUMNS];

/** A host's other flows indicate its activity, but not which of its flows is the tunnel or the attack. */
export function usesHostContext(task: LabelTask): boolean {
  return task === 'category';
}

/** Appends the hosts' other flows from around the same time. Consumes `batch`. */
export async function appendContextFlows({ flows }: Workspace, batch: FlowBatch): Promise<FlowBatch> {
  const { numbers, texts } = batch;
  const starts = numbers.start?.filter(Number.isFinite).sort() ?? [];
  if (starts.length === 0 || !texts.host?.values.length) return batch;
  const batchIds = new Set(numbers.id);
  const timeRange = matchTimeRange({
    from: starts[0] - CONTEXT_RADIUS_US,
    to: starts[starts.length - 1] + CONTEXT_RADIUS_US,
  });
  const columns = TRAFFIC_COLUMNS.filter((key) => numbers[key] ?? texts[key]);
  const request = { where: matchAll(matchValue('host', texts.host.values), timeRange), columns };
  const sample = (await flows.count(request)) > MAX_CONTEXT_FLOWS ? MAX_CONTEXT_FLOWS : undefined;
  const others: FlowBatch[] = [];
  for await (const other of flows.batches({ ...request, sample })) {
    others.push(filterRows(other, (row) => !batchIds.has(other.numbers.id?.[row] ?? NaN)));
  }
  return concatBatches([batch, ...others]);
}

/** One column for each of `CONTEXT_FEATURES`, or none if no flow has host context. Consumes `batch`. */
export async function computeHostContext(workspace: Workspace, batch: FlowBatch): Promise<Float32Array[]> {
  const emptyMatrix = { rowCount: batch.length, columns: [] };
  const { columns } = appendContextFeatures(emptyMatrix, extractTraffic(await appendContextFlows(workspace, batch)));
  return columns.some((column) => column.some(Number.isFinite)) ? columns : [];
}

export function appendContextColumns<Rows extends Pick<Dataset, 'features' | 'x'>>(
  rows: Rows,
  context: Float32Array[],
): Rows {
  if (context.length === 0) return rows;
  const x = { rowCount: rows.x.rowCount, columns: [...rows.x.columns, ...context] };
  return { ...rows, features: [...rows.features, ...CONTEXT_FEATURES], x };
}

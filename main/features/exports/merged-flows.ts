import type { FlowSpan } from '../../ingest/capture/packet-export.ts';
import {
  groupConversations,
  KEY_COLUMNS,
  readRecordKey,
  type RecordKey,
} from '../../ingest/reconcile/conversations.ts';
import { selectContributors } from '../../ingest/reconcile/coverage.ts';
import { readFlowFiles } from '../../storage/duckdb/segment-files.ts';
import { listStoredRecords } from '../../storage/flow-records.ts';
import type { Workspace } from '../../storage/workspace.ts';

/** For each of `flows` that was merged from several records, the sources that hold its packets, earliest first. */
export async function findPacketSources<Flow extends FlowSpan & { flow_id: number | null }>(
  { db, catalog }: Workspace,
  flows: Flow[],
): Promise<Map<Flow, number[]>> {
  const stored = listStoredRecords(
    db,
    flows.flatMap((flow) => flow.flow_id ?? []),
  );
  const records: (RecordKey & { flowId: number })[] = [];
  for (const [file, members] of Map.groupBy(stored, (record) => record.file)) {
    const batch = await readFlowFiles(catalog.resolvePath, file, KEY_COLUMNS);
    for (const { row, flowId } of members) records.push({ ...readRecordKey(batch, row, file.sourceId), flowId });
  }
  records.sort((a, b) => a.sourceId - b.sourceId);
  const recordsByFlow = Map.groupBy(records, ({ flowId }) => flowId);
  const sourceIds = new Map<Flow, number[]>();
  for (const flow of flows) {
    const own = recordsByFlow.get(Number(flow.flow_id)) ?? [];
    // A case from another workspace has that workspace's ids.
    if (own.length < 2 || !own.some(({ start, src_ip }) => start === flow.start && src_ip === flow.src_ip)) continue;
    const contributors = groupConversations(own).flatMap(selectContributors);
    sourceIds.set(flow, [...new Set(contributors.map(({ sourceId }) => sourceId))]);
  }
  return sourceIds;
}

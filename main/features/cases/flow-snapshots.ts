import { toPlainFlow } from '../../ingest/flow-row-writer.ts';
import type { Period } from '../../shared/flows/address-owners.ts';
import { type FlowBatch, getList, getNumber, getText } from '../../shared/flows/batch.ts';
import { collectLocalAddresses } from '../../shared/flows/local-ends.ts';
import { FLOW_NUMBERS, FLOW_TEXTS, getFlowEndTime } from '../../shared/flows/plain-flow.ts';
import type { Query } from '../../shared/query/tree.ts';
import { encodeJson } from '../../shared/stored-schema.ts';
import type { Database } from '../../storage/database.ts';
import { countAbsorbedFlowsBefore, listStoredRecords } from '../../storage/flow-records.ts';
import { getSourceIdRange, listSyncedSources } from '../../storage/opensearch/synced-sources.ts';
import { listSegments } from '../../storage/segments.ts';
import { listSources } from '../../storage/sources.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { lookUpAttribution } from './attribution.ts';
import type { CitedSource, SnapshotContext, SnapshotFields } from './case-record.ts';
import { contextSchema } from './stored-schemas.ts';

export interface FlowSnapshot {
  /** Identifies one flow of one file, across workspaces and re-imports. */
  key: string;
  flow: SnapshotFields;
  /** JSON. */
  reasons: string;
  /** The flow's other columns, as a JSON object. */
  rest: string;
}

/** Keeps keys from record numbers apart from those from ordinals. */
const RECORD_NUMBER_OFFSET = 2 ** 40;

const PLAIN_FLOW_COLUMNS = new Set<string>([
  ...FLOW_NUMBERS,
  ...FLOW_TEXTS,
  'id',
  'source',
  'file',
  'verdict',
  'reasons',
]);

function createExtraColumnEncoder({ numbers, texts, lists }: FlowBatch): (row: number) => string {
  const listExtraColumns = <Column>(columns: Record<string, Column>): [string, Column][] =>
    Object.entries(columns).flatMap(([name, column]) =>
      PLAIN_FLOW_COLUMNS.has(name) ? [] : [[`,${JSON.stringify(name)}:`, column]],
    );
  const extraNumbers = listExtraColumns(numbers);
  const extraTexts = listExtraColumns(texts);
  const extraLists = listExtraColumns(lists);
  return (row) => {
    let json = '';
    for (const [prefix, column] of extraNumbers) if (Number.isFinite(column?.[row])) json += prefix + column?.[row];
    for (const [prefix, column] of extraTexts) {
      const text = getText(column, row);
      if (text !== null) json += prefix + JSON.stringify(text);
    }
    for (const [prefix, column] of extraLists) json += `${prefix}${JSON.stringify([...(getList(column, row) ?? [])])}`;
    return `{${json.slice(1)}}`;
  };
}

function listCitedSources(db: Database): Map<number, CitedSource> {
  return new Map(
    listSources(db).map(({ id, name, sha256, size, relatedLogs, importedAt, ingestStats }) => [
      id,
      { key: sha256 ?? `${name} ${importedAt}`, name, sha256, size, relatedLogs, importedAt, ingestStats },
    ]),
  );
}

/** Returns a function that gives a flow's source, and its ordinal within that source. */
function createFlowLocator(
  db: Database,
  sources: Map<number, CitedSource>,
): (flowId: number) => { source: CitedSource; ordinal: number } {
  const flowCountBySource = new Map<number, number>();
  const spans = listSegments(db).map(({ firstId, length, sourceId }) => {
    const precedingFlowCount = flowCountBySource.get(sourceId) ?? 0;
    flowCountBySource.set(sourceId, precedingFlowCount + length);
    return { firstId, length, sourceId, precedingFlowCount, source: sources.get(sourceId) };
  });
  for (const { id } of listSyncedSources(db))
    spans.push({ ...getSourceIdRange(id), sourceId: id, precedingFlowCount: 0, source: sources.get(id) });
  return (id) => {
    const span = spans.find(({ firstId, length }) => id >= firstId && id < firstId + length);
    if (!span?.source) throw new Error('A source of these flows has been removed, or is still being read: try again');
    // Retention deletes a feed's oldest flows, which would shift ordinals, so a feed's flows use their ids.
    if (!span.source.sha256) return { source: span.source, ordinal: id };
    const absorbedCount = countAbsorbedFlowsBefore(db, span.sourceId, id);
    return { source: span.source, ordinal: span.precedingFlowCount + absorbedCount + id - span.firstId };
  };
}

/** A flow without a host uses its source and destination. */
function getHostAndPeer(flow: SnapshotFields): [host: string | null, peer: string | null] {
  return flow.host === null ? [flow.src_ip, flow.dst_ip] : [flow.host, flow.peer];
}

function computeAddressPeriods(snapshots: FlowSnapshot[]): [string, Period][] {
  const periods = new Map<string, Period>();
  for (const endpointIndex of [0, 1]) {
    for (const { flow } of snapshots) {
      const address = getHostAndPeer(flow)[endpointIndex];
      const endTime = getFlowEndTime(flow);
      if (address === null) continue;
      const period = periods.get(address) ?? { first: null, last: null };
      if (flow.start !== null) period.first = Math.min(flow.start, period.first ?? Infinity);
      if (endTime !== null) period.last = Math.max(endTime, period.last ?? -Infinity);
      periods.set(address, period);
    }
  }
  return [...periods];
}

/** Copies the matching flows with their current scores, their sources and the attribution of their addresses. */
export async function snapshotFlows(
  workspace: Workspace,
  where: Query,
): Promise<{ snapshots: FlowSnapshot[] } & Omit<SnapshotContext, 'scoring'>> {
  const snapshots: FlowSnapshot[] = [];
  const sources = new Map<string, CitedSource>();
  const localAddresses = new Set<string>();
  for await (const batch of workspace.flows.batches({ where })) {
    collectLocalAddresses(batch, localAddresses);
    const { numbers, texts } = batch;
    const encodeExtraColumns = createExtraColumnEncoder(batch);
    const firstId = Number(getNumber(numbers.id, 0));
    // A batch lies within one segment.
    const sourcesById = listCitedSources(workspace.db);
    const { source, ordinal } = createFlowLocator(workspace.db, sourcesById)(firstId);
    const mergedFrom = listStoredRecords(workspace.db, Array.from(numbers.id ?? [])).map(({ file }) => file.sourceId);
    for (const cited of [source, ...mergedFrom.flatMap((id) => sourcesById.get(id) ?? [])])
      sources.set(cited.key, cited);
    for (let row = 0; row < batch.length; row++) {
      const id = Number(getNumber(numbers.id, row));
      const flow = Object.assign(toPlainFlow(batch, row), { flow_id: id, source: source.key });
      // The ordinals of a source that overlaps others depend on what was stored first, so its record numbers are used.
      const number = source.ingestStats.overlap
        ? RECORD_NUMBER_OFFSET + Number(numbers.record_number?.[row])
        : ordinal + id - firstId;
      const key = `${source.key}#${number}`;
      snapshots.push({ key, flow, reasons: getText(texts.reasons, row) ?? '[]', rest: encodeExtraColumns(row) });
    }
  }
  return {
    snapshots,
    sources: [...sources.values()],
    localAddresses: [...localAddresses],
    ...(await lookUpAttribution(workspace, computeAddressPeriods(snapshots))),
  };
}

/**
 * Returns a function that inserts a snapshot under a citation. Use it in the action's transaction, but outside
 * `runAuditedAction`.
 */
export function createSnapshotInserter(
  db: Database,
  context: SnapshotContext,
  { imported }: { imported: boolean },
): (citationId: number, snapshot: FlowSnapshot) => void {
  const insertContext = db.prepare('INSERT INTO kept_contexts VALUES (NULL, ?, ?)');
  const contextId = insertContext.run(Number(imported), encodeJson(contextSchema, context)).lastInsertRowid;
  const insertFlow = db.prepare('INSERT INTO kept_flows VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)');
  const insertRecord = db.prepare('INSERT INTO kept_records VALUES (?, ?, ?, ?)');
  return (citationId, { key, flow, reasons, rest }) => {
    // An unflagged flow's fingerprint is usually a browser's, and would relate every case to every other.
    const fingerprints = flow.verdict === 'benign' ? [null, null] : [flow.ja3, flow.ja4];
    const serverName = flow.server_name === flow.dst_ip ? null : flow.server_name?.toLowerCase() || null;
    const cells = [
      key,
      flow.verdict,
      flow.start,
      getFlowEndTime(flow),
      flow.bytes,
      ...getHostAndPeer(flow),
      serverName,
      ...fingerprints,
    ];
    insertRecord.run(insertFlow.run(citationId, contextId, cells).lastInsertRowid, JSON.stringify(flow), reasons, rest);
  };
}

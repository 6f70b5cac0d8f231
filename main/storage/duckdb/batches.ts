// Reads whole flows, in order of id, from segments' own files.
import { buildStatement } from '../../ingest/parquet/duckdb.ts';
import { queryBatches } from '../../ingest/parquet/read-batches.ts';
import { createEmptyBatch, type FlowBatch, getList, getNumber, getText } from '../../shared/flows/batch.ts';
import { matchValue } from '../../shared/query/tree.ts';
import type { BatchesRequest, FlowSelection, FullFlow } from '../flow-store.ts';
import type { Segment } from '../segments.ts';
import { FLOW_ID, isInScoreFile, REPEATED_COLUMNS, SCORED_COLUMNS } from './layout.ts';
import { mayMatch } from './pruning.ts';
import { createRelation, listStoredFields, matchesField, openFileSet, prepareComputedFields } from './relation.ts';
import { openSegmentFile, type ResolvePath, retryOnSegmentChange, type SegmentCatalog } from './segment-catalog.ts';
import { readColumns } from './stored-file.ts';
import { listQueryFields } from './where-sql.ts';

/** The ids of the segment's matching flows, in ascending order. */
async function findMatchingIds(
  resolvePath: ResolvePath,
  segment: Segment,
  { where, signal }: FlowSelection,
): Promise<Float64Array> {
  if (where.kind === 'is' && where.field === 'id') {
    const ids = where.values
      .map(Number)
      .filter((id) => Number.isInteger(id) && id >= segment.firstId && id < getEndId(segment));
    return Float64Array.from(new Set(ids)).sort();
  }
  const fields = ['id', ...listQueryFields(where)];
  await prepareComputedFields(fields);
  const relation = createRelation([await openFileSet(resolvePath, segment, listStoredFields(fields))], where, []);
  const statement = buildStatement((bind) => `SELECT id FROM ${relation(bind)}`);
  const batches = await Array.fromAsync(queryBatches(statement, ['id'], { signal, minRows: Infinity }));
  return new Float64Array(batches.at(0)?.numbers.id ?? []).sort();
}

/** Every column that the segment's source provided, and its scores. */
async function listAllColumns(resolvePath: ResolvePath, segment: Segment): Promise<string[]> {
  const { columns } = await openSegmentFile(resolvePath, segment, segment.flowFile, () => false);
  const names = columns.map(({ name }) => name);
  return [
    ...REPEATED_COLUMNS.filter((name) => names.includes(name)),
    ...SCORED_COLUMNS,
    ...names.filter((name) => name !== FLOW_ID && !isInScoreFile(name)),
  ];
}

async function readFlows(
  resolvePath: ResolvePath,
  segment: Segment,
  ids: Float64Array,
  fields: string[],
): Promise<FlowBatch> {
  const rows = ids.map((id) => id - segment.firstId);
  const readFile = async (file: string, ownFields: string[]): Promise<FlowBatch> => {
    if (ownFields.length === 0) return createEmptyBatch(ids.length);
    const stored = await openSegmentFile(resolvePath, segment, file, (column) =>
      ownFields.some((field) => matchesField(column, field)),
    );
    const columns = ownFields.flatMap((field) => {
      const column = stored.columns.find((candidate) => matchesField(candidate, field));
      return column ? [[field, column] as const] : [];
    });
    return readColumns(stored, new Map(columns), rows);
  };
  const [scores, flows] = await Promise.all([
    readFile(
      segment.scoreFile,
      fields.filter((field) => field !== 'id' && isInScoreFile(field)),
    ),
    readFile(
      segment.flowFile,
      fields.filter((field) => !isInScoreFile(field)),
    ),
  ]);
  return {
    ...flows,
    numbers: { id: ids, ...scores.numbers, ...flows.numbers },
    texts: { ...scores.texts, ...flows.texts },
  };
}

function getEndId({ firstId, length }: Segment): number {
  return firstId + length;
}

/** Yields one batch for each segment that has matches. It resumes by id, because a feed can merge segments meanwhile. */
export async function* readBatches(catalog: SegmentCatalog, request: BatchesRequest): AsyncGenerator<FlowBatch> {
  const { resolvePath } = catalog;
  const endId = catalog.listSegments().map(getEndId).at(-1) ?? 0;
  let nextId = 0;
  const readNext = async (segments: Segment[]): Promise<FlowBatch | undefined> => {
    for (const segment of segments) {
      if (getEndId(segment) <= nextId || segment.firstId >= endId || !mayMatch(segment, request.where)) continue;
      request.signal?.throwIfAborted();
      const ids = (await findMatchingIds(resolvePath, segment, request)).filter((id) => id >= nextId);
      const fields = ids.length > 0 && (request.columns ?? (await listAllColumns(resolvePath, segment)));
      const batch = fields && (await readFlows(resolvePath, segment, ids, fields));
      nextId = getEndId(segment);
      if (batch) return batch;
    }
  };
  for (let batch; (batch = await retryOnSegmentChange(catalog, readNext));) yield batch;
}

export async function readFlowsById(catalog: SegmentCatalog, ids: number[]): Promise<FullFlow[]> {
  const flows = new Map<number, FullFlow>();
  for await (const { length, numbers, texts, lists } of readBatches(catalog, { where: matchValue('id', ids) })) {
    for (let row = 0; row < length; row++) {
      const flow = Object.fromEntries([
        ...Object.entries(texts).map(([name, column]) => [name, getText(column, row)]),
        ...Object.entries(numbers).map(([name, column]) => [name, getNumber(column, row)]),
        ...Object.entries(lists).map(([name, column]) => [name, [...(getList(column, row) ?? [])]]),
      ]) as FullFlow;
      flows.set(flow.id, flow);
    }
  }
  return ids.flatMap((id) => flows.get(id) ?? []);
}

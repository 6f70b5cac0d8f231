// Documents of the flow index are ECS, with the complete flow under `nightjar.flow` for scoring.
import { toPlainFlow } from '../../ingest/flow-row-writer.ts';
import { createEmptyBatch, type FlowBatch, type WindowCut } from '../../shared/flows/batch.ts';
import { buildEcsDocument, type EcsDocument } from '../../shared/flows/ecs.ts';
import type { PlainFlow } from '../../shared/flows/plain-flow.ts';
import { getNowMicros } from '../../shared/format/time.ts';
import type { BulkWrite } from '../../storage/opensearch/bulk.ts';
import type { ClusterSource } from '../../storage/opensearch/catalogue.ts';
import type { Cluster } from '../../storage/opensearch/cluster.ts';
import { convertRecordsToBatch, createRecordEncoder, type FlowRecord } from '../../storage/opensearch/flow-records.ts';
import { getIndexName } from '../../storage/opensearch/indices.ts';
import { buildAndQuery, PAGE_SIZE, readSortedPages } from '../../storage/opensearch/search.ts';
import type { SourceReader } from './source-reader.ts';

/** One flow's windows by cut. Each window is an array of values in the column order of `ClusterSource.windows`. */
type FlowWindows = Partial<Record<string, (number | null)[][]>>;

/** The part of a flow index document that scoring reads. */
type FlowDocument = Record<'nightjar', Record<'flow', FlowRecord> & Partial<Record<'windows', string>>>;

export function listWindowColumns({ windows = {} }: FlowBatch): ClusterSource['windows'] {
  return Object.fromEntries(
    Object.entries(windows).map(([cut, { numbers }]) => [
      cut,
      Object.keys(numbers).filter((name) => name !== 'flow_row'),
    ]),
  );
}

function groupWindowsByRow(
  { windows = {} }: FlowBatch,
  columns: ClusterSource['windows'] = {},
): (FlowWindows | undefined)[] {
  const windowsByRow: FlowWindows[] = [];
  for (const [cut, names] of Object.entries(columns)) {
    const { numbers } = windows[cut as WindowCut] ?? createEmptyBatch(0);
    numbers.flow_row?.forEach((row, windowIndex) =>
      ((windowsByRow[row] ??= {})[cut] ??= []).push(names.map((name) => numbers[name]?.[windowIndex] ?? null)),
    );
  }
  return windowsByRow;
}

/** Yields one page of writes at a time, to limit the serialised text in memory. */
export function* buildFlowWrites(source: ClusterSource, batch: FlowBatch, firstId: number): Generator<BulkWrite[]> {
  const encodeRow = createRecordEncoder(batch, 'flow');
  const windows = groupWindowsByRow(batch, source.windows);
  const origin = { file: source.name, importedAt: getNowMicros() };
  const unscoredFields = {
    verdict: 'benign',
    score: null,
    severity: null,
    service: null,
    category: null,
    host: null,
    peer: null,
    peer_port: null,
  } satisfies Partial<PlainFlow>;
  const buildWrite = (row: number): BulkWrite => {
    const document = buildEcsDocument(Object.assign(toPlainFlow(batch, row), unscoredFields), [], origin, {
      nightjar: { verdict: null },
    });
    const flow = Object.assign(encodeRow(row), { id: firstId + row, source: source.id });
    document.nightjar = { ...(document.nightjar as EcsDocument), flow, windows: JSON.stringify(windows[row]) };
    return { action: 'create', id: String(flow.id), body: JSON.stringify(document) };
  };
  for (let pageStart = 0; pageStart < batch.length; pageStart += PAGE_SIZE)
    yield Array.from({ length: Math.min(PAGE_SIZE, batch.length - pageStart) }, (_, offset) =>
      buildWrite(pageStart + offset),
    );
}

function decodeWindowBatches(documents: FlowDocument[], columns: ClusterSource['windows'] = {}): FlowBatch['windows'] {
  const windowsByFlow = documents.map(({ nightjar }) => JSON.parse(nightjar.windows ?? '{}') as FlowWindows);
  const buildBatch = (cut: string, names: string[]): FlowBatch => {
    const rows = windowsByFlow.flatMap((windows, row) => windows[cut]?.map((values) => [row, ...values]) ?? []);
    const numbers = ['flow_row', ...names].map(
      (name, columnIndex) => [name, new Float64Array(rows.map((row) => row[columnIndex] ?? NaN))] as const,
    );
    return { ...createEmptyBatch(rows.length), numbers: Object.fromEntries(numbers) };
  };
  return Object.fromEntries(Object.entries(columns).map(([cut, names]) => [cut, buildBatch(cut, names)]));
}

export function getLoadedSourceScope(cluster: Cluster, { id }: ClusterSource): SourceReader['scope'] {
  return { index: getIndexName(cluster, 'flows'), query: { term: { 'nightjar.flow.source': id } } };
}

export const LOADED_VERDICT_INDEX = { suffix: 'loaded' };

export function createLoadedReader(cluster: Cluster, source: ClusterSource, documentCount: number): SourceReader {
  const scope = getLoadedSourceScope(cluster, source);
  return {
    source,
    scope,
    documentCount,
    verdictIndex: LOADED_VERDICT_INDEX,
    serverNameFields: ['nightjar.flow.server_name'],
    async *readPages(query) {
      const searchBody = { sort: [{ 'nightjar.flow.id': 'asc' }], _source: ['nightjar.flow', 'nightjar.windows'] };
      for await (const hits of readSortedPages<FlowDocument>(
        cluster,
        { ...scope, query: buildAndQuery(scope.query, query) },
        searchBody,
      )) {
        const documents = hits.map((hit) => hit._source);
        const batch = convertRecordsToBatch(documents.map(({ nightjar }) => nightjar.flow));
        yield {
          batch: { ...batch, windows: decodeWindowBatches(documents, source.windows) },
          keys: hits.map((hit) => hit._id),
        };
      }
    },
    allocateFlowIds: async ({ numbers }) => numbers.id ?? [],
  };
}

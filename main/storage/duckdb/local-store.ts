import fs from 'node:fs';
import { buildStatement, queryRows, quoteIdentifier } from '../../ingest/parquet/duckdb.ts';
import { getExtraFieldName, requireStoredField } from '../../shared/query/fields.ts';
import { matchAll, matchValue, type Query } from '../../shared/query/tree.ts';
import type {
  FlowAggregates,
  FlowSelection,
  FlowStore,
  FlowSubset,
  RowsPage,
  RowsRequest,
  SubsetRequest,
} from '../flow-store.ts';
import type { Segment } from '../segments.ts';
import { createAggregates, type WithRelation } from './aggregates.ts';
import { readBatches, readFlowsById } from './batches.ts';
import { COMPACTED_FIELDS, isIntact, listCompactedFiles } from './compacted-files.ts';
import { FLOW_ID, isInScoreFile } from './layout.ts';
import { mayMatch } from './pruning.ts';
import {
  createRelation,
  type FileSet,
  listStoredFields,
  openFileSet,
  prepareComputedFields,
  type Relation,
} from './relation.ts';
import { openSegmentFile, retryOnSegmentChange, type SegmentCatalog } from './segment-catalog.ts';
import { compileWhere, listQueryFields } from './where-sql.ts';

/** A larger subset is scanned again by each query: copying it would cost more time and memory than it saves. */
const MAX_MATERIALIZED_ROWS = 250_000;
const COMPACTED_COLUMNS = COMPACTED_FIELDS.map((name) => ({ name, type: 'INT64', isList: false }) as const);

let subsetCount = 0;

/** The files to scan for `fields`: compacted files where they have them all, and otherwise the segments' own. */
async function chooseFileSets(
  { resolvePath }: SegmentCatalog,
  segments: Segment[],
  where: Query,
  fields: string[],
): Promise<FileSet[]> {
  const remaining = new Set(segments.filter((segment) => mayMatch(segment, where)));
  const fileSets: FileSet[] = [];
  for (const compacted of fields.every(isInScoreFile) ? listCompactedFiles(resolvePath, segments).current : []) {
    if (!compacted.segments.some((segment) => remaining.has(segment))) continue;
    if (!(await isIntact(resolvePath, compacted))) continue;
    fileSets.push([{ path: resolvePath(compacted.file), columns: COMPACTED_COLUMNS }]);
    for (const segment of compacted.segments) remaining.delete(segment);
  }
  for (const segment of remaining) fileSets.push(await openFileSet(resolvePath, segment, fields));
  return fileSets;
}

function scanSegments(catalog: SegmentCatalog): WithRelation {
  const withRelation: WithRelation = (selection, fields, read) =>
    retryOnSegmentChange(catalog, async (segments) => {
      const allFields = ['id', ...fields, ...listQueryFields(selection.where)];
      await prepareComputedFields(allFields);
      const fileSets = await chooseFileSets(catalog, segments, selection.where, listStoredFields(allFields));
      return read(createRelation(fileSets, selection.where, fields)).catch((error: unknown) => {
        // Compaction can delete a file that it superseded without changing any segment.
        if (fileSets.flat().every(({ path }) => fs.existsSync(path))) throw error;
        return withRelation(selection, fields, read);
      });
    });
  return withRelation;
}

async function openSubset(withRelation: WithRelation, request: SubsetRequest): Promise<FlowSubset> {
  const table = `subset_${++subsetCount}`;
  const fields = [...new Set(['id', ...request.fields.map((field) => requireStoredField(field).name)])];
  const dropTable = async (): Promise<void> => void (await queryRows({ sql: `DROP TABLE IF EXISTS ${table}` }));
  const runStatement = async (columns: string[], buildSql: (source: string) => string): Promise<number> => {
    const [[rowCount]] = await withRelation(request, columns, (relation) =>
      queryRows(
        buildStatement((bind) => buildSql(relation(bind))),
        request.signal,
      ),
    );
    return Number(rowCount);
  };
  // Counting stops at the limit, so it costs a broad search almost nothing.
  const rowCount = await runStatement(
    [],
    (source) => `SELECT count(*) FROM (SELECT 1 FROM ${source} LIMIT ${MAX_MATERIALIZED_ROWS + 1})`,
  );
  const isMaterialized = rowCount <= MAX_MATERIALIZED_ROWS;
  const columns = fields.map(quoteIdentifier).join();
  if (isMaterialized)
    await runStatement(fields, (source) => `CREATE TABLE ${table} AS SELECT ${columns} FROM ${source}`);
  const aggregates = createAggregates((selection, queryFields, read) => {
    const copy: Relation = (bind) => `(FROM ${table} WHERE ${compileWhere(bind, selection.where)})`;
    if (isMaterialized) return read(copy);
    return withRelation({ ...selection, where: matchAll(request.where, selection.where) }, queryFields, read);
  });
  return { ...aggregates, isMaterialized, [Symbol.asyncDispose]: dropTable };
}

/** Chooses `size` of the matching flows by a hash of their ids, so that a sample is repeatable. */
async function sampleIds(withRelation: WithRelation, selection: FlowSelection, size: number): Promise<number[]> {
  const rows = await withRelation(selection, [], (relation) => {
    const statement = buildStatement(
      (bind) => `SELECT id FROM ${relation(bind)} ORDER BY hash(id) LIMIT ${bind(size)}`,
    );
    return queryRows(statement, selection.signal);
  });
  return rows.map(([id]) => Number(id));
}

/** Finds a page by its sort key, and then reads flow files for that page's rows alone. */
async function readPage(aggregates: FlowAggregates, request: RowsRequest): Promise<RowsPage> {
  if (request.fields.every((field) => isInScoreFile(requireStoredField(field).name))) return aggregates.rows(request);
  const { rows: keys, next } = await aggregates.rows({ ...request, fields: [] });
  const ids = keys.map(({ id }) => id);
  return { rows: (await aggregates.rows({ ...request, where: matchValue('id', ids), after: null })).rows, next };
}

/** The query fields for the columns that tables provided, beside those that Nightjar defines. */
export async function listExtraFields({ listSegments, resolvePath }: SegmentCatalog): Promise<string[]> {
  const fields = new Set<string>();
  for (const segment of new Map(listSegments().map((segment) => [segment.sourceId, segment])).values()) {
    const { columns } = await openSegmentFile(resolvePath, segment, segment.flowFile, () => false);
    for (const { name } of columns) if (name !== FLOW_ID) fields.add(getExtraFieldName(name) ?? '');
  }
  return [...fields].filter(Boolean).sort();
}

/** A flow store over Parquet files, which DuckDB queries. */
export function createLocalFlowStore(catalog: SegmentCatalog): FlowStore {
  const withRelation = scanSegments(catalog);
  const aggregates = createAggregates(withRelation);
  return {
    ...aggregates,
    rows: (request) => readPage(aggregates, request),
    openSubset: (request) => openSubset(withRelation, request),
    byId: (ids) => readFlowsById(catalog, ids),
    async *batches(request) {
      const { sample } = request;
      const where =
        sample === undefined ? request.where : matchValue('id', await sampleIds(withRelation, request, sample));
      yield* readBatches(catalog, { ...request, where });
    },
  };
}

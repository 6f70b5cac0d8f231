// The aggregate and paging queries of a flow store, as SQL over any relation.
import { type Bind, buildStatement, type Cell, queryRows, quoteIdentifier } from '../../ingest/parquet/duckdb.ts';
import { isEventField, isExtraField, requireColumnField, requireStoredField } from '../../shared/query/fields.ts';
import type {
  FlowAggregates,
  FlowGroup,
  FlowRow,
  FlowSelection,
  GroupsRequest,
  HistogramBucket,
  HistogramRequest,
  Measure,
  PageKey,
  RowsPage,
  RowsRequest,
} from '../flow-store.ts';
import { EXTRA_FIELD_TYPE, type Relation } from './relation.ts';

/** Calls `read` with a relation that has `fields` for the flows that match the selection. */
export type WithRelation = <Result>(
  selection: FlowSelection,
  fields: string[],
  read: (relation: Relation) => Promise<Result>,
) => Promise<Result>;

const MEASURES: Record<Measure, { fields: string[]; sql: string }> = {
  bytes: { fields: ['bytes'], sql: 'sum(bytes)' },
  packets: { fields: ['packets'], sql: 'sum(packets)' },
  first: { fields: ['start'], sql: 'min(start)' },
  last: { fields: ['start'], sql: 'max(start)' },
  lastSeen: { fields: ['start', 'duration'], sql: 'max(start + greatest(duration, 0))' },
  score: { fields: ['score'], sql: 'max(score)' },
};
const ALL_MEASURES = Object.keys(MEASURES) as Measure[];

function toColumnName(field: string): string {
  return requireColumnField(field).name;
}

/** Repeats each flow of `table` for each of its values of `field`, or once with null if it has none. */
function unnestEventField(table: string, field: string): string {
  const column = quoteIdentifier(field);
  return `(SELECT * REPLACE (unnest(if(len(${column}) > 0, ${column}, [NULL])) AS ${column}) FROM ${table})`;
}

function selectRows(
  withRelation: WithRelation,
  selection: FlowSelection,
  fields: string[],
  buildSql: (table: string, bind: Bind) => string,
): Promise<Cell[][]> {
  return withRelation(selection, fields, (relation) => {
    const statement = buildStatement((bind) => buildSql(relation(bind), bind));
    return queryRows(statement, selection.signal);
  });
}

async function queryGroups(withRelation: WithRelation, request: GroupsRequest): Promise<FlowGroup[]> {
  const { order = 'flows', measures = ALL_MEASURES, limit } = request;
  const keyFields = request.by.map((field) => requireStoredField(field).name);
  const eventFields = [...new Set(keyFields.filter(isEventField))];
  const keys = keyFields.map(quoteIdentifier);
  const computed = ALL_MEASURES.filter((measure) => measure === order || measures.includes(measure));
  const aggregates = computed.map((measure) => MEASURES[measure].sql);
  const rank = order === 'flows' ? 'count(*)' : aggregates[computed.indexOf(order)];
  const fields = [...keyFields, ...computed.flatMap((measure) => MEASURES[measure].fields)];
  const rows = await selectRows(
    withRelation,
    request,
    fields,
    (table, bind) => `
      SELECT ${['count(*)', ...aggregates, ...keys].join()} FROM ${eventFields.reduce(unnestEventField, table)} GROUP BY ALL
      ORDER BY ${[`${rank} DESC`, ...keys].join()} ${Number.isFinite(limit) ? `LIMIT ${bind(Number(limit))}` : ''}`,
  );
  return rows.map(([flows, ...cells]) => {
    const values = ALL_MEASURES.map((measure) => [measure, cells[computed.indexOf(measure)] ?? null]);
    return { key: cells.slice(computed.length), flows, ...Object.fromEntries(values) } as FlowGroup;
  });
}

async function queryHistogram(withRelation: WithRelation, request: HistogramRequest): Promise<HistogramBucket[]> {
  const { step, origin = 0 } = request;
  const splitField = request.splitBy && toColumnName(request.splitBy);
  const rows = await selectRows(
    withRelation,
    request,
    ['start', 'bytes', ...(splitField ? [splitField] : [])],
    (table, bind) => `
      SELECT floor((start - ${bind(origin)}) / ${bind(step)})::BIGINT, ${splitField ? quoteIdentifier(splitField) : 'NULL'},
        count(*), sum(bytes)
      FROM ${table} WHERE start IS NOT NULL GROUP BY 1, 2 ORDER BY 1, 2`,
  );
  return rows.map(
    ([index, key, flows, bytes]) => ({ start: origin + Number(index) * step, key, flows, bytes }) as HistogramBucket,
  );
}

/** The keyset condition for rows after `after`. Missing values sort last in either direction. */
function compileAfter(bind: Bind, field: string, descending: boolean, [value, id]: PageKey): string {
  const column = quoteIdentifier(field);
  const comparison = descending ? '<' : '>';
  const isLaterId = `id ${comparison} ${bind(id)}`;
  if (value === null) return `${column} IS NULL AND ${isLaterId}`;
  const member = typeof value === 'number' ? 'DOUBLE' : 'VARCHAR';
  const bound = isExtraField(field) ? `${bind(value)}::${member}::${EXTRA_FIELD_TYPE}` : bind(value);
  return `${column} IS NULL OR ${column} ${comparison} ${bound} OR (${column} = ${bound} AND ${isLaterId})`;
}

async function queryPage(withRelation: WithRelation, request: RowsRequest): Promise<RowsPage> {
  const { sort = { field: 'start', descending: true }, limit, after } = request;
  const sortField = toColumnName(sort.field);
  const fields = ['id', ...request.fields.map(toColumnName)];
  const direction = sort.descending ? 'DESC' : 'ASC';
  const rows = await selectRows(
    withRelation,
    request,
    [sortField, ...fields],
    (table, bind) => `
      SELECT ${[sortField, ...fields].map(quoteIdentifier).join()} FROM ${table}
      WHERE ${after ? compileAfter(bind, sortField, sort.descending, after) : 'true'}
      ORDER BY 1 ${direction}, 2 ${direction} LIMIT ${bind(limit + 1)}`,
  );
  const toRow = ([, ...cells]: Cell[]): FlowRow =>
    Object.fromEntries(fields.map((field, index) => [field, cells[index]])) as FlowRow;
  return {
    rows: rows.slice(0, limit).map(toRow),
    next: rows.length > limit ? (rows[limit - 1].slice(0, 2) as PageKey) : null,
  };
}

export function createAggregates(withRelation: WithRelation): FlowAggregates {
  const summarize = async (selection: FlowSelection, measures: Measure[]): Promise<FlowGroup> =>
    (await queryGroups(withRelation, { ...selection, by: [], measures }))[0];
  return {
    rows: (request) => queryPage(withRelation, request),
    count: async (selection) => (await summarize(selection, [])).flows,
    async totals({ measures = ['bytes', 'packets', 'first', 'last', 'lastSeen'], ...selection }) {
      const { flows, bytes, packets, first, last, lastSeen } = await summarize(selection, measures);
      return { flows, bytes, packets, first, last, lastSeen };
    },
    histogram: (request) => queryHistogram(withRelation, request),
    groups: (request) => queryGroups(withRelation, request),
  };
}

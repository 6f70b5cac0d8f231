// Presents segments' files to DuckDB as one table with a column for each query field, whatever each source provided.
import { COMMUNITY_ID_COLUMNS } from '../../ingest/community-id.ts';
import { type Bind, quoteIdentifier, scanParquet } from '../../ingest/parquet/duckdb.ts';
import { UNRESERVED_COLUMNS } from '../../shared/flows/columns.ts';
import { getExtraFieldName, isEventField, isExtraField } from '../../shared/query/fields.ts';
import { matchAll, negateQuery, type Query } from '../../shared/query/tree.ts';
import type { Segment } from '../segments.ts';
import { registerCommunityIdFunction } from './community-id-function.ts';
import { getSqlType, isInScoreFile } from './layout.ts';
import { openSegmentFile, type ResolvePath } from './segment-catalog.ts';
import type { StoredColumn, StoredFile } from './stored-file.ts';
import { compileWhere, listQueryFields } from './where-sql.ts';

/** Builds a parenthesised subquery, or returns a table's name. */
export type Relation = (bind: Bind) => string;

type FileSchema = Pick<StoredFile, 'path'> & { columns: Pick<StoredColumn, 'name' | 'type' | 'isList'>[] };

/** Files that hold the same flows in the same order: a score file and, if needed, its flow file. */
export type FileSet = FileSchema[];

/** A table's own column can hold numbers in one source and text in another. Numbers sort first. */
export const EXTRA_FIELD_TYPE = 'UNION(number DOUBLE, text VARCHAR)';

export function matchesField({ name, isList }: FileSchema['columns'][number], field: string): boolean {
  if (name === field) return true;
  if (!isExtraField(field) || isList) return false;
  return field === (UNRESERVED_COLUMNS.includes(name) ? `column.${name}` : getExtraFieldName(name));
}

/** Replaces a computed field with the stored columns that it needs. */
export function listStoredFields(fields: string[]): string[] {
  return fields.flatMap((field) =>
    field === 'community_id' ? COMMUNITY_ID_COLUMNS : isEventField(field) ? 'events' : field,
  );
}

/** Opens the files of `segment` that hold `fields`, and verifies those columns. */
export async function openFileSet(resolvePath: ResolvePath, segment: Segment, fields: string[]): Promise<FileSet> {
  const open = (file: string, ownFields: string[]): Promise<StoredFile> =>
    openSegmentFile(resolvePath, segment, file, (column) => ownFields.some((field) => matchesField(column, field)));
  const flowFields = fields.filter((field) => !isInScoreFile(field));
  const scoreFile = await open(segment.scoreFile, fields.filter(isInScoreFile));
  return flowFields.length === 0 ? [scoreFile] : [scoreFile, await open(segment.flowFile, flowFields)];
}

/** File sets with equal keys can be scanned together. */
function getSchemaKey(fileSet: FileSet): string {
  return fileSet.map(({ columns }) => columns.map(({ name, type }) => `${name}:${type}`).join()).join(';');
}

/** The alias under which `scanFileSets` exposes `field`, or undefined if the source lacks it. */
function findColumnAlias(fileSet: FileSet, field: string): string | undefined {
  const fileIndex = isInScoreFile(field) ? 0 : 1;
  const columnIndex = fileSet[fileIndex].columns.findIndex((column) => matchesField(column, field));
  return columnIndex < 0 ? undefined : `c${fileIndex}_${columnIndex}`;
}

/** Columns are aliased by position, because DuckDB renames those whose names differ only in case. */
function scanFileSets(bind: Bind, fileSets: FileSet[]): string {
  const scans = fileSets[0].map(({ columns }, fileIndex) => {
    const paths = fileSets.map((fileSet) => fileSet[fileIndex].path);
    return `${scanParquet(bind, paths)} AS t${fileIndex}(${columns.map((_, index) => `c${fileIndex}_${index}`).join()})`;
  });
  return scans.join(' POSITIONAL JOIN ');
}

/** The list of distinct values that `field` has in the JSON array `events`. */
function extractEventValues(events: string, field: string): string {
  const values = `json_extract_string(${events}, '$[*].${field}${field === 'dns_answer' ? '[*]' : ''}')`;
  return `CASE WHEN json_valid(${events}) THEN list_distinct(try_cast(${values} AS ${getSqlType(field)}[])) END`;
}

/** The SQL expression for `field`, with the same type for every source. */
function castField(fileSet: FileSet | undefined, field: string): string {
  if (field === 'community_id')
    return `community_id(${COMMUNITY_ID_COLUMNS.map((column) => castField(fileSet, column)).join()})`;
  if (isEventField(field)) return extractEventValues(castField(fileSet, 'events'), field);
  const alias = (fileSet && findColumnAlias(fileSet, field)) ?? 'NULL';
  if (!isExtraField(field)) return `try_cast(${alias} AS ${getSqlType(field)})`;
  const type = fileSet?.[1].columns.find((column) => matchesField(column, field))?.type;
  const member = type === 'BYTE_ARRAY' ? `text := ${alias}` : `number := ${alias}::DOUBLE`;
  return `CASE WHEN ${alias} IS NOT NULL THEN union_value(${member})::${EXTRA_FIELD_TYPE} END`;
}

function projectFields(fileSet: FileSet | undefined, fields: string[]): string[] {
  return [...new Set(fields)].map((field) => `${castField(fileSet, field)} AS ${quoteIdentifier(field)}`);
}

/** Call it before running a statement that projects `fields`. */
export async function prepareComputedFields(fields: string[]): Promise<void> {
  if (fields.includes('community_id')) await registerCommunityIdFunction();
}

/**
 * Splits `a OR b` into `a` and `b AND NOT a`, where both are equality tests, as in `ip:10.0.0.5` or `port:22`. DuckDB
 * skips row groups and filters dictionaries only for conditions on one column, so two scans are faster than one.
 */
function splitIntoDisjointQueries(where: Query): Query[] {
  const terms = where.kind === 'and' ? where.of : [where];
  for (const term of terms) {
    if (term.kind !== 'or' || term.of.length !== 2) continue;
    if (!term.of.every((part) => part.kind === 'is' && part.values.length === 1)) continue;
    const others = terms.filter((other) => other !== term);
    return [matchAll(...others, term.of[0]), matchAll(...others, term.of[1], negateQuery(term.of[0]))];
  }
  return [where];
}

/** The flows in `fileSets` that match `where`, in no particular order, with a column for each of `fields`. */
export function createRelation(fileSets: FileSet[], where: Query, fields: string[]): Relation {
  const allFields = ['id', ...fields, ...listQueryFields(where)];
  if (fileSets.length === 0) return () => `(SELECT ${projectFields(undefined, allFields).join()} LIMIT 0)`;
  const groups = [...Map.groupBy(fileSets, getSchemaKey).values()];
  return (bind) => {
    const scans = groups.map(
      (group) => `SELECT ${projectFields(group[0], allFields).join()} FROM ${scanFileSets(bind, group)}`,
    );
    const selects = splitIntoDisjointQueries(where).map(
      (query) => `FROM (${scans.join(' UNION ALL ')}) WHERE ${compileWhere(bind, query)}`,
    );
    return `(${selects.join(' UNION ALL ')})`;
  };
}

// Merges and sorts score files in the background. See `duckdb/compacted-files.ts`.
import fs from 'node:fs';
import path from 'node:path';
import { buildStatement, queryRows } from '../ingest/parquet/duckdb.ts';
import type { JobContext } from '../platform/job-context.ts';
import { fsyncFile } from '../platform/replace-file.ts';
import { MATCH_ALL } from '../shared/query/tree.ts';
import { computeSum } from '../shared/sums.ts';
import {
  COMPACTED_DIRECTORY,
  COMPACTED_FIELDS,
  createCompactedName,
  isIntact,
  listCompactedFiles,
} from './duckdb/compacted-files.ts';
import { createRelation, type FileSet, openFileSet } from './duckdb/relation.ts';
import { retryOnSegmentChange } from './duckdb/segment-catalog.ts';
import type { Segment } from './segments.ts';
import { Staging } from './staging.ts';
import { ensureSubdirectory, withWorkspace, type Workspace } from './workspace.ts';

/** Bounds the memory of the sort, and the work that is repeated when one segment changes. */
const MAX_FILE_ROWS = 2_000_000;
/** Fewer uncompacted rows and files than these are scanned quickly as they are. */
const MIN_UNCOMPACTED_ROWS = 200_000;
const MIN_UNCOMPACTED_FILES = 32;
const VOLATILE_FEED_ROWS = 1 << 16;

/**
 * Flagged flows come first, then large ones, and each class is in order of time. Both classes are a small part of any
 * network's flows and the usual subject of a search, so their row groups' statistics exclude the rest.
 */
const SORT_ORDER = "verdict = 'benign', coalesce(bytes, 0) < 65536, start";

function countRows(segments: Segment[]): number {
  return computeSum(segments.map(({ length }) => length));
}

/** The newest segments of each feed, which it still merges and rescores. */
function listVolatileSegments({ db }: Workspace, segments: Segment[]): Segment[] {
  const feedIds = db.prepare<[], number>('SELECT id FROM feeds').pluck().all();
  return feedIds.flatMap((feedId) => {
    let newerRowCount = 0;
    const newestFirst = segments.filter(({ sourceId }) => sourceId === feedId).reverse();
    return newestFirst.filter(({ length }) => (newerRowCount += length) - length < VOLATILE_FEED_ROWS);
  });
}

/** The runs of consecutive segments that are worth compacting now. A run never splits a compacted file. */
export function planCompaction(workspace: Workspace): Segment[][] {
  const { catalog } = workspace;
  const segments = catalog.listSegments();
  const { current } = listCompactedFiles(catalog.resolvePath, segments);
  const compacted = new Map(current.flatMap((file) => file.segments.map((segment) => [segment, file.segments])));
  const volatile = new Set(listVolatileSegments(workspace, segments));
  const runs: Segment[][] = [];
  let runRowCount = Infinity;
  for (const unit of new Set(segments.map((segment) => compacted.get(segment) ?? [segment]))) {
    if (unit.some((segment) => volatile.has(segment))) {
      runRowCount = Infinity;
      continue;
    }
    if (runRowCount + countRows(unit) > MAX_FILE_ROWS) {
      runs.push([]);
      runRowCount = 0;
    }
    runs[runs.length - 1].push(...unit);
    runRowCount += countRows(unit);
  }
  return runs.filter((run) => {
    const uncompacted = run.filter((segment) => !compacted.has(segment));
    return uncompacted.length >= MIN_UNCOMPACTED_FILES || countRows(uncompacted) >= MIN_UNCOMPACTED_ROWS;
  });
}

async function compactRun(workspace: Workspace, segments: Segment[], signal?: AbortSignal): Promise<void> {
  const { resolvePath } = workspace.catalog;
  using staging = new Staging(workspace);
  const stagedPath = path.join(staging.directory, 'compacted.parquet');
  const fileSets: FileSet[] = [];
  for (const segment of segments) fileSets.push(await openFileSet(resolvePath, segment, COMPACTED_FIELDS));
  const relation = createRelation(fileSets, MATCH_ALL, COMPACTED_FIELDS);
  const statement = buildStatement(
    (bind) => `
      COPY (FROM ${relation(bind)} ORDER BY ${SORT_ORDER}) TO ${bind(stagedPath)}
      (FORMAT parquet, COMPRESSION lz4_raw, DICTIONARY_SIZE_LIMIT 122880)`,
  );
  await queryRows(statement, signal);
  fs.chmodSync(stagedPath, 0o600);
  await fsyncFile(stagedPath);
  ensureSubdirectory(workspace, COMPACTED_DIRECTORY);
  fs.renameSync(stagedPath, resolvePath(await createCompactedName(stagedPath, segments)));
}

/** Deletes corrupt compacted files, and compacts every planned run. Returns the number of files written. */
export async function compactSegments(workspace: Workspace, { signal, onProgress }: JobContext = {}): Promise<number> {
  const { catalog } = workspace;
  for (const compacted of listCompactedFiles(catalog.resolvePath, catalog.listSegments()).current)
    if (!(await isIntact(catalog.resolvePath, compacted)))
      fs.rmSync(catalog.resolvePath(compacted.file), { force: true });
  return retryOnSegmentChange(catalog, async () => {
    const runs = planCompaction(workspace);
    for (const [index, run] of runs.entries()) {
      onProgress?.({ stage: 'Sorting flows', fraction: index / runs.length });
      await compactRun(workspace, run, signal);
    }
    return runs.length;
  });
}

export function runCompactionJob({ workspace }: { workspace: string }, jobContext: JobContext): Promise<number> {
  return withWorkspace(workspace, (opened) => compactSegments(opened, jobContext));
}

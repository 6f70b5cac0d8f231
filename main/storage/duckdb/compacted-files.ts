// A compacted file is a sorted copy of consecutive segments' score files, in which DuckDB can skip most row groups.
// It is derived data: its name identifies its inputs, so it needs no database row, and is ignored once they change.
import fs from 'node:fs';
import { LRUCache } from 'lru-cache';
import { computeFileSha256, computeSha256 } from '../../platform/sha256.ts';
import type { Segment } from '../segments.ts';
import { REPEATED_COLUMNS, SCORED_COLUMNS } from './layout.ts';
import type { ResolvePath } from './segment-catalog.ts';
import { getFileVersionKey } from './stored-file.ts';

export const COMPACTED_DIRECTORY = 'compacted';
export const COMPACTED_FIELDS: string[] = ['id', ...REPEATED_COLUMNS, ...SCORED_COLUMNS];

const NAME_PATTERN = /^(?<firstId>\d+)-(?<lastId>\d+)-(?<inputDigest>\w{16})-(?<contentDigest>\w{16})\.parquet$/;

export interface CompactedFile {
  /** Relative to the workspace. */
  file: string;
  segments: Segment[];
  contentDigest: string;
}

function computeInputDigest(segments: Segment[]): string {
  return computeSha256([...COMPACTED_FIELDS, ...segments.map(({ scoreFile }) => scoreFile)].join()).slice(0, 16);
}

async function computeContentDigest(path: string): Promise<string> {
  return (await computeFileSha256(path)).slice(0, 16);
}

/** The name, relative to the workspace, for the file at `path` that was compacted from `segments`. */
export async function createCompactedName(path: string, segments: Segment[]): Promise<string> {
  const idRange = `${segments[0].firstId}-${segments.at(-1)?.firstId}`;
  return `${COMPACTED_DIRECTORY}/${idRange}-${computeInputDigest(segments)}-${await computeContentDigest(path)}.parquet`;
}

/** Sorts the files on disk into those that are up to date, which never overlap, and those that can be deleted. */
export function listCompactedFiles(
  resolvePath: ResolvePath,
  segments: Segment[],
): { current: CompactedFile[]; obsolete: string[] } {
  const directory = resolvePath(COMPACTED_DIRECTORY);
  const candidates = (fs.existsSync(directory) ? fs.readdirSync(directory) : []).flatMap((name) => {
    const parts = NAME_PATTERN.exec(name)?.groups;
    if (!parts) return [];
    const inputs = segments.filter(
      ({ firstId }) => firstId >= Number(parts.firstId) && firstId <= Number(parts.lastId),
    );
    const isUpToDate = computeInputDigest(inputs) === parts.inputDigest;
    return { file: `${COMPACTED_DIRECTORY}/${name}`, segments: inputs, contentDigest: parts.contentDigest, isUpToDate };
  });
  const current: CompactedFile[] = [];
  const obsolete: string[] = [];
  const covered = new Set<Segment>();
  for (const candidate of candidates.sort((a, b) => b.segments.length - a.segments.length)) {
    if (!candidate.isUpToDate || candidate.segments.some((segment) => covered.has(segment))) {
      obsolete.push(candidate.file);
      continue;
    }
    current.push(candidate);
    for (const segment of candidate.segments) covered.add(segment);
  }
  return { current, obsolete };
}

const contentDigests = new LRUCache<string, string, string>({
  max: 10_000,
  ignoreFetchAbort: true,
  fetchMethod: (_key, _stale, { context: path }) => computeContentDigest(path),
});

/** False if the file is corrupt or cannot be read. Queries then read the score files, and compaction replaces it. */
export async function isIntact(resolvePath: ResolvePath, { file, contentDigest }: CompactedFile): Promise<boolean> {
  const path = resolvePath(file);
  try {
    return (await contentDigests.fetch(getFileVersionKey(path), { context: path })) === contentDigest;
  } catch {
    return false;
  }
}

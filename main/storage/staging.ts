import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { formatError } from '../shared/errors.ts';
import type { FlowBatch } from '../shared/flows/batch.ts';
import { runTransaction } from './database.ts';
import { listCompactedFiles } from './duckdb/compacted-files.ts';
import { createLocalFlowStore } from './duckdb/local-store.ts';
import { type ScoreFileContent, type UnscoredSegment, writeFlowFiles, writeScoreFile } from './duckdb/segment-files.ts';
import { listRecordFiles } from './flow-records.ts';
import type { FlowStore } from './flow-store.ts';
import { type Lock, tryAcquireLock } from './lock.ts';
import { type FlowFiles, listSegmentFiles, listSegments, reserveIds, saveSegments, type Segment } from './segments.ts';
import { ensureSubdirectory, type Workspace } from './workspace.ts';

const SEGMENT_DIRECTORIES = ['flows', 'windows', 'scores', 'records'];

const tryLockDirectory = (directory: string): Lock | null => tryAcquireLock(path.join(directory, 'owner'));

/** Makes renames into the directory durable. */
function fsyncDirectory(directory: string): void {
  const descriptor = fs.openSync(directory, 'r');
  using cleanup = new DisposableStack();
  cleanup.defer(() => fs.closeSync(descriptor));
  fs.fsyncSync(descriptor);
}

function countFlagged({ texts: { verdict } }: FlowBatch): number {
  const benign = verdict?.values.indexOf('benign');
  return verdict?.codes.reduce((count, code) => count + Number(code !== benign), 0) ?? 0;
}

/**
 * A job's private directory, which holds its files until one transaction commits them. Dispose of it when the job ends.
 */
export class Staging {
  readonly #workspace: Workspace;
  readonly #directory: string;
  readonly #lock: Lock | null;
  readonly #ids = { next: 0, end: 0, taken: 0 };

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
    // Under the write lock, so that `deleteOrphanedFiles` never sees the directory unlocked.
    [this.#directory, this.#lock] = runTransaction(workspace.db, () => {
      const directory = fs.mkdtempSync(path.join(ensureSubdirectory(workspace, 'staging'), 'job-'));
      return [directory, tryLockDirectory(directory)] as const;
    });
    for (const subdirectory of SEGMENT_DIRECTORIES) fs.mkdirSync(path.join(this.#directory, subdirectory));
  }

  /** Assigns ids to the batch and writes it. */
  addFlows(sourceId: number, batch: FlowBatch): Promise<UnscoredSegment> {
    return writeFlowFiles((file) => path.join(this.#directory, file), batch, sourceId, this.#takeIds(batch.length));
  }

  /** Writes flows under their existing ids, to replace the segments that hold them. */
  rewriteFlows(sourceId: number, batch: FlowBatch, firstId: number): Promise<UnscoredSegment> {
    const name = `${firstId}-${randomUUID().slice(0, 8)}`;
    return writeFlowFiles((file) => path.join(this.#directory, file), batch, sourceId, firstId, name);
  }

  /** Writes a source's own records of merged flows. `firstId` is that of the segment that they come from. */
  addRecords(sourceId: number, batch: FlowBatch, firstId: number): Promise<FlowFiles> {
    const name = `${firstId}-${randomUUID().slice(0, 8)}`;
    return writeFlowFiles((file) => path.join(this.#directory, file), batch, sourceId, firstId, name, 'records');
  }

  /** Writes the scores of a staged segment, or new scores for a stored one. */
  async addScores(segment: UnscoredSegment, scores: ScoreFileContent, scoredWith: string): Promise<Segment> {
    const scoreFile = `scores/${segment.firstId}-${randomUUID().slice(0, 8)}.parquet`;
    await writeScoreFile(path.join(this.#directory, scoreFile), segment, scores);
    return { ...segment, scoreFile, scoredWith, flagged: countFlagged(scores.scores) };
  }

  /** A store over these segments only, before they are committed. */
  openFlowStore(segments: Segment[]): FlowStore {
    return createLocalFlowStore({ listSegments: () => segments, resolvePath: this.resolvePath });
  }

  /** Call it inside the transaction. If that fails, the moved files are orphans, and are deleted later. */
  publish(segments: Segment[], recordFiles: FlowFiles[] = []): void {
    const { db, directory } = this.#workspace;
    const directories = SEGMENT_DIRECTORIES.map((subdirectory) => ensureSubdirectory(this.#workspace, subdirectory));
    for (const file of this.#listStagedFiles([...segments, ...recordFiles]))
      fs.renameSync(path.join(this.#directory, file), path.join(directory, file));
    if (process.platform !== 'win32') for (const subdirectory of directories) fsyncDirectory(subdirectory);
    saveSegments(db, segments);
  }

  [Symbol.dispose](): void {
    this.#lock?.close();
    deleteOrphanedFiles(this.#workspace);
  }

  #listStagedFiles(segments: FlowFiles[]): string[] {
    return segments.flatMap(listSegmentFiles).filter((file) => fs.existsSync(path.join(this.#directory, file)));
  }

  /** For the job's temporary files, which are deleted even if the job is killed. */
  get directory(): string {
    return this.#directory;
  }

  /** Finds a staged file, or else the stored one. */
  readonly resolvePath = (file: string): string => {
    const staged = path.join(this.#directory, file);
    return fs.existsSync(staged) ? staged : path.join(this.#workspace.directory, file);
  };

  /** Ids are reserved in growing blocks, because each reservation is a write that makes open windows refresh. */
  #takeIds(count: number): number {
    const ids = this.#ids;
    if (ids.next + count > ids.end) {
      const blockSize = Math.max(count, ids.taken * 4);
      ids.next = reserveIds(this.#workspace.db, 'flow', blockSize);
      ids.end = ids.next + blockSize;
    }
    ids.taken += count;
    return (ids.next += count) - count;
  }
}

function findOrphanedFiles({ db, directory, catalog }: Workspace): { staging: string[]; files: string[] } {
  const listEntries = (name: string): string[] =>
    fs.existsSync(path.join(directory, name))
      ? fs.readdirSync(path.join(directory, name)).map((entry) => `${name}/${entry}`)
      : [];
  const segments = listSegments(db);
  const used = new Set([...segments, ...listRecordFiles(db)].flatMap(listSegmentFiles));
  // Only files with ids that this database issued: the directory may also hold the user's files, or those of a lost
  // database.
  const lastId = Number(db.prepare("SELECT last FROM counters WHERE name = 'flow'").pluck().get());
  const isSegmentFile = (file: string): boolean => Number(/\/(\d+)(-\w+)*\.parquet$/.exec(file)?.[1]) <= lastId;
  const files = SEGMENT_DIRECTORIES.flatMap(listEntries).filter((file) => isSegmentFile(file) && !used.has(file));
  files.push(...listCompactedFiles(catalog.resolvePath, segments).obsolete);
  return { staging: listEntries('staging').filter((entry) => /\/job-\w{6}$/.test(entry)), files };
}

/** Deletes the staging directories of dead jobs, and segment files that no segment refers to. */
export function deleteOrphanedFiles(workspace: Workspace): void {
  const remove = (entry: string): void =>
    fs.rmSync(path.join(workspace.directory, entry), { recursive: true, force: true });
  try {
    if (Object.values(findOrphanedFiles(workspace)).flat().length === 0) return;
    runTransaction(workspace.db, () => {
      const { staging, files } = findOrphanedFiles(workspace);
      staging.filter((entry) => tryLockDirectory(path.join(workspace.directory, entry))?.close()).forEach(remove);
      files.forEach(remove);
    });
  } catch (error) {
    // Orphans only waste space, so this must not fail the job. On Windows, a file in use is deleted by a later call.
    process.emitWarning(`Leftover files remain in ${workspace.directory}: ${formatError(error)}`);
  }
}

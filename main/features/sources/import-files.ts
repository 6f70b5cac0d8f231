import path from 'node:path';
import { openInput } from '../../ingest/input.ts';
import type { ReadOptions, Source } from '../../ingest/reader.ts';
import { openSources } from '../../ingest/sources.ts';
import type { JobContext } from '../../platform/job-context.ts';
import { computeFileSha256 } from '../../platform/sha256.ts';
import type { ErrorCode } from '../../shared/errors.ts';
import { assertLocalWorkspace } from '../../storage/opensearch/connection.ts';
import { reserveIds } from '../../storage/segments.ts';
import { findSourceByHash, mayHaveSourceOfSize } from '../../storage/sources.ts';
import { Staging } from '../../storage/staging.ts';
import { withWorkspace, type Workspace } from '../../storage/workspace.ts';
import { loadScoringConfig, type ScoringConfig } from '../scoring/index.ts';
import { checkAlreadyImported } from './earlier-imports.ts';
import { ImportGroup } from './import-group.ts';
import { createFailedOutcome, type ImportOutcome } from './import-outcome.ts';
import { listMappings } from './mappings-repository.ts';
import { describeFile } from './source-file.ts';
import { stageSource } from './stage-source.ts';

export interface ImportInput extends Omit<ReadOptions, keyof JobContext | 'requiredColumns'> {
  workspace: string;
  paths: string[];
  /** Reads a file again even if it was imported before, in place of that import. */
  replace?: boolean;
}

export type ImportFilesOptions = Omit<ImportInput, 'workspace' | 'paths'> &
  JobContext & { onOutcome?: (outcome: ImportOutcome) => void };

/** The source's name relative to the parent of the path that the user gave. */
function getDisplayName({ name }: Source, paths: string[]): string {
  const inputPath = paths.find((start) => name.startsWith(start));
  return inputPath === undefined ? path.basename(name) : path.relative(path.dirname(path.resolve(inputPath)), name);
}

/** Stages sources into groups, and commits each group when it is complete. */
class Importer {
  readonly outcomes: ImportOutcome[] = [];
  readonly #workspace: Workspace;
  readonly #scoring: ScoringConfig;
  readonly #options: ImportFilesOptions;
  #group: ImportGroup | undefined;

  constructor(workspace: Workspace, scoring: ScoringConfig, options: ImportFilesOptions) {
    this.#workspace = workspace;
    this.#scoring = scoring;
    this.#options = options;
  }

  addOutcome(outcome: ImportOutcome): void {
    this.outcomes.push(outcome);
    this.#options.onOutcome?.(outcome);
  }

  async addSource(source: Source, name: string): Promise<void> {
    const outcome = await this.#stage(source, name).catch((error: unknown) => {
      this.#options.signal?.throwIfAborted();
      return createFailedOutcome(source.name, error);
    });
    if (outcome || this.#group?.isComplete) await this.commitGroup();
    if (outcome) this.addOutcome(outcome);
  }

  async commitGroup(): Promise<void> {
    const group = this.#group;
    if (!group) return;
    const { signal, onProgress } = this.#options;
    const outcomes = await group.commit({ signal, onProgress });
    this[Symbol.dispose]();
    for (const outcome of outcomes) this.addOutcome(outcome);
  }

  [Symbol.dispose](): void {
    this.#group?.staging[Symbol.dispose]();
    this.#group = undefined;
  }

  /** Returns an outcome only if the source is not staged. */
  async #stage(source: Source, name: string): Promise<ImportOutcome | undefined> {
    const { db } = this.#workspace;
    const options = this.#options;
    options.onProgress?.({ stage: `Checking ${name}` });
    const description = describeFile(source, options.signal);
    description.catch(() => {});
    // A file of a new size is rarely a duplicate, so it is read while it is being hashed.
    const { size } = await openInput(source.path, source.name);
    if (await this.#group?.hasFile(size, async () => (await description).sha256)) await this.commitGroup();
    const earlier =
      !options.replace && mayHaveSourceOfSize(db, size) && checkAlreadyImported(db, source, await description);
    if (earlier) return earlier;
    const group = (this.#group ??= new ImportGroup(this.#workspace, options));
    const identity = { id: reserveIds(db, 'source'), name, source, size };
    group.add({ ...(await stageSource(group.staging, this.#scoring, identity, options)), file: await description });
  }
}

/** A source is committed whole or not at all, and one that cannot be read does not stop the rest. */
export async function importFiles(
  workspace: Workspace,
  paths: string[],
  requestOptions: ImportFilesOptions = {},
): Promise<ImportOutcome[]> {
  assertLocalWorkspace(workspace.db);
  const options = { ...requestOptions, savedMappings: listMappings(workspace.db) };
  using importer = new Importer(workspace, await loadScoringConfig(workspace), options);
  const onIgnored = (name: string, cause: string, code?: ErrorCode): void =>
    importer.addOutcome({ name, state: 'ignored', cause, code });
  const isKnown = async ({ path: file }: Source): Promise<boolean> =>
    !options.replace && findSourceByHash(workspace.db, await computeFileSha256(file, options.signal)) !== undefined;
  using unpacked = new Staging(workspace);
  await using opened = await openSources(paths, { ...options, onIgnored, isKnown, tempDirectory: unpacked.directory });
  for (const source of opened.sources) {
    options.signal?.throwIfAborted();
    await importer.addSource(source, getDisplayName(source, paths));
  }
  await importer.commitGroup();
  return importer.outcomes;
}

function listWarnings(outcome: ImportOutcome): string[] {
  if (outcome.state === 'imported') return outcome.ingestStats.warnings;
  // An ignored file has a code if it holds flows that the analyst can make readable.
  return outcome.state === 'ignored' && outcome.code && outcome.code !== 'auxiliary-log'
    ? [`not imported, as ${outcome.cause}`]
    : [];
}

export function runImportFilesJob(
  { workspace, paths, ...options }: ImportInput,
  jobContext: JobContext,
): Promise<ImportOutcome[]> {
  const onOutcome = (outcome: ImportOutcome): void => {
    for (const warning of listWarnings(outcome)) jobContext.onWarning?.(`${path.basename(outcome.name)}: ${warning}`);
  };
  return withWorkspace(workspace, (opened) => importFiles(opened, paths, { ...options, ...jobContext, onOutcome }));
}

import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { addFeed } from '../../features/feeds/repository.ts';
import { removeSource } from '../../features/scoring/reconcile/commit-reconciled.ts';
import { importFiles, type ImportFilesOptions as ImportOptions } from '../../features/sources/import-files.ts';
import type { ImportOutcome } from '../../features/sources/import-outcome.ts';
import { isCapture } from '../../ingest/capture/frame-splitter.ts';
import { explainMissingFlows } from '../../ingest/read-flows.ts';
import { Staging } from '../../storage/staging.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { runFeedWithOutput } from './run-feed.ts';

const NAME = 'standard input';
const MAGIC_BYTES = 12;

/** Returns the first bytes without consuming them. */
async function peekStandardInput(signal: AbortSignal): Promise<Buffer> {
  const { stdin } = process;
  const ended = once(stdin, 'end');
  for (;;) {
    const head = stdin.read(MAGIC_BYTES) as Buffer | null;
    if (head) stdin.unshift(head);
    if (head || stdin.readableEnded) return head ?? Buffer.alloc(0);
    await Promise.race([once(stdin, 'readable', { signal }), ended]);
  }
}

async function importCapture(workspace: Workspace, signal: AbortSignal): Promise<ImportOutcome> {
  const { id } = addFeed(workspace, 'stream', NAME);
  const { ingestStats, flagged } = await runFeedWithOutput(workspace, id, { signal, stream: process.stdin });
  if (ingestStats.flows > 0) return { name: NAME, state: 'imported', sourceId: id, flagged, ingestStats };
  await removeSource(workspace, id);
  return {
    name: NAME,
    state: 'failed',
    cause: `${NAME}: ${explainMissingFlows({ ...ingestStats, format: 'a capture', unit: 'packets' })}`,
  };
}

/** A capture is stored as it arrives. Other input is buffered to a file and imported when the pipe closes. */
export async function importStandardInput(
  workspace: Workspace,
  options: ImportOptions & { signal: AbortSignal },
): Promise<ImportOutcome[]> {
  const { signal } = options;
  if (isCapture(await peekStandardInput(signal))) return [await importCapture(workspace, signal)];
  using staging = new Staging(workspace);
  const file = path.join(staging.directory, NAME);
  await pipeline(process.stdin, fs.createWriteStream(file, { mode: 0o600 }), { signal });
  const hideTemporaryPath = (text: string): string => text.replaceAll(file, NAME);
  return (await importFiles(workspace, [file], options)).map((outcome) => ({
    ...outcome,
    name: hideTemporaryPath(outcome.name),
    ...('cause' in outcome && { cause: hideTemporaryPath(outcome.cause) }),
  }));
}

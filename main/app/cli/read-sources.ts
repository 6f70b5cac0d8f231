import { readFlows } from '../../ingest/read-flows.ts';
import type { BatchHandler } from '../../ingest/reader.ts';
import { expandSources } from '../../ingest/sources.ts';
import { type ReadFlags, resolveReadOptions } from './options/reading.ts';
import { printIgnoredFile, printIngestStats } from './output/ingest-stats.ts';

/** Reads files, directories and archives, and prints each source's ingest statistics. */
export async function readSources(
  files: string[],
  flags: ReadFlags,
  requiredColumns: ReadonlySet<string>,
  emit: BatchHandler,
): Promise<void> {
  const options = { ...(await resolveReadOptions(flags)), requiredColumns };
  for await (const source of expandSources(files, { ...options, onIgnored: printIgnoredFile }))
    printIngestStats(source.name, await readFlows(source, emit, options));
}

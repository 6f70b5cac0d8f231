import path from 'node:path';
import { isGeoDatabase, openGeoDatabase } from '../../ingest/hosts/geography.ts';
import { readHostTable } from '../../ingest/hosts/host-table.ts';
import { isZeekDhcpLog, readZeekLeases } from '../../ingest/hosts/zeek-leases.ts';
import { IngestCounters } from '../../ingest/ingest-counters.ts';
import type { Input } from '../../ingest/reader.ts';
import { withTableInput } from '../../ingest/tables/table-input.ts';
import type { JobContext } from '../../platform/job-context.ts';
import { computeFileSha256 } from '../../platform/sha256.ts';
import { formatCount } from '../../shared/format/format.ts';
import { readSettings } from '../../storage/settings.ts';
import { storeFileByHash } from '../../storage/stored-files.ts';
import { withWorkspace, type Workspace } from '../../storage/workspace.ts';
import { listHostFiles, saveHostFile } from './repository.ts';

async function addGeoDatabase(workspace: Workspace, input: Input, sha256: string): Promise<void> {
  const { databaseType, buildEpoch } = (await openGeoDatabase(input.path)).metadata;
  const contents = `${databaseType}, built ${buildEpoch.toISOString().slice(0, 10)}`;
  const { file: keptAs } = await storeFileByHash(workspace, 'geography', input.path);
  saveHostFile(workspace.db, { kind: 'geography', name: input.name, sha256, storedPath: keptAs, contents }, []);
}

async function addAssignments({ db }: Workspace, input: Input, sha256: string, jobContext: JobContext): Promise<void> {
  const counters = new IngestCounters();
  const read = isZeekDhcpLog(input) ? readZeekLeases : readHostTable;
  const { kind, assignments, assumedTimeZone } = await read(input, counters, {
    ...jobContext,
    timeZone: readSettings(db).timeZone,
  });
  const { skipped, warnings } = counters.toStats({ format: kind, unit: 'rows', visibilityNote: '' });
  const notes = skipped
    .map(({ reason, count, examples }) => `skipped ${count} (line ${examples.slice(0, 3).join(', ')}): ${reason}`)
    .concat(warnings);
  if (assignments.length === 0)
    throw new Error([skipped.length > 0 ? 'no row could be used' : 'it has no rows', ...notes].join('; '));
  const addresses = new Set(assignments.map(({ address }) => address)).size;
  const zone = assumedTimeZone ? [`times read as ${assumedTimeZone}`] : [];
  const contents = [`${formatCount(addresses)} ${addresses === 1 ? 'address' : 'addresses'}`, ...zone, ...notes].join(
    '; ',
  );
  saveHostFile(db, { kind, name: input.name, sha256, storedPath: null, contents }, assignments);
  for (const note of notes) jobContext.onWarning?.(`${input.name}: ${note}`);
}

/** Adds an asset list, DHCP leases or a MaxMind database, whichever the file is. */
export function runImportHostFileJob(
  request: { workspace: string; path: string },
  jobContext: JobContext = {},
): Promise<void> {
  return withWorkspace(request.workspace, (workspace) =>
    withTableInput({ path: request.path, name: path.basename(request.path) }, jobContext, async (input) => {
      const sha256 = await computeFileSha256(input.path);
      const earlier = listHostFiles(workspace.db).find((file) => file.sha256 === sha256);
      if (earlier) throw new Error(`it was added before, as ${earlier.name}`);
      const add = (await isGeoDatabase(input.path, input.size)) ? addGeoDatabase : addAssignments;
      await add(workspace, input, sha256, jobContext);
    }),
  );
}

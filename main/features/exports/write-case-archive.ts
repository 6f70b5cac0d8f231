import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { ZipFile } from 'yazl';
import packageManifest from '../../../package.json' with { type: 'json' };
import type { Database } from '../../storage/database.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { type CaseRecord, readContexts, readObservableAnnotations, verifyAttachmentFile } from '../cases/index.ts';
import {
  ARCHIVE_FORMAT,
  type ArchivedCase,
  CASE_FILE,
  caseSchema,
  FLOWS_FILE,
  getAttachmentEntry,
  getReportEntry,
  MANIFEST_FILE,
  manifestSchema,
} from './archive-format.ts';
import { readArchivedReports, verifyReportFile } from './archived-reports.ts';
import { readExportedObjects } from './versions.ts';

function readFlowJsonLines(db: Database, id: number): Buffer[] {
  const select = db.prepare<[number], Buffer>(
    `SELECT CAST(concat('{"citation":', citation_id, ',"context":', context_id, ',"key":', json_quote(key),
       ',"flow":', flow, ',"reasons":', reasons, ',"rest":', rest, '}', char(10)) AS BLOB)
     FROM case_flows JOIN kept_records USING (id) WHERE case_id = ? ORDER BY id`,
  );
  return select.pluck().all(id);
}

/** Includes the stored attribution only for the endpoints of flows that the case still has. */
function buildArchivedCase(db: Database, record: CaseRecord): ArchivedCase {
  const hosts = new Map(record.hosts.map((host) => [host.address, host]));
  const buildEndpointSelect = (column: string): string =>
    `SELECT ${column} FROM case_flows WHERE case_id = :id AND context_id = :context AND ${column} NOT NULL`;
  const selectEndpoints = db
    .prepare<object, string>(`${buildEndpointSelect('host')} UNION ${buildEndpointSelect('peer')}`)
    .pluck();
  const contexts = readContexts(db, record.id).map((context) => ({
    ...context,
    sources: record.sources,
    addresses: Object.fromEntries(
      selectEndpoints.all({ id: record.id, context: context.id }).map((address) => [address, hosts.get(address)]),
    ),
  }));
  return {
    ...record,
    ...readArchivedReports(db, record),
    contexts,
    observables: readObservableAnnotations(db, record.id),
    exportedObjects: readExportedObjects(db, record.id),
  };
}

/** Writes a whole case as a zip that another Nightjar imports. */
export async function writeCaseArchive(workspace: Workspace, record: CaseRecord, file: string): Promise<void> {
  const { db } = workspace;
  const archived = buildArchivedCase(db, record);
  const generatedFiles = {
    [CASE_FILE]: [Buffer.from(JSON.stringify(caseSchema.encode(archived), null, 2))],
    [FLOWS_FILE]: readFlowJsonLines(db, record.id),
  };
  const storedFiles = new Map<string, { sha256: string; file: string }>();
  for (const attachment of record.attachments) {
    const { sha256 } = attachment;
    storedFiles.set(getAttachmentEntry(sha256), { sha256, file: await verifyAttachmentFile(workspace, attachment) });
  }
  for (const { sha256 } of archived.issuedReports)
    storedFiles.set(getReportEntry(sha256), { sha256, file: await verifyReportFile(workspace, sha256) });

  const zip = new ZipFile();
  const files = Object.entries(generatedFiles).map(([path, chunks]) => {
    zip.addReadStream(Readable.from(coalesceChunks(chunks)), path);
    const sha256 = chunks.reduce((hash, chunk) => hash.update(chunk), createHash('sha256')).digest('hex');
    return { path, sha256, size: chunks.reduce((sum, chunk) => sum + chunk.length, 0) };
  });
  for (const [path, stored] of storedFiles) {
    zip.addFile(stored.file, path, { compress: false });
    files.push({ path, sha256: stored.sha256, size: fs.statSync(stored.file).size });
  }
  zip.addBuffer(
    Buffer.from(
      JSON.stringify(manifestSchema.encode({ ...ARCHIVE_FORMAT, nightjar: packageManifest.version, files }), null, 2),
    ),
    MANIFEST_FILE,
  );
  zip.end();
  const output = fs.createWriteStream(file);
  zip.on('error', (error: Error) => output.destroy(error));
  await pipeline(zip.outputStream, output);
}

/** The compressor is slow with many small chunks. */
function* coalesceChunks(chunks: Buffer[]): Generator<Buffer> {
  for (let index = 0; index < chunks.length; index += 500) yield Buffer.concat(chunks.slice(index, index + 500));
}

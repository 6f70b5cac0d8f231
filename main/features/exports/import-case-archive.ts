import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import readline from 'node:readline';
import type { z } from 'zod';
import { unpackArchive } from '../../ingest/zip.ts';
import type { JobContext } from '../../platform/job-context.ts';
import { computeFileSha256, computeSha256 } from '../../platform/sha256.ts';
import { formatError } from '../../shared/errors.ts';
import { encodeReasons } from '../../shared/flows/stored-reasons.ts';
import { encodeJson } from '../../shared/stored-schema.ts';
import { type ActionResult, runAuditedAction } from '../../storage/actions.ts';
import { type Database, runTransaction } from '../../storage/database.ts';
import type { Workspace } from '../../storage/workspace.ts';
import {
  type Attachment,
  createSnapshotInserter,
  type FlowSnapshot,
  insertAttachment,
  insertCase,
  insertCitation,
  insertNote,
  insertTask,
  pastEventsSchema,
  storeAttachmentFile,
  upsertObservable,
} from '../cases/index.ts';
import { storeReportFile } from '../reports/index.ts';
import * as archive from './archive-format.ts';
import { insertArchivedReports, restoreReportState } from './archived-reports.ts';
import { reportSchema } from './report-schema.ts';
import { saveExportedObjects } from './versions.ts';

type FlowLine = FlowSnapshot & { citation: number; context: number };

/** Returns the path at which a zip entry was unpacked. */
type EntryPathResolver = (name: string) => string;

function parseEntry<Schema extends z.ZodType>(schema: Schema, name: string, json: string): z.infer<Schema> {
  const { data, error } = schema.safeParse(JSON.parse(json));
  if (error) throw new Error(`${name} is not valid at “${error.issues[0].path.join('.')}”: ${error.issues[0].message}`);
  return data;
}

/** Unpacks the zip, and refuses it unless it holds exactly what its manifest lists. */
async function unpackAndVerify(
  file: string,
  tempDirectory: string,
  jobContext: JobContext,
): Promise<EntryPathResolver> {
  const unpacked = await unpackArchive(
    { path: file, name: 'zip', size: fs.statSync(file).size },
    tempDirectory,
    jobContext,
  );
  const pathsByEntry = new Map(unpacked.map((member) => [member.name.slice('zip/'.length), member.path]));
  if (pathsByEntry.size < unpacked.length) throw new Error('it was altered: two files have one name');
  if (!pathsByEntry.has(archive.MANIFEST_FILE))
    throw new Error(`it is no Nightjar case: it has no ${archive.MANIFEST_FILE}`);
  const getEntryPath: EntryPathResolver = (name) => {
    const entryPath = pathsByEntry.get(name);
    if (!entryPath) throw new Error(`it was altered: ${name} is missing`);
    return entryPath;
  };
  const manifest = parseEntry(
    archive.manifestSchema,
    archive.MANIFEST_FILE,
    fs.readFileSync(getEntryPath(archive.MANIFEST_FILE), 'utf8'),
  );
  if (manifest.version > archive.ARCHIVE_FORMAT.version) throw new Error('it was made by a newer Nightjar');
  for (const { path: name, sha256 } of manifest.files)
    if ((await computeFileSha256(getEntryPath(name))) !== sha256)
      throw new Error(`it was altered: ${name} does not match its hash`);
  const listedEntries = new Set([archive.MANIFEST_FILE, ...manifest.files.map((entry) => entry.path)]);
  const unlistedEntry = [...pathsByEntry.keys()].find((name) => !listedEntries.has(name));
  if (unlistedEntry) throw new Error(`it was altered: ${unlistedEntry} is not in its manifest`);
  return getEntryPath;
}

async function readFlowLines(file: string): Promise<FlowLine[]> {
  const lines: FlowLine[] = [];
  for await (const json of readline.createInterface({ input: fs.createReadStream(file) })) {
    const line = parseEntry(archive.flowLineSchema, `line ${lines.length + 1} of ${archive.FLOWS_FILE}`, json);
    lines.push({ ...line, reasons: encodeReasons(line.reasons), rest: JSON.stringify(line.rest) });
  }
  return lines;
}

async function storeAttachmentFiles(
  workspace: Workspace,
  { attachments }: archive.ArchivedCase,
  getEntryPath: EntryPathResolver,
): Promise<Omit<Attachment, 'id'>[]> {
  const storedAttachments: Omit<Attachment, 'id'>[] = [];
  for (const attachment of attachments) {
    const storedFile = await storeAttachmentFile(
      workspace,
      getEntryPath(archive.getAttachmentEntry(attachment.sha256)),
    );
    if (storedFile.sha256 !== attachment.sha256)
      throw new Error(`it was altered: ${attachment.name} does not match its hash`);
    storedAttachments.push({ ...attachment, ...storedFile });
  }
  return storedAttachments;
}

async function storeReportFiles(
  workspace: Workspace,
  archived: archive.ArchivedCase,
  getEntryPath: EntryPathResolver,
): Promise<void> {
  for (const { sha256 } of archived.issuedReports) {
    const entry = archive.getReportEntry(sha256);
    const json = await fs.promises.readFile(getEntryPath(entry), 'utf8');
    if (computeSha256(json) !== sha256) throw new Error(`it was altered: ${entry} does not match its hash`);
    parseEntry(reportSchema, entry, json);
    await storeReportFile(workspace, sha256, json);
  }
}

/**
 * A newer copy of an existing case gets a new UUID, so that the two can be merged. Throws if the copy has nothing new.
 */
function chooseImportUuid(db: Database, { uuid, history }: archive.ArchivedCase): string {
  const existingId = db.prepare<[string], number>('SELECT id FROM cases WHERE uuid = ?').pluck().get(uuid);
  if (existingId === undefined) return uuid;
  const hash = history.findLast(({ kind }) => kind !== 'cases.export' && kind !== 'cases.import')?.hash ?? '';
  const selectCaseWithEvent = db.prepare<object, number>(
    'SELECT case_id FROM case_pasts WHERE instr(history, :hash) UNION ALL SELECT :existingId FROM audit WHERE hash = :hash',
  );
  const duplicateId = selectCaseWithEvent.pluck().get({ hash, existingId });
  if (duplicateId !== undefined) throw new Error(`this workspace already has all of it, as case ${duplicateId}`);
  return randomUUID();
}

function insertArchivedCase(
  db: Database,
  archived: archive.ArchivedCase,
  attachments: Omit<Attachment, 'id'>[],
): number {
  const uuid = chooseImportUuid(db, archived);
  const id = insertCase(db, { ...archived, uuid });
  insertArchivedReports(db, id, archived);
  // A copy with a new UUID exports under new ids, and must not revoke the objects of the original.
  if (uuid === archived.uuid) saveExportedObjects(db, id, archived.exportedObjects);
  for (const task of archived.tasks) insertTask(db, id, task);
  for (const note of archived.notes) insertNote(db, id, note);
  for (const attachment of attachments) insertAttachment(db, id, attachment);
  for (const observable of archived.observables) upsertObservable(db, id, observable);
  db.prepare('INSERT INTO case_pasts VALUES (?, ?)').run(id, encodeJson(pastEventsSchema, archived.history));
  return id;
}

async function importUnpackedCase(
  workspace: Workspace,
  getEntryPath: EntryPathResolver,
  name: string,
  sha256: string,
): Promise<ActionResult<number>> {
  const { db } = workspace;
  const archived = parseEntry(
    archive.caseSchema,
    archive.CASE_FILE,
    fs.readFileSync(getEntryPath(archive.CASE_FILE), 'utf8'),
  );
  const lines = await readFlowLines(getEntryPath(archive.FLOWS_FILE));
  const attachments = await storeAttachmentFiles(workspace, archived, getEntryPath);
  await storeReportFiles(workspace, archived, getEntryPath);
  return runTransaction(db, () => {
    const citationIds = new Map<number, number>();
    const actionResult = runAuditedAction<number>(
      db,
      (id) => ({
        kind: 'cases.import',
        summary: `Imported case ${id} from ${name} (SHA-256 ${sha256})`,
        subjects: [`case:${id}`],
      }),
      () => {
        const id = insertArchivedCase(db, archived, attachments);
        for (const citation of archived.citations) citationIds.set(citation.id, insertCitation(db, id, citation, null));
        return id;
      },
    );
    restoreReportState(db, actionResult.result, archived);
    const insertersByContext = new Map(
      archived.contexts.map(({ id, ...context }) => [id, createSnapshotInserter(db, context, { imported: true })]),
    );
    for (const line of lines) {
      const insertSnapshot = insertersByContext.get(line.context);
      const citationId = citationIds.get(line.citation);
      if (!insertSnapshot || !citationId)
        throw new Error(
          `a flow refers to context ${line.context} and citation ${line.citation}, and ${archive.CASE_FILE} lacks one of them`,
        );
      insertSnapshot(citationId, line);
    }
    return actionResult;
  });
}

/** Imports a case archive atomically. `expectedSha256` is the zip's hash, as its sender gave it. */
export async function importCase(
  workspace: Workspace,
  file: string,
  expectedSha256?: string,
  jobContext: JobContext = {},
): Promise<ActionResult<number>> {
  const tempDirectory = await fs.promises.mkdtemp(path.join(os.tmpdir(), 'nightjar-case-'));
  await using cleanup = new AsyncDisposableStack();
  cleanup.defer(() => fs.promises.rm(tempDirectory, { recursive: true, force: true }));
  try {
    const sha256 = await computeFileSha256(file);
    if (expectedSha256 !== undefined && expectedSha256.toLowerCase() !== sha256)
      throw new Error(`its SHA-256 is ${sha256}, not the one given`);
    return await importUnpackedCase(
      workspace,
      await unpackAndVerify(file, tempDirectory, jobContext),
      path.basename(file),
      sha256,
    );
  } catch (error) {
    throw new Error(`Cannot import ${path.basename(file)}: ${formatError(error)}`, { cause: error });
  }
}

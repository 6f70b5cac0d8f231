import fs from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { replaceFile } from '../../platform/replace-file.ts';
import { computeFileSha256 } from '../../platform/sha256.ts';
import { CASE_FORMATS, type CaseFormat } from '../../shared/api/cases.ts';
import { runAuditedAction } from '../../storage/actions.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { type CaseRecord, getUnmergedCase, readCase } from '../cases/index.ts';
import { formatFlowsCsv, formatObservablesCsv } from './csv.ts';
import { formatEcsLines } from './ecs.ts';
import { buildMispEvent } from './misp.ts';
import { buildStixBundle } from './stix.ts';
import { reconstructExportedCase } from './untracked-exports.ts';
import {
  type ExportedObject,
  ExportVersion,
  readExportedObjects,
  saveExportedObjects,
  type SharingFormat,
} from './versions.ts';
import { writeCaseArchive } from './write-case-archive.ts';

/** Resolves to the objects that a later export may have to revoke. */
type CaseWriter = (workspace: Workspace, record: CaseRecord, file: string) => Promise<ExportedObject[]>;

function createTextWriter(format: (record: CaseRecord) => Iterable<string>): CaseWriter {
  return (_, record, file) => pipeline(format(record), fs.createWriteStream(file)).then(() => []);
}

function createSharingWriter(
  format: SharingFormat,
  build: (record: CaseRecord, version: ExportVersion) => object,
): CaseWriter {
  return async ({ db }, record, file) => {
    let previousObjects = readExportedObjects(db, record.id).filter((object) => object.format === format);
    const exportedCase = previousObjects.length === 0 && reconstructExportedCase(db, record, format);
    if (exportedCase) {
      const reconstructed = new ExportVersion(exportedCase, format, []);
      build(exportedCase, reconstructed);
      previousObjects = reconstructed.objects;
    }
    const version = new ExportVersion(record, format, previousObjects);
    await fs.promises.writeFile(file, `${JSON.stringify(build(record, version), null, 2)}\n`);
    return version.objects;
  };
}

const WRITERS: Record<CaseFormat, CaseWriter> = {
  zip: (workspace, record, file) => writeCaseArchive(workspace, record, file).then(() => []),
  stix: createSharingWriter('stix', buildStixBundle),
  misp: createSharingWriter('misp', buildMispEvent),
  ecs: createTextWriter(formatEcsLines),
  csv: createTextWriter(formatFlowsCsv),
  observables: createTextWriter(formatObservablesCsv),
};

/** Writes a case to a file, and records the export in its history. Returns the file's SHA-256, or null for a pipe. */
export async function exportCase(
  workspace: Workspace,
  id: number,
  format: CaseFormat,
  file: string,
): Promise<string | null> {
  // A merged case has no observables, so its MISP event deletes the attributes that it had exported.
  if (format !== 'misp') getUnmergedCase(workspace.db, id);
  const record = await readCase(workspace, id);
  let exportedObjects: ExportedObject[] = [];
  await replaceFile(file, async (temporaryPath) => {
    exportedObjects = await WRITERS[format](workspace, record, temporaryPath);
  });
  const sha256 = fs.statSync(file).isFile() ? await computeFileSha256(file) : null;
  const summary = `Exported case ${id}: ${CASE_FORMATS[format].title}${sha256 ? ` (SHA-256 ${sha256})` : ''}`;
  runAuditedAction(workspace.db, { kind: 'cases.export', summary, subjects: [`case:${id}`], undoable: false }, () =>
    saveExportedObjects(workspace.db, id, exportedObjects),
  );
  return sha256;
}

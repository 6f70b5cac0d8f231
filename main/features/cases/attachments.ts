import fs from 'node:fs';
import path from 'node:path';
import { detectImageFormat, type ImageFormat } from '../../ingest/image-formats.ts';
import { copyFileSafely } from '../../platform/replace-file.ts';
import { computeFileSha256 } from '../../platform/sha256.ts';
import { pluralize } from '../../shared/format/format.ts';
import type { ActionResult } from '../../storage/actions.ts';
import type { Database } from '../../storage/database.ts';
import { storeFileByHash } from '../../storage/stored-files.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { getActorAndTime, getUnmergedCase, runCaseAction } from './case-actions.ts';
import { readAttachments } from './case-details.ts';
import type { Attachment } from './case-record.ts';
import { changeOneRow, WHERE_CASE_ROW } from './notes-and-tasks.ts';

export function assertNotQuarantined(db: Database, { name, sha256 }: { name: string; sha256: string }): void {
  const original = db.prepare('SELECT original FROM quarantined_files WHERE sha256 = ?').pluck().get(sha256);
  if (original) throw new Error(`${name} is quarantined, so only its hash may be used: ${original as string}`);
}

const ATTACHMENT_DIRECTORY = 'attachments';
const MAX_INLINE_IMAGE_BYTES = 20e6;

/** The image formats that pages and reports display. None can contain a script. */
const IMAGE_MEDIA_TYPES: Partial<Record<ImageFormat, string>> = {
  png: 'image/png',
  jpg: 'image/jpeg',
  gif: 'image/gif',
  webp: 'image/webp',
};

export function getAttachmentPath({ directory }: Pick<Workspace, 'directory'>, sha256: string): string {
  return path.join(directory, ATTACHMENT_DIRECTORY, sha256);
}

/** Copies a file into the workspace. Returns its hash, size and image type. */
export async function storeAttachmentFile(
  workspace: Workspace,
  sourcePath: string,
): Promise<Pick<Attachment, 'sha256' | 'size' | 'imageType'>> {
  if (!fs.statSync(sourcePath, { throwIfNoEntry: false })?.isFile()) throw new Error(`${sourcePath} is not a file`);
  const { sha256 } = await storeFileByHash(workspace, ATTACHMENT_DIRECTORY, sourcePath);
  const storedPath = getAttachmentPath(workspace, sha256);
  if ((await computeFileSha256(storedPath)) !== sha256)
    throw new Error(`${sourcePath} changed while it was being copied`);
  const format = detectImageFormat(
    Buffer.concat(await Array.fromAsync<Buffer>(fs.createReadStream(storedPath, { end: 11 }))),
  );
  return {
    sha256,
    size: fs.statSync(storedPath).size,
    imageType: (format && IMAGE_MEDIA_TYPES[format]) ?? null,
  };
}

export function insertAttachment(db: Database, caseId: number, attachment: Omit<Attachment, 'id'>): void {
  assertNotQuarantined(db, attachment);
  db.prepare(
    'INSERT INTO case_attachments VALUES (NULL, :caseId, :name, :sha256, :size, :imageType, :caption, :addedBy, :addedAt)',
  ).run({ ...attachment, caseId });
}

export async function attachFiles(
  workspace: Workspace,
  caseId: number,
  files: { path: string; caption?: string }[],
): Promise<ActionResult<string> & { attached: Pick<Attachment, 'name' | 'sha256' | 'imageType'>[] }> {
  const { db } = workspace;
  getUnmergedCase(db, caseId);
  const storedFiles: Omit<Attachment, 'id' | 'addedBy' | 'addedAt'>[] = [];
  for (const { path: sourcePath, caption = null } of files)
    storedFiles.push({
      ...(await storeAttachmentFile(workspace, sourcePath)),
      name: path.basename(sourcePath),
      caption,
    });
  const actionResult = runCaseAction(db, caseId, 'attach', () => {
    const { by: analyst, at: now } = getActorAndTime(db);
    const existing = readAttachments(db, caseId);
    const added = storedFiles.filter(
      ({ name, sha256 }) => !existing.some((attachment) => attachment.name === name && attachment.sha256 === sha256),
    );
    if (added.length === 0)
      throw new Error(`Case ${caseId} already has ${storedFiles.length > 1 ? 'these files' : 'this file'}`);
    for (const attachment of added) insertAttachment(db, caseId, { ...attachment, addedBy: analyst, addedAt: now });
    return `Attached ${added.length > 1 ? pluralize(added.length, 'file') : added[0].name}`;
  });
  return { ...actionResult, attached: storedFiles };
}

/** The stored file is retained, so that the removal can be undone. */
export function removeAttachment(db: Database, caseId: number, id: number): ActionResult<string> {
  const sql = `DELETE FROM case_attachments ${WHERE_CASE_ROW} RETURNING name`;
  return runCaseAction(
    db,
    caseId,
    'detach',
    () => `Removed the attachment ${changeOneRow(db, 'file', sql, { caseId, id })}`,
  );
}

/** Returns the stored file's path. Throws if it is quarantined, is missing or does not match its hash. */
export async function verifyAttachmentFile(workspace: Workspace, { name, sha256 }: Attachment): Promise<string> {
  assertNotQuarantined(workspace.db, { name, sha256 });
  const file = getAttachmentPath(workspace, sha256);
  const actualSha256 = await computeFileSha256(file).catch(() => null);
  if (actualSha256 !== sha256)
    throw new Error(
      `The attachment ${name} ${actualSha256 ? 'no longer matches its hash' : 'is missing from the workspace'}`,
    );
  return file;
}

export async function saveAttachment(workspace: Workspace, attachment: Attachment, targetPath: string): Promise<void> {
  const file = await verifyAttachmentFile(workspace, attachment);
  await copyFileSafely(file, targetPath);
}

/** A data: URL of the attached image with this name or SHA-256. Null if there is none, or it is too large. */
export async function readImageDataUrl(
  workspace: Workspace,
  attachments: Attachment[],
  nameOrSha256: string,
): Promise<string | null> {
  const image = attachments.find(
    ({ name, sha256, imageType }) => imageType && (sha256 === nameOrSha256 || name === nameOrSha256),
  );
  if (!image || image.size > MAX_INLINE_IMAGE_BYTES) return null;
  return `data:${image.imageType};base64,${await fs.promises.readFile(await verifyAttachmentFile(workspace, image), 'base64')}`;
}

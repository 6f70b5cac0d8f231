import path from 'node:path';
import { z } from 'zod';
import { computeFileSha256 } from '../../../platform/sha256.ts';
import { decodeJson, defineRecord } from '../../../shared/stored-schema.ts';
import type { Database } from '../../../storage/database.ts';
import { ensureSubdirectory, type Workspace } from '../../../storage/workspace.ts';
import { assertNotQuarantined } from '../../cases/index.ts';

export interface StoredImage {
  id: number;
  sha256: string;
  name: string;
  format: string;
  size: number;
  width: number;
  height: number;
  duplicateOfId: number | null;
  /** A near duplicate inherits this from the image that it was merged into. */
  quarantined: 0 | 1;
}

export interface ImageImport {
  name: string;
  at: number;
  /** False if the import was cancelled or interrupted. Images read before that are retained. */
  finished: boolean;
  added: number;
  exactCopies: number;
  nearCopies: number;
  skipped: number;
  /** Reasons for the first skipped files. */
  reasons: { origin: string; reason: string }[];
}

export const imageImportSchema = defineRecord<ImageImport>({
  name: ['name', z.string()],
  at: ['at', z.number()],
  finished: ['finished', z.boolean()],
  added: ['added', z.number()],
  exactCopies: ['exactCopies', z.number()],
  nearCopies: ['nearCopies', z.number()],
  skipped: ['skipped', z.number()],
  reasons: [
    'reasons',
    z.array(
      defineRecord<ImageImport['reasons'][number]>({
        origin: ['origin', z.string()],
        reason: ['reason', z.string()],
      }),
    ),
  ],
});

export function getImageById(db: Database, id: number): StoredImage {
  const image = db
    .prepare<[number], StoredImage>(
      `SELECT id, sha256, name, format, size, width, height, folded_into AS duplicateOfId,
         (SELECT quarantined FROM images AS first WHERE id = coalesce(images.folded_into, images.id)) AS quarantined
       FROM images WHERE id = ?`,
    )
    .get(id);
  if (!image) throw new Error('That image is no longer in the workspace');
  return image;
}

export function getOriginalPath(workspace: Pick<Workspace, 'directory'>, sha256: string): string {
  return path.join(ensureSubdirectory(workspace, 'images/originals'), sha256);
}

/** Returns the path of the stored original. Throws if it is quarantined, missing or no longer matches its hash. */
export async function getVerifiedOriginalPath(workspace: Workspace, image: StoredImage): Promise<string> {
  assertNotQuarantined(workspace.db, image);
  const file = getOriginalPath(workspace, image.sha256);
  const actualHash = await computeFileSha256(file).catch(() => null);
  if (actualHash === image.sha256) return file;
  throw new Error(
    `The image ${image.name} ${actualHash ? 'no longer matches its hash' : 'is missing from the workspace'}`,
  );
}

/** Null for a quarantined image. */
export function readPreview(db: Database, id: number, kind: 'blurred' | 'clear'): Buffer | null {
  if (getImageById(db, id).quarantined) return null;
  return db.prepare<[number], Buffer>(`SELECT ${kind} FROM image_previews WHERE image_id = ?`).pluck().get(id) ?? null;
}

export function listImageOrigins(db: Database, id: number): { origin: string; importedAt: number }[] {
  const sql = 'SELECT origin, imported_at AS importedAt FROM image_origins WHERE image_id = ? ORDER BY rowid';
  return db.prepare<[number], { origin: string; importedAt: number }>(sql).all(id);
}

export function listImageImports(db: Database): ImageImport[] {
  const jsonRows = db.prepare<[], string>('SELECT account FROM image_imports ORDER BY id DESC').pluck().all();
  return jsonRows.map((json) => decodeJson(imageImportSchema, json));
}

/** Returns the id of the category `name`, creating it if it does not exist. */
export function ensureCategory(db: Database, name: string): number {
  const existingId = db.prepare<[string], number>('SELECT id FROM image_categories WHERE name = ?').pluck().get(name);
  return existingId ?? Number(db.prepare('INSERT INTO image_categories (name) VALUES (?)').run(name).lastInsertRowid);
}

import fs from 'node:fs';
import path from 'node:path';
import { detectImageFormat } from '../../ingest/image-formats.ts';
import type { Source } from '../../ingest/reader.ts';
import type { JobContext } from '../../platform/job-context.ts';
import { replaceFile } from '../../platform/replace-file.ts';
import { computeSha256 } from '../../platform/sha256.ts';
import { pluralize } from '../../shared/format/format.ts';
import { getNowMicros } from '../../shared/format/time.ts';
import { encodeJson } from '../../shared/stored-schema.ts';
import { runAuditedAction } from '../../storage/actions.ts';
import { type Database, runTransaction } from '../../storage/database.ts';
import { Staging } from '../../storage/staging.ts';
import { withWorkspace, type Workspace } from '../../storage/workspace.ts';
import { getAttachmentPath, readAttachments } from '../cases/index.ts';
import type { Embedder } from './embedding/embedder.ts';
import { getWorkspaceEmbedder } from './embedding/stored-embeddings.ts';
import { computeFingerprint, NearDuplicateIndex } from './importing/duplicates.ts';
import { type ImageFile, readImageBatches } from './importing/read-images.ts';
import { type DecodedImage, IMAGE_LIMITS } from './recognition/decode.ts';
import { renderPreviews } from './recognition/previews.ts';
import { createEmbeddingCache } from './repository/embeddings.ts';
import { ensureCategory, getOriginalPath, type ImageImport, imageImportSchema } from './repository/images.ts';

export interface ImageImportInput {
  workspace: string;
  /** Display name of the import. */
  name: string;
  from: { paths: string[] } | { caseId: number };
  /** Labels each image with the name of its parent directory. */
  asExamples?: boolean;
}

/** An image that is ready to store. `derived` is absent if the workspace already has the file. */
interface ImportEntry extends Pick<DecodedImage, 'width' | 'height'> {
  origin: string;
  sha256: string;
  size: number;
  format?: string;
  derived?: { fingerprint: Uint8Array; blurred: Buffer; clear: Buffer; embedding: Float32Array };
}

const SAVE_BATCH_SIZE = 128;
const MAX_SKIP_REASONS = 200;

/** For a case, excludes the renditions that Nightjar created. */
function resolveImportSources(workspace: Workspace, from: ImageImportInput['from']): Source[] {
  if ('paths' in from) return from.paths.map((inputPath) => ({ path: inputPath, name: inputPath }));
  const selectRendition = workspace.db.prepare('SELECT 1 FROM image_renditions WHERE sha256 = ?');
  return readAttachments(workspace.db, from.caseId)
    .filter(({ sha256 }) => !selectRendition.get(sha256))
    .map(({ name, sha256 }) => ({ path: getAttachmentPath(workspace, sha256), name: `Case ${from.caseId}/${name}` }));
}

function findImageIdByHash(db: Database, sha256: string): number | undefined {
  return db.prepare<[string], number>('SELECT id FROM images WHERE sha256 = ?').pluck().get(sha256);
}

/**
 * Writes each original, which also restores a missing copy, and computes previews, fingerprints and embeddings for new
 * images.
 */
async function prepareEntries(
  workspace: Workspace,
  images: (ImageFile & DecodedImage)[],
  embedder: Embedder,
): Promise<ImportEntry[]> {
  const entries: ImportEntry[] = [];
  for (const { origin, bytes, width, height } of images) {
    const sha256 = computeSha256(bytes);
    await replaceFile(getOriginalPath(workspace, sha256), (temporaryPath) =>
      fs.promises.writeFile(temporaryPath, bytes, { mode: 0o600 }),
    );
    entries.push({ origin, sha256, width, height, size: bytes.length, format: detectImageFormat(bytes) });
  }
  const newIndices = [...images.keys()].filter(
    (index) => findImageIdByHash(workspace.db, entries[index].sha256) === undefined,
  );
  const [previews, embeddings] = await Promise.all([
    Promise.all(newIndices.map((index) => renderPreviews(images[index]))),
    embedder.embed(newIndices.map((index) => images[index].pixels)),
  ]);
  newIndices.forEach((index, newIndex) => {
    entries[index].derived = {
      ...previews[newIndex],
      embedding: embeddings[newIndex],
      fingerprint: computeFingerprint(images[index].pixels),
    };
  });
  return entries;
}

/** Returns a function that stores an entry, counts it in `stats` as new or duplicate, and returns its image id. */
function createEntryWriter(db: Database, embedder: Embedder, stats: ImageImport): (entry: ImportEntry) => number {
  const cache = createEmbeddingCache(db, embedder.key);
  const duplicateIndex = new NearDuplicateIndex();
  const selectFingerprints = db.prepare<[], [number, Buffer]>(
    'SELECT id, fingerprint FROM images JOIN image_previews ON image_id = id WHERE folded_into IS NULL',
  );
  for (const [id, fingerprint] of selectFingerprints.raw().all()) duplicateIndex.add(id, fingerprint);
  let remainingCapacity = IMAGE_LIMITS.images - (db.prepare('SELECT count(*) FROM images').pluck().get() as number);
  const insert = db.prepare(
    `INSERT INTO images (sha256, name, format, size, width, height, folded_into)
     VALUES (:sha256, :name, :format, :size, :width, :height, (SELECT id FROM images WHERE id = :first))`,
  );
  return ({ derived, ...entry }) => {
    const existingId = findImageIdByHash(db, entry.sha256);
    if (existingId !== undefined) {
      stats.exactCopies++;
      return existingId;
    }
    if (!derived) throw new Error(`${entry.origin} was removed while it was being imported again`);
    if (remainingCapacity-- <= 0)
      throw new Error(`A workspace holds at most ${pluralize(IMAGE_LIMITS.images, 'image')}`);
    const duplicateOfId = duplicateIndex.find(derived.fingerprint) ?? null;
    const id = Number(
      insert.run({ ...entry, name: path.basename(entry.origin), first: duplicateOfId }).lastInsertRowid,
    );
    db.prepare('INSERT INTO image_previews VALUES (?, ?, ?, ?)').run(
      id,
      derived.fingerprint,
      derived.blurred,
      derived.clear,
    );
    stats[duplicateOfId ? 'nearCopies' : 'added']++;
    if (duplicateOfId) return id;
    duplicateIndex.add(id, derived.fingerprint);
    cache.put(id, 'whole', derived.embedding);
    return id;
  };
}

async function importImages(
  workspace: Workspace,
  input: ImageImportInput,
  scratchDirectory: string,
  jobContext: JobContext,
): Promise<ImageImport> {
  const { db } = workspace;
  const counts = { added: 0, exactCopies: 0, nearCopies: 0, skipped: 0 };
  const stats: ImageImport = { name: input.name, at: getNowMicros(), finished: false, ...counts, reasons: [] };
  const embedder = getWorkspaceEmbedder(workspace);
  const writeEntry = createEntryWriter(db, embedder, stats);
  const insertOrigin = db.prepare('INSERT OR IGNORE INTO image_origins VALUES (?, ?, ?)');
  const updateLabel = db.prepare(
    'UPDATE images SET category_id = ?, set_aside = 0 WHERE id = (SELECT coalesce(folded_into, id) FROM images WHERE id = ?)',
  );
  const pendingEntries: ImportEntry[] = [];
  let importRowId: number | bigint | undefined;

  function flushEntries(): void {
    for (const entry of pendingEntries.splice(0)) {
      const id = writeEntry(entry);
      insertOrigin.run(id, entry.origin, stats.at);
      if (input.asExamples) updateLabel.run(ensureCategory(db, path.basename(path.dirname(entry.origin))), id);
    }
    importRowId = db
      .prepare('REPLACE INTO image_imports VALUES (?, ?)')
      .run(importRowId ?? null, encodeJson(imageImportSchema, stats)).lastInsertRowid;
  }
  function onSkipped(origin: string, reason: string): void {
    jobContext.onWarning?.(`Skipped ${path.basename(origin)}: ${reason}`);
    if (stats.skipped++ < MAX_SKIP_REASONS) stats.reasons.push({ origin, reason });
  }

  for await (const images of readImageBatches(resolveImportSources(workspace, input.from), {
    ...jobContext,
    scratchDirectory,
    onSkipped,
  })) {
    if (pendingEntries.push(...(await prepareEntries(workspace, images, embedder))) >= SAVE_BATCH_SIZE)
      runTransaction(db, flushEntries);
  }
  stats.finished = true;
  runAuditedAction(
    db,
    {
      kind: 'images.import',
      summary: `Imported images from ${input.name}`,
      details: { ...input.from },
      undoable: false,
    },
    flushEntries,
  );
  return stats;
}

export function runImportImagesJob(input: ImageImportInput, jobContext: JobContext = {}): Promise<ImageImport> {
  return withWorkspace(input.workspace, async (workspace) => {
    using staging = new Staging(workspace);
    return await importImages(workspace, input, staging.directory, jobContext);
  });
}

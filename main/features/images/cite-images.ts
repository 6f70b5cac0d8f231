import fs from 'node:fs';
import path from 'node:path';
import { pluralize } from '../../shared/format/format.ts';
import { type ActionResult, runAuditedAction } from '../../storage/actions.ts';
import { Staging } from '../../storage/staging.ts';
import type { Workspace } from '../../storage/workspace.ts';
import {
  assertNotQuarantined,
  type Attachment,
  type CaseDestination,
  getActorAndTime,
  insertAttachment,
  readAttachments,
  resolveOpenCase,
  storeAttachmentFile,
} from '../cases/index.ts';
import { BLURRED_SUFFIX, buildCaption, updateCaptions } from './captions.ts';
import { type ImageTile, readTiles } from './gallery.ts';
import { addHashObservable } from './image-actions.ts';
import { renderLargePreview, upscaleBlurredPreview } from './recognition/previews.ts';
import { getImageById, getVerifiedOriginalPath, readPreview } from './repository/images.ts';

export interface CiteImagesInput {
  destination: CaseDestination;
  ids: number[];
  /** If false, the case receives a blurred rendition. */
  revealed: boolean;
}

type Rendition = Omit<Attachment, 'id' | 'addedBy' | 'addedAt'> & { imageId: number };

async function createRendition(
  workspace: Workspace,
  tile: ImageTile,
  isRevealed: boolean,
  stagingDirectory: string,
): Promise<Rendition> {
  const { db } = workspace;
  const originalPath = await getVerifiedOriginalPath(workspace, getImageById(db, tile.id));
  const blurred = !isRevealed && readPreview(db, tile.id, 'blurred');
  const file = path.join(stagingDirectory, 'picture');
  await fs.promises.writeFile(
    file,
    blurred ? await upscaleBlurredPreview(blurred) : await renderLargePreview(fs.readFileSync(originalPath)),
  );
  return {
    ...(await storeAttachmentFile(workspace, file)),
    imageId: tile.id,
    name: `${path.parse(tile.name).name}${isRevealed ? '.jpg' : BLURRED_SUFFIX}`,
    caption: buildCaption(db, tile, isRevealed),
  };
}

/**
 * Attaches a rendition of each image (never the original) to a case, and returns the case id. A quarantined image adds
 * only its hash.
 */
export async function citeImages(
  workspace: Workspace,
  { destination, ids, revealed }: CiteImagesInput,
): Promise<ActionResult<number>> {
  const { db } = workspace;
  const tiles = readTiles(db, ids);
  const quarantinedTiles = tiles.filter(({ blurred }) => blurred === null);
  const renditions: Rendition[] = [];
  using staging = new Staging(workspace);
  for (const tile of tiles)
    if (!quarantinedTiles.includes(tile))
      renditions.push(await createRendition(workspace, tile, revealed, staging.directory));
  const formatSummary = (id: number): string => `Added ${pluralize(tiles.length, 'image')} to case ${id}`;
  return runAuditedAction<number>(
    db,
    (id) => ({ kind: 'cases.attach', summary: formatSummary(id), subjects: [`case:${id}`] }),
    () => {
      const id = resolveOpenCase(db, destination);
      const { by, at } = getActorAndTime(db);
      const existingAttachments = readAttachments(db, id);
      const newRenditions = renditions.filter(
        ({ name, sha256 }) =>
          !existingAttachments.some((attachment) => attachment.name === name && attachment.sha256 === sha256),
      );
      const updatedCaseIds = updateCaptions(db, ids, id);
      if (newRenditions.length + quarantinedTiles.length + updatedCaseIds.length === 0)
        throw new Error(`Case ${id} already has these images`);
      for (const rendition of newRenditions) {
        assertNotQuarantined(db, getImageById(db, rendition.imageId));
        db.prepare('INSERT OR IGNORE INTO image_renditions VALUES (?, ?)').run(rendition.imageId, rendition.sha256);
        insertAttachment(db, id, { ...rendition, addedBy: by, addedAt: at });
      }
      for (const { sha256 } of quarantinedTiles) addHashObservable(db, id, sha256);
      return id;
    },
  );
}

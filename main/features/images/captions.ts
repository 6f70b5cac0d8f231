import { type Action, type ActionResult, runAuditedAction } from '../../storage/actions.ts';
import { type Database, IDS_SUBQUERY, runTransaction } from '../../storage/database.ts';
import { type ImageTile, readTiles } from './gallery.ts';
import { listImageOrigins } from './repository/images.ts';

export const BLURRED_SUFFIX = ' (blurred).jpg';

/** A predicted category is worded as an estimate. */
export function buildCaption(
  db: Database,
  { id, standing, category, score, sha256 }: ImageTile,
  isRevealed: boolean,
): string {
  const sentences = [
    standing === 'example' && `Labelled ${category} by an analyst.`,
    standing === 'sorted' && `Estimated by a model to be ${category} (score ${score?.toFixed(2)}).`,
    !isRevealed && 'Blurred.',
    `Found as ${listImageOrigins(db, id)[0].origin.split(/[\\/]/).slice(-2).join('/')}.`,
    `SHA-256 of the original: ${sha256}`,
  ];
  return sentences.filter(Boolean).join(' ');
}

/** Rewrites the captions of case attachments made from `imageIds`. Returns the ids of the cases that changed. */
export function updateCaptions(db: Database, imageIds: number[], onlyCaseId: number | null = null): number[] {
  // Two images can have identical blurred renditions, so the caption's hash identifies the original.
  const attachments = db
    .prepare<object, { id: number; caseId: number; name: string; imageId: number }>(
      `SELECT attachments.id, case_id AS caseId, attachments.name, image_id AS imageId
       FROM case_attachments AS attachments JOIN image_renditions USING (sha256) JOIN images ON images.id = image_id
       WHERE image_id IN ${IDS_SUBQUERY} AND instr(caption, images.sha256) AND case_id = coalesce(:onlyCaseId, case_id)`,
    )
    .all({ ids: JSON.stringify(imageIds), onlyCaseId });
  const updateStatement = db.prepare(
    'UPDATE case_attachments SET caption = :caption WHERE id = :id AND caption != :caption',
  );
  const caseIds = new Set<number>();
  for (const { id, caseId, name, imageId } of attachments) {
    const caption = buildCaption(db, readTiles(db, [imageId])[0], !name.endsWith(BLURRED_SUFFIX));
    if (updateStatement.run({ id, caption }).changes > 0) caseIds.add(caseId);
  }
  return [...caseIds];
}

/** Runs `change` and updates the captions of `imageIds` as one action, which enters each affected case's history. */
export function changeImageLabels(
  db: Database,
  action: Action,
  imageIds: number[],
  change: () => void,
): ActionResult<void> {
  const actionResult = runAuditedAction<number[]>(
    db,
    (caseIds) => ({ ...action, subjects: caseIds.map((id) => `case:${id}`) }),
    () => {
      change();
      return updateCaptions(db, imageIds);
    },
  );
  return { ...actionResult, result: undefined };
}

/** As `changeImageLabels`, for the images that are labelled or predicted as `categoryId`. */
export function changeCategory(
  db: Database,
  action: Action,
  categoryId: number,
  change: () => void,
): ActionResult<void> {
  const selectImageIds = db.prepare<object, number>(
    `SELECT id FROM images LEFT JOIN image_guesses AS guesses ON image_id = id
     WHERE coalesce(images.category_id, guesses.category_id) = :categoryId`,
  );
  return runTransaction(db, () => changeImageLabels(db, action, selectImageIds.pluck().all({ categoryId }), change));
}

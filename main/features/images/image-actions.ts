import fs from 'node:fs';
import { pluralize } from '../../shared/format/format.ts';
import { type Action, type ActionResult, runAuditedAction } from '../../storage/actions.ts';
import { type Database, IDS_SUBQUERY } from '../../storage/database.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { assertNotQuarantined, upsertObservable } from '../cases/index.ts';
import { changeImageLabels } from './captions.ts';
import { ensureCategory, getImageById, getOriginalPath } from './repository/images.ts';

function describeImages(db: Database, ids: number[]): string {
  return ids.length === 1 ? getImageById(db, ids[0]).name : pluralize(ids.length, 'image');
}

function updateImages(db: Database, ids: number[], assignmentsSql: string, parameters: object = {}): void {
  const statement = db.prepare(
    `UPDATE images SET ${assignmentsSql} WHERE id IN ${IDS_SUBQUERY} AND folded_into IS NULL`,
  );
  if (statement.run({ ids: JSON.stringify(ids), ...parameters }).changes === 0)
    throw new Error('Those images are no longer in the workspace');
}

/** Labels the images as examples of `category`, which is created if it does not exist. */
export function labelImages(db: Database, ids: number[], category: string): ActionResult<void> {
  return changeImageLabels(
    db,
    { kind: 'images.label', summary: `Labelled ${describeImages(db, ids)} as ${category}` },
    ids,
    () => updateImages(db, ids, 'category_id = :category, set_aside = 0', { category: ensureCategory(db, category) }),
  );
}

export function excludeImages(db: Database, ids: number[]): ActionResult<void> {
  return changeImageLabels(
    db,
    { kind: 'images.label', summary: `Put ${describeImages(db, ids)} in no category` },
    ids,
    () => updateImages(db, ids, 'category_id = NULL, set_aside = 1'),
  );
}

export function clearImageLabels(db: Database, ids: number[]): ActionResult<void> {
  return changeImageLabels(
    db,
    { kind: 'images.label', summary: `Removed the label from ${describeImages(db, ids)}` },
    ids,
    () => updateImages(db, ids, 'category_id = NULL, set_aside = 0'),
  );
}

/** Replaces each image's case attachments with its hash. The result is the ids of the affected cases. */
export function quarantineImages(db: Database, ids: number[]): ActionResult<number[]> {
  const buildAction = (caseIds: number[]): Action => ({
    kind: 'images.quarantine',
    summary: `Quarantined ${describeImages(db, ids)}${caseIds.length > 0 ? `, leaving only the hash in ${pluralize(caseIds.length, 'case')}` : ''}`,
    subjects: caseIds.map((id) => `case:${id}`),
  });
  return runAuditedAction(db, buildAction, () => {
    updateImages(db, ids, 'quarantined = 1');
    const selectCitations = db.prepare<[], { caseId: number; value: string }>(
      'SELECT DISTINCT case_id AS caseId, original AS value FROM case_attachments JOIN quarantined_files USING (sha256)',
    );
    const citations = selectCitations.all();
    for (const { caseId, value } of citations) addHashObservable(db, caseId, value);
    db.exec('DELETE FROM case_attachments WHERE sha256 IN (SELECT sha256 FROM quarantined_files)');
    return [...new Set(citations.map(({ caseId }) => caseId))];
  });
}

export function addHashObservable(db: Database, caseId: number, value: string): void {
  upsertObservable(db, caseId, { type: 'sha256', value, indicator: true, note: 'A quarantined image' });
}

export function releaseImages(db: Database, ids: number[]): ActionResult<void> {
  return runAuditedAction(
    db,
    { kind: 'images.release', summary: `Released ${describeImages(db, ids)} from quarantine` },
    () => updateImages(db, ids, 'quarantined = 0'),
  );
}

/** Makes a near duplicate an independent image. It inherits the quarantine state. */
export function unmarkDuplicate(db: Database, id: number): ActionResult<void> {
  const { name, quarantined } = getImageById(db, id);
  return runAuditedAction(db, { kind: 'images.unfold', summary: `Marked ${name} as not a duplicate` }, () => {
    db.prepare('UPDATE images SET folded_into = NULL, quarantined = ? WHERE id = ?').run(quarantined, id);
  });
}

/** Permanently deletes the workspace's copies of the images and their near duplicates. */
export function removeImages(workspace: Workspace, ids: number[]): ActionResult<void> {
  const { db } = workspace;
  const parameters = { ids: JSON.stringify(ids) };
  const removedImages = db
    .prepare<object, { name: string; sha256: string }>(
      `SELECT name, sha256 FROM images WHERE id IN ${IDS_SUBQUERY} OR folded_into IN ${IDS_SUBQUERY}`,
    )
    .all(parameters);
  const selectQuarantined = db.prepare<object, (typeof removedImages)[number]>(
    `SELECT name, sha256 FROM images WHERE quarantined AND id IN ${IDS_SUBQUERY}`,
  );
  for (const image of selectQuarantined.all(parameters)) assertNotQuarantined(db, image);
  const hashes = removedImages.map(({ sha256 }) => sha256);
  const action = {
    kind: 'images.remove',
    summary: `Removed ${describeImages(db, ids)}`,
    details: { hashes },
    undoable: false,
  };
  const actionResult = runAuditedAction(
    db,
    action,
    () => void db.prepare(`DELETE FROM images WHERE id IN ${IDS_SUBQUERY}`).run(parameters),
  );
  for (const sha256 of hashes) fs.rmSync(getOriginalPath(workspace, sha256), { force: true });
  return actionResult;
}

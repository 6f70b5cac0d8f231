import fs from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { cardSchema, decodeModelJson } from '../../detection/training/card-schemas.ts';
import type { ModelCard } from '../../detection/training/model.ts';
import type { ReadableRule } from '../../ml/learner.ts';
import { appendModelName } from '../../ml/model-file.ts';
import { ruleSchema } from '../../ml/state-schemas.ts';
import { assertReplaceable } from '../../platform/output-file.ts';
import { replaceFile } from '../../platform/replace-file.ts';
import { computeFileSha256 } from '../../platform/sha256.ts';
import { getNowMicros } from '../../shared/format/time.ts';
import { decodeJson, encodeJson } from '../../shared/stored-schema.ts';
import { type ActionResult, runAuditedAction } from '../../storage/actions.ts';
import type { Database } from '../../storage/database.ts';
import { getStoredModel, listModels, listPromotionHistory, type StoredModel } from '../../storage/model-registry.ts';
import { storeFileByHash } from '../../storage/stored-files.ts';
import type { Workspace } from '../../storage/workspace.ts';

export interface ModelDescription {
  card: ModelCard;
  /** For each stage; empty where the kind of model has none. */
  rules: ReadableRule[][];
}

const rulesSchema = z.array(z.array(ruleSchema));

export function describeModel(db: Database, { id }: StoredModel): ModelDescription {
  const [card, rules] = db.prepare('SELECT card, rules FROM models WHERE id = ?').raw().get(id) as [string, string];
  return { card: decodeModelJson(cardSchema, card), rules: decodeJson(rulesSchema, rules) };
}

function findUnusedName(db: Database, preferredName: string): string {
  const taken = new Set(listModels(db).map(({ name }) => name));
  let name = preferredName;
  for (let suffix = 2; taken.has(name); suffix++) name = `${preferredName} (${suffix})`;
  return name;
}

/** Stores a copy of a model file, or returns the existing model with the same hash. */
export async function addModel(
  workspace: Workspace,
  modelPath: string,
  { card, rules, ...metadata }: Pick<StoredModel, 'name' | 'origin' | 'role' | 'promotionError'> & ModelDescription,
): Promise<{ model: StoredModel; isNew: boolean }> {
  const { db } = workspace;
  const { size } = await fs.promises.stat(modelPath);
  const storedFile = await storeFileByHash(workspace, 'models', modelPath);
  const existing = listModels(db).find(({ sha256 }) => sha256 === storedFile.sha256);
  if (existing) return { model: existing, isNew: false };
  const name = findUnusedName(db, metadata.name);
  const row = {
    ...metadata,
    ...storedFile,
    name,
    size,
    card: encodeJson(cardSchema, card),
    rules: encodeJson(rulesSchema, rules),
  };
  const add = db.prepare(
    'INSERT INTO models VALUES (NULL, :name, :origin, :role, :sha256, :file, :size, :addedAt, :promotionError, :card, :rules)',
  );
  const summary = `${metadata.origin === 'imported' ? 'Imported' : 'Trained'} the model ${name}`;
  const { result } = runAuditedAction(
    db,
    (id) => ({ kind: 'models.add', summary, subjects: [`model:${id}`], details: storedFile, undoable: false }),
    () => Number(add.run({ ...row, addedAt: getNowMicros() }).lastInsertRowid),
  );
  return { model: getStoredModel(db, result), isNew: true };
}

function getAuditSubjects(...models: StoredModel[]): string[] {
  return models.map(({ id }) => `model:${id}`);
}

function deletePromotion(db: Database, id: number): void {
  db.prepare('DELETE FROM promotions WHERE model_id = ?').run(id);
}

/** Activates a model alongside built-in detection, replacing any of the same role. Scores are stale until a rescore. */
export function promoteModel(db: Database, id: number): ActionResult<void> {
  const model = getStoredModel(db, id);
  const former = listPromotionHistory(db, model.role).slice(0, 1);
  if (model.promotionError) throw new Error(`${model.name} cannot be promoted: ${model.promotionError}`);
  if (former.at(0)?.id === id) throw new Error(`${model.name} is already in use`);
  const action = { kind: 'models.promote', summary: `Promoted the model ${model.name}` };
  return runAuditedAction(
    db,
    { ...action, subjects: getAuditSubjects(model, ...former), details: { sha256: model.sha256 } },
    () => {
      deletePromotion(db, id);
      db.prepare('INSERT INTO promotions VALUES (NULL, ?)').run(id);
    },
  );
}

/** Deactivates a model, and restores the one that it replaced. */
export function rollBackModel(db: Database, id: number): ActionResult<void> {
  const model = getStoredModel(db, id);
  const stack = listPromotionHistory(db, model.role).slice(0, 2);
  if (stack.at(0)?.id !== id) throw new Error(`${model.name} is not in use, so there is nothing to roll back`);
  const summary = `Rolled back from ${model.name} to ${stack.at(1)?.name ?? 'built-in detection'}`;
  return runAuditedAction(db, { kind: 'models.rollBack', summary, subjects: getAuditSubjects(...stack) }, () =>
    deletePromotion(db, id),
  );
}

/** Deletes its file too, which may hold training rows, and so cannot be undone. */
export function removeModel({ db, directory }: Workspace, id: number): ActionResult<void> {
  const model = getStoredModel(db, id);
  if (listPromotionHistory(db, model.role).at(0)?.id === id)
    throw new Error(`${model.name} is in use: roll it back first`);
  const action = {
    kind: 'models.remove',
    summary: `Removed the model ${model.name}`,
    subjects: getAuditSubjects(model),
  };
  const removed = runAuditedAction(db, { ...action, details: { sha256: model.sha256 }, undoable: false }, () => {
    db.prepare('DELETE FROM models WHERE id = ?').run(id);
  });
  fs.rmSync(path.join(directory, model.file), { force: true });
  return removed;
}

export async function exportModel(
  { db, directory }: Workspace,
  id: number,
  outputPath: string,
): Promise<ActionResult<void>> {
  const model = getStoredModel(db, id);
  const file = path.join(directory, model.file);
  if ((await computeFileSha256(file).catch(() => null)) !== model.sha256) {
    throw new Error(`The workspace's copy of ${model.name} is missing or damaged`);
  }
  assertReplaceable(outputPath, 'model');
  const exported = appendModelName(await fs.promises.readFile(file), model.name);
  await replaceFile(outputPath, (temporaryPath) => fs.promises.writeFile(temporaryPath, exported, { mode: 0o600 }));
  const privacyNote = describeModel(db, model).card.containsTrainingRows
    ? ', which holds the features of its training rows'
    : '';
  const action = {
    kind: 'models.export',
    summary: `Exported ${model.name}${privacyNote}`,
    subjects: getAuditSubjects(model),
  };
  return runAuditedAction(db, { ...action, details: { sha256: model.sha256 }, undoable: false }, () => {});
}

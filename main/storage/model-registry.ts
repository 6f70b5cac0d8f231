import type { Database } from './database.ts';

/** One model of each role can be promoted. The verdict model is evaluated first. */
const ROLES = ['verdict', 'category'] as const;
export type ModelRole = (typeof ROLES)[number];

export interface StoredModel {
  id: number;
  name: string;
  /** Trained on the Models screen, offered by the labelling queue, or read from a file. */
  origin: 'trained' | 'labelling' | 'imported';
  role: ModelRole;
  sha256: string;
  file: string;
  size: number;
  addedAt: number;
  /** Why it cannot be promoted. */
  promotionError: string | null;
}

/** Newest first. */
export function listModels(db: Database): StoredModel[] {
  const columns = 'id, name, origin, role, sha256, file, size, added_at AS addedAt, obstacle AS promotionError';
  return db.prepare<[], StoredModel>(`SELECT ${columns} FROM models ORDER BY id DESC`).all();
}

export function getStoredModel(db: Database, id: number): StoredModel {
  const model = listModels(db).find((other) => other.id === id);
  if (!model) throw new Error(`There is no model ${id}: it may have been removed`);
  return model;
}

/** The promoted model, followed by the earlier ones that a rollback restores. */
export function listPromotionHistory(db: Database, role: ModelRole): StoredModel[] {
  const ids = db.prepare<[], number>('SELECT model_id FROM promotions ORDER BY id DESC').pluck().all();
  return ids.map((id) => getStoredModel(db, id)).filter((model) => model.role === role);
}

export function listPromotedModels(db: Database): StoredModel[] {
  return ROLES.flatMap((role) => listPromotionHistory(db, role).slice(0, 1));
}

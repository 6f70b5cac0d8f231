import { comparedModelsSchema, decodeModelJson } from '../../detection/training/card-schemas.ts';
import type { ComparedModel } from '../../detection/training/compare.ts';
import { getNowMicros } from '../../shared/format/time.ts';
import { encodeJson } from '../../shared/stored-schema.ts';
import { type ActionResult, runAuditedAction } from '../../storage/actions.ts';
import type { Database } from '../../storage/database.ts';

/** Property names are column names. */
export interface Comparison {
  id: number;
  madeAt: number;
  source: string;
  target: string;
  groupedBy: string;
}

/** Newest first. */
export function listComparisons(db: Database): Comparison[] {
  const columns = 'id, made_at AS madeAt, source, target, grouped_by AS groupedBy';
  return db.prepare<[], Comparison>(`SELECT ${columns} FROM comparisons ORDER BY id DESC`).all();
}

/** Best first. */
export function readComparedModels(db: Database, id: number): ComparedModel[] {
  const json = db.prepare<[number], string>('SELECT contenders FROM comparisons WHERE id = ?').pluck().get(id);
  return decodeModelJson(comparedModelsSchema, json ?? '[]');
}

export function addComparison(
  db: Database,
  comparison: Omit<Comparison, 'id' | 'madeAt'>,
  models: ComparedModel[],
): ActionResult<number> {
  const add = db.prepare(
    'INSERT INTO comparisons VALUES (NULL, :madeAt, :source, :target, :groupedBy, :comparedModels)',
  );
  const row = { ...comparison, madeAt: getNowMicros(), comparedModels: encodeJson(comparedModelsSchema, models) };
  const summary = `Compared ${models.length} kinds of model on ${comparison.source}`;
  return runAuditedAction(db, { kind: 'models.compare', summary, undoable: false }, () =>
    Number(add.run(row).lastInsertRowid),
  );
}

export function removeComparison(db: Database, id: number): ActionResult<void> {
  return runAuditedAction(db, { kind: 'models.removeComparison', summary: 'Removed a comparison of models' }, () => {
    const { changes } = db.prepare('DELETE FROM comparisons WHERE id = ?').run(id);
    if (changes === 0) throw new Error('That comparison has already been removed');
  });
}

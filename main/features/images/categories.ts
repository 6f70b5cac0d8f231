import type { ActionResult } from '../../storage/actions.ts';
import type { Database } from '../../storage/database.ts';
import { changeCategory } from './captions.ts';

function getCategoryName(db: Database, id: number): string {
  const name = db.prepare<[number], string>('SELECT name FROM image_categories WHERE id = ?').pluck().get(id);
  if (name === undefined) throw new Error('That category no longer exists');
  return name;
}

/** Deletes a category. Its examples move to `targetId`, or become unlabelled if that is null. */
function deleteCategory(db: Database, id: number, targetId: number | null): void {
  db.prepare('UPDATE images SET category_id = ? WHERE category_id = ?').run(targetId, id);
  db.prepare('DELETE FROM image_categories WHERE id = ?').run(id);
}

/** Merges the two categories if another one already has `name`. */
export function renameCategory(db: Database, id: number, name: string): ActionResult<void> {
  const selectByName = db.prepare<[string, number], number>(
    'SELECT id FROM image_categories WHERE name = ? AND id != ?',
  );
  const targetId = selectByName.pluck().get(name, id);
  const summary = targetId
    ? `Merged ${getCategoryName(db, id)} into ${name}`
    : `Renamed ${getCategoryName(db, id)} to ${name}`;
  return changeCategory(db, { kind: 'images.category', summary }, id, () => {
    if (targetId) deleteCategory(db, id, targetId);
    else db.prepare('UPDATE image_categories SET name = ? WHERE id = ?').run(name, id);
  });
}

export function removeCategory(db: Database, id: number): ActionResult<void> {
  const summary = `Removed the category ${getCategoryName(db, id)}`;
  return changeCategory(db, { kind: 'images.category', summary }, id, () => deleteCategory(db, id, null));
}

import { type Mapping, mappingSchema } from '../../ingest/tables/mapping.ts';
import { decodeJson, encodeJson } from '../../shared/stored-schema.ts';
import { type ActionResult, runAuditedAction } from '../../storage/actions.ts';
import { assertNameIsFree, type Database } from '../../storage/database.ts';

/** Newest first, since the first that fits a table reads it. */
export function listMappings(db: Database): Mapping[] {
  const stored = db.prepare<[], string>('SELECT mapping FROM mappings ORDER BY rowid DESC').pluck().all();
  return stored.map((text) => decodeJson(mappingSchema, text));
}

/** `previousName` names the mapping that is being edited. Another of the same name is replaced only with `replace`. */
export function saveMapping(
  db: Database,
  mapping: Mapping,
  { replace = false, previousName }: { replace?: boolean; previousName?: string } = {},
): ActionResult<unknown> {
  const otherNames = listMappings(db).flatMap(({ name }) => (name === previousName ? [] : name));
  if (!replace) assertNameIsFree('mapping', mapping.name, otherNames);
  const save = db.prepare('REPLACE INTO mappings VALUES (?, ?)');
  const action = { kind: 'mappings.save', summary: `Saved the mapping ${mapping.name}` };
  return runAuditedAction(db, action, () => {
    db.prepare('DELETE FROM mappings WHERE name = ?').run(previousName ?? null);
    save.run(mapping.name, encodeJson(mappingSchema, mapping));
  });
}

export function removeMapping(db: Database, name: string): ActionResult<unknown> {
  const remove = db.prepare('DELETE FROM mappings WHERE name = ?');
  return runAuditedAction(
    db,
    { kind: 'mappings.remove', summary: `Removed the mapping ${name}` },
    () => void remove.run(name),
  );
}

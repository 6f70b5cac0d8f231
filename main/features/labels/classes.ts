import { mapClassesToVerdicts } from '../../detection/training/class-mappings.ts';
import { normalizeClassName } from '../../shared/api/classes.ts';
import { BUILTIN_CLASSES, type LabelClass, type LabelTask } from '../../shared/api/labels.ts';
import { type Verdict, VERDICT_CLASS_NAMES } from '../../shared/flows/verdicts.ts';
import { type ActionResult, runAuditedAction } from '../../storage/actions.ts';
import type { Database } from '../../storage/database.ts';

const MAX_CLASSES = 40;
const MAX_NAME_LENGTH = 40;

export function listLabelClasses(db: Database, task: LabelTask): LabelClass[] {
  const customClasses = db
    .prepare<[LabelTask], Omit<LabelClass, 'isCustom'>>(
      'SELECT name, verdict FROM label_classes WHERE task = ? ORDER BY id',
    )
    .all(task);
  const used = db
    .prepare<[LabelTask], string>(
      'SELECT DISTINCT class FROM labels WHERE task = ? AND class NOT NULL AND NOT replaced',
    )
    .pluck()
    .all(task);
  const known = [...BUILTIN_CLASSES[task], ...customClasses.map((added) => ({ ...added, isCustom: true }))];
  // Undoing the addition of a class leaves its later labels active.
  const orphans = used.filter((name) => !findClassByName(known, name));
  return [...known, ...orphans.map((name) => ({ name, verdict: getDefaultVerdict(task), isCustom: true }))];
}

function getDefaultVerdict(task: LabelTask): Verdict | null {
  return ({ traffic: 'benign', category: null, attack: 'attack' } as const)[task];
}

export function findClassByName(classes: LabelClass[], className: string): LabelClass | undefined {
  return classes.find(({ name }) => normalizeClassName(name) === normalizeClassName(className));
}

/** Classes are mapped to verdicts by name, so a custom class is prefixed with its verdict. */
export function getTrainingClassName({ name, verdict, isCustom }: LabelClass): string {
  return isCustom && verdict ? `${VERDICT_CLASS_NAMES[verdict]}: ${name}` : name;
}

/** Call it inside `runAuditedAction`. */
function insertClass(db: Database, task: LabelTask, className: string, verdict: Verdict | null): LabelClass {
  const added = {
    name: className.trim(),
    verdict: task === 'category' ? null : (verdict ?? getDefaultVerdict(task)),
    isCustom: true,
  };
  const { name } = added;
  const classes = listLabelClasses(db, task);
  const existing = findClassByName(classes, name);
  if (existing) throw new Error(`There is already a class ${existing.name}`);
  if (!name || name.length > MAX_NAME_LENGTH)
    throw new Error(`A class needs a name of 1 to ${MAX_NAME_LENGTH} characters`);
  if (classes.length >= MAX_CLASSES) throw new Error(`There can be at most ${MAX_CLASSES} classes`);
  const impliedVerdict =
    mapClassesToVerdicts([...(added.verdict ? ['Benign'] : []), getTrainingClassName(added)]).at(-1)?.verdict ?? null;
  if (impliedVerdict && impliedVerdict !== added.verdict) {
    throw new Error(
      `A model would take “${name}” for the verdict ${VERDICT_CLASS_NAMES[impliedVerdict]}: choose another name`,
    );
  }
  db.prepare('INSERT INTO label_classes (task, name, verdict) VALUES (?, ?, ?)').run(task, name, added.verdict);
  return added;
}

export function addClass(
  db: Database,
  task: LabelTask,
  name: string,
  verdict: Verdict | null,
): ActionResult<LabelClass> {
  const action = { kind: 'labels.addClass', summary: `Added the class ${name.trim()}` };
  return runAuditedAction(db, action, () => insertClass(db, task, name, verdict));
}

export function removeClass(db: Database, task: LabelTask, name: string): ActionResult<void> {
  return runAuditedAction(db, { kind: 'labels.removeClass', summary: `Removed the class ${name}` }, () => {
    if (db.prepare('SELECT 1 FROM standing_labels WHERE task = ? AND class = ?').get(task, name)) {
      throw new Error(`${name} still has labels: change them in the history first`);
    }
    db.prepare('DELETE FROM label_classes WHERE task = ? AND name = ?').run(task, name);
  });
}

import { parseTime } from '../../shared/query/times.ts';
import type { ActionResult } from '../../storage/actions.ts';
import type { Database } from '../../storage/database.ts';
import { readSettings } from '../../storage/settings.ts';
import { getActorAndTime, runCaseAction } from './case-actions.ts';
import type { Note, Task } from './case-record.ts';

export function insertNote(db: Database, caseId: number, note: Omit<Note, 'id'>): void {
  db.prepare('INSERT INTO case_notes VALUES (NULL, :caseId, :text, :author, :writtenAt, :editedAt, :happenedAt)').run({
    ...note,
    caseId,
  });
}

export function insertTask(db: Database, caseId: number, task: Omit<Task, 'id'>): void {
  db.prepare('INSERT INTO case_tasks VALUES (NULL, :caseId, :title, :assignee, :doneBy, :doneAt)').run({
    ...task,
    caseId,
  });
}

/** Runs `sql`, which returns one text column of the changed row. Throws if another window has removed the row. */
export function changeOneRow(db: Database, noun: string, sql: string, parameters: object): string {
  const text = db.prepare<object, string>(sql).pluck().get(parameters);
  if (text === undefined) throw new Error(`That ${noun} is no longer in the case`);
  return text;
}

export const WHERE_CASE_ROW = 'WHERE id = :id AND case_id = :caseId';

/** With `eventTime`, in the query language's time syntax, the note describes an event. */
export function addNote(db: Database, caseId: number, text: string, eventTime?: string): ActionResult<string> {
  return runCaseAction(db, caseId, 'note', () => {
    const { by: analyst, at: now } = getActorAndTime(db);
    const timeContext = { now, timeZone: readSettings(db).timeZone };
    const happenedAt =
      eventTime === undefined ? null : (eventTime.trim() ? parseTime(eventTime, timeContext) : null)?.from;
    if (happenedAt === undefined) throw new Error(`“${eventTime}” is not a time like 2024-03-09 14:05`);
    insertNote(db, caseId, { text, author: analyst, writtenAt: now, editedAt: null, happenedAt });
    return `Added ${happenedAt === null ? 'a note' : 'an event'} to case ${caseId}`;
  });
}

/** A null `text` removes the note. The audit log retains the old text. */
export function editNote(db: Database, caseId: number, id: number, text: string | null): ActionResult<string> {
  return runCaseAction(db, caseId, 'edit-note', () => {
    const sql = text === null ? 'DELETE FROM case_notes' : 'UPDATE case_notes SET text = :text, edited_at = :at';
    const author = changeOneRow(db, 'note', `${sql} ${WHERE_CASE_ROW} RETURNING author`, {
      ...getActorAndTime(db),
      caseId,
      id,
      text,
    });
    return `${text === null ? 'Removed' : 'Edited'} a note by ${author}`;
  });
}

export function addTask(db: Database, caseId: number, title: string): ActionResult<string> {
  return runCaseAction(db, caseId, 'task', () => {
    insertTask(db, caseId, { title, assignee: null, doneBy: null, doneAt: null });
    return `Added the task “${title}”`;
  });
}

export type TaskChange = 'finish' | 'reopen' | 'remove' | Pick<Task, 'title' | 'assignee'>;

const TASK_CHANGES = {
  finish: ['Finished', 'UPDATE case_tasks SET done_by = :by, done_at = :at'],
  reopen: ['Reopened', 'UPDATE case_tasks SET done_by = NULL, done_at = NULL'],
  remove: ['Removed', 'DELETE FROM case_tasks'],
  edit: ['Edited', 'UPDATE case_tasks SET title = :title, assignee = :assignee'],
};

export function changeTask(db: Database, caseId: number, id: number, change: TaskChange): ActionResult<string> {
  return runCaseAction(db, caseId, 'task', () => {
    const [[verb, sql], fields] = typeof change === 'string' ? [TASK_CHANGES[change], {}] : [TASK_CHANGES.edit, change];
    const title = changeOneRow(db, 'task', `${sql} ${WHERE_CASE_ROW} RETURNING title`, {
      ...getActorAndTime(db),
      ...fields,
      caseId,
      id,
    });
    return `${verb} the task “${title}”`;
  });
}

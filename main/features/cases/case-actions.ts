import { randomUUID } from 'node:crypto';
import { formatOutcome, formatTlp, type Outcome } from '../../shared/api/cases.ts';
import { getNowMicros } from '../../shared/format/time.ts';
import { type ActionResult, runAuditedAction } from '../../storage/actions.ts';
import { type Database, runTransaction } from '../../storage/database.ts';
import { readSettings } from '../../storage/settings.ts';
import type { Case, CaseFields } from './case-record.ts';
import { getCase } from './case-rows.ts';
import { getTemplate } from './templates.ts';

export type NewCase = Partial<CaseFields> & { title: string; template?: string };

export function getActorAndTime(db: Database): { by: string; at: number } {
  return { by: readSettings(db).analyst, at: getNowMicros() };
}

/** Throws if the case does not exist or was merged into another. */
export function getUnmergedCase(db: Database, id: number): Case {
  const current = getCase(db, id);
  if (current.mergedInto !== null) throw new Error(`Case ${id} was merged into case ${current.mergedInto}`);
  return current;
}

/** Runs `change` as an audited action on a case. `change` returns the audit summary. */
export function runCaseAction(
  db: Database,
  id: number,
  kind: string,
  change: (current: Case) => string,
): ActionResult<string> {
  return runAuditedAction(
    db,
    (summary) => ({ kind: `cases.${kind}`, summary, subjects: [`case:${id}`] }),
    () => change(getUnmergedCase(db, id)),
  );
}

function encodeCaseRow<Fields extends Pick<Case, 'tags' | 'techniques'>>(fields: Fields): object {
  const [tags, techniques] = [fields.tags, fields.techniques].map((list) => JSON.stringify([...new Set(list)]));
  return { ...fields, tags, techniques };
}

export function insertCase(db: Database, fields: Omit<Case, 'id' | 'mergedInto'>): number {
  const insert = db.prepare(
    `INSERT INTO cases VALUES (NULL, :uuid, :title, :summary, :status, :severity, :assignee, :tlp, :tags, :techniques,
       :createdBy, :createdAt, :outcome, :conclusion, :closedAt, NULL)`,
  );
  return Number(insert.run(encodeCaseRow(fields)).lastInsertRowid);
}

export function updateCaseRow(db: Database, fields: Case): void {
  db.prepare(
    `UPDATE cases SET title = :title, summary = :summary, status = :status, severity = :severity, assignee = :assignee,
       tlp = :tlp, tags = :tags, techniques = :techniques, outcome = :outcome, conclusion = :conclusion,
       closed_at = :closedAt, merged_into = :mergedInto WHERE id = :id`,
  ).run(encodeCaseRow(fields));
}

/** Call it inside `runAuditedAction`. `defaultSeverity` applies unless `newCase` or its template has a severity. */
export function insertNewCase(db: Database, newCase: NewCase, defaultSeverity: Case['severity'] = 'medium'): number {
  const template = newCase.template ? getTemplate(db, newCase.template) : undefined;
  const { by: analyst, at: now } = getActorAndTime(db);
  const id = insertCase(db, {
    uuid: randomUUID(),
    title: newCase.title,
    summary: newCase.summary ?? '',
    status: 'open',
    severity: newCase.severity ?? template?.severity ?? defaultSeverity,
    assignee: newCase.assignee === undefined ? analyst : newCase.assignee,
    tlp: newCase.tlp ?? template?.tlp ?? 'amber',
    tags: [...(template?.tags ?? []), ...(newCase.tags ?? [])],
    techniques: [...(template?.techniques ?? []), ...(newCase.techniques ?? [])],
    createdBy: analyst,
    createdAt: now,
    outcome: null,
    conclusion: null,
    closedAt: null,
  });
  const insertTask = db.prepare('INSERT INTO case_tasks (case_id, title) VALUES (?, ?)');
  for (const title of template?.tasks ?? []) insertTask.run(id, title);
  return id;
}

export function createCase(db: Database, newCase: NewCase): ActionResult<number> {
  return runAuditedAction(
    db,
    (id) => ({ kind: 'cases.create', summary: `Opened case ${id}`, subjects: [`case:${id}`] }),
    () => insertNewCase(db, newCase),
  );
}

function describeFieldChange(name: string, after: Case): string {
  if (name === 'summary') return 'the summary';
  if (name === 'tlp') return `the marking to ${formatTlp(after.tlp)}`;
  const value = [after[name as keyof CaseFields]].flat().join(', ');
  return `the ${name} to ${value === '' ? 'none' : name === 'title' ? `“${value}”` : value}`;
}

export function updateCase(db: Database, id: number, fields: Partial<CaseFields>): ActionResult<string> {
  return runCaseAction(db, id, 'update', (before) => {
    if (fields.status === 'closed') throw new Error('A case is closed with an outcome');
    if (fields.status && before.status === 'closed') throw new Error(`Reopen case ${id} first`);
    const changedFields = Object.entries(fields).filter(([, value]) => value !== undefined);
    if (changedFields.length === 0) throw new Error('Nothing was given to change');
    const after = { ...before, ...Object.fromEntries(changedFields) };
    updateCaseRow(db, after);
    return `Changed ${changedFields.map(([name]) => describeFieldChange(name, after)).join(' and ')}`;
  });
}

const IS_CITED_ALERT = 'id IN (SELECT alert_id FROM citations WHERE case_id = :id)';

/** Also closes the case's undecided alerts with `outcome`, unless it is inconclusive. */
export function closeCase(db: Database, id: number, outcome: Outcome, conclusion: string | null): ActionResult<string> {
  return runTransaction(db, () => {
    const { by: analyst, at: now } = getActorAndTime(db);
    const selectUndecided = db.prepare<object, number>(
      `SELECT id FROM alerts WHERE resolution IS NULL AND ${IS_CITED_ALERT}`,
    );
    const alertIds = outcome === 'inconclusive' ? [] : selectUndecided.pluck().all({ id });
    const summary = `Closed case ${id} as ${formatOutcome(outcome)}`;
    const subjects = [`case:${id}`, ...alertIds.map((alertId) => `alert:${alertId}`)];
    return runAuditedAction(db, { kind: 'cases.close', summary, subjects }, () => {
      const current = getUnmergedCase(db, id);
      if (current.status === 'closed') throw new Error(`Case ${id} is already closed`);
      updateCaseRow(db, { ...current, status: 'closed', outcome, conclusion, closedAt: now });
      const closeAlert = db.prepare(
        'UPDATE alerts SET resolution = ?, closed_by = ?, closed_at = ?, closed_in_bulk = ?, snoozed_until = NULL WHERE id = ?',
      );
      for (const alertId of alertIds) closeAlert.run(outcome, analyst, now, Number(alertIds.length > 1), alertId);
      return summary;
    });
  });
}

/** Also reopens the alerts that were closed with the case. The conclusion is retained. */
export function reopenCase(db: Database, id: number): ActionResult<string> {
  return runCaseAction(db, id, 'reopen', (current) => {
    if (current.status !== 'closed') throw new Error(`Case ${id} is not closed`);
    db.prepare(
      `UPDATE alerts SET resolution = NULL, closed_by = NULL, closed_at = NULL, closed_in_bulk = NULL
       WHERE closed_at = :closedAt AND ${IS_CITED_ALERT}`,
    ).run({ id, closedAt: current.closedAt });
    updateCaseRow(db, { ...current, status: 'in-progress', outcome: null, closedAt: null });
    return `Reopened case ${id}`;
  });
}

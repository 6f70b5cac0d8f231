import { OBSERVABLE_TITLES, type ObservableType } from '../../shared/api/cases.ts';
import { canonicalizeAddress } from '../../shared/flows/addresses.ts';
import { type ActionResult, runAuditedAction } from '../../storage/actions.ts';
import type { Database } from '../../storage/database.ts';
import { runCaseAction } from './case-actions.ts';
import type { Observable } from './case-record.ts';
import { type CaseDestination, resolveOpenCase } from './citations.ts';
import { changeOneRow } from './notes-and-tasks.ts';
import { readObservables } from './observables.ts';

export type ObservableInput = Pick<Observable, 'type' | 'value'> & Partial<Pick<Observable, 'indicator' | 'note'>>;

const VALUE_PATTERNS: Partial<Record<ObservableType, RegExp>> = {
  domain: /^[^\s/:]+$/,
  ja3: /^[\da-f]{32}$/,
  ja4: /^\w{10}_[\da-f]{12}_[\da-f]{12}$/,
  sha256: /^[\da-f]{64}$/,
};

/** Gives each value one form, so that related cases match. Defanged text, such as `example[.]org`, is restored. */
function canonicalizeObservable(type: ObservableType, input: string): string {
  if (type === 'user' || type === 'other') return input.trim();
  const text = input.trim().replace(/\[([.:])\]/g, '$1');
  if (type === 'url') return text.replace(/^hxxp/i, 'http');
  const value =
    type === 'ip' ? canonicalizeAddress(text) : VALUE_PATTERNS[type]?.exec(text.toLowerCase().replace(/\.$/, ''))?.[0];
  if (!value) throw new Error(`“${input}” is not of the type ${OBSERVABLE_TITLES[type]}`);
  return value;
}

export function upsertObservable(db: Database, caseId: number, observable: Required<ObservableInput>): void {
  db.prepare(
    `INSERT INTO case_observables VALUES (:caseId, :type, :value, :indicator, :note)
     ON CONFLICT DO UPDATE SET indicator = :indicator, note = :note`,
  ).run({ ...observable, caseId, indicator: Number(observable.indicator) });
}

/** Adds an observable, or updates its indicator flag or note. The result is the case's id. */
export function saveObservable(
  db: Database,
  destination: CaseDestination,
  input: ObservableInput,
): ActionResult<number> {
  let summary = '';
  return runAuditedAction<number>(
    db,
    (id) => ({ kind: 'cases.observe', summary, subjects: [`case:${id}`] }),
    () => {
      const id = resolveOpenCase(db, destination);
      const sameTypeObservables = readObservables(db, id).filter(({ type }) => type === input.type);
      // A value extracted from the evidence is accepted unchanged, even if it is malformed.
      const value = sameTypeObservables.some((observable) => observable.value === input.value)
        ? input.value
        : canonicalizeObservable(input.type, input.value);
      const existing = sameTypeObservables.find((observable) => observable.value === value);
      const { indicator = existing?.indicator ?? false, note = existing?.note ?? null } = input;
      upsertObservable(db, id, { type: input.type, value, indicator, note });
      if (!existing) summary = `Added ${value} to case ${id}`;
      else if (existing.indicator !== indicator) summary = `Marked ${value} as ${indicator ? 'an' : 'no'} indicator`;
      else if (existing.note !== note) summary = `Changed the note on ${value}`;
      else throw new Error(`Case ${id} already has ${value}`);
      return id;
    },
  );
}

export function removeObservable(db: Database, caseId: number, input: ObservableInput): ActionResult<string> {
  const sql = 'DELETE FROM case_observables WHERE (case_id, type, value) = (:caseId, :type, :value) RETURNING value';
  const { type, value } = input;
  return runCaseAction(
    db,
    caseId,
    'observe',
    () => `Removed the observable ${changeOneRow(db, 'observable', sql, { caseId, type, value })}`,
  );
}

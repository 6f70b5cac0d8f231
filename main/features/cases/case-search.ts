import type { CaseStatus } from '../../shared/api/cases.ts';
import type { Verdict } from '../../shared/flows/verdicts.ts';
import type { Database } from '../../storage/database.ts';
import type { Case, Observable } from './case-record.ts';
import { CASE_COLUMNS, type CaseRow, decodeCaseRow } from './case-rows.ts';
import { OBSERVABLE_COLUMNS } from './observables.ts';

export interface ListedCase extends Case {
  updatedAt: number;
  alerts: number;
  flows: number;
  verdicts: Verdict[];
  tasks: number;
  tasksDone: number;
}

export interface CaseFilter {
  /** `active` is every status but closed. */
  status?: CaseStatus | 'active';
  /** Words that must each occur in a field, a note, a task, an attachment's name or an observable. */
  text?: string;
  /** An address among its observables. */
  address?: string;
}

const OBSERVABLE_COLUMN_NAMES = OBSERVABLE_COLUMNS.map(([column]) => column);

const LIST_CASES_SQL = `SELECT ${CASE_COLUMNS},
    coalesce((SELECT at FROM audit WHERE id = (SELECT max(action_id) FROM audit_subjects WHERE subject = 'case:' || cases.id)), created_at) AS updatedAt,
    (SELECT count(alert) FROM citations WHERE case_id = cases.id) AS alerts,
    (SELECT json_array(count(DISTINCT key), group_concat(DISTINCT nullif(verdict, 'benign'))) FROM case_flows WHERE case_id = cases.id) AS evidence,
    (SELECT count(*) FROM case_tasks WHERE case_id = cases.id) AS tasks,
    (SELECT count(done_at) FROM case_tasks WHERE case_id = cases.id) AS tasksDone
  FROM cases WHERE merged_into IS NULL AND (:status IS NULL OR status = :status OR (:status = 'active' AND status != 'closed'))
    AND (:address IS NULL
      OR id IN (SELECT case_id FROM case_flows WHERE :address IN (host, peer))
      OR id IN (SELECT case_id FROM case_observables WHERE type = 'ip' AND value = :address))
  ORDER BY updatedAt DESC, id DESC`;

const SEARCH_TEXT_SQL = `SELECT concat_ws(' ', '#' || id, title, summary, assignee, tags, techniques, severity, outcome, conclusion,
    (SELECT group_concat(text, ' ') FROM case_notes WHERE case_id = cases.id),
    (SELECT group_concat(title, ' ') FROM case_tasks WHERE case_id = cases.id),
    (SELECT group_concat(title, ' ') FROM citations WHERE case_id = cases.id),
    (SELECT group_concat(name || ' ' || sha256, ' ') FROM case_attachments WHERE case_id = cases.id),
    (SELECT group_concat(concat_ws(' ', value, note), ' ') FROM case_observables WHERE case_id = cases.id))
  FROM cases WHERE id = ?`;

/** Most recently updated first. Merged cases are omitted. */
export function listCases(db: Database, { status, text = '', address }: CaseFilter = {}): ListedCase[] {
  type Row = CaseRow & Omit<ListedCase, keyof Case | 'flows' | 'verdicts'> & { evidence: string };
  const words = text.toLowerCase().match(/\S+/g) ?? [];
  const selectSearchText = db.prepare<[number], string>(SEARCH_TEXT_SQL).pluck();
  const searchFlows = db.prepare(
    `SELECT 1 FROM case_flows WHERE case_id = ? AND instr(concat_ws(' ', verdict, ${OBSERVABLE_COLUMN_NAMES.join()}), ?)`,
  );
  const matchesWords = ({ id }: Row): boolean => {
    // Lower-cased here, since SQLite's lower() handles only ASCII.
    const searchText = words.length > 0 ? selectSearchText.get(id)?.toLowerCase() : '';
    return words.every((word) => searchText?.includes(word) || searchFlows.get(id, word));
  };
  return db
    .prepare<object, Row>(LIST_CASES_SQL)
    .all({ status: status ?? null, address: address ?? null })
    .filter(matchesWords)
    .map(({ evidence, ...row }) => {
      const [flows, verdicts] = JSON.parse(evidence) as [number, string | null];
      return { ...decodeCaseRow(row), flows, verdicts: (verdicts?.split(',').sort() ?? []) as Verdict[] };
    });
}

export type RelatedCase = Pick<Case, 'id' | 'title' | 'status' | 'outcome'> & { shared: string[] };

/**
 * The other cases that share any of these observables, most shared first. Peers and names that occur only in unflagged
 * flows, such as a resolver, are ignored.
 */
export function findRelatedCases(db: Database, id: number, observables: Observable[]): RelatedCase[] {
  const distinctiveObservables = observables.filter(
    ({ role, verdicts, flows, indicator }) => role === 'host' || verdicts.length > 0 || flows === 0 || indicator,
  );
  const valueSelects = [
    ...OBSERVABLE_COLUMN_NAMES.map((column) => `SELECT case_id, ${column} AS value FROM case_flows`),
    'SELECT case_id, value FROM case_observables',
    'SELECT case_id, sha256 AS value FROM case_attachments',
  ].map((select) => `${select} WHERE case_id != :id AND value IN own`);
  return db
    .prepare<object, Omit<RelatedCase, 'shared'> & { shared: string }>(
      `WITH own AS MATERIALIZED (SELECT value FROM json_each(:values) UNION SELECT sha256 FROM case_attachments WHERE case_id = :id)
       SELECT id, title, status, outcome, json_group_array(value) AS shared
       FROM (${valueSelects.join(' UNION ')}) JOIN cases ON id = case_id GROUP BY id ORDER BY count(*) DESC, id DESC`,
    )
    .all({ id, values: JSON.stringify(distinctiveObservables.map(({ value }) => value)) })
    .map((row) => ({ ...row, shared: JSON.parse(row.shared) as string[] }));
}

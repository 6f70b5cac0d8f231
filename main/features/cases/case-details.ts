import { decodeJson } from '../../shared/stored-schema.ts';
import { listHistory } from '../../storage/audit.ts';
import type { Database } from '../../storage/database.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { buildCitedHosts, readContexts } from './attribution.ts';
import type * as Cases from './case-record.ts';
import { getCase } from './case-rows.ts';
import { EXTENT_COLUMNS, readCaseExtent, readCitedFlows } from './cited-flows.ts';
import { readObservables } from './observables.ts';
import { citedAlertSchema, pastEventsSchema } from './stored-schemas.ts';

export function readTasks(db: Database, id: number): Cases.Task[] {
  const columns = 'id, title, assignee, done_by AS doneBy, done_at AS doneAt';
  return db.prepare<[number], Cases.Task>(`SELECT ${columns} FROM case_tasks WHERE case_id = ? ORDER BY id`).all(id);
}

function readNotes(db: Database, id: number): Cases.Note[] {
  const columns = 'id, text, author, written_at AS writtenAt, edited_at AS editedAt, happened_at AS happenedAt';
  const sql = `SELECT ${columns} FROM case_notes WHERE case_id = ? ORDER BY written_at, id`;
  return db.prepare<[number], Cases.Note>(sql).all(id);
}

export function readAttachments(db: Database, id: number): Cases.Attachment[] {
  const columns = 'id, name, sha256, size, image_type AS imageType, caption, added_by AS addedBy, added_at AS addedAt';
  const sql = `SELECT ${columns} FROM case_attachments WHERE case_id = ? ORDER BY id`;
  return db.prepare<[number], Cases.Attachment>(sql).all(id);
}

/** Omits citations that no longer have flows. */
export function readCitations(db: Database, id: number): Cases.Citation[] {
  return db
    .prepare<[number], Omit<Cases.Citation, 'alert'> & { alert: string | null }>(
      `SELECT citations.id, title, alert, query, cited_by AS citedBy, cited_at AS citedAt, ${EXTENT_COLUMNS}
       FROM citations JOIN kept_flows ON citation_id = citations.id WHERE case_id = ? GROUP BY 1 ORDER BY 1`,
    )
    .all(id)
    .map((row) => ({ ...row, alert: row.alert === null ? null : decodeJson(citedAlertSchema, row.alert) }));
}

/** A flow's key is its source's key, `#` and a number. A source that was merged into cited flows has no key of its own. */
function readCitedSources(db: Database, id: number, contexts: Cases.SnapshotContext[]): Cases.CitedSource[] {
  const keys = db.prepare<[number], string>(
    "SELECT DISTINCT rtrim(key, '0123456789') FROM case_flows WHERE case_id = ?",
  );
  const citedKeyPrefixes = new Set(keys.pluck().all(id));
  const sources = contexts
    .flatMap((context) => context.sources)
    .filter(({ key, ingestStats }) => citedKeyPrefixes.has(`${key}#`) || ingestStats.overlap);
  return uniqueBy(sources, ({ key }) => key);
}

function uniqueBy<Item>(items: Item[], getKey: (item: Item) => unknown): Item[] {
  return [...new Map(items.map((item) => [getKey(item), item])).values()];
}

function readHistory(db: Database, id: number): Cases.CaseEvent[] {
  const selectMergedCases = db.prepare<[number], { id: number; past: string | null }>(
    `WITH RECURSIVE family (id) AS (SELECT ? UNION SELECT cases.id FROM cases JOIN family ON merged_into = family.id)
     SELECT CAST(id AS INTEGER) AS id, history AS past FROM family LEFT JOIN case_pasts ON case_id = id`,
  );
  const events = selectMergedCases.all(id).flatMap((mergedCase): Cases.CaseEvent[] => [
    ...decodeJson(pastEventsSchema, mergedCase.past ?? '[]').map((event) => ({ ...event, id: null, undoable: false })),
    ...listHistory(db, { subject: `case:${mergedCase.id}` }).map(
      ({ id, at, analyst, kind, summary, undone, undoable, hash }) => {
        return { id, at, analyst, kind, summary, undone, undoable, hash };
      },
    ),
  ]);
  return uniqueBy(events, ({ hash }) => hash).sort((a, b) => a.at - b.at || (a.id ?? 0) - (b.id ?? 0));
}

/** Reads in one transaction, so that the result is consistent. */
function readCaseSnapshot<Extra>(workspace: Workspace, id: number, readExtra: () => Extra): Cases.CaseOutline & Extra {
  const { db } = workspace;
  const [contexts, stored] = db.transaction(() => {
    const contexts = readContexts(db, id);
    const stored = {
      ...getCase(db, id),
      extent: readCaseExtent(db, id),
      tasks: readTasks(db, id),
      notes: readNotes(db, id),
      attachments: readAttachments(db, id),
      observables: readObservables(db, id, contexts),
      citations: readCitations(db, id),
      sources: readCitedSources(db, id, contexts),
      scorings: uniqueBy(
        contexts.map(({ scoring }) => scoring),
        JSON.stringify,
      ),
      history: readHistory(db, id),
      ...readExtra(),
    };
    return [contexts, stored] as const;
  })();
  return { ...stored, hosts: buildCitedHosts(stored.observables, contexts) };
}

export function readCaseOutline(workspace: Workspace, id: number): Promise<Cases.CaseOutline> {
  return Promise.try(() => readCaseSnapshot(workspace, id, () => ({})));
}

/** Reads a whole case, with its flows. The cited sources need not exist. */
export function readCase(workspace: Workspace, id: number): Promise<Cases.CaseRecord> {
  return Promise.try(() => readCaseSnapshot(workspace, id, () => ({ flows: readCitedFlows(workspace.db, id) })));
}

import { TLPS } from '../../shared/api/cases.ts';
import { SEVERITIES } from '../../shared/flows/verdicts.ts';
import { pluralize } from '../../shared/format/format.ts';
import { type Action, type ActionResult, runAuditedAction } from '../../storage/actions.ts';
import { type Database, IDS_SUBQUERY } from '../../storage/database.ts';
import { copyAttribution } from './attribution.ts';
import { getActorAndTime, getUnmergedCase, updateCaseRow } from './case-actions.ts';
import { readCitations } from './case-details.ts';
import type { Case } from './case-record.ts';
import { type CaseDestination, resolveOpenCase } from './citations.ts';

/** Whole citations, or single flows by their snapshot ids. */
export type EvidenceIds = { citationIds: number[] } | { flowIds: number[] };

interface RelinkResult {
  /** The destination case, or null if the evidence was unlinked. */
  id: number | null;
  description: string;
  alertIds: number[];
}

function relinkCitations(
  db: Database,
  fromCaseId: number,
  citationIds: number[],
  toCaseId: number | null,
): Omit<RelinkResult, 'id'> {
  const citations = readCitations(db, fromCaseId).filter(({ id }) => citationIds.includes(id));
  if (citations.length === 0) throw new Error(`That evidence is no longer in case ${fromCaseId}`);
  const sql = toCaseId === null ? 'DELETE FROM citations' : 'UPDATE citations SET case_id = :to';
  const alertIds = db
    .prepare<object, number | null>(`${sql} WHERE id IN ${IDS_SUBQUERY} RETURNING alert_id`)
    .pluck()
    .all({ to: toCaseId, ids: JSON.stringify(citations.map(({ id }) => id)) });
  const noun = citations.every(({ alert }) => alert) ? 'alert' : 'citation';
  return {
    description: citations.length > 1 ? pluralize(citations.length, noun) : `“${citations[0].title}”`,
    alertIds: alertIds.filter((id) => id !== null),
  };
}

/** Moves every snapshot of these flows. In the destination, they go under a clone of their citation. */
function relinkFlows(
  db: Database,
  fromCaseId: number,
  flowIds: number[],
  toCaseId: number | null,
): Omit<RelinkResult, 'id'> {
  const snapshots = db
    .prepare<object, { id: number; key: string; citation: number }>(
      `SELECT id, key, citation_id AS citation FROM case_flows
       WHERE case_id = :from AND key IN (SELECT key FROM case_flows WHERE case_id = :from AND id IN ${IDS_SUBQUERY})`,
    )
    .all({ from: fromCaseId, ids: JSON.stringify(flowIds) });
  if (snapshots.length === 0) throw new Error(`Those flows are no longer in case ${fromCaseId}`);
  const sourceCitationIds = [...new Set(snapshots.map(({ citation }) => citation))];
  // The alert stays linked to the source case, whose outcome decides it.
  const cloneCitation = db.prepare(
    'INSERT INTO citations SELECT NULL, :to, title, NULL, alert, query, :by, :at FROM citations WHERE id = :id',
  );
  const actorAndTime = getActorAndTime(db);
  const targetCitationIds = new Map(
    sourceCitationIds.map((id) => [
      id,
      toCaseId && cloneCitation.run({ ...actorAndTime, to: toCaseId, id }).lastInsertRowid,
    ]),
  );
  const moveSnapshot = db.prepare('UPDATE kept_flows SET citation_id = ? WHERE id = ?');
  for (const { id, citation } of snapshots) moveSnapshot.run(targetCitationIds.get(citation), id);
  const deleteIfEmpty = db.prepare<[number], number | null>(
    `DELETE FROM citations WHERE id = ? AND NOT EXISTS (SELECT 1 FROM kept_flows WHERE citation_id = citations.id)
     RETURNING alert_id`,
  );
  const transferAlert = db.prepare('UPDATE citations SET alert_id = ? WHERE id = ?');
  const alertIds = sourceCitationIds.flatMap((id) => {
    const alertId = deleteIfEmpty.pluck().get(id);
    if (alertId && toCaseId) transferAlert.run(alertId, targetCitationIds.get(id));
    return alertId ?? [];
  });
  return { description: pluralize(new Set(snapshots.map(({ key }) => key)).size, 'flow'), alertIds };
}

/**
 * Moves evidence to another case, or unlinks it if `destination` is null. An alert that is in no case returns to the
 * queue.
 */
export function relinkEvidence(
  db: Database,
  fromCaseId: number,
  evidenceIds: EvidenceIds,
  destination: CaseDestination | null,
): ActionResult<RelinkResult> {
  const describeAction = ({ id, description, alertIds }: RelinkResult): Action => ({
    kind: id === null ? 'cases.unlink' : 'cases.move',
    summary:
      id === null
        ? `Unlinked ${description} from case ${fromCaseId}`
        : `Moved ${description} from case ${fromCaseId} to case ${id}`,
    subjects: [
      `case:${fromCaseId}`,
      ...(id === null ? [] : [`case:${id}`]),
      ...alertIds.map((alertId) => `alert:${alertId}`),
    ],
  });
  return runAuditedAction(db, describeAction, () => {
    if (destination === fromCaseId) throw new Error(`That evidence is already in case ${fromCaseId}`);
    const { severity, tlp } = getUnmergedCase(db, resolveOpenCase(db, fromCaseId));
    const id =
      destination &&
      resolveOpenCase(db, typeof destination === 'number' ? destination : { tlp, ...destination }, severity);
    if (id !== null) copyAttribution(db, fromCaseId, id);
    if ('flowIds' in evidenceIds) return { id, ...relinkFlows(db, fromCaseId, evidenceIds.flowIds, id) };
    return { id, ...relinkCitations(db, fromCaseId, evidenceIds.citationIds, id) };
  });
}

function getHigherLevel<Level>(levels: readonly Level[], a: Level, b: Level): Level {
  return levels.indexOf(a) > levels.indexOf(b) ? a : b;
}

function mergeCaseFields(target: Case, source: Case): Case {
  return {
    ...target,
    summary: [target.summary, source.summary].filter(Boolean).join('\n\n'),
    severity: getHigherLevel(SEVERITIES, target.severity, source.severity),
    tlp: getHigherLevel(TLPS, target.tlp, source.tlp),
    assignee: target.assignee ?? source.assignee,
    tags: [...target.tags, ...source.tags],
    techniques: [...target.techniques, ...source.techniques],
  };
}

/** Moves all of a case's content to another, which takes the higher severity and the stricter TLP. */
export function mergeCases(db: Database, fromCaseId: number, intoCaseId: number): ActionResult<number> {
  const summary = `Merged case ${fromCaseId} into case ${intoCaseId}`;
  return runAuditedAction(
    db,
    { kind: 'cases.merge', summary, subjects: [`case:${fromCaseId}`, `case:${intoCaseId}`] },
    () => {
      if (fromCaseId === intoCaseId) throw new Error('A case cannot be merged into itself');
      const source = getUnmergedCase(db, fromCaseId);
      updateCaseRow(db, mergeCaseFields(getUnmergedCase(db, resolveOpenCase(db, intoCaseId)), source));
      copyAttribution(db, fromCaseId, intoCaseId);
      for (const table of ['citations', 'case_tasks', 'case_notes', 'case_attachments'])
        db.prepare(`UPDATE ${table} SET case_id = ? WHERE case_id = ?`).run(intoCaseId, fromCaseId);
      db.prepare(
        `INSERT INTO case_observables SELECT ?, type, value, indicator, note FROM case_observables WHERE case_id = ?
       ON CONFLICT DO UPDATE SET note = coalesce(note || '; ' || excluded.note, note, excluded.note)`,
      ).run(intoCaseId, fromCaseId);
      db.prepare('DELETE FROM case_observables WHERE case_id = ?').run(fromCaseId);
      const closeFields =
        source.status === 'closed' ? {} : { outcome: 'duplicate' as const, closedAt: getActorAndTime(db).at };
      updateCaseRow(db, { ...source, ...closeFields, status: 'closed', mergedInto: intoCaseId });
      return intoCaseId;
    },
  );
}

import { createHash } from 'node:crypto';
import { SEVERITIES, type Severity, VERDICT_TITLES } from '../../shared/flows/verdicts.ts';
import { pluralize } from '../../shared/format/format.ts';
import { matchValue, type Query } from '../../shared/query/tree.ts';
import { encodeJson } from '../../shared/stored-schema.ts';
import { type Action, type ActionResult, runAuditedAction } from '../../storage/actions.ts';
import { type Database, prepareCached, runTransaction } from '../../storage/database.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { type Alert, listAlertFlowIds, readAlerts, setSuppressedAside } from '../alerts/index.ts';
import { getActorAndTime, getUnmergedCase, insertNewCase, type NewCase } from './case-actions.ts';
import type { Citation, CitedScoring } from './case-record.ts';
import { createSnapshotInserter, type FlowSnapshot, snapshotFlows } from './flow-snapshots.ts';
import { citedAlertSchema } from './stored-schemas.ts';

/** The limit for one action. */
const MAX_FLOWS = 250_000;

/** The id of an existing case, or the fields of a new one. */
export type CaseDestination = number | NewCase;

/** Alerts, or the flows that match `where`. `query` is the text of `where`. */
export type Evidence = { alertIds: number[] } | { where: Query; query: string };

export type NewCitation = Pick<Citation, 'title' | 'alert' | 'query'>;

interface EvidenceSelection {
  where: Query;
  alerts: Alert[];
  /** A citation without `flowIds` takes every selected flow. */
  citations: (NewCitation & { flowIds?: number[] })[];
}

export function insertCitation(
  db: Database,
  caseId: number,
  citation: NewCitation & Pick<Citation, 'citedBy' | 'citedAt'>,
  alertId: number | null,
): number {
  const insert = prepareCached(
    db,
    'INSERT INTO citations VALUES (NULL, :caseId, :title, :alertId, :alert, :query, :citedBy, :citedAt)',
  );
  const alert = citation.alert && encodeJson(citedAlertSchema, citation.alert);
  return Number(insert.run({ ...citation, caseId, alertId, alert }).lastInsertRowid);
}

/**
 * Returns the case id, and creates the case if `destination` is new. Throws for a closed case, whose outcome is based
 * on its existing evidence. Call it inside `runAuditedAction`.
 */
export function resolveOpenCase(db: Database, destination: CaseDestination, severity?: Severity): number {
  if (typeof destination !== 'number') return insertNewCase(db, destination, severity);
  if (getUnmergedCase(db, destination).status === 'closed')
    throw new Error(`Case ${destination} is closed: reopen it first`);
  return destination;
}

function readUncitedAlerts(db: Database, destination: CaseDestination, alertIds: number[]): Alert[] {
  const selectCitedIds = db.prepare<[number], number>('SELECT alert_id FROM citations WHERE case_id = ?').pluck();
  const citedIds = new Set(typeof destination === 'number' ? selectCitedIds.all(destination) : []);
  const alerts = readAlerts(db, [...new Set(alertIds)]);
  if (alerts.length === 0) throw new Error('These alerts no longer exist');
  if (alerts.some(({ status }) => status === 'suppressed'))
    throw new Error('A suppressed alert cannot be escalated: remove its suppression, or add its flows from Hunt');
  const uncitedAlerts = alerts.filter(({ id }) => !citedIds.has(id));
  if (uncitedAlerts.length === 0) throw new Error(`Case ${Number(destination)} already has these alerts`);
  return uncitedAlerts;
}

/**
 * Over MAX_CITED_FLOWS, the largest alerts are cut to their most severe flows. Each citation records its alert's full
 * count.
 */
function selectAlertEvidence(db: Database, alerts: Alert[]): EvidenceSelection {
  let maxFlowsPerAlert = MAX_FLOWS;
  const countSelectedFlows = (): number =>
    alerts.reduce((sum, { flows }) => sum + Math.min(flows, maxFlowsPerAlert), 0);
  while (maxFlowsPerAlert > 1 && countSelectedFlows() > MAX_FLOWS)
    maxFlowsPerAlert = Math.floor(maxFlowsPerAlert * 0.9);
  const citations = alerts.map((alert) => {
    const { id, host, verdict, service, severity, score, sensor, flows } = alert;
    return {
      title: `${service ?? VERDICT_TITLES[verdict]} on ${host ?? alert.source}`,
      alert: { id, host, verdict, service, severity, score, sensor, flows },
      query: null,
      flowIds: listAlertFlowIds(db, alert, maxFlowsPerAlert),
    };
  });
  return { alerts, citations, where: matchValue('id', [...new Set(citations.flatMap(({ flowIds }) => flowIds))]) };
}

async function selectEvidence(
  { db, flows }: Workspace,
  destination: CaseDestination,
  evidence: Evidence,
): Promise<EvidenceSelection> {
  if ('alertIds' in evidence) return selectAlertEvidence(db, readUncitedAlerts(db, destination, evidence.alertIds));
  const { where, query } = evidence;
  const flowCount = await flows.count({ where });
  if (flowCount > MAX_FLOWS)
    throw new Error(
      `${pluralize(flowCount, 'flow')} match, and a case takes ${pluralize(MAX_FLOWS, 'flow')} at a time: narrow the query`,
    );
  return { where, alerts: [], citations: [{ title: query, alert: null, query }] };
}

function findHighestSeverity(snapshots: FlowSnapshot[]): Severity | undefined {
  return SEVERITIES.findLast((severity) => snapshots.some(({ flow }) => flow.severity === severity));
}

function describeCiteAction(id: number, isNew: boolean, alerts: Alert[], snapshots: FlowSnapshot[]): Action {
  const flows = pluralize(snapshots.length, 'flow');
  const description = alerts.length > 0 ? `${pluralize(alerts.length, 'alert')} (${flows})` : flows;
  const hash = createHash('sha256');
  for (const { flow, reasons, rest } of snapshots) hash.update(`${JSON.stringify(flow)}${reasons}${rest}`);
  return {
    kind: isNew ? 'cases.create' : 'cases.cite',
    summary: isNew
      ? `Opened case ${id} with ${description}`
      : `${alerts.length > 0 ? 'Escalated' : 'Added'} ${description} to case ${id}`,
    subjects: [`case:${id}`, ...alerts.map((alert) => `alert:${alert.id}`)],
    details: { flows: snapshots.length, sha256: hash.digest('hex') },
  };
}

/** Stores a snapshot of the evidence's flows, with their current scores, in a case. The result is the case's id. */
export async function citeEvidence(
  workspace: Workspace,
  destination: CaseDestination,
  evidence: Evidence,
  scoring: CitedScoring,
): Promise<ActionResult<number> & { flows: number }> {
  const { db } = workspace;
  const { where, alerts, citations } = await selectEvidence(workspace, destination, evidence);
  const { snapshots, ...context } = await snapshotFlows(workspace, where);
  const isNew = typeof destination !== 'number';
  if (snapshots.length === 0 && !isNew) throw new Error('No flow matches');
  const snapshotsByFlowId = new Map(snapshots.map((snapshot) => [snapshot.flow.flow_id, snapshot]));
  return runTransaction(db, () => {
    const { by: citedBy, at: citedAt } = getActorAndTime(db);
    if (alerts.length > 0) {
      const currentAlerts = readUncitedAlerts(
        db,
        destination,
        alerts.map(({ id }) => id),
      );
      setSuppressedAside(
        db,
        currentAlerts.filter(({ status }) => status === 'open' || status === 'snoozed'),
      );
    }
    let citationIds: number[] = [];
    const actionResult = runAuditedAction<number>(
      db,
      (id) => describeCiteAction(id, isNew, alerts, snapshots),
      () => {
        const id = resolveOpenCase(db, destination, findHighestSeverity(snapshots));
        citationIds = citations.map((citation) =>
          insertCitation(db, id, { ...citation, citedBy, citedAt }, citation.alert?.id ?? null),
        );
        return id;
      },
    );
    const insertSnapshot = createSnapshotInserter(db, { ...context, scoring }, { imported: false });
    citations.forEach(({ flowIds }, index) => {
      for (const snapshot of flowIds?.flatMap((id) => snapshotsByFlowId.get(id) ?? []) ?? snapshots)
        insertSnapshot(citationIds[index], snapshot);
    });
    return { ...actionResult, flows: snapshots.length };
  });
}

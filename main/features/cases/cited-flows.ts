import { decodeReasons } from '../../shared/flows/stored-reasons.ts';
import type { Reason, Verdict } from '../../shared/flows/verdicts.ts';
import type { Database } from '../../storage/database.ts';
import type { CitedFlow, Extent, SnapshotFields } from './case-record.ts';

/** The flow snapshots of case `:id`, one for each flow: an alert's snapshot is preferred, then the earliest. */
export const DISTINCT_CASE_FLOWS = `(
  SELECT kept_flows.*, min((alert IS NULL) * 1e15 + kept_flows.id) AS preference
  FROM citations JOIN kept_flows ON citation_id = citations.id WHERE case_id = :id GROUP BY key)`;

export const EXTENT_COLUMNS = 'count(*) AS flows, sum(bytes) AS bytes, min(start) AS first, max(finish) AS last';

export function readCaseExtent(db: Database, id: number): Extent {
  return db.prepare<object, Extent>(`SELECT ${EXTENT_COLUMNS} FROM ${DISTINCT_CASE_FLOWS}`).all({ id })[0];
}

/** A case's flows by start time: all of them, or a page of one citation's. */
export function readCitedFlows(db: Database, id: number, page?: { citationId: number; limit: number }): CitedFlow[] {
  const flowsSubquery = page
    ? '(SELECT * FROM case_flows WHERE case_id = :id AND citation_id = :citationId)'
    : DISTINCT_CASE_FLOWS;
  const select = db.prepare<object, [id: number, citationId: number, flow: string, reasons: string]>(
    `SELECT id, citation_id, flow, reasons
     FROM (SELECT id, citation_id, start FROM ${flowsSubquery} ORDER BY start NULLS LAST, id LIMIT :limit) CROSS JOIN kept_records USING (id)
     ORDER BY start NULLS LAST, id`,
  );
  const reasonsByJson = new Map<string, Reason[]>();
  return select
    .raw()
    .all({ id, limit: -1, ...page })
    .map(([snapshotId, citationId, flow, json]) => {
      const reasons = reasonsByJson.get(json) ?? decodeReasons(json);
      reasonsByJson.set(json, reasons);
      return Object.assign(JSON.parse(flow) as SnapshotFields, { id: snapshotId, citationId, reasons });
    });
}

/** The columns of a flow snapshot that `PlainFlow` lacks. */
export function readExtraColumns(db: Database, id: number, flowId: number): Record<string, string | number | number[]> {
  const select = db.prepare<number[], string>(
    'SELECT rest FROM case_flows JOIN kept_records USING (id) WHERE case_id = ? AND id = ?',
  );
  return JSON.parse(select.pluck().get(id, flowId) ?? '{}') as ReturnType<typeof readExtraColumns>;
}

export function readFlaggedServices(db: Database, id: number): { verdict: Verdict; service: string | null }[] {
  const select = db.prepare<[number], ReturnType<typeof readFlaggedServices>[number]>(
    `SELECT DISTINCT verdict, flow ->> 'service' AS service FROM case_flows JOIN kept_records USING (id)
     WHERE case_id = ? AND verdict != 'benign'`,
  );
  return select.all(id);
}

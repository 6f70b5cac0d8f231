import { CASE_FORMATS } from '../../shared/api/cases.ts';
import { isMulticast } from '../../shared/flows/addresses.ts';
import type { Database } from '../../storage/database.ts';
import type { CaseRecord, Observable } from '../cases/index.ts';
import type { SharingFormat } from './versions.ts';

type MarkedObservable = Pick<Observable, 'type' | 'value'> & { actionId: number; indicator: number | null };

/**
 * Database version 13 and archive format 1 did not store exported objects. This reconstructs, from the audit log, the
 * case with every indicator that such exports in `format` contained. Returns null if the history has no such export.
 */
export function reconstructExportedCase(db: Database, record: CaseRecord, format: SharingFormat): CaseRecord | null {
  const exportEvents = record.history.filter(
    ({ kind, summary }) => kind === 'cases.export' && summary.includes(`: ${CASE_FORMATS[format].title}`),
  );
  const lastExport = exportEvents.at(-1);
  if (!lastExport) return null;
  const marks = db
    .prepare<{ id: number }, MarkedObservable>(
      `SELECT audit.id AS actionId, change.value ->> '$.key.type' AS type, change.value ->> '$.key.value' AS value,
         change.value ->> '$.after.indicator' AS indicator
       FROM audit, json_each(changes) AS change
       WHERE audit.id IN (SELECT action_id FROM audit_subjects WHERE subject = 'case:' || CAST(:id AS INTEGER))
         AND change.value ->> 'table' = 'case_observables' AND change.value ->> '$.key.case_id' = :id
         AND (change.value -> 'after' IS NULL OR indicator NOT NULL) ORDER BY audit.id`,
    )
    .all({ id: record.id });
  const getKey = ({ type, value }: Pick<Observable, 'type' | 'value'>): string => `${type} ${value}`;
  const marksByKey = Map.groupBy(marks, getKey);
  const localAddresses = new Set(
    record.hosts.filter((host) => host.isLocal || host.isGateway).map((host) => host.address),
  );
  const noEvidence = { role: null, verdicts: [], flows: 0, bytes: null, first: null, last: null, note: null };
  const candidates = new Map<string, Observable>(
    [...marks.map(({ type, value }) => ({ ...noEvidence, type, value, indicator: false })), ...record.observables].map(
      (observable) => [getKey(observable), observable],
    ),
  );
  const observables = [...candidates].flatMap(([key, observable]) => {
    const { role, verdicts, value, indicator } = observable;
    const isDefaultIndicator =
      role === 'peer' && verdicts.length > 0 && !localAddresses.has(value) && !isMulticast(value);
    const wasExported = exportEvents.some(({ id }) => {
      const ownMarks = marksByKey.get(key) ?? [];
      // An export in another workspace has no id. The first mark here is then the imported state.
      const mark = id === null ? ownMarks.at(0) : ownMarks.findLast(({ actionId }) => actionId < id);
      return mark?.indicator ?? (isDefaultIndicator || (ownMarks.length === 0 && indicator));
    });
    return wasExported ? { ...observable, indicator: true } : [];
  });
  const history = record.history.slice(0, record.history.indexOf(lastExport));
  return { ...record, outcome: null, observables, history };
}

import type { ObservableType } from '../../shared/api/cases.ts';
import { isMulticast } from '../../shared/flows/addresses.ts';
import type { Verdict } from '../../shared/flows/verdicts.ts';
import type { Database } from '../../storage/database.ts';
import { createAddressLookup, isOwnAddress, readContexts } from './attribution.ts';
import type { Observable, SnapshotContext } from './case-record.ts';
import { DISTINCT_CASE_FLOWS, EXTENT_COLUMNS } from './cited-flows.ts';

/** The columns of flow snapshots from which observables are extracted. */
export const OBSERVABLE_COLUMNS: [column: string, type: ObservableType, role: Observable['role']][] = [
  ['host', 'ip', 'host'],
  ['peer', 'ip', 'peer'],
  ['server_name', 'domain', null],
  ['ja4', 'ja4', null],
  ['ja3', 'ja3', null],
];

type ExtractedObservable = Omit<Observable, 'verdicts' | 'indicator' | 'note'> & { verdicts: string | null };
type ObservableAnnotation = Pick<Observable, 'type' | 'value' | 'indicator' | 'note'>;

function extractObservables(db: Database, id: number): ExtractedObservable[] {
  const selects = OBSERVABLE_COLUMNS.map(
    ([column, type, role], rank) =>
      `SELECT ${rank} AS rank, '${type}' AS type, ${role && `'${role}'`} AS role, ${column} AS value, verdict, start, finish, bytes
       FROM own WHERE ${column} NOT NULL`,
  );
  // An address that is at both ends counts as a host, which sorts before peer.
  const sql = `WITH own AS MATERIALIZED ${DISTINCT_CASE_FLOWS}
    SELECT type, value, min(role) AS role, group_concat(DISTINCT nullif(verdict, 'benign')) AS verdicts, ${EXTENT_COLUMNS}
    FROM (${selects.join(' UNION ALL ')}) GROUP BY type, value ORDER BY min(rank), verdicts IS NULL, flows DESC, value`;
  return db.prepare<object, ExtractedObservable>(sql).all({ id });
}

/** The observables that analysts added, and their annotations of extracted ones. */
export function readObservableAnnotations(db: Database, id: number): ObservableAnnotation[] {
  const sql = 'SELECT type, value, indicator, note FROM case_observables WHERE case_id = ? ORDER BY rowid';
  return db
    .prepare<[number], ObservableAnnotation>(sql)
    .all(id)
    .map((row) => ({ ...row, indicator: Boolean(row.indicator) }));
}

/** The external peers of flagged flows whose host is known to be local. Otherwise either endpoint may be our own. */
function findExternalPeers(db: Database, id: number, contexts: SnapshotContext[]): Set<string> {
  const lookUpAddress = createAddressLookup(contexts);
  const pairs = db
    .prepare<object, { host: string; peer: string }>(
      `SELECT DISTINCT host, peer FROM ${DISTINCT_CASE_FLOWS} WHERE verdict != 'benign' AND host NOT NULL AND peer NOT NULL`,
    )
    .all({ id })
    .filter(({ host, peer }) => isOwnAddress(lookUpAddress(host)) && !isOwnAddress(lookUpAddress(peer)));
  return new Set(pairs.map(({ peer }) => peer).filter((peer) => !isMulticast(peer)));
}

/** The observables extracted from the case's flows, then those that analysts added. */
export function readObservables(
  db: Database,
  id: number,
  contexts: SnapshotContext[] = readContexts(db, id),
): Observable[] {
  const externalPeers = findExternalPeers(db, id, contexts);
  const observablesByKey = new Map<string, Observable>();
  for (const { verdicts, ...extracted } of extractObservables(db, id)) {
    const { type, value, role } = extracted;
    const indicator = role === 'peer' && externalPeers.has(value);
    observablesByKey.set(`${type} ${value}`, {
      ...extracted,
      verdicts: (verdicts?.split(',').sort() ?? []) as Verdict[],
      indicator,
      note: null,
    });
  }
  for (const row of readObservableAnnotations(db, id)) {
    const key = `${row.type} ${row.value}`;
    const extracted = observablesByKey.get(key) ?? {
      role: null,
      verdicts: [],
      flows: 0,
      bytes: null,
      first: null,
      last: null,
    };
    observablesByKey.set(key, { ...extracted, ...row });
  }
  return [...observablesByKey.values()];
}

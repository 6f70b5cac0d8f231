import { getNumber, getText } from '../../shared/flows/batch.ts';
import { selectClearestReasons } from '../../shared/flows/clearest-reasons.ts';
import { decodeReasons } from '../../shared/flows/stored-reasons.ts';
import type { Reason } from '../../shared/flows/verdicts.ts';
import { matchAll, matchValue } from '../../shared/query/tree.ts';
import { type HistoryEntry, listHistory } from '../../storage/audit.ts';
import type { FlowStore } from '../../storage/flow-store.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { type Alert, findAlerts, listAlertFlowIds, readAlerts } from './queue.ts';
import { listSuppressions, type Suppression } from './suppressions/suppressions.ts';

const MAX_FLOWS = 50;
const MAX_PEERS = 20;
const MAX_RELATED_ALERTS = 8;
const MAX_IDS_PER_QUERY = 50_000;

export interface AlertFlow {
  id: number;
  file: string | null;
  start: number | null;
  duration: number | null;
  src_ip: string | null;
  src_port: number | null;
  dst_ip: string | null;
  dst_port: number | null;
  proto: number | null;
  packets: number | null;
  bytes: number | null;
  server_name: string | null;
  verdict: string | null;
  category: string | null;
  reasons: Reason[];
}

export interface AlertPeer {
  peer: string;
  port: number | null;
  proto: number | null;
  flows: number;
}

export interface AlertDetail {
  alert: Alert;
  /** The clearest instance of each reason kind among all of the alert's flows. */
  reasons: Reason[];
  /** The alert's most severe and largest flows, with their current scores. */
  flows: AlertFlow[];
  peers: AlertPeer[];
  /** The host's other alerts. */
  related: Alert[];
  suppressions: Suppression[];
  cases: { id: number; title: string }[];
  history: HistoryEntry[];
}

const FIELDS =
  'file start duration src_ip src_port dst_ip dst_port proto packets bytes server_name verdict category reasons';

/** In the order of `ids`. */
async function readAlertFlows(store: FlowStore, ids: number[]): Promise<AlertFlow[]> {
  const { rows } = await store.rows({ where: matchValue('id', ids), fields: FIELDS.split(' '), limit: MAX_FLOWS });
  return rows
    .sort((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id))
    .map((row) => ({ ...row, reasons: decodeReasons(row.reasons) }) as AlertFlow);
}

/** Reads the reasons of the flows in `flowIds` that still have `verdict`. */
async function readClearestReasons(store: FlowStore, flowIds: number[], verdict: string): Promise<Reason[]> {
  const maxBytesByReasons = new Map<string, number>();
  for (let offset = 0; offset < flowIds.length; offset += MAX_IDS_PER_QUERY) {
    const where = matchAll(
      matchValue('id', flowIds.slice(offset, offset + MAX_IDS_PER_QUERY)),
      matchValue('verdict', verdict),
    );
    for await (const { length, numbers, texts } of store.batches({ where, columns: ['reasons', 'bytes'] })) {
      for (let row = 0; row < length; row++) {
        const json = getText(texts.reasons, row) ?? '[]';
        maxBytesByReasons.set(json, Math.max(maxBytesByReasons.get(json) ?? 0, getNumber(numbers.bytes, row) ?? 0));
      }
    }
  }
  return selectClearestReasons(
    maxBytesByReasons.entries().map(([json, bytes]) => ({ reasons: decodeReasons(json), bytes })),
  );
}

export async function readAlertDetail({ db, flows: store }: Workspace, id: number): Promise<AlertDetail | null> {
  const [alert] = readAlerts(db, [id]);
  if (!alert) return null;
  const flowIds = listAlertFlowIds(db, alert);
  const [flows, reasons] = await Promise.all([
    readAlertFlows(store, flowIds.slice(0, MAX_FLOWS)),
    readClearestReasons(store, flowIds, alert.verdict),
  ]);
  const relatedIds =
    alert.host === null ? [] : findAlerts(db, { host: alert.host }).ids.filter((other) => other !== id);
  const peers = db.prepare<number[], AlertPeer>(
    `SELECT peer, peer_port AS port, proto, count(*) AS flows FROM alert_members
     WHERE alert_id = ? AND suppressed = ? AND peer NOT NULL GROUP BY 1, 2, 3 ORDER BY flows DESC, sum(bytes) DESC LIMIT ?`,
  );
  return {
    alert,
    reasons,
    flows,
    peers: peers.all(id, Number(alert.status === 'suppressed'), MAX_PEERS),
    related: readAlerts(db, relatedIds.slice(0, MAX_RELATED_ALERTS)),
    suppressions: listSuppressions(db, id),
    cases: db
      .prepare<[number], AlertDetail['cases'][number]>(
        'SELECT id, title FROM cases WHERE id IN (SELECT case_id FROM citations WHERE alert_id = ?)',
      )
      .all(id),
    history: listHistory(db, { subject: `alert:${id}` }),
  };
}

import { formatOwnerName, type Period } from '../../shared/flows/address-owners.ts';
import { pluralize } from '../../shared/format/format.ts';
import { encodeJson } from '../../shared/stored-schema.ts';
import type { ActionResult } from '../../storage/actions.ts';
import { runTransaction } from '../../storage/database.ts';
import type { Workspace } from '../../storage/workspace.ts';
import type { HostDescription } from '../hosts/index.ts';
import { buildCitedHosts, lookUpAttribution, readContexts } from './attribution.ts';
import { runCaseAction } from './case-actions.ts';
import type { Observable, StoredContext } from './case-record.ts';
import { resolveOpenCase } from './citations.ts';
import { readObservables } from './observables.ts';
import { attributionSchema } from './stored-schemas.ts';

export interface AttributionChange {
  address: string;
  stored: string;
  current: string;
}

function formatDescription({ holders, isLocal, isGateway, country, owner }: HostDescription): string {
  const names = [...new Set(holders.map(formatOwnerName))].sort().join('; ');
  const locality = isGateway ? 'gateway' : isLocal ? 'local' : 'not local';
  return `${names || 'Unattributed'} (${[locality, country, owner].filter(Boolean).join(', ')})`;
}

/** Imported contexts are returned unchanged: their private addresses may belong to another network. */
async function refreshContext(workspace: Workspace, caseId: number, context: StoredContext): Promise<StoredContext> {
  if (context.imported) return context;
  const rows = workspace.db
    .prepare<number[], Period & { address: string }>(
      `WITH own AS MATERIALIZED (SELECT host, peer, start, finish FROM case_flows WHERE case_id = ? AND context_id = ?)
       SELECT address, min(start) AS first, max(finish) AS last
       FROM (SELECT host AS address, start, finish FROM own UNION ALL SELECT peer, start, finish FROM own)
       WHERE address NOT NULL GROUP BY address`,
    )
    .all(caseId, context.id);
  // The stored order is reused, so that the same addresses fall within the geolocation limit.
  const ranks = new Map(Object.keys(context.addresses).map((address, index) => [address, index]));
  const periods = rows
    .sort((a, b) => (ranks.get(a.address) ?? ranks.size) - (ranks.get(b.address) ?? ranks.size))
    .map(({ address, ...period }): [string, Period] => [address, period]);
  return { ...context, ...(await lookUpAttribution(workspace, periods)) };
}

/** Compares a case's stored attribution with the workspace's current host files and network settings. */
export async function compareAttribution(
  workspace: Workspace,
  caseId: number,
  observables: Observable[] = readObservables(workspace.db, caseId),
): Promise<{ changes: AttributionChange[]; currentContexts: StoredContext[] }> {
  const storedContexts = readContexts(workspace.db, caseId);
  const currentContexts: StoredContext[] = [];
  for (const context of storedContexts) currentContexts.push(await refreshContext(workspace, caseId, context));
  const currentHosts = buildCitedHosts(observables, currentContexts);
  const changes = buildCitedHosts(observables, storedContexts)
    .map((host, index) => ({
      address: host.address,
      stored: formatDescription(host),
      current: formatDescription(currentHosts[index]),
    }))
    .filter(({ stored, current }) => stored !== current);
  return { changes, currentContexts };
}

/** Replaces the stored attribution with the current one. The audit log records snapshot ids, and no holder's name. */
export async function updateAttribution(workspace: Workspace, caseId: number): Promise<ActionResult<string>> {
  const { db } = workspace;
  const { changes, currentContexts } = await compareAttribution(workspace, caseId);
  return runTransaction(db, () => {
    resolveOpenCase(db, caseId);
    if (changes.length === 0) throw new Error(`The attribution of case ${caseId} is already up to date`);
    const insertSnapshot = db.prepare('INSERT INTO attribution_snapshots VALUES (NULL, ?, ?)');
    const snapshots = currentContexts
      .filter(({ imported }) => !imported)
      .map(({ id, addresses, networks }) => [
        id,
        insertSnapshot.run(id, encodeJson(attributionSchema, { addresses, networks })).lastInsertRowid,
      ]);
    return runCaseAction(db, caseId, 'attribution', () => {
      const upsert = db.prepare(
        'INSERT INTO case_attributions VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET snapshot_id = excluded.snapshot_id',
      );
      for (const snapshot of snapshots) upsert.run(caseId, snapshot);
      return `Updated the attribution of ${changes.length > 1 ? pluralize(changes.length, 'endpoint') : changes[0].address}`;
    });
  });
}

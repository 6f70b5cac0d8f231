import { isHeldDuring, type Period } from '../../shared/flows/address-owners.ts';
import { createNetworkMatcher, isPrivate } from '../../shared/flows/addresses.ts';
import { decodeJson } from '../../shared/stored-schema.ts';
import type { Database } from '../../storage/database.ts';
import { readSettings } from '../../storage/settings.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { describeHost, type HostDescription } from '../hosts/index.ts';
import type { Attribution, CitedHost, Observable, SnapshotContext, StoredContext } from './case-record.ts';
import { attributionSchema, contextSchema } from './stored-schemas.ts';

/** Limits GeoIP lookups. Addresses that have an assignment are always looked up. */
const MAX_LOCATED = 500;

/** Looks up addresses in the workspace's current host files and settings. `periods` is in descending priority. */
export async function lookUpAttribution(
  workspace: Workspace,
  periods: [address: string, period: Period][],
): Promise<Attribution> {
  const assignedAddresses = new Set(
    workspace.db.prepare<[], string>('SELECT DISTINCT address FROM assignments').pluck().all(),
  );
  const addresses: Attribution['addresses'] = {};
  for (const [index, [address, period]] of periods.entries())
    if (index < MAX_LOCATED || assignedAddresses.has(address))
      addresses[address] = await describeHost(workspace, address, period);
  const { localNetworks, gateways } = readSettings(workspace.db);
  return { addresses, networks: { localNetworks, gateways } };
}

/** The contexts of a case's flows, each with the case's latest attribution in place of the one from citation time. */
export function readContexts(db: Database, id: number): StoredContext[] {
  return db
    .prepare<{ id: number }, { id: number; imported: number; context: string; attribution: string | null }>(
      `SELECT kept_contexts.*, attribution FROM kept_contexts
       LEFT JOIN case_attributions ON case_id = :id AND case_attributions.context_id = kept_contexts.id
       LEFT JOIN attribution_snapshots ON attribution_snapshots.id = snapshot_id
       WHERE kept_contexts.id IN (SELECT context_id FROM case_flows WHERE case_id = :id) ORDER BY kept_contexts.id`,
    )
    .all({ id })
    .map((row) => ({
      ...decodeJson(contextSchema, row.context),
      ...(row.attribution !== null && decodeJson(attributionSchema, row.attribution)),
      id: row.id,
      imported: row.imported === 1,
    }));
}

/**
 * Call it inside `runAuditedAction`, before evidence moves between cases. Contexts that `toCaseId` already has are
 * unchanged.
 */
export function copyAttribution(db: Database, fromCaseId: number, toCaseId: number): void {
  db.prepare(
    `INSERT INTO case_attributions SELECT :toCaseId, context_id, snapshot_id FROM case_attributions
     WHERE case_id = :fromCaseId AND context_id NOT IN (SELECT context_id FROM case_flows WHERE case_id = :toCaseId)
     ON CONFLICT DO UPDATE SET snapshot_id = excluded.snapshot_id`,
  ).run({ fromCaseId, toCaseId });
}

/** Every holder stored with the case's evidence, including those that a later attribution superseded. */
export function listKnownHolders(db: Database, caseId: number): HostDescription['holders'] {
  return db
    .prepare<[number], string>(
      `WITH own AS (SELECT DISTINCT context_id FROM case_flows WHERE case_id = ?)
       SELECT context FROM kept_contexts WHERE id IN own
       UNION ALL SELECT attribution FROM attribution_snapshots WHERE context_id IN own`,
    )
    .pluck()
    .all(caseId)
    .flatMap((json) => Object.values(decodeJson(attributionSchema, json).addresses))
    .flatMap((description) => description?.holders ?? []);
}

/** Returns a function that describes an address from `contexts` alone. It reads no host file and no setting. */
export function createAddressLookup(contexts: SnapshotContext[]): (address: string) => HostDescription {
  const isInLocalNetwork = createNetworkMatcher([
    ...new Set(contexts.flatMap(({ networks }) => networks?.localNetworks ?? [])),
  ]);
  const isGatewayAddress = createNetworkMatcher([
    ...new Set(contexts.flatMap(({ networks }) => networks?.gateways ?? [])),
  ]);
  const reportedLocal = new Set(contexts.flatMap(({ localAddresses }) => localAddresses ?? []));
  return (address) => {
    const descriptions = contexts.flatMap(({ addresses }) => addresses[address] ?? []);
    const holders = new Map(descriptions.flatMap((item) => item.holders).map((item) => [JSON.stringify(item), item]));
    const isGateway = isGatewayAddress(address) || descriptions.some((item) => item.isGateway);
    return {
      isLocal:
        isPrivate(address) ||
        isInLocalNetwork(address) ||
        reportedLocal.has(address) ||
        descriptions.some((item) => item.isLocal),
      isGateway,
      holders: isGateway ? [] : [...holders.values()],
      country: descriptions.find(({ country }) => country)?.country ?? null,
      owner: descriptions.find(({ owner }) => owner)?.owner ?? null,
    };
  };
}

/** True if a network range, a source's log or a host file identifies the address as the organisation's own. */
export function isOwnAddress({ isLocal, isGateway, holders }: HostDescription): boolean {
  return isLocal || isGateway || holders.length > 0;
}

/** The stored attribution of both endpoints, limited to the period of the flows that the case has now. */
export function buildCitedHosts(observables: Observable[], contexts: SnapshotContext[]): CitedHost[] {
  const lookUpAddress = createAddressLookup(contexts);
  return observables.flatMap(({ value: address, role, verdicts, flows, bytes, first, last }) => {
    if (!role) return [];
    const description = lookUpAddress(address);
    const holders = description.holders.filter((holder) => isHeldDuring(holder, { first, last }));
    return { address, role, verdicts, flows, bytes, first, last, ...description, holders };
  });
}

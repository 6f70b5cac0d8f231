import path from 'node:path';
import { type GeoDatabase, type GeoLocation, lookUpLocation, openGeoDatabase } from '../../ingest/hosts/geography.ts';
import { isHeldDuring, type Period } from '../../shared/flows/address-owners.ts';
import { createNetworkMatcher, getLocalNetworks } from '../../shared/flows/addresses.ts';
import { readSettings } from '../../storage/settings.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { listAssignments, listHostFiles, type StoredAssignment } from './repository.ts';

export interface HostDescription extends GeoLocation {
  isLocal: boolean;
  /** A gateway is shared by many machines, so it has no owners. */
  isGateway: boolean;
  /** The address's owners during the period, each with its source file. Empty if unattributed. */
  holders: StoredAssignment[];
}

/** Truncates a lease when the address is released or reassigned, and extends it when it is renewed. */
function mergeLeases(leases: StoredAssignment[]): StoredAssignment[] {
  const merged: StoredAssignment[] = [];
  for (const lease of leases) {
    const previous = merged.at(-1);
    if (previous && previous.until !== null && lease.since !== null && previous.until >= lease.since) {
      const isRenewal =
        (['mac', 'name', 'user'] as const).every((part) => previous[part] === (lease[part] ?? previous[part])) &&
        (lease.mac ?? lease.name ?? lease.user);
      previous.until = isRenewal && previous.source === lease.source ? lease.until : lease.since;
      if (isRenewal && previous.source === lease.source) continue;
    }
    if (lease.name ?? lease.user ?? lease.mac) merged.push({ ...lease });
  }
  return merged;
}

const geoDatabaseCache = new WeakMap<Workspace, Map<string, Promise<GeoDatabase>>>();

async function lookUpGeoLocation(workspace: Workspace, address: string): Promise<GeoLocation> {
  const opened = geoDatabaseCache.get(workspace);
  const files = listHostFiles(workspace.db).flatMap(({ storedPath }) =>
    storedPath ? path.join(workspace.directory, storedPath) : [],
  );
  const current = new Map(files.map((file) => [file, opened?.get(file) ?? openGeoDatabase(file)]));
  geoDatabaseCache.set(workspace, current);
  const locations = (await Promise.all(current.values())).map((geography) => lookUpLocation(geography, address));
  return {
    country: locations.find(({ country }) => country)?.country ?? null,
    owner: locations.find(({ owner }) => owner)?.owner ?? null,
  };
}

/** What the workspace's host files and settings record about a canonical address during a period. */
export async function describeHost(workspace: Workspace, address: string, period: Period): Promise<HostDescription> {
  const { gateways, localNetworks } = readSettings(workspace.db);
  const isGateway = createNetworkMatcher(gateways)(address);
  const all = isGateway ? [] : listAssignments(workspace.db, address);
  const [leases, assets] = (['leases', 'assets'] as const).map((fileKind) =>
    all.filter(({ kind }) => kind === fileKind),
  );
  return {
    isGateway,
    isLocal: createNetworkMatcher(getLocalNetworks(localNetworks))(address),
    holders: [...mergeLeases(leases), ...assets].filter((holder) => isHeldDuring(holder, period)),
    ...(await lookUpGeoLocation(workspace, address)),
  };
}

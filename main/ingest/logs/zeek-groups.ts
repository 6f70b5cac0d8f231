import path from 'node:path';
import { compareFileNames } from '../list-files.ts';
import type { Input, Source } from '../reader.ts';
import { detectLogKinds } from './zeek-records.ts';

const toSource = ({ path, name }: Source): Source => ({ path, name });
const getDirectory = ({ name }: Source): string => path.dirname(name);
/** Logs that were rotated together share the times in their names. */
const getRotationKey = (log: Source): string =>
  `${getDirectory(log)} ${path.basename(log.name).replace(/x509|\D/g, '')}`;

/**
 * Groups each conn log with the logs of its rotation and with all x509 logs of its directory, since Zeek logs a
 * certificate once a day.
 */
export function groupZeekLogs(inputs: Input[]): Source[] {
  const inputsByRole = Map.groupBy(inputs, (input) => {
    const kinds = detectLogKinds(input);
    return kinds.has('conn') ? 'conn' : kinds.size === 1 && kinds.has('x509') ? 'x509' : 'events';
  });
  const [connLogs, events, certificates] = (['conn', 'events', 'x509'] as const).map((role) =>
    (inputsByRole.get(role) ?? []).map(toSource),
  );
  const byRotation = Map.groupBy(connLogs, getRotationKey);
  const byDirectory = Map.groupBy(connLogs, getDirectory);
  const groups = new Map<Source, Source[]>(connLogs.map((conn) => [conn, []]));
  for (const log of events) {
    const conn = [byRotation.get(getRotationKey(log)), byDirectory.get(getDirectory(log)), connLogs].find(
      (logs) => logs?.length === 1,
    )?.[0];
    if (conn) groups.get(conn)?.push(log);
    else groups.set(log, []);
  }
  if (groups.size === 0) return certificates;
  const sharedCertificates = certificates.map((log) => ({ ...log, isShared: true }));
  const certificatesByDirectory = Map.groupBy(sharedCertificates, getDirectory);
  return [...groups].map(([log, relatedFiles]) => ({
    ...log,
    relatedFiles: [
      ...relatedFiles,
      ...(groups.size === 1 ? sharedCertificates : (certificatesByDirectory.get(getDirectory(log)) ?? [])),
    ],
  }));
}

/**
 * Zeek logs a handshake when it happens and its connection when it ends, possibly rotations later. So a directory's
 * rotations form one source. Its related files are the x509 logs, the first rotation's events, and then each later conn
 * log followed by its events.
 */
export function chainRotations(groups: Source[]): Source[] {
  const getSeriesKey = (log: Source): string =>
    `${getDirectory(log)} ${path.basename(log.name).replace(/\.(gz|zst)$|[^a-z]/gi, '')}`;
  return [...Map.groupBy(groups, getSeriesKey).values()].map((rotations) => {
    const logs = rotations
      .toSorted((a, b) => compareFileNames(a.name, b.name))
      .flatMap(({ relatedFiles = [], ...log }) => [log, ...relatedFiles.filter(({ isShared }) => !isShared)]);
    const certificates = rotations[0].relatedFiles?.filter(({ isShared }) => isShared) ?? [];
    return { ...logs[0], relatedFiles: [...certificates, ...logs.slice(1)] };
  });
}

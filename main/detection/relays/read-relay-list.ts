import fs from 'node:fs';
import { RELAY_FORMATS } from '../../ingest/relay-formats.ts';
import type { Relay, RelayList } from '../../ingest/relay-list.ts';
import { formatError } from '../../shared/errors.ts';
import { canonicalizeAddress } from '../../shared/flows/addresses.ts';
import { parseIsoTime } from '../../shared/format/time.ts';

/** Onionoo's full details, the largest of the lists, are about 25 MB. */
export const MAX_RELAY_LIST_BYTES = 200e6;

/** Tor writes all times in UTC, in one format. */
function parsePublicationTime(date: string): number {
  const time = /^\d{4}-\d\d-\d\d[ T]/.test(date) ? parseIsoTime(date) : NaN;
  if (Number.isNaN(time)) throw new Error(`its date, ${date}, is not written as Tor does, like 2024-05-01 09:00:00`);
  return time;
}

export function parseRelayList(text: string): RelayList {
  if (text.trim() === '') throw new Error('it is empty');
  const format = RELAY_FORMATS.find((candidate) => candidate.canRead(text));
  if (!format) throw new Error("it is no Tor relay list: expected a consensus, Onionoo's details, or an exit list");
  const relays = new Map<string, Relay>();
  const date = format.read(text.replace(/\r\n?/g, '\n'), (rawAddress, port, exit) => {
    const address = canonicalizeAddress(rawAddress);
    if (address === null) return;
    const relay = relays.get(address) ?? { ports: [], exit: false };
    relays.set(address, relay);
    relay.exit ||= exit;
    if (port && !relay.ports.includes(port)) relay.ports.push(port);
  });
  if (relays.size === 0) throw new Error('it lists no relays');
  return { format: format.name, published: date ? parsePublicationTime(date) : null, relays };
}

export async function readRelayList(path: string): Promise<RelayList> {
  try {
    if ((await fs.promises.stat(path)).size > MAX_RELAY_LIST_BYTES)
      throw new Error('it is over 200 MB, too large for a relay list');
    return parseRelayList(new TextDecoder().decode(await fs.promises.readFile(path)));
  } catch (error) {
    throw new Error(`${path}: ${formatError(error)}`, { cause: error });
  }
}

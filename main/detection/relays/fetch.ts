import type { RelayList } from '../../ingest/relay-list.ts';
import { downloadUrl } from '../../platform/download.ts';
import { formatError } from '../../shared/errors.ts';
import { MAX_RELAY_LIST_BYTES, parseRelayList } from './read-relay-list.ts';

/** The Tor Project's list of running relays, cut to the fields that are read. */
export const RELAY_LIST_URL =
  'https://onionoo.torproject.org/details?type=relay&running=true&fields=or_addresses,exit_addresses,dir_address,flags';

/** Returns the raw text too, for storage. Call it only when the user asks. */
export async function fetchRelayList(url: string, signal?: AbortSignal): Promise<{ text: string; list: RelayList }> {
  try {
    const text = (await downloadUrl(url, MAX_RELAY_LIST_BYTES, signal)).toString();
    return { text, list: parseRelayList(text) };
  } catch (error) {
    throw new Error(`The relay list could not be fetched from ${new URL(url).host}: ${formatError(error)}`, {
      cause: error,
    });
  }
}

import { canonicalizeAddress } from '../shared/flows/addresses.ts';
import type { RelayList } from './relay-list.ts';

export interface RelayFormat {
  name: RelayList['format'];
  canRead(text: string): boolean;
  /** Calls `addRelay` for each address. Returns the list's publication date, unparsed. */
  read(text: string, addRelay: (address: string, port: number | null, isExit: boolean) => void): string | undefined;
}

/** Splits `192.0.2.1:9001` or `[2001:db8::1]:9001`. */
function parseEndpoint(text: string): [address: string, port: number] {
  const colon = text.lastIndexOf(':');
  return [text.slice(0, colon), Number(text.slice(colon + 1))];
}

/** dir-spec, section 3.4.1. An `r` line ends in address, ORPort and DirPort in both the full and microdesc flavours. */
const consensusFormat: RelayFormat = {
  name: 'consensus',
  canRead: (text) => /^network-status-version 3/m.test(text),
  read(text, addRelay) {
    for (const entry of text.split(/^r /m).slice(1)) {
      const [address, orPort, dirPort] = entry.slice(0, entry.indexOf('\n')).trim().split(/\s+/).slice(-3);
      const isExit = /^s .*\bExit\b/m.test(entry);
      for (const port of [orPort, dirPort]) addRelay(address, Number(port), isExit);
      for (const [, extraAddress] of entry.matchAll(/^a (\S+)/gm)) addRelay(...parseEndpoint(extraAddress), isExit);
    }
    return /^valid-after (\S+ \S+)/m.exec(text)?.[1];
  },
};

interface OnionooRelay {
  or_addresses?: string[];
  exit_addresses?: string[];
  dir_address?: string;
  flags?: string[];
}

/** Onionoo's details document. */
const onionooFormat: RelayFormat = {
  name: 'onionoo',
  canRead: (text) => text.trimStart().startsWith('{') && /"relays"\s*:\s*\[/.test(text),
  read(text, addRelay) {
    const document = JSON.parse(text) as { relays_published?: string; relays: OnionooRelay[] };
    for (const { or_addresses = [], exit_addresses = [], dir_address, flags } of document.relays) {
      const listenAddresses = dir_address ? [...or_addresses, dir_address] : or_addresses;
      for (const listenAddress of listenAddresses)
        addRelay(...parseEndpoint(listenAddress), flags?.includes('Exit') ?? false);
      for (const address of exit_addresses) addRelay(address, null, true);
    }
    return document.relays_published;
  },
};

/** TorDNSEL's exit list. Only its archived copies have a `Downloaded` line. */
const exitAddressesFormat: RelayFormat = {
  name: 'exit-addresses',
  canRead: (text) => /^ExitAddress /m.test(text),
  read(text, addRelay) {
    let latestSeenAt = '';
    for (const [, address, seenAt = ''] of text.matchAll(/^ExitAddress (\S+)(?: (\S+ \S+))?/gm)) {
      addRelay(address, null, true);
      if (seenAt > latestSeenAt) latestSeenAt = seenAt;
    }
    return /^Downloaded (\S+ \S+)/m.exec(text)?.[1] ?? latestSeenAt;
  },
};

function parseAddressLines(text: string): string[] {
  return text.split(/[\r\n]+/).flatMap((line) => canonicalizeAddress(line.replace(/#.*|["',;]/g, '').trim()) ?? []);
}

/** One address per line. Comments and titles are ignored. */
const bulkExitListFormat: RelayFormat = {
  name: 'bulk-exit-list',
  canRead: (text) => parseAddressLines(text.slice(0, 4096)).length > 0,
  read(text, addRelay) {
    for (const address of parseAddressLines(text)) addRelay(address, null, true);
    return undefined;
  },
};

export const RELAY_FORMATS: RelayFormat[] = [onionooFormat, consensusFormat, exitAddressesFormat, bulkExitListFormat];

export interface Relay {
  /** The ports on which the relay serves Tor clients. Empty for exit lists. */
  ports: number[];
  /** Whether traffic leaves Tor from this address. */
  exit: boolean;
}

export interface RelayList {
  format: 'consensus' | 'onionoo' | 'exit-addresses' | 'bulk-exit-list';
  /** The publication time in epoch microseconds, or null if the list has none. */
  published: number | null;
  /** By address. */
  relays: Map<string, Relay>;
}

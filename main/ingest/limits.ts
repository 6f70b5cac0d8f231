/** Input beyond these maximums is refused. Each is far above what real sensors and spreadsheets write. */
export const LIMITS = {
  /** A longer line is skipped and counted. */
  lineBytes: 1 << 22,
  columns: 16_384,
  jsonDepth: 1000,
  /** The ratio of decompressed to compressed size, enforced once the output exceeds `freeExpansionBytes`. */
  expansionRatio: 500,
  freeExpansionBytes: 1 << 28,
  archiveEntries: 100_000,
  /** A workbook is read whole, so its unpacked size is bounded. */
  workbookBytes: 1 << 29,
  /** Logged handshakes, queries and alerts that are buffered until their connection record arrives. */
  waitingEvents: 2_000_000,
  /** Four times the 256 kB that Wireshark allows a network packet. */
  packetBytes: 1 << 20,
  /** A pcapng block of any kind. */
  blockBytes: 1 << 24,
  /** Beyond this many concurrent flows, the least active are ended early. */
  openFlows: 1 << 20,
  /** The total over all cached NetFlow and IPFIX templates. */
  templateFields: 1 << 20,
} as const;

/** The end of the year 9999. A later timestamp is corrupt, and date libraries reject it. */
export const MAX_TIMESTAMP_US = 253_402_300_799e6;

export type Unit = 'epoch-us' | 'us' | 'bytes' | 'bytes²' | 'bytes/s' | 'packets' | 'packets/s' | 'count' | 'ratio';

export interface ColumnSpec {
  type: 'number' | 'text' | 'address' | 'list';
  title: string;
  unit?: Unit;
}

/** Columns that identify a connection and its volume. The source is the initiator, if known. */
export const IDENTITY_COLUMNS = {
  start: { type: 'number', title: 'Start', unit: 'epoch-us' },
  duration: { type: 'number', title: 'Duration', unit: 'us' },
  src_ip: { type: 'address', title: 'Source' },
  src_port: { type: 'number', title: 'Source port' },
  dst_ip: { type: 'address', title: 'Destination' },
  dst_port: { type: 'number', title: 'Destination port' },
  proto: { type: 'number', title: 'IP protocol' },
  icmp_type: { type: 'number', title: 'ICMP type' },
  icmp_code: { type: 'number', title: 'ICMP code' },
  /** The outermost encapsulation that was removed, such as `gre` or `vxlan`. */
  encapsulation: { type: 'text', title: 'Encapsulation' },
  packets: { type: 'number', title: 'Packets', unit: 'packets' },
  bytes: { type: 'number', title: 'Bytes', unit: 'bytes' },
  src_packets: { type: 'number', title: 'Packets sent', unit: 'packets' },
  dst_packets: { type: 'number', title: 'Packets received', unit: 'packets' },
  src_bytes: { type: 'number', title: 'Bytes sent', unit: 'bytes' },
  dst_bytes: { type: 'number', title: 'Bytes received', unit: 'bytes' },
  /** `payload`, `ip` or `frame`. */
  byte_basis: { type: 'text', title: 'What the bytes count' },
  /** `src`, `dst` or `both`: the endpoints that the source itself reports as local. */
  local_ends: { type: 'text', title: 'Local ends' },
  sensor: { type: 'text', title: 'Sensor' },
  record_id: { type: 'text', title: 'Id in the source' },
  record_number: { type: 'number', title: 'Row or first packet in the source' },
} satisfies Record<string, ColumnSpec>;

/** Columns from payload inspection or a sensor's log. Analyzers read these, so stored flows can be rescored. */
export const OBSERVED_COLUMNS = {
  /** The application protocol in lower case, such as `tls`, `dns` or `openvpn`. */
  app: { type: 'text', title: 'Application protocol' },
  /** A TLS or QUIC SNI, an HTTP host, or the name that a DNS query asked for. */
  server_name: { type: 'text', title: 'Server name' },
  /** Comma-separated; empty when a ClientHello was seen and offered none. */
  alpn: { type: 'text', title: 'ALPN' },
  ja3: { type: 'text', title: 'JA3' },
  ja4: { type: 'text', title: 'JA4' },
  tls_version: { type: 'text', title: 'TLS version' },
  tls_cipher: { type: 'text', title: 'TLS cipher' },
  tls_curve: { type: 'text', title: 'TLS key exchange group' },
  /** Zeek's letter for each handshake message, the client's in capitals; then `+resumed` for a resumed session. */
  tls_history: { type: 'text', title: 'TLS handshake history' },
  cert_subject: { type: 'text', title: 'Certificate subject' },
  cert_issuer: { type: 'text', title: 'Certificate issuer' },
  sensor_alert: { type: 'text', title: 'Sensor alert' },
  /** One of `CONNECTION_STATES`. Missing if it is unknown, or the connection was still open. */
  conn_state: { type: 'text', title: 'Connection state' },
  /** The name that the source resolved to the destination shortly before the flow. */
  resolved_name: { type: 'text', title: 'Resolved name' },
  /** A JSON array of `FlowEvent`. */
  events: { type: 'text', title: 'Events' },
  events_dropped: { type: 'number', title: 'Events not stored', unit: 'count' },
  /** Comma-separated protocol tags set by a dissector, such as `handshake` or `data`. */
  signs: { type: 'text', title: 'Protocol tags' },
  /**
   * For unknown protocols: the entropy of the first payload, relative to random bytes of equal length. Ciphertext is
   * near 1.
   */
  src_randomness: { type: 'number', title: 'Randomness sent', unit: 'ratio' },
  dst_randomness: { type: 'number', title: 'Randomness received', unit: 'ratio' },
  /** Lengths of the first TLS records of type application data; negative from the destination. */
  tls_records: { type: 'list', title: 'First TLS record sizes', unit: 'bytes' },
  /** Payload sizes of the first packets that carry any; negative from the destination. */
  packet_sizes: { type: 'list', title: 'First packet sizes', unit: 'bytes' },
  /** Arrival times of those packets, relative to the flow's start. */
  packet_times: { type: 'list', title: 'First packet times', unit: 'us' },
} satisfies Record<string, ColumnSpec>;

/** Standard columns whose names tables also use. A table's column of such a name keeps it, and its `column.` field. */
export const UNRESERVED_COLUMNS: string[] = ['conn_state', 'events'];

/** Columns that detection adds. */
export const SCORE_COLUMNS = {
  verdict: { type: 'text', title: 'Verdict' },
  /** The probability that the flow is not benign. */
  score: { type: 'number', title: 'Score', unit: 'ratio' },
  /** Missing on benign flows. */
  severity: { type: 'text', title: 'Severity' },
  /** The tunnel's or attack's name, such as `WireGuard`. */
  service: { type: 'text', title: 'Service' },
  category: { type: 'text', title: 'Category' },
  /** A JSON array of `StoredReason`. */
  reasons: { type: 'text', title: 'Reasons' },
  /** The endpoint that the verdict applies to. */
  host: { type: 'address', title: 'Host' },
  peer: { type: 'address', title: 'Peer' },
  peer_port: { type: 'number', title: 'Peer port' },
} satisfies Record<string, ColumnSpec>;

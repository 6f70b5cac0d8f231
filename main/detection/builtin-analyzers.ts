import type { Analyzer } from './analyzer.ts';
import { categoryAnalyzer } from './builtin/category.ts';
import { flowRecordVpnAnalyzer } from './builtin/flow-record.ts';
import { nestedTlsAnalyzer } from './builtin/nested-tls.ts';
import { opaqueTunnelAnalyzer } from './builtin/opaque.ts';
import { certificateAnalyzer } from './evidence/certificates.ts';
import { ciphertextAnalyzer } from './evidence/ciphertext.ts';
import { disguisedTlsAnalyzer } from './evidence/disguised-tls.ts';
import { encapsulatedPacketAnalyzer } from './evidence/encapsulated-packets.ts';
import { i2pAnalyzer } from './evidence/i2p.ts';
import { tunnelProtocolAnalyzer } from './evidence/protocols.ts';
import { sameEndpointAnalyzer } from './evidence/same-endpoint.ts';
import { sensorAlertAnalyzer } from './evidence/sensor-alerts.ts';
import { serverNameAnalyzer } from './evidence/server-names.ts';
import { sslVpnAnalyzer } from './evidence/ssl-vpns.ts';
import { tlsInTlsAnalyzer } from './evidence/tls-in-tls.ts';
import { torCellAnalyzer } from './evidence/tor/cells.ts';
import { torHandshakeAnalyzer } from './evidence/tor/handshake.ts';
import { obfs4Analyzer } from './evidence/tor/obfs4.ts';
import { relayListAnalyzer } from './evidence/tor/relay-lists.ts';
import { torLogAnalyzer } from './evidence/tor/sensor-logs.ts';
import { snowflakeAnalyzer } from './evidence/tor/snowflake.ts';
import { tunnelPortAnalyzer } from './evidence/tunnel-ports.ts';
import { warpAddressAnalyzer } from './evidence/warp-addresses.ts';

/** In order: each sees the findings of those before it. */
export const BUILTIN_ANALYZERS: Analyzer[] = [
  // Evidence
  tunnelProtocolAnalyzer,
  torHandshakeAnalyzer,
  torCellAnalyzer,
  torLogAnalyzer,
  relayListAnalyzer,
  serverNameAnalyzer,
  certificateAnalyzer,
  warpAddressAnalyzer,
  sslVpnAnalyzer,
  disguisedTlsAnalyzer,
  snowflakeAnalyzer,
  encapsulatedPacketAnalyzer,
  tlsInTlsAnalyzer,
  obfs4Analyzer,
  i2pAnalyzer,
  tunnelPortAnalyzer,
  sensorAlertAnalyzer,
  sameEndpointAnalyzer,
  ciphertextAnalyzer,
  // Built-in models
  opaqueTunnelAnalyzer,
  nestedTlsAnalyzer,
  flowRecordVpnAnalyzer,
  categoryAnalyzer,
];

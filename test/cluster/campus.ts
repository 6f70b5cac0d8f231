// A synthetic campus day, in which many verdicts depend on a host's other flows, and some on other hosts' flows.
import fs from 'node:fs';
import path from 'node:path';
import { type Connection, createZeekConn, createZeekIdFields, formatZeekTsv } from '../support/traffic/logs.ts';

export interface LoggedFlow extends Connection {
  service: string;
  proto: string;
  serverName?: string;
}

export const MIDNIGHT_SECONDS = Date.UTC(2025, 2, 10) / 1000;
export const CIPHER = 'TLS_AES_256_GCM_SHA384';
const FLOWS_PER_HOST = 500;

const getHostAddress = (hostIndex: number) =>
  hostIndex % 9 === 4 ? `fd00::${(hostIndex + 1).toString(16)}` : `10.1.${hostIndex >> 8}.${hostIndex & 255}`;
const createTorName = (seed: number) =>
  `www.qxjz${seed.toString(6).replace(/\d/g, (digit) => 'jkvwbp'[Number(digit)])}zqxjv.com`;

/** Returns the fields in which flow `hostFlowIndex` of a host differs from an ordinary flow. */
function getFlowOverrides(hostIndex: number, hostFlowIndex: number, flowIndex: number): Partial<LoggedFlow> {
  const longTlsFields = { duration: 400, service: 'ssl', proto: 'tcp', dport: 443 };
  // Tor requires three unique random names. Other hosts have only two, or share their names with an adjacent host.
  if (hostIndex % 10 === 0 && hostFlowIndex % 100 < 3)
    return { ...longTlsFields, serverName: createTorName(flowIndex) };
  if (hostIndex % 10 === 1 && hostFlowIndex < 2) return { ...longTlsFields, serverName: createTorName(flowIndex) };
  if ((hostIndex % 10 === 2 || hostIndex % 10 === 3) && hostFlowIndex < 3)
    return { ...longTlsFields, serverName: createTorName(Math.floor(hostIndex / 10) * 3 + hostFlowIndex + 5e6) };
  // WireGuard, and flows that are detected only because they share its server. One of them is logged in reverse.
  const tunnel = {
    proto: 'udp',
    service: hostFlowIndex === 0 ? 'wireguard' : '-',
    serverName: undefined,
    dst: '10.9.0.1',
    dport: 40_001,
  };
  if (hostIndex % 10 === 5 && hostFlowIndex === 100)
    return { ...tunnel, src: tunnel.dst, sport: tunnel.dport, dst: getHostAddress(hostIndex), dport: 50_000 };
  if (hostIndex % 10 === 5 && hostFlowIndex % 50 === 0) return tunnel;
  return hostFlowIndex % 40 === 7
    ? {
        src: `203.0.113.${flowIndex % 250}`,
        dst: getHostAddress(hostIndex),
        service: 'ssh',
        dport: 22,
        serverName: undefined,
      }
    : {};
}

export function* generateCampusFlows(flowCount: number): Generator<LoggedFlow> {
  const hostCount = flowCount / FLOWS_PER_HOST;
  for (let index = 0; index < flowCount; index++) {
    const hostIndex = index % hostCount;
    const hostFlowIndex = Math.floor(index / hostCount);
    const hash = Math.imul(index + 1, 0x9e37_79b1) >>> 8;
    const isWeb = hash % 3 === 0;
    yield {
      start: MIDNIGHT_SECONDS + Math.round((index / flowCount) * 86_000_000) / 1000,
      duration: (hash % 9000) / 1000,
      src: getHostAddress(hostIndex),
      sport: 1024 + (index % 60_000),
      dst: isWeb ? `198.51.100.${hash % 250}` : '10.0.0.53',
      dport: isWeb ? 443 : 53,
      sent: { packets: 5 + (hash % 7), bytes: 2500 + (hash % 900) },
      received: { packets: 6 + (hash % 11), bytes: 4000 + (hash % 9000) },
      proto: isWeb ? 'tcp' : 'udp',
      service: isWeb ? 'ssl' : 'dns',
      serverName: isWeb ? `site-${hash % 5000}.example` : undefined,
      ...getFlowOverrides(hostIndex, hostFlowIndex, index),
    };
  }
}

/** Writes Zeek's conn.log and ssl.log into a new directory. */
export function writeCampusLogs(directory: string, flowCount: number) {
  fs.mkdirSync(directory);
  const recordBuilders = {
    conn: (flow: LoggedFlow, index: number) => ({
      ...createZeekConn(flow, index),
      proto: flow.proto,
      service: flow.service,
    }),
    ssl: (flow: LoggedFlow, index: number) =>
      flow.serverName && {
        ...createZeekIdFields(flow, createZeekConn(flow, index).uid),
        version: 'TLSv13',
        cipher: CIPHER,
        server_name: flow.serverName,
      },
  };
  for (const [name, buildRecord] of Object.entries(recordBuilders)) {
    const records = generateCampusFlows(flowCount)
      .map(buildRecord)
      .filter((record) => !!record);
    const headerAndFirstRecord = formatZeekTsv(name, [records.next().value as Record<string, unknown>]).replace(
      /#close.*\n/,
      '',
    );
    fs.writeFileSync(
      path.join(directory, `${name}.log`),
      headerAndFirstRecord + [...records.map((record) => `${Object.values(record).join('\t')}\n`)].join(''),
    );
  }
  return directory;
}

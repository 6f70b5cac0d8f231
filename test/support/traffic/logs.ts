// Writes the same TCP connections in each sensor's log format.

export interface Connection {
  /** Seconds since the Unix epoch. */
  start: number;
  duration: number;
  src: string;
  sport: number;
  dst: string;
  dport: number;
  sent: { packets: number; bytes: number };
  received: { packets: number; bytes: number };
}

const formatIsoTime = (seconds: number) => new Date(Math.round(seconds * 1000)).toISOString().slice(0, -1);
const joinLines = (rows: string[]) => `${rows.join('\n')}\n`;
const splitDirections = (flows: Connection[]) =>
  flows.flatMap((flow) => [
    flow,
    { ...flow, src: flow.dst, sport: flow.dport, dst: flow.src, dport: flow.sport, sent: flow.received },
  ]);

export function formatTable(rows: Record<string, unknown>[], separator = ',') {
  return joinLines([Object.keys(rows[0]).join(separator), ...rows.map((row) => Object.values(row).join(separator))]);
}

export const formatJsonLog = (records: object[]) => joinLines(records.map((record) => JSON.stringify(record)));

export function formatZeekTsv(path: string, records: Record<string, unknown>[]) {
  return `#separator \\x09\n#unset_field\t-\n#path\t${path}\n#fields\t${formatTable(records, '\t')}#close\t2023-11-14-23-00-00\n`;
}

export function createZeekIdFields({ start, src, sport, dst, dport }: Connection, uid: string) {
  return { ts: start.toFixed(6), uid, 'id.orig_h': src, 'id.orig_p': sport, 'id.resp_h': dst, 'id.resp_p': dport };
}

export function createZeekConn(flow: Connection, index = 0) {
  const { duration, sent, received } = flow;
  return {
    ...createZeekIdFields(flow, `CHhAvVGS1D${index}`),
    ...{ proto: 'tcp', service: 'ssl', duration, orig_bytes: sent.bytes, resp_bytes: received.bytes, conn_state: 'SF' },
    ...{ missed_bytes: 0, history: 'ShADadFf', orig_pkts: sent.packets, orig_ip_bytes: sent.bytes + 52 * sent.packets },
    ...{ resp_pkts: received.packets, resp_ip_bytes: received.bytes + 52 * received.packets },
  };
}

export function createEveEvent({ start, src, sport, dst, dport }: Connection, index: number, event_type: string) {
  const id = { timestamp: `${formatIsoTime(start)}000+0000`, flow_id: 1_259_188_271_904_160 + index, event_type };
  return { ...id, src_ip: src, src_port: sport, dest_ip: dst, dest_port: dport, proto: 'TCP' };
}

export function createEveFlow(flow: Connection, index = 0) {
  const { start, duration, sent, received } = flow;
  const packets = { pkts_toserver: sent.packets, pkts_toclient: received.packets };
  const bytes = { bytes_toserver: sent.bytes, bytes_toclient: received.bytes };
  const times = {
    start: `${formatIsoTime(start)}000+0000`,
    end: `${formatIsoTime(start + duration)}000+0000`,
    age: Math.floor(duration),
  };
  return {
    ...createEveEvent(flow, index, 'flow'),
    app_proto: 'tls',
    flow: { ...packets, ...bytes, ...times, state: 'closed', reason: 'timeout', alerted: false },
  };
}

const createNfdumpCsvRow = ({ start, duration, src, sport, dst, dport, sent }: Connection) => ({
  ...{
    firstSeen: formatIsoTime(start).replace('T', ' '),
    duration: duration.toFixed(3),
    proto: 6,
    srcAddr: src,
    srcPort: sport,
  },
  ...{ dstAddr: dst, dstPort: dport, packets: sent.packets, bytes: sent.bytes, flows: 1 },
});

const createNfdumpJsonRecord = ({ start, duration, src, sport, dst, dport, sent }: Connection) => ({
  ...{
    type: 'FLOW',
    first: formatIsoTime(start),
    last: formatIsoTime(start + duration),
    in_packets: sent.packets,
    in_bytes: sent.bytes,
  },
  ...{ proto: 6, tcp_flags: '...AP.SF', src_port: sport, dst_port: dport, src4_addr: src, dst4_addr: dst },
});

const createArgusRow = ({ start, duration, src, sport, dst, dport, sent, received }: Connection) => ({
  ...{
    StartTime: formatIsoTime(start).replace('T', ' ').replaceAll('-', '/'),
    Dur: duration.toFixed(6),
    Proto: 'tcp',
    SrcAddr: src,
  },
  ...{ Sport: sport, Dir: '   ->', DstAddr: dst, Dport: dport, State: 'FIN', TotPkts: sent.packets + received.packets },
  ...{ TotBytes: sent.bytes + received.bytes, SrcPkts: sent.packets, SrcBytes: sent.bytes },
});

export const createNfstreamRow = ({ start, duration, src, sport, dst, dport, sent, received }: Connection) => ({
  ...{ src_ip: src, src_port: sport, dst_ip: dst, dst_port: dport, protocol: 6, vlan_id: 0 },
  ...{ bidirectional_first_seen_ms: Math.round(start * 1000), bidirectional_duration_ms: Math.round(duration * 1000) },
  ...{ bidirectional_packets: sent.packets + received.packets, bidirectional_bytes: sent.bytes + received.bytes },
  ...{ src2dst_packets: sent.packets, src2dst_bytes: sent.bytes, dst2src_packets: received.packets },
  ...{ dst2src_bytes: received.bytes, application_name: 'TLS', application_is_guessed: 0 },
});

const formatAwsVpcLine = ({ start, duration, src, sport, dst, dport, sent }: Connection) =>
  `2 123456789010 eni-0a1b2c3d ${src} ${dst} ${sport} ${dport} 6 ${sent.packets} ${sent.bytes} ${Math.floor(start)} ${Math.floor(start + duration)} ACCEPT OK`;

const formatUnswLine = ({ start, duration, src, sport, dst, dport, sent, received }: Connection) =>
  `${src},${sport},${dst},${dport},tcp,FIN,${duration},${sent.bytes},${received.bytes},31,29,0,0,-,0,0,${sent.packets},${received.packets},${'0,'.repeat(10)}${Math.floor(start)},${'0,'.repeat(18)},0`;

export const LOG_WRITERS: Record<string, { recordsPerFlow: number; formatLog(flows: Connection[]): string }> = {
  'Zeek TSV': { recordsPerFlow: 1, formatLog: (flows) => formatZeekTsv('conn', flows.map(createZeekConn)) },
  'Zeek JSON': {
    recordsPerFlow: 1,
    formatLog: (flows) =>
      formatJsonLog(flows.map((flow, index) => ({ ...createZeekConn(flow, index), ts: flow.start }))),
  },
  'Suricata EVE': { recordsPerFlow: 1, formatLog: (flows) => formatJsonLog(flows.map(createEveFlow)) },
  'nfdump CSV': {
    recordsPerFlow: 2,
    formatLog: (flows) => formatTable(splitDirections(flows).map(createNfdumpCsvRow)),
  },
  'nfdump JSON': {
    recordsPerFlow: 2,
    formatLog: (flows) => JSON.stringify(splitDirections(flows).map(createNfdumpJsonRecord), null, '\t'),
  },
  Argus: { recordsPerFlow: 1, formatLog: (flows) => formatTable(flows.map(createArgusRow)) },
  NFStream: { recordsPerFlow: 1, formatLog: (flows) => formatTable(flows.map(createNfstreamRow)) },
  'AWS VPC': { recordsPerFlow: 2, formatLog: (flows) => joinLines(splitDirections(flows).map(formatAwsVpcLine)) },
  'UNSW-NB15': { recordsPerFlow: 1, formatLog: (flows) => joinLines(flows.map(formatUnswLine)) },
};

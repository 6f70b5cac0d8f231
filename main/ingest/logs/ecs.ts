// Documents in the Elastic Common Schema, as Filebeat's Zeek, Suricata and NetFlow modules and Malcolm write them.
import { canonicalizeAddress } from '../../shared/flows/addresses.ts';
import type { FlowBatch } from '../../shared/flows/batch.ts';
import { isIcmp } from '../../shared/flows/icmp.ts';
import { parseLocalEnds } from '../../shared/flows/local-ends.ts';
import { deriveMissingCounts } from '../derive-counts.ts';
import { classifyHttpExchange } from '../normalize/http.ts';
import { normalizeBatch } from '../normalize/normalize.ts';
import { clearInapplicablePorts, parseProtocol } from '../protocols.ts';
import { toEpochMicros } from '../text/times.ts';
import { mergeObservations } from './event-joiner.ts';
import {
  createJoinKey,
  FlowBatchBuilder,
  type LoggedFlow,
  type Observations,
  toNumber,
  toText,
} from './logged-flow.ts';
import { classifyProtocolChange, isTunnelApp, normalizeTlsVersion, parseZeekServices } from './services.ts';

export const SERVER_NAME_FIELDS: string[] = [
  ...['tls.client.server_name', 'zeek.ssl.server.name', 'zeek.ssl.server_name', 'dns.question.name', 'zeek.dns.query'],
  ...['url.domain'],
];

/** The ECS fields that can hold each value, in order of preference. */
const FIELD_PATHS = {
  logged: ['@timestamp'],
  start: ['event.start', '@timestamp'],
  end: ['event.end'],
  nanoseconds: ['event.duration'],
  src_ip: ['source.ip'],
  src_port: ['source.port'],
  src_packets: ['source.packets'],
  src_bytes: ['source.bytes'],
  dst_ip: ['destination.ip'],
  dst_port: ['destination.port'],
  dst_packets: ['destination.packets'],
  dst_bytes: ['destination.bytes'],
  packets: ['network.packets'],
  bytes: ['network.bytes'],
  proto: ['network.iana_number', 'network.transport'],
  icmp_type: ['zeek.connection.icmp.type', 'suricata.eve.icmp_type'],
  icmp_code: ['zeek.connection.icmp.code', 'suricata.eve.icmp_code'],
  app: ['network.protocol'],
  originalApp: ['suricata.eve.app_proto_orig'],
  method: ['http.request.method'],
  target: ['url.original'],
  status: ['http.response.status_code'],
  isSourceLocal: ['zeek.connection.local_orig', 'zeek.conn.local_orig'],
  isDestinationLocal: ['zeek.connection.local_resp', 'zeek.conn.local_resp'],
  sensor: ['observer.name', 'observer.hostname', 'observer.ip'],
  kind: ['suricata.eve.event_type', 'event.dataset'],
  zeekId: ['zeek.session_id', 'zeek.uid'],
  suricataId: ['suricata.eve.flow_id', 'suricata.flow_id'],
  server_name: SERVER_NAME_FIELDS,
  alpn: ['tls.next_protocol'],
  ja3: ['tls.client.ja3'],
  tls_protocol: ['tls.version_protocol'],
  tls_version: ['tls.version'],
  tls_cipher: ['tls.cipher', 'zeek.ssl.cipher'],
  tls_curve: ['tls.curve', 'zeek.ssl.curve'],
  resumed: ['tls.resumed'],
  cert_subject: ['tls.server.subject'],
  cert_issuer: ['tls.server.issuer'],
  rule: ['suricata.eve.alert.signature', 'rule.name'],
};

export const ECS_FIELDS: string[] = [...new Set(Object.values(FIELD_PATHS).flat())];

/** One document: a connection, or an event within the connection that has the same `record_id`. */
export interface EcsRecord {
  flow: LoggedFlow;
  isEvent: boolean;
  /** Its `@timestamp`, in microseconds. */
  loggedAt: number;
}

/** Shippers write `{"a":{"b":1}}` and `{"a.b":1}` alike, and any field may hold several values. */
function flattenDocument(document: object, prefix = '', fields = new Map<string, unknown[]>()): Map<string, unknown[]> {
  for (const [name, value] of Object.entries(document) as [string, unknown][]) {
    if (value && typeof value === 'object' && !Array.isArray(value))
      flattenDocument(value, `${prefix}${name}.`, fields);
    else if (value !== null)
      fields.set(
        prefix + name,
        [value].flat().filter((item) => typeof item !== 'object'),
      );
  }
  return fields;
}

/** A date field holds epoch milliseconds, or ISO 8601 text whose default zone is UTC. Returns epoch microseconds. */
function parseEcsTime(value: unknown): number {
  if (typeof value !== 'string' || /^[\d.]+$/.test(value)) return toEpochMicros(toNumber(value));
  const [, second, fraction = '', zone] = /^(.+?)(\.\d+)?(Z|[+-]\d\d:?\d\d)?$/.exec(value) ?? [];
  return Date.parse(second + (zone ?? 'Z')) * 1000 + Math.round(Number(`0${fraction}`) * 1e6);
}

type FieldReader = (name: keyof typeof FIELD_PATHS) => unknown;

function extractObservations(readField: FieldReader, kind: string): Observations {
  const readText = (name: keyof typeof FIELD_PATHS): string | null => toText(readField(name));
  const family = readText('tls_protocol')?.toUpperCase() ?? 'TLS';
  return {
    app: /^(ssl|tls|dns|http|quic)$/.test(kind) ? parseZeekServices(family === 'DTLS' ? 'dtls' : kind) : null,
    byte_basis: readField('suricataId') === undefined ? 'ip' : 'frame',
    server_name: readText('server_name'),
    alpn: readText('alpn'),
    ja3: readText('ja3'),
    tls_version: normalizeTlsVersion(`${family} ${readText('tls_version')}`),
    tls_cipher: readText('tls_cipher'),
    tls_curve: readText('tls_curve'),
    tls_history: readField('resumed') === true ? '+resumed' : null,
    cert_subject: readText('cert_subject'),
    cert_issuer: readText('cert_issuer'),
    sensor_alert: kind === 'alert' ? readText('rule') : null,
    ...(kind === 'http' &&
      classifyHttpExchange({
        method: readText('method')?.toUpperCase() ?? null,
        target: readText('target'),
        host: readText('server_name'),
        status: toNumber(readField('status')),
        hasProxyHeader: false,
      })),
    ...classifyProtocolChange(readText('originalApp'), readText('app')),
  };
}

export function parseEcsDocument(document: object): EcsRecord {
  const fields = flattenDocument(document);
  const readValues = (name: keyof typeof FIELD_PATHS): unknown[] =>
    fields.get(FIELD_PATHS[name].find((path) => fields.has(path)) ?? '') ?? [];
  const readField: FieldReader = (name) => readValues(name)[0];
  const readNumber = (name: keyof typeof FIELD_PATHS): number => toNumber(readField(name));
  const readAddress = (name: keyof typeof FIELD_PATHS): string | null =>
    canonicalizeAddress(toText(readField(name)) ?? '');
  // The NetFlow module gives one direction's count and the total.
  const readReceivedCount = (unit: 'packets' | 'bytes'): number =>
    readField(`dst_${unit}`) === undefined ? readNumber(unit) - readNumber(`src_${unit}`) : readNumber(`dst_${unit}`);
  const kind = toText(readField('kind'))?.split('.').at(-1) ?? '';
  const id = readField('zeekId') ?? readField('suricataId');
  const start = parseEcsTime(readField('start'));
  const proto = parseProtocol(String(readField('proto')));
  const flow: LoggedFlow = {
    start,
    duration:
      readField('nanoseconds') === undefined
        ? parseEcsTime(readField('end')) - start
        : Math.round(readNumber('nanoseconds') / 1000),
    src_ip: readAddress('src_ip'),
    src_port: readNumber('src_port'),
    dst_ip: readAddress('dst_ip'),
    dst_port: readNumber('dst_port'),
    proto,
    icmp_type: isIcmp(proto) ? readNumber('icmp_type') : NaN,
    icmp_code: isIcmp(proto) ? readNumber('icmp_code') : NaN,
    src_packets: readNumber('src_packets'),
    dst_packets: readReceivedCount('packets'),
    src_bytes: readNumber('src_bytes'),
    dst_bytes: readReceivedCount('bytes'),
    record_id: id === undefined ? null : String(id),
    sensor: toText(readField('sensor')),
    app: parseZeekServices(readValues('app').join()),
    local_ends: parseLocalEnds(readField('isSourceLocal'), readField('isDestinationLocal')),
    observed: extractObservations(readField, kind),
  };
  return {
    flow,
    isEvent: id !== undefined && !/^(conn|connection|flow)$/.test(kind),
    loggedAt: parseEcsTime(readField('logged')),
  };
}

/** Merges each event into its connection, and removes the merged events from the result. */
export function joinEvents<Entry extends EcsRecord>(records: Entry[]): Entry[] {
  const connections = new Map<string, LoggedFlow>();
  for (const { flow, isEvent } of records)
    if (!isEvent && flow.record_id)
      connections.set(flow.record_id, flow).set(createJoinKey(flow.record_id, flow), flow);
  return records.filter(({ flow, isEvent }) => {
    const { record_id: id, src_ip, dst_ip } = flow;
    // An event that lacks an address is joined by its id alone.
    const connection = isEvent && id && connections.get(src_ip && dst_ip ? createJoinKey(id, flow) : id);
    if (connection) mergeObservations((connection.observed ??= {}), flow.observed ?? {});
    return !connection;
  });
}

export function createEcsBatch(records: EcsRecord[]): FlowBatch {
  const builder = new FlowBatchBuilder(records.length, undefined);
  for (const { flow } of records) builder.add(isTunnelApp(flow.observed?.app) ? { ...flow, app: null } : flow);
  const batch = builder.build();
  clearInapplicablePorts(batch);
  deriveMissingCounts(batch, 0);
  delete batch.numbers.record_number;
  return normalizeBatch(batch);
}

import type { IngestStats } from '../../shared/flows/ingest-stats.ts';
import { classifyHttpExchange } from '../normalize/http.ts';
import { parseProtocol } from '../protocols.ts';
import type { BatchHandler, Input, Reader, ReadOptions } from '../reader.ts';
import { isRecord, type JsonRecord, JsonSplitter, parseHeadRecords } from '../text/json-records.ts';
import { streamLines } from '../text/lines.ts';
import { EventJoiner } from './event-joiner.ts';
import { type LoggedFlow, type Observations, toNumber, toText } from './logged-flow.ts';
import { classifyProtocolChange, memoizeFieldParser, normalizeAppName, normalizeTlsVersion } from './services.ts';
import { extractSuricataEvents, getSuricataState } from './suricata-events.ts';

const MIN_EPHEMERAL_PORT = 32_768;
/** Events of these types name the client first. */
const CLIENT_FIRST_TYPES = new Set<unknown>(['tls', 'http', 'quic']);
const EMPTY_RECORD: JsonRecord = {};
const toRecord = (value: unknown): JsonRecord => (isRecord(value) ? value : EMPTY_RECORD);
const parseProtocolField = memoizeFieldParser(parseProtocol, NaN);
const parseAppField = memoizeFieldParser(normalizeAppName, null);
const parseVersionField = memoizeFieldParser(normalizeTlsVersion, null);

function extractHandshake(app: string, handshake: JsonRecord): Observations {
  return {
    app,
    server_name: toText(handshake.sni),
    alpn: Array.isArray(handshake.client_alpns) ? handshake.client_alpns.filter(toText).join() : null,
    ja3: toText(toRecord(handshake.ja3).hash),
    ja4: toText(handshake.ja4),
    tls_version: parseVersionField(handshake.version),
    cert_subject: toText(handshake.subject),
    cert_issuer: toText(handshake.issuerdn),
  };
}

function classifyHttpEvent(http: JsonRecord): Observations {
  const headers = [http.request_headers, http.response_headers].flat();
  return classifyHttpExchange({
    method: toText(http.http_method),
    target: toText(http.url),
    host: toText(http.hostname),
    status: toNumber(http.status),
    hasProxyHeader: headers.some((header) => /^proxy-/i.test(toText(toRecord(header).name) ?? '')),
  });
}

/** `JSON.parse` rounds integers above 2^53, so the digits of such a `flow_id` are read from the record's `text`. */
function readFlowId({ flow_id: id }: JsonRecord, text: string): string | null {
  if (typeof id !== 'number') return toText(id);
  if (Number.isSafeInteger(id)) return String(id);
  return /"flow_id"\s*:\s*(-?\d+)\s*[,}]/.exec(text)?.[1] ?? String(id);
}

/** True if the event has the addresses of a packet from the server. */
function isFromServer(event: JsonRecord): boolean {
  if (event.event_type === 'alert') return event.direction === 'to_client';
  // Releases differ in which end a DNS response names first, so the ephemeral port is taken as the client's.
  const { type } = toRecord(event.dns);
  return (
    (type === 'response' || type === 'answer') &&
    toNumber(event.dest_port) >= MIN_EPHEMERAL_PORT &&
    toNumber(event.src_port) < MIN_EPHEMERAL_PORT
  );
}

/** An alert has the same sub-records as the event of its protocol. */
function extractObservations({ tls, quic, dns, http, alert, app_proto }: JsonRecord): Observations {
  let observed: Observations = { app: parseAppField(app_proto) };
  if (isRecord(tls)) observed = extractHandshake('tls', tls);
  else if (isRecord(quic)) observed = extractHandshake('quic', quic);
  else if (isRecord(http)) observed = classifyHttpEvent(http);
  else if (isRecord(dns)) {
    const queries = dns.queries ?? dns.query;
    observed = { app: 'dns', server_name: toText(dns.rrname ?? toRecord(Array.isArray(queries) && queries[0]).rrname) };
  }
  if (isRecord(alert)) observed.sensor_alert = toText(alert.signature);
  return observed;
}

function addProtocolChange(event: JsonRecord, observed: Observations | undefined): Observations | undefined {
  if (event.app_proto_orig === undefined) return observed;
  const tunnel = classifyProtocolChange(
    parseAppField(event.app_proto_orig),
    parseAppField(event.app_proto) ?? parseAppField(event.app_proto_expected),
  );
  return tunnel ? { ...observed, ...tunnel } : observed;
}

function createLoggedFlow(
  event: JsonRecord,
  id: string | null,
  joiner: EventJoiner,
  observed?: Observations,
): LoggedFlow {
  const flow = toRecord(event.flow);
  // An alert has the addresses of its packet, which may be the server's; `flow` has those of the connection.
  const endpoints = flow.src_ip ? flow : event;
  const isReply = endpoints === event && isFromServer(event);
  const start = joiner.parseTime(flow.start ?? toRecord(event.netflow).start ?? event.timestamp);
  const counts = observed ? EMPTY_RECORD : flow;
  return {
    start,
    duration: counts.end ? joiner.parseTime(counts.end) - start : NaN,
    src_ip: joiner.parseAddress(isReply ? endpoints.dest_ip : endpoints.src_ip),
    src_port: toNumber(isReply ? endpoints.dest_port : endpoints.src_port),
    dst_ip: joiner.parseAddress(isReply ? endpoints.src_ip : endpoints.dest_ip),
    dst_port: toNumber(isReply ? endpoints.src_port : endpoints.dest_port),
    proto: parseProtocolField(event.proto),
    icmp_type: toNumber(event.icmp_type),
    icmp_code: toNumber(event.icmp_code),
    src_packets: toNumber(counts.pkts_toserver),
    dst_packets: toNumber(counts.pkts_toclient),
    src_bytes: toNumber(counts.bytes_toserver),
    dst_bytes: toNumber(counts.bytes_toclient),
    record_id: id,
    sensor: toText(event.host),
    app: observed ? null : parseAppField(event.app_proto),
    local_ends: null,
    observed: addProtocolChange(event, observed),
    conn_state: null,
    events: observed && joiner.areEventsRequired ? extractSuricataEvents(event) : undefined,
  };
}

/** Until its flow event arrives, a connection takes its counts from its alerts and one-way netflow events. */
function updatePendingCounts(
  pendingFlow: LoggedFlow,
  event: JsonRecord,
  eventFlow: LoggedFlow,
  joiner: EventJoiner,
): void {
  const { flow, netflow } = event;
  if (isRecord(flow)) {
    pendingFlow.src_packets = toNumber(flow.pkts_toserver);
    pendingFlow.src_bytes = toNumber(flow.bytes_toserver);
    pendingFlow.dst_packets = toNumber(flow.pkts_toclient);
    pendingFlow.dst_bytes = toNumber(flow.bytes_toclient);
    pendingFlow.duration = joiner.parseTime(event.timestamp) - pendingFlow.start;
  } else if (isRecord(netflow)) {
    const counts = [toNumber(netflow.pkts), toNumber(netflow.bytes)];
    const isReply = eventFlow.src_ip !== pendingFlow.src_ip;
    // The reverse direction's event follows, but only if there was a reply.
    [pendingFlow.dst_packets, pendingFlow.dst_bytes] = isReply ? counts : [0, 0];
    if (!isReply) [pendingFlow.src_packets, pendingFlow.src_bytes] = counts;
    pendingFlow.duration = joiner.parseTime(netflow.end) - pendingFlow.start;
  }
}

/** Gives `pendingFlow` the direction of `eventFlow`, an event that names the client first. */
function copyDirection(pendingFlow: LoggedFlow, eventFlow: LoggedFlow): void {
  if (pendingFlow.src_ip !== eventFlow.dst_ip || pendingFlow.src_port !== eventFlow.dst_port) return;
  pendingFlow.src_ip = eventFlow.src_ip;
  pendingFlow.src_port = eventFlow.src_port;
  pendingFlow.dst_ip = eventFlow.dst_ip;
  pendingFlow.dst_port = eventFlow.dst_port;
}

async function readSuricataLog(input: Input, onBatch: BatchHandler, options: ReadOptions): Promise<IngestStats> {
  const joiner = new EventJoiner(input, 'frame', options);
  const { counters, readyBatches } = joiner;
  const eventTypes = options.feed?.logKinds ?? new Set<string>();
  let lastConnectionId: string | null = null;
  const onRecord = (event: JsonRecord, line: number, text: string): void => {
    event.timestamp ??= event['@timestamp'];
    const type = event.event_type;
    if (event.src_ip === undefined) return counters.skip('is not about a connection', line);
    if (type === 'flow' || type === 'tls') eventTypes.add(type);
    const eventFlow = createLoggedFlow(
      event,
      readFlowId(event, text),
      joiner,
      type === 'flow' ? undefined : extractObservations(event),
    );
    if (type === 'flow') {
      lastConnectionId = eventFlow.record_id;
      eventFlow.conn_state = getSuricataState(event, eventFlow);
      return joiner.addConnection(eventFlow, line);
    }
    if (type === 'netflow' && lastConnectionId && eventFlow.record_id === lastConnectionId)
      return void counters.usedCount++;
    const id =
      eventFlow.record_id ??
      `${eventFlow.src_ip} ${eventFlow.src_port} ${eventFlow.dst_ip} ${eventFlow.dst_port} ${eventFlow.proto}`;
    const pendingFlow = joiner.addEvent(id, eventFlow, line);
    if (pendingFlow && CLIENT_FIRST_TYPES.has(type)) copyDirection(pendingFlow, eventFlow);
    if (pendingFlow) updatePendingCounts(pendingFlow, event, eventFlow, joiner);
  };
  const splitter = new JsonSplitter({
    results: readyBatches,
    onRecord,
    onInvalid: (reason, line) => counters.skip(reason, line),
  });
  for await (const batch of streamLines(input, splitter, counters, options)) await onBatch(batch);
  const visibilityNotes = [
    'Suricata gives its alerts and the protocols that it recognised, but no Tor cells.',
    eventTypes.has('tls')
      ? 'Under TLS 1.3, Tor shows by its server name, a JA3 or JA4 if logged, and a relay list.'
      : 'This log has no tls events, so Tor shows only by a relay list or an alert.',
    ...(eventTypes.has('flow') ? [] : ['It has no flow events, so connections that raised no other event are absent.']),
  ];
  return joiner.close(onBatch, { format: 'Suricata EVE', visibilityNote: visibilityNotes.join(' ') });
}

export const suricataReader: Reader = {
  canRead: (input) =>
    parseHeadRecords(input).some(
      (record) =>
        record.event_type &&
        (record.timestamp ?? record['@timestamp']) &&
        (record.dest_ip !== undefined || record.stats),
    ),
  shouldUseThread: () => true,
  read: readSuricataLog,
};

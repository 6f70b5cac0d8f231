import path from 'node:path';
import { getIcmpCounterpartType, isIcmp } from '../../shared/flows/icmp.ts';
import type { IngestStats } from '../../shared/flows/ingest-stats.ts';
import { parseLocalEnds } from '../../shared/flows/local-ends.ts';
import { ICMP, ICMP6, TCP, UDP } from '../../shared/flows/protocols.ts';
import { withInput } from '../input.ts';
import { classifyHttpExchange } from '../normalize/http.ts';
import { parseProtocol } from '../protocols.ts';
import type { BatchHandler, FeedState, Input, Reader, ReadOptions } from '../reader.ts';
import { EventJoiner } from './event-joiner.ts';
import { type LoggedFlow, type Observations, toNumber, toText } from './logged-flow.ts';
import { memoizeFieldParser, normalizeTlsVersion, parseZeekServices } from './services.ts';
import { extractIcmpEvents, FLOW_EVENT_EXTRACTORS, parseZeekState } from './zeek-events.ts';
import { chainRotations, groupZeekLogs } from './zeek-groups.ts';
import { detectLogKinds, type FieldGetter, readZeekPass, type ZeekLogKind } from './zeek-records.ts';

const parseProtocolField = memoizeFieldParser(parseProtocol, NaN);
const parseServiceField = memoizeFieldParser(parseZeekServices, null);
const parseVersionField = memoizeFieldParser(normalizeTlsVersion, null);

/** A vector is an array in JSON, and comma-separated in TSV. */
const vectorToText = (value: unknown): string | null => toText(Array.isArray(value) ? value.join() : value);

function extractHandshake(getField: FieldGetter): Observations {
  const version = parseVersionField(getField('version'));
  const isResumed = getField('resumed') === true || getField('resumed') === 'T';
  return {
    app: version?.startsWith('DTLS') ? 'dtls' : 'tls',
    server_name: toText(getField('server_name')),
    // The protocol that the server selected from the client's list. TLS 1.3 encrypts it.
    alpn: toText(getField('next_protocol')),
    ja3: toText(getField('ja3')),
    ja4: toText(getField('ja4')),
    tls_version: version,
    tls_cipher: toText(getField('cipher')),
    tls_curve: toText(getField('curve')),
    tls_history: toText((toText(getField('ssl_history')) ?? '') + (isResumed ? '+resumed' : '')),
    cert_subject: toText(getField('subject')),
    cert_issuer:
      toText(getField('issuer')) ?? getCertificateKey(getField('cert_chain_fps') ?? getField('cert_chain_fuids')),
  };
}

/** Marks a certificate id that is a placeholder for the issuer until x509.log has been read. */
const CERTIFICATE_ID_PREFIX = '\0';

function getCertificateKey(chain: unknown): string | null {
  const id = vectorToText(chain)?.split(',', 1)[0];
  return id ? CERTIFICATE_ID_PREFIX + id : null;
}

const EVENT_EXTRACTORS: Partial<Record<ZeekLogKind, (getField: FieldGetter) => Observations>> = {
  ssl: extractHandshake,
  ssh: () => ({ app: 'ssh' }),
  notice: () => ({}),
  dns: (getField) => ({ app: 'dns', server_name: toText(getField('query')) }),
  quic: (getField) => ({
    app: 'quic',
    server_name: toText(getField('server_name')),
    alpn: toText(getField('client_protocol')),
  }),
  http: (getField) =>
    classifyHttpExchange({
      method: toText(getField('method')),
      target: toText(getField('uri')),
      host: toText(getField('host')),
      status: toNumber(getField('status_code')),
      hasProxyHeader: /\bPROXY-/i.test(vectorToText(getField('proxied')) ?? ''),
    }),
  socks(getField) {
    const status = getField('status');
    // A SOCKS 5 server replies to a request only after it has accepted the greeting.
    const isAccepted = status === 'succeeded' || (status !== undefined && toNumber(getField('version')) === 5);
    return { app: 'socks', server_name: toText(getField('request.name')), signs: isAccepted ? 'accepted' : 'attempt' };
  },
};

function createLoggedFlow(getField: FieldGetter, joiner: EventJoiner, observed?: Observations): LoggedFlow {
  const source = joiner.parseAddress(getField('id.orig_h'));
  const sourcePort = toNumber(getField('id.orig_p'));
  const destinationPort = toNumber(getField('id.resp_p'));
  const impliedProtocol = observed && (observed.app === 'dtls' || observed.app === 'quic' ? UDP : TCP);
  const loggedProtocol = toNumber(getField('ip_proto')) || parseProtocolField(getField('proto') ?? impliedProtocol);
  const proto = loggedProtocol === ICMP && source?.includes(':') ? ICMP6 : loggedProtocol;
  const readCount = (name: string): number => (observed ? NaN : toNumber(getField(name)));
  return {
    start: joiner.parseTime(getField('ts')),
    duration: Math.round(readCount('duration') * 1e6),
    src_ip: source,
    src_port: sourcePort,
    dst_ip: joiner.parseAddress(getField('id.resp_h')),
    dst_port: destinationPort,
    proto,
    // For ICMP the ports hold the type, and then its counterpart or else the code.
    icmp_type: isIcmp(proto) ? sourcePort : NaN,
    icmp_code: isIcmp(proto) && getIcmpCounterpartType(proto, sourcePort) === undefined ? destinationPort : NaN,
    src_packets: readCount('orig_pkts'),
    dst_packets: readCount('resp_pkts'),
    src_bytes: readCount('orig_bytes'),
    dst_bytes: readCount('resp_bytes'),
    record_id: toText(getField('uid')),
    sensor: toText(getField('_system_name')),
    app: observed ? null : parseServiceField(vectorToText(getField('service'))),
    local_ends: observed ? null : parseLocalEnds(getField('local_orig'), getField('local_resp')),
    observed,
    conn_state: observed ? null : parseZeekState(getField('conn_state')),
    events: !observed && isIcmp(proto) && joiner.areEventsRequired ? extractIcmpEvents(getField) : undefined,
  };
}

function getVisibilityNote(kinds: Set<string>): string {
  if (!kinds.has('ssl')) {
    return 'Without ssl.log, Zeek gives only sizes and the services that it recognised: Tor shows only by a relay list. Import ssl.log and x509.log with it.';
  }
  const missingConnNote = kinds.has('conn')
    ? ''
    : ' Without conn.log there are no sizes, and no tunnels other than TLS.';
  return `Zeek shows no Tor cells, and under TLS 1.3 no certificates: there Tor shows by its server name, its handshake and a relay list together.${missingConnNote}`;
}

/** Reads a log and its related files. For each rotation, the events are read before the connections. */
async function readZeekLogs(input: Input, onBatch: BatchHandler, options: ReadOptions): Promise<IngestStats> {
  const joiner = new EventJoiner(input, 'payload', options);
  const { counters, readyBatches } = joiner;
  const { certificates, logKinds }: FeedState = options.feed ?? { certificates: new Map(), logKinds: new Set() };
  joiner.finalizeObservations = (observed) => {
    if (observed.cert_issuer?.[0] === CERTIFICATE_ID_PREFIX)
      [observed.cert_subject, observed.cert_issuer] = certificates.get(observed.cert_issuer) ?? [observed.cert_subject];
  };
  const onRecord = (kind: ZeekLogKind, getField: FieldGetter, line: number): void => {
    if (kind === 'other') return counters.skip('belongs to a log that says nothing of tunnels', line);
    if (kind === 'notice' && getField('uid') === undefined)
      return counters.skip('is a notice that names no connection', line);
    logKinds.add(kind);
    if (kind === 'conn') return joiner.addConnection(createLoggedFlow(getField, joiner), line);
    if (kind === 'x509') {
      const names = [toText(getField('certificate.subject')), toText(getField('certificate.issuer'))];
      certificates.set(getCertificateKey(getField('fingerprint') ?? getField('id')), names);
      return void counters.usedCount++;
    }
    const event = createLoggedFlow(getField, joiner, EVENT_EXTRACTORS[kind]?.(getField));
    const extractEvent = joiner.areEventsRequired && FLOW_EVENT_EXTRACTORS[kind];
    if (extractEvent) event.events = [extractEvent(getField)];
    joiner.addEvent(event.record_id ?? `line ${line}`, event, line);
  };
  const logsWithConnRecords = new Set<Input>();
  const runPass = async (log: Input, isConnPass: boolean): Promise<void> => {
    const onDeferred = (): void => void (isConnPass || logsWithConnRecords.add(log));
    if (input.relatedFiles?.length) counters.currentFile = path.basename(log.name);
    const passOptions = isConnPass || !detectLogKinds(log).has('conn') ? options : { signal: options.signal };
    for await (const batch of readZeekPass(
      log,
      { isConnPass, counters, readyBatches, onRecord, onDeferred },
      passOptions,
    ))
      await onBatch(batch);
  };
  let rotationLog = input;
  const finishRotation = async (): Promise<void> => {
    await runPass(rotationLog, false);
    for (const log of logsWithConnRecords) await runPass(log, true);
    logsWithConnRecords.clear();
  };
  for (const relatedFile of input.relatedFiles ?? []) {
    await withInput(relatedFile, options, async (log) => {
      if (!detectLogKinds(log).has('conn')) return runPass(log, false);
      await finishRotation();
      rotationLog = log;
    });
  }
  await finishRotation();
  const format = `Zeek ${[...logKinds].sort().join(', ') || 'log'}`;
  return joiner.close(onBatch, { format, visibilityNote: getVisibilityNote(logKinds) });
}

export const zeekReader: Reader = {
  canRead: (input) => detectLogKinds(input).size > 0,
  async assertHasFlows(input) {
    if ([...detectLogKinds(input)].every((kind) => kind === 'other'))
      throw new Error('this Zeek log holds no connections');
  },
  groupFiles: groupZeekLogs,
  chainGroups: chainRotations,
  shouldUseThread: () => true,
  read: readZeekLogs,
};

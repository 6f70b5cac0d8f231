// Flows in the Elastic Common Schema. Values with no ECS field go under `nightjar`.
import { formatIsoTime } from '../format/time.ts';
import { getFlowEndTime, type PlainFlow } from './plain-flow.ts';
import { PROTOCOL_NAMES } from './protocols.ts';
import { toStoredReason } from './stored-reasons.ts';
import type { Reason } from './verdicts.ts';

const ECS_VERSION = '8.17.0';
const ICMP_V6 = 58;

/** The values that Elastic's own detection rules give these levels. */
const SEVERITY_NUMBERS: Partial<Record<string, number>> = { low: 21, medium: 47, high: 73, critical: 99 };

export interface EcsDocument {
  [field: string]: EcsValue | undefined;
}
type EcsValue = string | number | boolean | null | EcsDocument | (string | null | EcsDocument)[];

export interface EcsOrigin {
  /** The name of the imported file or feed. */
  file: string | null;
  /** ECS requires a timestamp, so this is used when the source has none. */
  importedAt: number;
}

/** Recursively removes null values, and objects that become empty. */
function omitEmptyFields(document: EcsDocument): EcsDocument {
  const result: EcsDocument = {};
  for (const name in document) {
    let value = document[name];
    if (Array.isArray(value)) value = value.filter((item) => item !== null);
    else if (value && typeof value === 'object') value = omitEmptyFields(value);
    if (value != null && (typeof value !== 'object' || Object.keys(value).length > 0)) result[name] = value;
  }
  return result;
}

function roundOrNull(value: number | null): number | null {
  return value === null ? null : Math.round(value);
}

function buildEventFields(flow: PlainFlow, reasons: Reason[]): EcsDocument {
  const isFlagged = flow.verdict !== 'benign';
  const endTime = getFlowEndTime(flow);
  return {
    kind: isFlagged ? 'alert' : 'event',
    category: isFlagged ? ['network', 'intrusion_detection'] : ['network'],
    type: isFlagged ? ['connection', 'info'] : ['connection'],
    module: 'nightjar',
    dataset: 'nightjar.flow',
    start: flow.start === null ? null : formatIsoTime(flow.start),
    end: endTime === null || flow.duration === null ? null : formatIsoTime(endTime),
    duration: flow.duration === null ? null : Math.round(flow.duration * 1000),
    severity: SEVERITY_NUMBERS[flow.severity ?? ''],
    risk_score: flow.score === null ? null : Math.round(flow.score * 1e4) / 100,
    reason: reasons.map(({ text }) => text).join(' ') || null,
  };
}

function buildNetworkFields({ proto, src_ip, app, community_id, packets, bytes }: PlainFlow): EcsDocument {
  return {
    type: src_ip && (src_ip.includes(':') ? 'ipv6' : 'ipv4'),
    iana_number: proto?.toString(),
    transport: proto === ICMP_V6 ? 'ipv6-icmp' : PROTOCOL_NAMES.get(proto ?? -1)?.toLowerCase(),
    protocol: app,
    community_id,
    packets: roundOrNull(packets),
    bytes: roundOrNull(bytes),
  };
}

function buildTlsFields(flow: PlainFlow): EcsDocument {
  const [, protocol, version] = /^([a-z]+?) ?v?(\d[\d.]*)$/i.exec(flow.tls_version ?? '') ?? [];
  return {
    version,
    version_protocol: protocol?.toLowerCase(),
    cipher: flow.tls_cipher,
    client: { ja3: flow.ja3, server_name: /tls|quic/.test(flow.app ?? '') ? flow.server_name : null },
    server: { subject: flow.cert_subject, issuer: flow.cert_issuer },
  };
}

/** `extraFields` adds top-level fields and fields of `nightjar`. */
export function buildEcsDocument(
  flow: PlainFlow,
  reasons: Reason[],
  { file, importedAt }: EcsOrigin,
  extraFields: EcsDocument & { nightjar?: EcsDocument } = {},
): EcsDocument {
  const { src_ip, dst_ip, server_name, verdict, score, severity, service, category, host, peer, peer_port } = flow;
  const isLookup = /dns|llmnr/.test(flow.app ?? '');
  return omitEmptyFields({
    '@timestamp': formatIsoTime(flow.start ?? importedAt),
    ecs: { version: ECS_VERSION },
    event: buildEventFields(flow, reasons),
    source: {
      ip: src_ip,
      port: flow.src_port,
      packets: roundOrNull(flow.src_packets),
      bytes: roundOrNull(flow.src_bytes),
    },
    destination: {
      ip: dst_ip,
      port: flow.dst_port,
      packets: roundOrNull(flow.dst_packets),
      bytes: roundOrNull(flow.dst_bytes),
      domain: isLookup ? null : server_name,
    },
    network: buildNetworkFields(flow),
    dns: { question: { name: isLookup ? server_name : null } },
    tls: buildTlsFields(flow),
    observer: { name: flow.sensor },
    related: { ip: [...new Set([src_ip, dst_ip])], hosts: [server_name], hash: [flow.ja3] },
    ...extraFields,
    nightjar: {
      ...{ verdict, score, severity, service, estimated_category: category, host, peer, peer_port },
      reasons: reasons.map(toStoredReason),
      ja4: flow.ja4,
      byte_basis: flow.byte_basis,
      icmp: { type: flow.icmp_type, code: flow.icmp_code },
      record: { file, id: flow.record_id, number: flow.record_number },
      ...extraFields.nightjar,
    },
  });
}

import manifest from '../../../package.json' with { type: 'json' };
import { buildEcsDocument } from '../../shared/flows/ecs.ts';
import { PROTOCOL_NAMES } from '../../shared/flows/protocols.ts';
import type { Severity } from '../../shared/flows/verdicts.ts';
import { formatIsoTime } from '../../shared/format/time.ts';
import { escapeControlCharacters, stringifyForTerminal } from '../../shared/terminal-escape.ts';
import type { AlertEvent } from './events.ts';
import type { Receiver } from './schema.ts';

type Extension = Record<string, string | number | null | undefined>;

/** CEF calls 0-3 low, 4-6 medium, 7-8 high and 9-10 very high. */
const CEF_SEVERITIES: Record<Severity, number> = { low: 3, medium: 5, high: 8, critical: 10 };
const MAX_MESSAGE_LENGTH = 1023;

function escapeCefHeader(text: string): string {
  return escapeControlCharacters(text).replace(/[\\|]/g, '\\$&');
}

/** CEF has escapes for the two line ends, and for no other control character. */
function escapeCefExtension(text: string): string {
  return text.replace(/[^\r\n]+|[\r\n]/g, (match) => {
    if (match === '\n' || match === '\r') return match === '\n' ? '\\n' : '\\r';
    return escapeControlCharacters(match).replace(/[\\=]/g, '\\$&');
  });
}

function createLabelledField(key: string, label: string, value: Extension[string]): Extension {
  return value == null ? {} : { [`${key}Label`]: label, [key]: value };
}

/** `src` and `dst` hold IPv4 only. */
function createAddressField(key: string, ipv6Key: string, label: string, value: string | null): Extension {
  return value?.includes(':') ? createLabelledField(ipv6Key, label, value) : { [key]: value };
}

function formatCefEvent({ id, signature, title, alert, queuedAt, flow, file, reasons }: AlertEvent): string {
  const toMilliseconds = (instant: number | null): number | null =>
    instant === null ? null : Math.floor(instant / 1000);
  const reasonLines = reasons.map(({ basis, text }) => `${basis === 'observation' ? 'Observed' : 'Inferred'}: ${text}`);
  const extension: Extension = {
    externalId: id,
    rt: toMilliseconds(queuedAt),
    start: toMilliseconds(alert.firstSeen),
    end: toMilliseconds(alert.lastSeen),
    ...createAddressField('src', 'c6a2', 'Source IPv6 Address', flow.src_ip),
    spt: flow.src_port,
    ...createAddressField('dst', 'c6a3', 'Destination IPv6 Address', flow.dst_ip),
    dpt: flow.dst_port,
    proto: PROTOCOL_NAMES.get(flow.proto ?? -1) ?? flow.proto,
    dhost: flow.server_name,
    cnt: alert.flows || null,
    fname: file,
    ...createLabelledField('cs1', 'Host', flow.host),
    ...createLabelledField('cs2', 'Service', flow.service),
    ...createLabelledField('cs3', 'Sensor', flow.sensor),
    ...createLabelledField('cs4', 'Community ID', flow.community_id),
    ...createLabelledField('cn1', 'Alert', alert.id || null),
    ...createLabelledField('cn2', 'Bytes', alert.bytes && Math.round(alert.bytes)),
    ...createLabelledField('cfp1', 'Score', alert.score?.toFixed(2)),
    msg: reasonLines.join('\n').slice(0, MAX_MESSAGE_LENGTH) || null,
  };
  const header = ['Nightjar', 'Nightjar', manifest.version, signature, title, String(CEF_SEVERITIES[alert.severity])];
  const pairs = Object.entries(extension).flatMap(([key, value]) =>
    value == null ? [] : `${key}=${escapeCefExtension(String(value))}`,
  );
  return `CEF:0|${header.map(escapeCefHeader).join('|')}|${pairs.join(' ')}`;
}

/** The ECS document of the alert's most severe flow, with the alert's totals. */
function formatEcsEvent({ id, signature, title, alert, queuedAt, flow, file, reasons }: AlertEvent): string {
  const [first, last] = [alert.firstSeen, alert.lastSeen].map((instant) =>
    instant === null ? null : formatIsoTime(instant),
  );
  const totals = { id: alert.id, flows: alert.flows, bytes: alert.bytes, first_seen: first, last_seen: last };
  const extraFields = { message: title, rule: { name: signature }, nightjar: { message_id: id, alert: totals } };
  return stringifyForTerminal(buildEcsDocument(flow, reasons, { file, importedAt: queuedAt }, extraFields));
}

/** Each writes one line, with no control characters. */
export const FORMATS: Record<Receiver['format'], { write: (event: AlertEvent) => string; mediaType: string }> = {
  cef: { write: formatCefEvent, mediaType: 'text/plain; charset=utf-8' },
  json: { write: formatEcsEvent, mediaType: 'application/json' },
};

import type { ConnectionState, FlowEvent } from '../../shared/flows/events.ts';
import { TCP, UDP } from '../../shared/flows/protocols.ts';
import { isRecord, type JsonRecord } from '../text/json-records.ts';
import { type LoggedFlow, toNumber, toText } from './logged-flow.ts';

const TCP_FLAGS = { fin: 1, syn: 2, rst: 4 };

function listRecords(value: unknown): JsonRecord[] {
  return [value].flat().filter(isRecord);
}

/** The state of the connection in a `flow` event. `tcp` has the flags that each side sent, in hexadecimal. */
export function getSuricataState(
  { tcp }: JsonRecord,
  { proto, src_packets, dst_packets }: LoggedFlow,
): ConnectionState | null {
  if (proto !== TCP && proto !== UDP) return null;
  if (src_packets > 0 && dst_packets === 0) return 'unanswered';
  if (proto === UDP) return src_packets > 0 && dst_packets > 0 ? 'complete' : null;
  if (!isRecord(tcp)) return null;
  const clientFlags = parseInt(toText(tcp.tcp_flags_ts) ?? '0', 16);
  const serverFlags = parseInt(toText(tcp.tcp_flags_tc) ?? '0', 16);
  if (clientFlags & serverFlags & TCP_FLAGS.fin) return 'complete';
  if (clientFlags & TCP_FLAGS.syn && serverFlags & TCP_FLAGS.rst && !(serverFlags & TCP_FLAGS.syn)) return 'refused';
  return (clientFlags | serverFlags) & TCP_FLAGS.rst ? 'reset' : null;
}

/** Version 2 of the format has the question inline, and version 3 in `queries`. An alert has `query` and `answer`. */
function extractDnsEvents(dns: JsonRecord): FlowEvent[] {
  const nested = listRecords([dns.query, dns.answer].flat());
  if (nested.length > 0) return nested.flatMap(extractDnsEvents);
  const isResponse = dns.type !== 'query' && dns.type !== 'request';
  const groupedAnswers = isRecord(dns.grouped) ? Object.values(dns.grouped).flat() : [];
  const answers = [dns.rdata, ...listRecords(dns.answers).map(({ rdata }) => rdata), ...groupedAnswers];
  return listRecords(dns.queries ?? dns).map(({ rrname, rrtype }) => ({
    type: 'dns',
    dns_query: toText(rrname),
    dns_type: toText(rrtype),
    // Version 3 also logs NOERROR for a request.
    dns_rcode: isResponse ? toText(dns.rcode) : null,
    dns_answer: answers.flatMap((answer) => toText(answer) ?? []),
  }));
}

/** Rebuilds the identification string of RFC 4253, section 4.2, which is what Zeek logs. */
function formatSshVersion(side: unknown): string | null {
  if (!isRecord(side) || !toText(side.software_version)) return null;
  return `SSH-${toText(side.proto_version) ?? ''}-${toText(side.software_version)}`;
}

/** An alert has the same sub-records as the event of its protocol. */
export function extractSuricataEvents({ alert, dns, http, ssh }: JsonRecord): FlowEvent[] {
  const events = isRecord(dns) ? extractDnsEvents(dns) : [];
  if (isRecord(http)) {
    events.push({
      type: 'http',
      http_method: toText(http.http_method),
      http_host: toText(http.hostname),
      http_uri: toText(http.url),
      http_status: toNumber(http.status),
      http_user_agent: toText(http.http_user_agent),
    });
  }
  if (isRecord(ssh))
    events.push({ type: 'ssh', ssh_client: formatSshVersion(ssh.client), ssh_server: formatSshVersion(ssh.server) });
  if (isRecord(alert)) {
    events.push({
      type: 'alert',
      alert_signature: toText(alert.signature),
      alert_id: toNumber(alert.signature_id),
      alert_priority: toNumber(alert.severity),
    });
  }
  return events;
}

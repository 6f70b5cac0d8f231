import type { ConnectionState, FlowEvent } from '../../shared/flows/events.ts';
import { toNumber, toText } from './logged-flow.ts';
import type { FieldGetter, ZeekLogKind } from './zeek-records.ts';

/** By Zeek's `conn_state`. The others are open or half-closed connections, or partial views of one. */
const CONNECTION_STATES = new Map<unknown, ConnectionState>([
  ['S0', 'unanswered'],
  ['SH', 'unanswered'],
  ['RSTOS0', 'unanswered'],
  ['REJ', 'refused'],
  ['RSTO', 'reset'],
  ['RSTR', 'reset'],
  ['RSTRH', 'reset'],
  ['SF', 'complete'],
]);

const SSH_RESULTS = new Map<unknown, 'success' | 'failure'>([
  [true, 'success'],
  ['T', 'success'],
  [false, 'failure'],
  ['F', 'failure'],
]);

export function parseZeekState(state: unknown): ConnectionState | null {
  return CONNECTION_STATES.get(state) ?? null;
}

/** A vector is an array in JSON, and comma-separated in TSV. */
function parseVector(value: unknown): string[] | undefined {
  return Array.isArray(value) ? value.flatMap((item) => toText(item) ?? []) : toText(value)?.split(',');
}

/** Zeek logs no ICMP packet, so the payload size is known only for a connection with one packet from its originator. */
export function extractIcmpEvents(getField: FieldGetter): FlowEvent[] | undefined {
  if (toNumber(getField('orig_pkts')) !== 1) return undefined;
  return [{ type: 'icmp', icmp_payload_bytes: toNumber(getField('orig_bytes')) }];
}

/** http.log's `username` and `password`, and notice.log's message, which can quote either, are never read. */
export const FLOW_EVENT_EXTRACTORS: Partial<Record<ZeekLogKind, (getField: FieldGetter) => FlowEvent>> = {
  dns: (getField) => ({
    type: 'dns',
    dns_query: toText(getField('query')),
    dns_type: toText(getField('qtype_name')),
    dns_rcode: toText(getField('rcode_name')),
    dns_answer: parseVector(getField('answers')),
  }),
  http: (getField) => ({
    type: 'http',
    http_method: toText(getField('method')),
    http_host: toText(getField('host')),
    http_uri: toText(getField('uri')),
    http_status: toNumber(getField('status_code')),
    http_user_agent: toText(getField('user_agent')),
  }),
  ssh: (getField) => ({
    type: 'ssh',
    ssh_client: toText(getField('client')),
    ssh_server: toText(getField('server')),
    ssh_auth: SSH_RESULTS.get(getField('auth_success')),
  }),
  notice: (getField) => ({ type: 'notice', notice: toText(getField('note')) }),
};

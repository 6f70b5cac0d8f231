import { canonicalizeAddress } from '../../shared/flows/addresses.ts';
import type { IngestCounters } from '../ingest-counters.ts';
import { type FieldGetter, readZeekPass } from '../logs/zeek-records.ts';
import type { Input, ReadOptions } from '../reader.ts';
import { parseHeadRecords } from '../text/json-records.ts';
import { TimeParser } from '../text/times.ts';
import { type AddressAssignment, completeLeasePeriod, createLeaseEnd, type ParsedAssignments } from './assignment.ts';
import { INFINITE_LEASE_US } from './lease-time.ts';

export function isZeekDhcpLog(input: Input): boolean {
  const isJsonLog = parseHeadRecords(input).some(
    (record) => 'ts' in record && ('msg_types' in record || 'assigned_ip' in record),
  );
  return isJsonLog || /^#fields.*\bassigned_(addr|ip)\b/m.test(input.head.toString());
}

function parseLease(fields: FieldGetter, timeParser: TimeParser): AddressAssignment | undefined {
  const getText = (name: string): string | null => String(fields(name) ?? '') || null;
  const time = timeParser.parse(getText('ts') ?? '');
  // Zeek also logs the address of an offer that was never accepted. Older logs hold only ACKs.
  const messages = (getText('msg_types') ?? 'ACK').split(',');
  const lastMessage = messages.findLast((message) => /^(ACK|RELEASE|DECLINE)$/.test(message));
  const assigned = getText('assigned_addr') ?? getText('assigned_ip');
  const address = canonicalizeAddress((lastMessage === 'ACK' ? assigned : (getText('client_addr') ?? assigned)) ?? '');
  if (!lastMessage || !address || address === '0.0.0.0' || Number.isNaN(time)) return undefined;
  if (lastMessage !== 'ACK') return { address, ...createLeaseEnd(time) };
  const durationUs = Math.round(Number(fields('lease_time')) * 1e6);
  const period =
    durationUs === INFINITE_LEASE_US
      ? { since: time, until: null }
      : completeLeasePeriod(time, durationUs > 0 ? time + durationUs : null);
  return { address, name: getText('host_name') ?? getText('client_fqdn'), user: null, mac: getText('mac'), ...period };
}

export async function readZeekLeases(
  input: Input,
  counters: IngestCounters,
  options: ReadOptions,
): Promise<ParsedAssignments> {
  const assignments: AddressAssignment[] = [];
  const timeParser: TimeParser = new TimeParser(options);
  const onRecord = (_: unknown, fields: FieldGetter, line: number): void => {
    const lease = parseLease(fields, timeParser);
    if (lease) assignments.push(lease);
    else counters.skip('grants no lease', line);
  };
  await Array.fromAsync(
    readZeekPass(input, { isConnPass: false, counters, readyBatches: [], onRecord, onDeferred: () => {} }, options),
  );
  return { kind: 'leases', assignments };
}

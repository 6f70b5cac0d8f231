// RFC 1035, section 4.1.
import { formatAddressBytes } from '../../../shared/flows/addresses.ts';
import type { FlowEvent } from '../../../shared/flows/events.ts';
import { readU16 } from '../../capture/bytes.ts';

const HEADER_BYTES = 12;
const RECORD_HEADER_BYTES = 10;
const MAX_NAME_BYTES = 255;
const MAX_LABEL_BYTES = 63;
const POINTER = 0xc0;
/** A name has at most 127 labels, each of which may follow a pointer. This also ends a pointer loop. */
const MAX_NAME_STEPS = 256;

/** From IANA's DNS parameters. Other types are written as in RFC 3597, section 5. */
// prettier-ignore
const TYPE_NAMES: Partial<Record<number, string>> = {
  1: 'A', 2: 'NS', 5: 'CNAME', 6: 'SOA', 10: 'NULL', 12: 'PTR', 13: 'HINFO', 15: 'MX', 16: 'TXT', 25: 'KEY',
  28: 'AAAA', 29: 'LOC', 33: 'SRV', 35: 'NAPTR', 38: 'A6', 39: 'DNAME', 43: 'DS', 44: 'SSHFP', 46: 'RRSIG', 47: 'NSEC',
  48: 'DNSKEY', 50: 'NSEC3', 52: 'TLSA', 64: 'SVCB', 65: 'HTTPS', 99: 'SPF', 249: 'TKEY', 250: 'TSIG', 251: 'IXFR',
  252: 'AXFR', 255: 'ANY', 257: 'CAA',
};
const RESPONSE_CODE_NAMES =
  'NOERROR FORMERR SERVFAIL NXDOMAIN NOTIMP REFUSED YXDOMAIN YXRRSET NXRRSET NOTAUTH NOTZONE'.split(' ');
/** The offset of the domain name in the data of the record types that have one. */
const NAME_OFFSETS: Partial<Record<string, number>> = { NS: 0, CNAME: 0, SOA: 0, PTR: 0, DNAME: 0, MX: 2, SRV: 6 };

export interface DnsMessage {
  id: number;
  isResponse: boolean;
  event: FlowEvent;
}

/** Returns the possibly compressed name at `start` and the offset after it, or null if it is malformed. */
function readName(message: Buffer, start: number): { name: string; end: number } | null {
  const labels: string[] = [];
  let end: number | undefined;
  let nameBytes = 1;
  for (let offset = start, step = 0; offset < message.length && step < MAX_NAME_STEPS; step++) {
    const length = message[offset];
    if (length === 0) return { name: labels.join('.').toLowerCase() || '.', end: end ?? offset + 1 };
    if (length >= POINTER && offset + 1 < message.length) {
      end ??= offset + 2;
      offset = readU16(message, offset) & 0x3fff;
    } else {
      if (length > MAX_LABEL_BYTES || (nameBytes += 1 + length) > MAX_NAME_BYTES) return null;
      labels.push(message.toString('latin1', offset + 1, (offset += 1 + length)));
    }
  }
  return null;
}

function formatType(type: number): string {
  return TYPE_NAMES[type] ?? `TYPE${type}`;
}

/** Returns the address, name or text in a record's data. For any other record, returns its type and size. */
function formatAnswer(message: Buffer, type: string, start: number, end: number): string {
  const length = end - start;
  if ((type === 'A' && length === 4) || (type === 'AAAA' && length === 16))
    return formatAddressBytes(message, start, length);
  if (type === 'TXT' || type === 'SPF') {
    const strings: string[] = [];
    for (let offset = start; offset < end; offset += 1 + message[offset])
      strings.push(message.toString('utf8', offset + 1, Math.min(end, offset + 1 + message[offset])));
    return strings.join('');
  }
  const nameOffset = NAME_OFFSETS[type] ?? length;
  return (nameOffset < length && readName(message, start + nameOffset)?.name) || `<${type}, ${length} bytes>`;
}

/** Reads the answer section, up to the first record that is malformed or truncated. */
function readAnswers(message: Buffer, start: number): string[] {
  const answers: string[] = [];
  for (let offset = start, remaining = readU16(message, 6); remaining > 0; remaining--) {
    const header = readName(message, offset)?.end;
    if (header === undefined) break;
    offset = header + RECORD_HEADER_BYTES + readU16(message, header + 8);
    if (offset > message.length) break;
    const answer = formatAnswer(message, formatType(readU16(message, header)), header + RECORD_HEADER_BYTES, offset);
    if (answer) answers.push(answer);
  }
  return answers;
}

/** Returns null unless `message` has exactly one question (RFC 9619), and that is complete. */
export function parseDnsMessage(message: Buffer): DnsMessage | null {
  const question = readU16(message, 4) === 1 ? readName(message, HEADER_BYTES) : null;
  if (!question || question.end + 4 > message.length) return null;
  const isResponse = message[2] >= 0x80;
  const event: FlowEvent = {
    type: 'dns',
    dns_query: question.name,
    dns_type: formatType(readU16(message, question.end)),
  };
  if (isResponse) {
    const code = message[3] & 0x0f;
    event.dns_rcode = RESPONSE_CODE_NAMES[code] ?? `RCODE${code}`;
    event.dns_answer = readAnswers(message, question.end + 4);
  }
  return { id: readU16(message, 0), isResponse, event };
}

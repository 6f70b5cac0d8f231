// Element ids from IANA's registry of IPFIX information elements.
import { formatAddressBytes } from '../../shared/flows/addresses.ts';
import { createEmptyBatch, createTextColumn, type FlowBatch } from '../../shared/flows/batch.ts';
import { isIcmp } from '../../shared/flows/icmp.ts';
import { PROTOCOLS_WITH_PORTS } from '../../shared/flows/protocols.ts';
import { MAX_TIMESTAMP_US } from '../limits.ts';
import { COUNTER_FLAGS } from '../pairing/counters.ts';
import { type FieldReader, REVERSE_ELEMENT_OFFSET } from './templates.ts';

// prettier-ignore
export const ELEMENT = {
  octets: 1, packets: 2, protocol: 4, tcpFlags: 6, sourcePort: 7, sourceIpv4: 8, destinationPort: 11, destinationIpv4: 12,
  endUptime: 21, startUptime: 22, outOctets: 23, outPackets: 24, sourceIpv6: 27, destinationIpv6: 28, icmpTypeCode: 32,
  samplingInterval: 34, samplerInterval: 50, totalOctets: 85, totalPackets: 86, icmp6TypeCode: 139,
  startSeconds: 150, startMilliseconds: 152, startMicroseconds: 154, startNanoseconds: 156, startDeltaMicroseconds: 158,
  bootMilliseconds: 160, durationMilliseconds: 161, durationMicroseconds: 162,
  icmpType: 176, icmpCode: 177, icmp6Type: 178, icmp6Code: 179,
  initiatorOctets: 231, responderOctets: 232, firewallEvent: 233, initiatorPackets: 298, responderPackets: 299, samplingPacketSpace: 306,
  observationMilliseconds: 323, frameOctets: 352,
} as const;

const NTP_EPOCH_SECONDS = 2_208_988_800;
const DAY_US = 86_400e6;
/** The value of `firewallEvent` for a teardown. */
const FLOW_DELETED = 2;

/** The header fields of the message that contains a record. Times are in microseconds. */
export interface MessageContext {
  sensor: string;
  version: number;
  exportTime: number;
  /** Milliseconds since the exporter booted, at export time. NaN until an IPFIX exporter reports its boot time. */
  uptime: number;
  /** Microseconds to add to the exporter's times. 0 unless its clock is unset. */
  clockOffset: number;
}

/**
 * Returns the flow's start time, or its end time if `end` is 1: each end element's id is its start element's id + 1.
 */
function readFlowTime(record: FieldReader, end: 0 | 1, message: MessageContext): number | undefined {
  for (const ntpElement of [ELEMENT.startNanoseconds + end, ELEMENT.startMicroseconds + end]) {
    if (record.getLength(ntpElement) !== 8) continue;
    const [seconds, fraction] = [0, 4].map((byteOffset) =>
      record.data.readUInt32BE(record.getOffset(ntpElement) + byteOffset),
    );
    return ((seconds - NTP_EPOCH_SECONDS) >>> 0) * 1e6 + Math.round((fraction / 2 ** 32) * 1e6);
  }
  const milliseconds = record.readNumber(ELEMENT.startMilliseconds + end);
  if (milliseconds !== undefined) return milliseconds * 1000;
  const deltaUs = record.readNumber(ELEMENT.startDeltaMicroseconds + end);
  if (deltaUs !== undefined) return message.exportTime - deltaUs;
  const seconds = record.readNumber(ELEMENT.startSeconds + end);
  if (seconds !== undefined) return seconds * 1e6;
  const uptime = record.readNumber(end ? ELEMENT.endUptime : ELEMENT.startUptime);
  if (uptime === undefined) return undefined;
  const bootMs = record.readNumber(ELEMENT.bootMilliseconds);
  let exportUptime = bootMs === undefined ? message.uptime : message.exportTime / 1000 - bootMs;
  // Without a boot time, assume that the flow ended at export time.
  if (Number.isNaN(exportUptime)) exportUptime = record.readNumber(ELEMENT.endUptime) ?? uptime;
  // Uptime wraps every 49 days.
  return message.exportTime - ((exportUptime - uptime) | 0) * 1000;
}

function readStartAndDuration(record: FieldReader, message: MessageContext): [start: number, duration: number] {
  const start = readFlowTime(record, 0, message);
  const end = readFlowTime(record, 1, message);
  const declaredDuration =
    record.readNumber(ELEMENT.durationMicroseconds) ?? (record.readNumber(ELEMENT.durationMilliseconds) ?? NaN) * 1000;
  const observationMs = record.readNumber(ELEMENT.observationMilliseconds);
  const endTime = end ?? (observationMs === undefined ? undefined : observationMs * 1000);
  const startTime = start ?? (endTime ?? message.exportTime) - (declaredDuration || 0);
  // A record may hold correct absolute times under a header whose export time is wrong.
  const corrected = startTime < message.exportTime + DAY_US ? startTime + message.clockOffset : startTime;
  if (corrected < 0 || corrected > MAX_TIMESTAMP_US) return [NaN, NaN];
  return [corrected, start === undefined || endTime === undefined ? declaredDuration : Math.max(0, endTime - start)];
}

function readAddress(record: FieldReader, ipv4Element: number, ipv6Element: number): string | null {
  // Some templates have both address families, with the unused one set to zero.
  if (
    record.getLength(ipv4Element) === 4 &&
    (record.readNumber(ipv4Element) !== 0 || record.getLength(ipv6Element) !== 16)
  ) {
    return formatAddressBytes(record.data, record.getOffset(ipv4Element), 4);
  }
  if (record.getLength(ipv6Element) !== 16) return null;
  const address = formatAddressBytes(record.data, record.getOffset(ipv6Element), 16);
  return address === '::' && record.getLength(ipv4Element) === 4 ? '0.0.0.0' : address;
}

/** Returns ICMP type * 256 + code. Exporters without an ICMP element put it in the destination port. */
function readIcmpTypeCode(record: FieldReader): number {
  const type = record.readNumber(ELEMENT.icmpType) || record.readNumber(ELEMENT.icmp6Type);
  const code = record.readNumber(ELEMENT.icmpCode) || record.readNumber(ELEMENT.icmp6Code) || 0;
  if (type) return type * 256 + code;
  const elements = [ELEMENT.icmpTypeCode, ELEMENT.icmp6TypeCode, ELEMENT.destinationPort, ELEMENT.icmpType];
  const values = elements.map((element) => record.readNumber(element)).filter((value) => value !== undefined);
  return values.length > 0 ? Math.max(...values) : NaN;
}

type Counts = [packets: number, bytes: number, reversePackets: number, reverseBytes: number, basis: string | null];

function readCounts(record: FieldReader, version: number): Counts {
  const readDeltaOrTotal = (element: number, totalElement: number, direction = 0): number | undefined =>
    record.readNumber(element + direction) ?? record.readNumber(totalElement + direction);
  const packets = readDeltaOrTotal(ELEMENT.packets, ELEMENT.totalPackets);
  const octets = readDeltaOrTotal(ELEMENT.octets, ELEMENT.totalOctets);
  const outPackets = record.readNumber(ELEMENT.outPackets);
  const outOctets = record.readNumber(ELEMENT.outOctets);
  const sentPackets = packets ?? record.readNumber(ELEMENT.initiatorPackets) ?? outPackets ?? NaN;
  // In v9, probes use the "out" counters for the reverse direction, while routers repeat the same packets at egress.
  const isOutReverse = version === 9 && octets !== undefined && (outOctets !== octets || outPackets !== packets);
  const reversePackets =
    readDeltaOrTotal(ELEMENT.packets, ELEMENT.totalPackets, REVERSE_ELEMENT_OFFSET) ??
    record.readNumber(ELEMENT.responderPackets);
  const receivedPackets = reversePackets ?? (isOutReverse ? outPackets : 0) ?? 0;
  if ((octets ?? outOctets) !== undefined) {
    const reverseBytes =
      readDeltaOrTotal(ELEMENT.octets, ELEMENT.totalOctets, REVERSE_ELEMENT_OFFSET) ?? (isOutReverse ? outOctets : 0);
    return [sentPackets, octets ?? outOctets ?? NaN, receivedPackets, reverseBytes ?? 0, 'ip'];
  }
  const payloadOctets = record.readNumber(ELEMENT.initiatorOctets);
  if (payloadOctets !== undefined)
    return [sentPackets, payloadOctets, receivedPackets, record.readNumber(ELEMENT.responderOctets) ?? 0, 'payload'];
  const frameOctets = record.readNumber(ELEMENT.frameOctets);
  return [sentPackets, frameOctets ?? NaN, receivedPackets, 0, frameOctets === undefined ? null : 'frame'];
}

/** The record's `COUNTER_FLAGS`, or NaN if it holds plain deltas. */
function getCounterFlags(record: FieldReader): number {
  const hasElement = (element: number): boolean => record.getLength(element) > 0;
  const { cumulativePackets, cumulativeBytes, final } = COUNTER_FLAGS;
  const event = record.readNumber(ELEMENT.firewallEvent);
  const flags =
    (hasElement(ELEMENT.totalPackets) && !hasElement(ELEMENT.packets) ? cumulativePackets : 0) |
    (hasElement(ELEMENT.totalOctets) && !hasElement(ELEMENT.octets) ? cumulativeBytes : 0);
  // Cisco ASA sends deltas in flow updates, and the whole flow's totals in the same elements at teardown.
  const isAsaEvent = event !== undefined && !hasElement(ELEMENT.octets) && !hasElement(ELEMENT.outOctets);
  if (isAsaEvent) return event === FLOW_DELETED ? cumulativePackets | cumulativeBytes | final : flags;
  return flags || NaN;
}

/** The start time as encoded, which is equal in all records of one exporter flow. A decoded one varies by rounding. */
function getCounterKey(record: FieldReader): number {
  return (
    record.readNumber(ELEMENT.startNanoseconds) ??
    record.readNumber(ELEMENT.startMicroseconds) ??
    record.readNumber(ELEMENT.startMilliseconds) ??
    record.readNumber(ELEMENT.startSeconds) ??
    record.readNumber(ELEMENT.startUptime) ??
    NaN
  );
}

// prettier-ignore
const NUMBER_COLUMNS = [
  'start', 'duration', 'src_packets', 'src_bytes', 'dst_packets', 'dst_bytes', 'proto', 'src_port', 'dst_port',
  'icmp_type', 'icmp_code', 'tcp_flags', 'record_number', 'counter_flags', 'counter_key',
];
const TEXT_COLUMNS = ['src_ip', 'dst_ip', 'sensor', 'byte_basis'];

/** Accumulates flow records into batches for pairing. */
export class FlowRecordBuilder {
  /** Row-major, in the order of NUMBER_COLUMNS and TEXT_COLUMNS. */
  #numbers: number[] = [];
  #texts: (string | null)[] = [];
  #lastRecordNumber = 0;

  get recordCount(): number {
    return this.#texts.length / TEXT_COLUMNS.length;
  }

  /** Returns false, and adds nothing, if the record lacks the source or destination address. */
  addRecord(record: FieldReader, message: MessageContext): boolean {
    const source = readAddress(record, ELEMENT.sourceIpv4, ELEMENT.sourceIpv6);
    const destination = readAddress(record, ELEMENT.destinationIpv4, ELEMENT.destinationIpv6);
    if (source === null || destination === null) return false;
    const proto = record.readNumber(ELEMENT.protocol) ?? NaN;
    const hasPorts = Number.isNaN(proto) || PROTOCOLS_WITH_PORTS.has(proto);
    const readPort = (element: number): number => (hasPorts ? (record.readNumber(element) ?? NaN) : NaN);
    const icmp = isIcmp(proto) ? readIcmpTypeCode(record) : NaN;
    const [start, duration] = readStartAndDuration(record, message);
    const [packets, bytes, reversePackets, reverseBytes, basis] = readCounts(record, message.version);
    this.#numbers.push(start, duration, packets, bytes, reversePackets, reverseBytes);
    this.#numbers.push(
      proto,
      readPort(ELEMENT.sourcePort),
      readPort(ELEMENT.destinationPort),
      Math.floor(icmp / 256),
      icmp % 256,
    );
    this.#numbers.push(record.readNumber(ELEMENT.tcpFlags) ?? NaN, ++this.#lastRecordNumber);
    const counterFlags = getCounterFlags(record);
    this.#numbers.push(counterFlags, Number.isNaN(counterFlags) ? NaN : getCounterKey(record));
    this.#texts.push(source, destination, message.sensor, basis);
    return true;
  }

  takeBatch(): FlowBatch {
    const batch = createEmptyBatch(this.recordCount);
    NUMBER_COLUMNS.forEach((name, columnIndex) => {
      const column = (batch.numbers[name] = new Float64Array(batch.length));
      for (let row = 0; row < column.length; row++)
        column[row] = this.#numbers[row * NUMBER_COLUMNS.length + columnIndex];
    });
    TEXT_COLUMNS.forEach((name, columnIndex) => {
      batch.texts[name] = createTextColumn(
        this.#texts.filter((_, index) => index % TEXT_COLUMNS.length === columnIndex),
      );
    });
    this.#numbers = [];
    this.#texts = [];
    return batch;
  }
}

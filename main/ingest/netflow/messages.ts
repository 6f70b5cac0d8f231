// The framing of NetFlow v5, NetFlow v9 (RFC 3954) and IPFIX (RFC 7011) messages.
import type { IngestStats } from '../../shared/flows/ingest-stats.ts';
import { readU16 } from '../capture/bytes.ts';
import type { Packet } from '../capture/packet.ts';
import { FIRST_TEMPLATE_ID, V5_TEMPLATE } from './templates.ts';

export const V5 = 5;
export const V9 = 9;
export const IPFIX = 10;
const HEADER_BYTES: Partial<Record<number, number>> = { [V5]: 24, [V9]: 20, [IPFIX]: 16 };
const SET_HEADER_BYTES = 4;
/** The `app` of a captured flow that carries export messages. */
export const EXPORT_APP = 'netflow';
const VISIBILITY_NOTE =
  'Flow records show ends, times and totals, but no handshakes or packet sizes. Tunnels are found only by relay lists, ports and the shape of their flows, so no alerts does not mean no tunnels.';

interface RecordSet {
  id: number;
  body: Buffer;
}

export interface ExportMessage {
  version: number;
  /** Microseconds since the Unix epoch. */
  exportTime: number;
  /** Milliseconds since the exporter booted; NaN for IPFIX, whose header has no uptime. */
  uptime: number;
  /** The source id (v9) or observation domain id (IPFIX), which scopes templates. */
  domain: number;
  /** The packet sampling interval; 0 if the header has none. */
  samplingInterval: number;
  sets: RecordSet[];
}

export function describeExportFormat(versions: Set<number>): Pick<IngestStats, 'format' | 'unit' | 'visibilityNote'> {
  const names = [...versions].map((version) => (version === IPFIX ? 'IPFIX' : `NetFlow v${version}`));
  return { format: names.join(' and ') || 'NetFlow', unit: 'rows', visibilityNote: VISIBILITY_NOTE };
}

export function getTemplateSetIds(version: number): [flows: number, options: number] {
  return version === IPFIX ? [2, 3] : [0, 1];
}

function parseSets(data: Buffer, offset: number, version: number): RecordSet[] | null {
  const sets: RecordSet[] = [];
  for (let length; offset + SET_HEADER_BYTES <= data.length; offset += length) {
    const id = readU16(data, offset);
    length = readU16(data, offset + 2);
    // Some exporters fill the datagram with zeros.
    if (id === 0 && length === 0 && sets.length > 0) break;
    const isKnown = id >= FIRST_TEMPLATE_ID || getTemplateSetIds(version).includes(id);
    if (!isKnown || length < SET_HEADER_BYTES || offset + length > data.length) return null;
    sets.push({ id, body: data.subarray(offset + SET_HEADER_BYTES, offset + length) });
  }
  return sets;
}

/** Returns null unless all length fields are consistent, which rejects other UDP traffic. */
export function parseExportMessage(data: Buffer): ExportMessage | null {
  const version = readU16(data, 0);
  const headerBytes = HEADER_BYTES[version];
  if (!headerBytes || data.length < headerBytes) return null;
  const readWord = (offset: number): number => data.readUInt32BE(offset);
  if (version === V5) {
    const body = data.subarray(headerBytes);
    if (body.length !== readU16(data, 2) * V5_TEMPLATE.minRecordBytes) return null;
    const exportTime = readWord(8) * 1e6 + Math.floor(readWord(12) / 1000);
    return {
      version,
      exportTime,
      uptime: readWord(4),
      domain: 0,
      samplingInterval: readU16(data, 22) & 0x3fff,
      sets: [{ id: 0, body }],
    };
  }
  const sets = version === IPFIX && readU16(data, 2) !== data.length ? null : parseSets(data, headerBytes, version);
  if (!sets) return null;
  return version === V9
    ? { version, exportTime: readWord(8) * 1e6, uptime: readWord(4), domain: readWord(16), samplingInterval: 0, sets }
    : { version, exportTime: readWord(4) * 1e6, uptime: NaN, domain: readWord(12), samplingInterval: 0, sets };
}

type Payload = Pick<Packet, 'data' | 'offset' | 'capturedLength'>;

export function hasExportVersion({ data, offset, capturedLength }: Payload): boolean {
  return capturedLength >= 2 && data[offset] === 0 && HEADER_BYTES[data[offset + 1]] !== undefined;
}

/** True if a UDP payload is a well-formed export message that is not empty. */
export function isExportMessage(payload: Payload): boolean {
  if (!hasExportVersion(payload)) return false;
  const { data, offset, capturedLength } = payload;
  return (
    parseExportMessage(data.subarray(offset, offset + capturedLength))?.sets.some(({ body }) => body.length > 0) ??
    false
  );
}

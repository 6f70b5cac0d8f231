import { IDENTITY_COLUMNS, OBSERVED_COLUMNS } from '../../shared/flows/columns.ts';

/** The size of each unit in microseconds or bytes. */
export const UNIT_SCALES = { s: 1e6, ms: 1e3, us: 1, ns: 1e-3, bytes: 1, bits: 1 / 8, kB: 1e3, KiB: 1024, MB: 1e6 };
export type MappedUnit = keyof typeof UNIT_SCALES;

const UNITS_BY_BASE_UNIT: Partial<Record<string, MappedUnit[]>> = {
  us: ['s', 'ms', 'us', 'ns'],
  bytes: ['bytes', 'bits', 'kB', 'KiB', 'MB'],
};

const COLUMNS = { ...IDENTITY_COLUMNS, ...OBSERVED_COLUMNS, end: { title: 'End' } };

// prettier-ignore
const FIELDS = [
  'start', 'end', 'duration', 'src_ip', 'src_port', 'dst_ip', 'dst_port', 'proto', 'packets', 'bytes', 'src_packets',
  'dst_packets', 'src_bytes', 'dst_bytes', 'app', 'server_name', 'ja3', 'ja4', 'cert_subject', 'cert_issuer',
  'sensor_alert', 'sensor', 'record_id',
] as const;
export type MappedField = (typeof FIELDS)[number];

/** The fields that a column can be mapped to. A time needs no unit: its format or magnitude determines it. */
export const MAPPED_FIELDS = Object.fromEntries(
  FIELDS.map((field) => {
    const { title, unit = '' }: { title: string; unit?: string } = COLUMNS[field];
    return [field, { title, units: UNITS_BY_BASE_UNIT[unit] ?? [] }];
  }),
) as Record<MappedField, { title: string; units: MappedUnit[] }>;

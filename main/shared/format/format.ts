import { PROTOCOL_NAMES } from '../flows/protocols.ts';

const MISSING = '–';
const INTEGER_FORMAT = new Intl.NumberFormat('en-US');
const SHORT_FORMAT = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3 });
const COMPACT_FORMAT = new Intl.NumberFormat('en-US', { notation: 'compact', maximumFractionDigits: 1 });

/** Times and durations are in microseconds throughout. */
export const SECOND = 1e6;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

type Units = [name: string, size: number][];
const BYTE_UNITS: Units = [
  ['B', 1],
  ['kB', 1e3],
  ['MB', 1e6],
  ['GB', 1e9],
  ['TB', 1e12],
];
const TIME_UNITS: Units = [
  ['ms', 1e3],
  ['s', SECOND],
  ['min', MINUTE],
  ['h', HOUR],
  ['d', DAY],
];
const TITLES = new Map([
  ['p2p', 'P2P'],
  ['voip', 'VoIP'],
]);

function formatWithUnit(value: number | null | undefined, units: Units): string {
  if (value == null) return MISSING;
  // What would round to 1,000 kB is 1 MB.
  const [name, size] = units.findLast((unit) => value >= unit[1] * 0.9995) ?? units[0];
  return `${SHORT_FORMAT.format(value / size)} ${name}`;
}

export function formatCount(count: number | null | undefined): string {
  return count == null ? MISSING : INTEGER_FORMAT.format(count);
}

/** `12.3K`, for axes and badges. */
export function formatCompact(count: number): string {
  return COMPACT_FORMAT.format(count);
}

/** `1 flow`, `5,000 flows`. */
export function pluralize(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function formatBytes(bytes: number | null | undefined): string {
  return formatWithUnit(bytes, BYTE_UNITS);
}

export function formatDuration(microseconds: number | null | undefined): string {
  return formatWithUnit(microseconds, TIME_UNITS);
}

export function formatEndpoint(address: string | null, port: number | null): string {
  if (address === null) return port === null ? MISSING : `port ${port}`;
  if (port === null) return address;
  return address.includes(':') ? `[${address}]:${port}` : `${address}:${port}`;
}

export function formatProtocol(proto: number | null): string {
  return proto === null ? MISSING : (PROTOCOL_NAMES.get(proto) ?? `IP ${proto}`);
}

/** `file-transfer` as `File transfer`. */
export function toTitle(word: string): string {
  return TITLES.get(word) ?? word.charAt(0).toUpperCase() + word.slice(1).replaceAll('-', ' ');
}

export function formatPercent(fraction: number, decimals = 0): string {
  return `${(100 * fraction).toFixed(decimals)}%`;
}

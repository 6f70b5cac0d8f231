import { DAY, HOUR, MINUTE } from '../../shared/format/format.ts';
import { parseNumber } from '../tables/numbers.ts';

const SECOND_US = 1e6;
const UNITS: [pattern: string, micros: number][] = [
  ['s|secs?|seconds?', SECOND_US],
  ['m|mins?|minutes?', MINUTE],
  ['h|hrs?|hours?', HOUR],
  ['d|days?', DAY],
  ['w|weeks?', 7 * DAY],
];
const UNIT_PATTERN = UNITS.map(([pattern]) => pattern).join('|');

/** Matches a header key such as `leasetime` or `leasedurationhours`, and captures its unit. */
export const LEASE_TIME_HEADER: RegExp = new RegExp(
  `^(?:lease(?:time|duration|length|period)|lease(?=[a-z])|validlifetime|duration)(?:in)?(${UNIT_PATTERN})?$`,
);

/** The lease time that DHCP reserves for infinity (RFC 2131, section 3.3). */
export const INFINITE_LEASE_US: number = 0xffff_ffff * SECOND_US;
export const UNLIMITED: RegExp = /^(never|infinite|infinity|unlimited|forever)$/i;
/** `08:00:00`, or with days before it as .NET and Python print them. */
const CLOCK_FORM = /^(?:(\d+)(?:\.| days?, ))?(\d+):(\d\d)(?::(\d\d))?$/;
const AMOUNT_WITH_UNIT = /(\d[\d.,' ]*?)\s*([a-z]+)[\s,]*/gy;
const ONE_DIGIT_GROUP = /^[1-9]\d{0,2}[.,]\d{3}$/;

function getUnitMicros(name: string): number {
  return UNITS.find(([pattern]) => new RegExp(`^(${pattern})$`).test(name))?.[1] ?? NaN;
}

/**
 * Returns a parser of one column's lease times, to microseconds: Infinity for no limit, and NaN for unreadable text.
 * DHCP counts whole seconds, so `86.400` has a thousands separator. `600.000` is read as the column's other cells are.
 */
export function createLeaseTimeParser(headerKey: string, cells: string[]): (text: string) => number {
  const defaultUnit = getUnitMicros(LEASE_TIME_HEADER.exec(headerKey)?.[1] ?? 's');
  const hasGroups = cells.some((cell) => ONE_DIGIT_GROUP.test(cell) && !cell.endsWith('000'));
  const hasDecimals = cells.some((cell) => /^\d{4,}[.,]\d+$/.test(cell));

  function parseAmount(text: string, unit: number): number {
    if (!ONE_DIGIT_GROUP.test(text)) return (parseNumber(text) ?? NaN) * unit;
    if (unit !== SECOND_US || hasGroups === hasDecimals)
      return unit === SECOND_US && !text.endsWith('000') ? Number(text.replace(/\D/, '')) * unit : NaN;
    return Number(text.replace(/\D/, hasGroups ? '' : '.')) * unit;
  }

  return (cell) => {
    const text = cell.toLowerCase();
    if (UNLIMITED.test(text)) return Infinity;
    const [clock, days = 0, hours, minutes, seconds = 0] = CLOCK_FORM.exec(text) ?? [];
    if (clock)
      return Number(days) * DAY + Number(hours) * HOUR + Number(minutes) * MINUTE + Number(seconds) * SECOND_US;
    const parts = [...text.matchAll(AMOUNT_WITH_UNIT)];
    if (parts.map(([part]) => part).join('') !== text) return Math.round(parseAmount(text, defaultUnit));
    return Math.round(parts.reduce((sum, [, amount, unit]) => sum + parseAmount(amount, getUnitMicros(unit)), 0));
  };
}

import { parseIsoTime, toMicros, toZonedDateTime } from '../format/time.ts';
import { parseQuantity } from './quantities.ts';

export interface TimeContext {
  /** Epoch microseconds. */
  now: number;
  /** The IANA zone for times without an offset. */
  timeZone: string;
}

/** A time as typed covers a span: `2024-03-09` is that whole day. `to` is not included. */
export interface TimeSpan {
  from: number;
  to: number;
}

const RELATIVE = /^(?:now)?(?:([+-])([\d.]+[a-z]+))?$/;
const ABSOLUTE =
  /^(\d{4})[-/](\d\d?)[-/](\d\d?)(?:[t\s]+(\d\d?):(\d\d)(?::(\d\d)(?:\.(\d{1,6})\d*)?)?\s*(z|utc|[+-]\d\d(?::?\d\d)?)?)?$/;

/** Reads `2024-03-09`, `2024-03-09T14:05:00.25+01:00`, `today`, `now` or `-15m`. Null for anything else. */
export function parseTime(
  input: string,
  { now, timeZone }: TimeContext,
): (TimeSpan & { isRelative?: true; isWholeDay?: true }) | null {
  const text = input.trim().toLowerCase();
  if (text === 'today' || text === 'yesterday') {
    const today = toZonedDateTime(now, timeZone).toPlainDate();
    return getDaySpan(text === 'today' ? today : today.subtract({ days: 1 }), timeZone);
  }
  const [relative, sign, amount] = RELATIVE.exec(text) ?? [];
  if (relative) {
    const instant = sign ? Math.round(now + Number(`${sign}1`) * parseQuantity(amount, 'us')) : now;
    return Number.isSafeInteger(instant) ? { from: instant, to: instant + 1, isRelative: true } : null;
  }
  const [absolute, year, month, date, hour = '', minute = '', second = '', fraction = '', offset] =
    ABSOLUTE.exec(text) ?? [];
  if (!absolute) return null;
  const padTwoDigits = (part: string): string => part.padStart(2, '0');
  const localTime = `${year}-${padTwoDigits(month)}-${padTwoDigits(date)}T${padTwoDigits(hour)}:${padTwoDigits(minute)}:${padTwoDigits(second)}`;
  const secondStart = parseIsoTime(localTime + (offset === 'utc' ? 'z' : (offset ?? '')), timeZone);
  if (!hour && !Number.isNaN(secondStart)) return getDaySpan(Temporal.PlainDate.from(localTime), timeZone);
  const from = secondStart + Number(fraction.padEnd(6, '0'));
  return Number.isNaN(from) ? null : { from, to: from + (second ? 10 ** (6 - fraction.length) : 60e6) };
}

function getDaySpan(date: Temporal.PlainDate, timeZone: string): TimeSpan & { isWholeDay: true } {
  const from = toMicros(date.toZonedDateTime(timeZone));
  return { from, to: toMicros(date.add({ days: 1 }).toZonedDateTime(timeZone)), isWholeDay: true };
}

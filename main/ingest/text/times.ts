import { LRUCache } from 'lru-cache';
import { DAY_MS, isTimeZone, toZonedDateTime } from '../../shared/format/time.ts';
import type { ReadOptions } from '../reader.ts';

export type DateOrder = NonNullable<ReadOptions['dateOrder']>;

const TIME_OF_DAY_PATTERN = String.raw`(?:(?:T|[\s,_.]\s*)(\d\d?):(\d\d)(?::(\d\d)(?:[.,:](\d+))?)?\s*(?:([ap])\.?\s?m\.?)?\s*(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?)?$`;
const createDateTimePattern = (date: string): RegExp => new RegExp(`^${date}${TIME_OF_DAY_PATTERN}`, 'i');
const YEAR_FIRST = createDateTimePattern(String.raw`(\d{4})[-/.](\d\d?)[-/.](\d\d?)`);
const YEAR_LAST = createDateTimePattern(String.raw`(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)`);
const DAY_THEN_MONTH_NAME = createDateTimePattern(String.raw`(\d\d?)[-\s]([a-z]{3,9})\.?[-\s](\d{4}|\d\d)`);
const MONTH_NAME_THEN_DAY = createDateTimePattern(String.raw`([a-z]{3,9})\.?\s+(\d\d?),?\s+(\d{4})`);
/** Argus's `%m/%d.%T`. */
const NO_YEAR = createDateTimePattern(String.raw`()(\d\d)/(\d\d)(?=\.)`);
const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];

/** The offset of the seconds in `2024-01-09 11:48:43`. */
const SECONDS_OFFSET = 17;
const [ZERO, COLON] = Buffer.from('0:');
const QUARTER_HOUR_MS = 900_000;
/** Spreadsheets count days from 30 December 1899. */
const EPOCH_SERIAL_DAY = 25_569;

const parseMonthName = (name: string): number => MONTHS.indexOf(name.slice(0, 3).toLowerCase()) + 1;
const parseYear = (year: string): number => Number(year) + (year.length > 2 ? 0 : year < '70' ? 2000 : 1900);

/**
 * Converts epoch seconds, milliseconds, microseconds or nanoseconds. For times since 1973, the magnitude determines the
 * unit.
 */
export function toEpochMicros(value: number): number {
  if (!(value >= 0 && value < 1e19)) return NaN;
  return Math.round(value < 1e11 ? value * 1e6 : value < 1e14 ? value * 1e3 : value < 1e17 ? value : value / 1e3);
}

/** Parses `+01:00`, `-0330`, `+01` or `Z`. */
function parseOffsetMs(zone: string): number {
  const digits = zone.replace(/\D/g, '').padEnd(4, '0');
  return (zone[0] === '-' ? -60_000 : 60_000) * (Number(digits.slice(0, 2)) * 60 + Number(digits.slice(2)));
}

/** Parses the times of one file, in any supported format, to epoch microseconds. */
export class TimeParser {
  /** Set once a time without a zone has been parsed. */
  assumedZone: string | undefined;
  /** Set once a time was rejected for having no year. */
  lacksYear = false;
  #dateOrder: DateOrder | undefined;
  readonly #options: ReadOptions;
  readonly #minuteStarts = new LRUCache<string, number>({ maxSize: 1 << 16, sizeCalculation: () => 1 });
  #lastMinute = { prefix: ':', zone: '', start: NaN };
  readonly #zoneOffsets = new Map<number, number>();

  constructor(options: ReadOptions) {
    this.#options = options;
    this.#dateOrder = options.dateOrder;
    if (options.timeZone && !isTimeZone(options.timeZone))
      throw new Error(`"${options.timeZone}" is not a time zone; give one such as UTC or America/Halifax`);
  }

  /**
   * Infers whether the day or the month comes first, from the unambiguous dates or else from `defaultOrder`. Returns
   * the index of a date that remains ambiguous, or -1.
   */
  inferDateOrder(texts: string[], defaultOrder?: DateOrder): number {
    if (this.#dateOrder) return -1;
    const votes = { 'day-first': 0, 'month-first': 0 };
    let ambiguousIndex = -1;
    texts.forEach((text, index) => {
      const [, first, second] = YEAR_LAST.exec(text) ?? [];
      if (first === undefined || +first === +second) return;
      if (+first > 12) votes['day-first']++;
      else if (+second > 12) votes['month-first']++;
      else if (ambiguousIndex < 0) ambiguousIndex = index;
    });
    if (votes['day-first'] !== votes['month-first']) {
      this.#dateOrder = votes['day-first'] > votes['month-first'] ? 'day-first' : 'month-first';
    } else if (ambiguousIndex >= 0) this.#dateOrder = defaultOrder;
    return this.#dateOrder ? -1 : ambiguousIndex;
  }

  /** Returns NaN if `text` is not a time. */
  parse(text: string): number {
    const fastResult = this.#parseWithMinuteCache(text);
    if (!Number.isNaN(fastResult)) return fastResult;
    let parts = YEAR_FIRST.exec(text);
    if (parts) return this.#composeTime(+parts[1], +parts[2], +parts[3], parts);
    if (/^\d+([.,]\d+)?(e\+?\d+)?$/i.test(text)) return this.#parseNumericTime(Number(text.replace(',', '.')));
    if ((parts = YEAR_LAST.exec(text))) {
      if (!this.#dateOrder && +parts[1] !== +parts[2]) return NaN;
      const [day, month] = this.#dateOrder === 'month-first' ? [parts[2], parts[1]] : [parts[1], parts[2]];
      return this.#composeTime(parseYear(parts[3]), +month, +day, parts);
    }
    if ((parts = DAY_THEN_MONTH_NAME.exec(text))) {
      return this.#composeTime(parseYear(parts[3]), parseMonthName(parts[2]), +parts[1], parts);
    }
    if ((parts = MONTH_NAME_THEN_DAY.exec(text)))
      return this.#composeTime(+parts[3], parseMonthName(parts[1]), +parts[2], parts);
    if (!(parts = NO_YEAR.exec(text))) return NaN;
    this.lacksYear = this.#options.year === undefined;
    return this.#composeTime(this.#options.year ?? NaN, +parts[2], +parts[3], parts);
  }

  /** Fast path: consecutive times in a log usually differ only in their seconds. Returns NaN if it does not apply. */
  #parseWithMinuteCache(text: string): number {
    if (text.charCodeAt(SECONDS_OFFSET - 1) !== COLON) return NaN;
    let micros = 0;
    let offset = SECONDS_OFFSET;
    for (let digitValue = 1e7; offset < text.length; offset++) {
      const digit = text.charCodeAt(offset) - ZERO;
      if (offset === SECONDS_OFFSET + 2 ? text[offset] !== '.' : digit >>> 0 > 9) break;
      if (offset === SECONDS_OFFSET + 2) continue;
      micros += Math.floor(digitValue) * digit;
      digitValue /= 10;
    }
    if (offset < SECONDS_OFFSET + 2 || micros >= 61e6) return NaN;
    const lastMinute = this.#lastMinute;
    if (
      text.length - offset === lastMinute.zone.length &&
      text.startsWith(lastMinute.prefix) &&
      text.endsWith(lastMinute.zone)
    )
      return lastMinute.start + micros;
    const prefix = text.slice(0, SECONDS_OFFSET);
    const zone = text.slice(offset);
    const minute = `${prefix}00${zone}`;
    let start = this.#minuteStarts.get(minute);
    if (start === undefined) {
      const parts = YEAR_FIRST.exec(minute);
      this.#minuteStarts.set(minute, (start = parts ? this.#composeTime(+parts[1], +parts[2], +parts[3], parts) : NaN));
    }
    this.#lastMinute = { prefix, zone, start };
    return start + micros;
  }

  #parseNumericTime(value: number): number {
    const isSerialDate = value > EPOCH_SERIAL_DAY + 7000 && value < EPOCH_SERIAL_DAY + 40_000;
    return isSerialDate
      ? this.#toEpochMs(Math.round((value - EPOCH_SERIAL_DAY) * DAY_MS)) * 1000
      : toEpochMicros(value);
  }

  #composeTime(year: number, month: number, day: number, parts: RegExpExecArray): number {
    const hour = +(parts[4] ?? 0);
    const minute = +(parts[5] ?? 0);
    const second = +(parts[6] ?? 0);
    const midnight = Date.UTC(year, month - 1, day);
    const isInvalidDay = month < 1 || month > 12 || day < 1 || (day > 28 && midnight >= Date.UTC(year, month, 1));
    if (Number.isNaN(midnight) || year < 1900 || isInvalidDay || hour > 23 || minute > 59 || second > 60) return NaN;
    const hours = parts[8] && hour <= 12 ? (hour % 12) + (parts[8].toLowerCase() === 'p' ? 12 : 0) : hour;
    const wallClockMs = midnight + ((hours * 60 + minute) * 60 + second) * 1000;
    const micros = parts[7] ? +parts[7].slice(0, 6).padEnd(6, '0') : 0;
    if (!parts[9]) return this.#toEpochMs(wallClockMs) * 1000 + micros;
    return (parts[9] === 'Z' ? wallClockMs : wallClockMs - parseOffsetMs(parts[9])) * 1000 + micros;
  }

  #toEpochMs(wallClockMs: number): number {
    this.assumedZone = this.#options.timeZone ?? 'UTC';
    if (this.assumedZone === 'UTC') return wallClockMs;
    const quarterHour = Math.floor(wallClockMs / QUARTER_HOUR_MS);
    let offset = this.#zoneOffsets.get(quarterHour);
    if (offset === undefined) {
      const zoned = toZonedDateTime(wallClockMs * 1000, 'UTC')
        .toPlainDateTime()
        .toZonedDateTime(this.assumedZone);
      this.#zoneOffsets.set(quarterHour, (offset = wallClockMs - zoned.epochMilliseconds));
    }
    return wallClockMs - offset;
  }
}

export type Precision = 'day' | 'minute' | 'second';

/** Formats and parses local times in one time zone. Instants are epoch microseconds. */
export interface TimeFormatter {
  zone: string;
  /** `2024-03-09 14:05:00`, cut to the precision. */
  format: (instant: number | null | undefined, precision?: Precision) => string;
  /** The instant of `2024-03-09T14:05`, with or without seconds; NaN if the text is no time. */
  parse: (text: string) => number;
}

export const DAY_MS = 86_400_000;

const LENGTH_BY_PRECISION: Record<Precision, number> = { day: 10, minute: 16, second: 19 };

export function toZonedDateTime(micros: number, zone: string): Temporal.ZonedDateTime {
  return new Temporal.ZonedDateTime(BigInt(Math.round(micros)) * 1000n, zone);
}

export function toMicros({ epochNanoseconds }: Temporal.ZonedDateTime | Temporal.Instant): number {
  return Number(epochNanoseconds / 1000n);
}

/**
 * Parses an ISO 8601 date or time as epoch microseconds, or returns NaN. A time with no offset is in `zone`; one that a
 * daylight-saving change repeats is taken at its first occurrence.
 */
export function parseIsoTime(text: string, zone = 'UTC'): number {
  try {
    const hasOffset = /[t ].*[z+-]/i.test(text);
    return toMicros(hasOffset ? Temporal.Instant.from(text) : Temporal.PlainDateTime.from(text).toZonedDateTime(zone));
  } catch {
    return NaN;
  }
}

export function createTimeFormatter(zone: string): TimeFormatter {
  return {
    zone,
    format: (instant, precision = 'second') =>
      instant == null
        ? '–'
        : toZonedDateTime(instant, zone)
            .toPlainDateTime()
            .toString()
            .replace('T', ' ')
            .slice(0, LENGTH_BY_PRECISION[precision]),
    parse: (text) => parseIsoTime(text, zone),
  };
}

export function isTimeZone(zone: string): boolean {
  try {
    return Boolean(toZonedDateTime(0, zone));
  } catch {
    return false;
  }
}

export function getNowMicros(): number {
  return Date.now() * 1000;
}

/** RFC 3339 in UTC, to the microsecond. */
export function formatIsoTime(micros: number): string {
  return toZonedDateTime(micros, 'UTC').toInstant().toString({ smallestUnit: 'microsecond' });
}

export function formatIsoTimeOrNull(micros: number | null): string | null {
  return micros === null ? null : formatIsoTime(micros);
}

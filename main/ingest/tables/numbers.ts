import { CodedError } from '../../shared/errors.ts';
export type DecimalMark = '.' | ',';

const MISSING_VALUE = /^(|-|\?|[+-]?(nan|inf|infinity|∞)|n\/?a|null|none|\(empty\)|#[a-z/0]+[!?]?)$/i;
const PLAIN_NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$|^0x[\da-f]+$/i;
const DECIMAL_POINT_NUMBER = /^[+-]?(\d+|[1-9]\d{0,2}([, ']\d{3})+)\.\d*(e[+-]?\d+)?$|^[+-]?[1-9]\d{0,2}(,\d{3})+$/i;
const DECIMAL_COMMA_NUMBER = /^[+-]?(\d+|[1-9]\d{0,2}([. ']\d{3})+),\d+(e[+-]?\d+)?$|^[+-]?[1-9]\d{0,2}(\.\d{3})+$/i;
/** An IPv4 address can look like a number with thousands separators. */
const IPV4 = /^\d{1,3}(\.\d{1,3}){3}$/;
const SPACE_GROUPED_NUMBER = /^[+-]?[1-9]\d{0,2}([ ']\d{3})+$/;
/** nfdump shortens large counts, as in `2.9 M`. */
const SUFFIXED_NUMBER = /^(\d+\.\d+) ([MGT])$/;
const SUFFIX_SCALES: Record<string, number> = { M: 1e6, G: 1e9, T: 1e12 };

const MINUS = 0x2d;
const ZERO = 0x30;
const EXPONENT = 0x45;
/** Below this, appending a digit still gives an exact double. */
const MAX_EXACT_PREFIX = 9e14;
const POWERS_OF_TEN = Float64Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));

function normalizeNumberText(text: string): string {
  const normalized = text.normalize('NFKC').trim().replace('−', '-');
  return normalized.replace(/^\((\d.*)\)$|^(\d.*)-$/, '-$1$2');
}

export function isMissingValue(text: string): boolean {
  return MISSING_VALUE.test(text.trim());
}

/** `1,234` and `1.234` give 'either'. */
function detectDecimalMark(text: string): DecimalMark | 'either' | undefined {
  if (!/[.,]/.test(text)) return undefined;
  const normalized = normalizeNumberText(text);
  const matchesPoint = DECIMAL_POINT_NUMBER.test(normalized);
  const matchesComma = DECIMAL_COMMA_NUMBER.test(normalized);
  return matchesPoint && matchesComma ? 'either' : matchesPoint ? '.' : matchesComma ? ',' : undefined;
}

/** Infers the decimal mark from a table's first rows. The cell `separator` is a hint about the locale. */
export function inferDecimalMark(headers: string[], sample: string[][], separator: string): DecimalMark {
  const markCounts = { '.': 0, ',': 0, either: 0 };
  let ambiguousCell = '';
  for (const cells of sample.slice(0, separator === ',' ? 20 : undefined)) {
    cells.forEach((cell, column) => {
      const mark = IPV4.test(cell) ? undefined : detectDecimalMark(cell);
      if (mark) markCounts[mark]++;
      if (mark === 'either' && (separator === ';' || cell.includes(',')))
        ambiguousCell ||= `"${cell}" in ${headers[column]}`;
    });
  }
  // Spreadsheets that write semicolons keep the points in cells that they treated as text.
  if (markCounts['.'] + markCounts[','] > 0)
    return markCounts[','] > (separator === ';' ? 0 : markCounts['.']) ? ',' : '.';
  if (ambiguousCell && separator !== ',') {
    throw new CodedError('ambiguous-decimal', `${ambiguousCell} may hold decimals or thousands`);
  }
  return '.';
}

export const DECIMAL_MARKS = { point: '.', comma: ',' } as const;

/** Parses a number in any common notation. Returns NaN for a missing value, and undefined if `text` is not a number. */
export function parseNumber(text: string, mark: DecimalMark = '.'): number | undefined {
  if (mark === '.' && PLAIN_NUMBER.test(text)) return toFiniteOrNaN(Number(text));
  if (isMissingValue(text)) return NaN;
  const normalized = normalizeNumberText(text);
  const detectedMark = detectDecimalMark(normalized);
  const effectiveMark = detectedMark === 'either' ? mark : detectedMark;
  if (effectiveMark === ',') return toFiniteOrNaN(Number(normalized.replace(/[. ']/g, '').replace(',', '.')));
  if (effectiveMark === '.' || SPACE_GROUPED_NUMBER.test(normalized) || PLAIN_NUMBER.test(normalized))
    return toFiniteOrNaN(Number(normalized.replace(/[, ']/g, '')));
  const suffixMatch = SUFFIXED_NUMBER.exec(normalized);
  return suffixMatch ? Math.round(Number(suffixMatch[1]) * SUFFIX_SCALES[suffixMatch[2]]) : undefined;
}

export function toFiniteOrNaN(value: number): number {
  return Number.isFinite(value) ? value : NaN;
}

/** Veltkamp's split: the top 26 bits of a number. */
function getHighBits(value: number): number {
  const scaledValue = value * (2 ** 27 + 1);
  return scaledValue - (scaledValue - value);
}

/** `(whole + fraction) / divisor` with one rounding, by Dekker's exact product. */
function divideExactly(whole: number, fraction: number, divisor: number): number {
  const estimate = whole / divisor;
  const estimateHigh = getHighBits(estimate);
  const divisorHigh = getHighBits(divisor);
  const product = estimate * divisor;
  const productError =
    estimateHigh * divisorHigh -
    product +
    estimateHigh * (divisor - divisorHigh) +
    (estimate - estimateHigh) * divisorHigh +
    (estimate - estimateHigh) * (divisor - divisorHigh);
  return estimate + (whole - product - productError + fraction) / divisor;
}

/** Fast path: parses digits with an optional sign, decimal mark and exponent. Returns NaN for any other form. */
export function parseNumberBytes(bytes: Uint8Array, start: number, end: number, mark: number): number {
  const isNegative = bytes[start] === MINUS;
  const firstDigitOffset = isNegative ? start + 1 : start;
  let value = 0;
  let tail = 0;
  let tailDigitCount = 0;
  let markOffset = -1;
  let offset = firstDigitOffset;
  for (; offset < end; offset++) {
    const digit = bytes[offset] - ZERO;
    if (digit >>> 0 > 9) {
      if (digit + ZERO !== mark || markOffset >= 0 || offset === firstDigitOffset) break;
      markOffset = offset;
    } else if (value < MAX_EXACT_PREFIX) value = value * 10 + digit;
    else {
      tail = tail * 10 + digit;
      tailDigitCount++;
    }
  }
  if (offset === firstDigitOffset || offset - firstDigitOffset > 22) return NaN;
  let power = tailDigitCount + (markOffset < 0 ? 0 : markOffset + 1 - offset);
  if (offset < end) {
    // Java writes 1.4973998E7.
    const exponent = bytes[offset + 1] - ZERO;
    if (bytes[offset] !== EXPONENT || offset + 2 !== end || exponent >>> 0 > 9) return NaN;
    power += exponent;
  }
  if (tail === 0) value = power < 0 ? value / POWERS_OF_TEN[-power] : value * POWERS_OF_TEN[power];
  else value = power <= 0 ? divideExactly(value, tail / POWERS_OF_TEN[tailDigitCount], POWERS_OF_TEN[-power]) : NaN;
  return isNegative ? -value : value;
}

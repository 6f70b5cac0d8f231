/** Text that a spreadsheet evaluates as a formula, even after leading spaces. */
const FORMULA = /^(?:\s*[=+\-@＝＋－＠]|[\t\r])/;
/** A plain number, or the single dash that logs write for a missing value. */
const NON_FORMULA = /^(?:-|[+-]?\d+(?:\.\d+)?(?:e[+-]?\d+)?)$/i;
/** Semicolons and tabs too, since some spreadsheets split on them. */
const NEEDS_QUOTES = /[",;\t\r\n]/;

/** One RFC 4180 cell. Formulas are prefixed with an apostrophe, so that spreadsheets show them as text. */
export function formatCsvCell(value: string | number | null | undefined): string {
  if (value == null || Number.isNaN(value)) return '';
  if (typeof value === 'number') return String(value);
  const text = FORMULA.test(value) && !NON_FORMULA.test(value) ? `'${value}` : value;
  return NEEDS_QUOTES.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function formatCsvLine(values: readonly (string | number | null | undefined)[]): string {
  return `${values.map(formatCsvCell).join(',')}\n`;
}

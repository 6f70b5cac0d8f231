import { canonicalizeAddress } from '../../shared/flows/addresses.ts';
import { LIMITS } from '../limits.ts';
import { detectKnownLayout, inferHeaders } from './layouts.ts';
import type { TableHead } from './raw-table.ts';

/** The number of rows searched for the header, which can be below titles and export notes. */
const MAX_TITLE_ROWS = 40;

export interface DetectedHeader {
  headers: string[];
  /** The index of the first row after the header. */
  firstRow: number;
  /** Infinity for a known layout. Otherwise it grows with the number of rows that have the header's width. */
  fitScore: number;
}

export const isBlankRow = (cells: string[]): boolean => cells.every((cell) => cell === '');
export const isTotalLabel = (firstCell: string): boolean => /^(grand )?totals?:?$/i.test(firstCell);

function trimTrailingEmptyCells(cells: string[]): string[] {
  return cells.slice(0, cells.findLastIndex((cell) => cell !== '') + 1);
}

function findKnownHeader(rows: string[][]): DetectedHeader | undefined {
  for (const [index, cells] of rows.slice(0, MAX_TITLE_ROWS).entries()) {
    if (cells.length < 3) continue;
    const headers = trimTrailingEmptyCells(cells);
    const inferredHeaders = inferHeaders(headers);
    if (inferredHeaders) return { headers: inferredHeaders, firstRow: 0, fitScore: Infinity };
    if (detectKnownLayout({ headers, sample: [] })) return { headers, firstRow: index + 1, fitScore: Infinity };
  }
}

function guessHeader(rows: string[][]): DetectedHeader | undefined {
  const widths = rows.slice(0, 2 * MAX_TITLE_ROWS).map((cells) => trimTrailingEmptyCells(cells).length);
  const sortedWidths = widths.filter((width) => width > 0).sort((a, b) => a - b);
  const width = sortedWidths[sortedWidths.length >> 1] ?? 0;
  // One name may be absent, as over the index column that pandas writes.
  const minNameCount = Math.max(2, width > 3 ? width - 1 : width);
  const index = rows.slice(0, MAX_TITLE_ROWS).findIndex((cells) => cells.filter(Boolean).length >= minNameCount);
  if (width < 2 || index < 0) return undefined;
  const cells = trimTrailingEmptyCells(rows[index]);
  const matchingRowCount = rows
    .slice(index + 1, index + MAX_TITLE_ROWS)
    .filter((row) => row.length === rows[index].length).length;
  const isData = cells.some((cell) => /[.:]/.test(cell) && canonicalizeAddress(cell));
  const headers = isData ? cells.map(() => '') : cells;
  return { headers, firstRow: isData ? index : index + 1, fitScore: matchingRowCount * Math.log(headers.length) };
}

/** Finds the header among a table's first rows. */
export function findHeader(rows: string[][]): DetectedHeader | undefined {
  return findKnownHeader(rows) ?? guessHeader(rows);
}

export function createTableHead({ headers, firstRow }: Omit<DetectedHeader, 'fitScore'>, rows: string[][]): TableHead {
  if (headers.length > LIMITS.columns) throw new Error(`it has more than ${LIMITS.columns} columns`);
  const sample = rows.slice(firstRow).filter((cells) => cells.length >= headers.length && !isBlankRow(cells));
  return { headers, sample: sample.filter((cells) => !isTotalLabel(cells[0]) && cells.join() !== headers.join()) };
}

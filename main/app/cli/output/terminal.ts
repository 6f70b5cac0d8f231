import { escapeControlCharacters, stringifyForTerminal } from '../../../shared/terminal-escape.ts';

export function printToStderr(line: string): void {
  process.stderr.write(`${escapeControlCharacters(line)}\n`);
}

/** The `onWarning` callback for jobs that a command runs. */
export function printWarning(warning: string): void {
  printToStderr(`warning: ${warning}`);
}

/** Resolves when stdout can take more data. */
export async function writeStdout(text: string): Promise<void> {
  // The callback also runs after a write error, which the entry point handles.
  const { promise, resolve } = Promise.withResolvers<unknown>();
  if (!process.stdout.write(text, resolve)) await promise;
}

export function printLine(line: string): Promise<void> {
  return writeStdout(`${escapeControlCharacters(line)}\n`);
}

export function formatJsonLines(rows: object[]): string {
  return rows.map((row) => `${stringifyForTerminal(row)}\n`).join('');
}

/** Aligns the columns. Numbers are right-aligned. */
export function formatTextTable(header: string[], rows: (string | number | null)[][]): string {
  const cells = [header, ...rows].map((row) =>
    row.map((cell) => escapeControlCharacters(cell?.toLocaleString('en') ?? '-')),
  );
  const widths = header.map((_, column) => cells.reduce((widest, row) => Math.max(widest, row[column].length), 0));
  const numeric = header.map((_, column) => rows.some((row) => typeof row[column] === 'number'));
  const pad = (cell: string, column: number): string =>
    numeric[column] ? cell.padStart(widths[column]) : cell.padEnd(widths[column]);
  return cells.map((row) => `${row.map(pad).join('  ').trimEnd()}\n`).join('');
}

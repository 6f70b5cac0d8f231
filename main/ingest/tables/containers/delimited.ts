import { IngestCounters } from '../../ingest-counters.ts';
import type { Input, ReadOptions } from '../../reader.ts';
import { getHeadLines, LINE_END, readTextLines, streamLines } from '../../text/lines.ts';
import { createTableHead, findHeader } from '../headers.ts';
import { DECIMAL_MARKS, type DecimalMark, inferDecimalMark } from '../numbers.ts';
import { type RawTable, SAMPLE_ROW_COUNT, type TableContainer } from '../raw-table.ts';
import { splitLine, unquoteCell } from './cells.ts';
import { DelimitedSplitter, type Dialect } from './splitter.ts';

const SEPARATORS = [',', ';', '\t', '|', ' '];
const MAX_SAMPLE_CHARACTERS = 1 << 22;

interface Preamble {
  container: string;
  headers: string[];
  dialect: Dialect;
  declaredTextColumns?: Set<number>;
  decimal?: DecimalMark;
}

function parseArffPreamble(lines: string[]): Preamble | undefined {
  const dataLineIndex = lines.findIndex((line) => /^\s*@data\b/i.test(line));
  if (dataLineIndex < 0) return undefined;
  const attributes = lines.slice(0, dataLineIndex).flatMap((line) => {
    const [, name, type] = /^[\s"]*@attribute\s+('[^']*'|"[^"]*"|\S+)\s+(.*)/i.exec(line) ?? [];
    return name
      ? [{ name: unquoteCell(unquoteCell(name, '"'), "'"), numeric: /^(numeric|real|integer)/i.test(type) }]
      : [];
  });
  if (attributes.length === 0) return undefined;
  const quote = lines.slice(dataLineIndex).some((line) => /(^|,)"/.test(line)) ? '"' : "'";
  return {
    container: 'ARFF',
    headers: attributes.map(({ name }) => name),
    dialect: { separator: ',', quote, headerLineCount: dataLineIndex + 1, commentPrefix: '%' },
    declaredTextColumns: new Set(attributes.flatMap(({ numeric }, column) => (numeric ? [] : [column]))),
    decimal: '.',
  };
}

function parseZeekPreamble(lines: string[]): Preamble | undefined {
  const fieldsLineIndex = lines.findIndex((line) => line.startsWith('#fields\t'));
  if (fieldsLineIndex < 0) return undefined;
  const dialect = { separator: '\t', quote: '"', headerLineCount: fieldsLineIndex + 1, commentPrefix: '#' };
  return { container: 'TSV', headers: lines[fieldsLineIndex].trim().split('\t').slice(1), dialect, decimal: '.' };
}

function parseCsvPreamble(lines: string[]): Preamble | undefined {
  let best: (Preamble & { fitScore: number }) | undefined;
  for (const separator of SEPARATORS) {
    const header = findHeader(lines.slice(0, 80).map((line) => splitLine(line, { separator, quote: '"' })));
    // Any prose splits on spaces, so a space is the separator only if no other fits or the layout is known.
    if (!header || (best && (header.fitScore <= best.fitScore || (separator === ' ' && header.fitScore < Infinity))))
      continue;
    const dialect = { separator, quote: '"', headerLineCount: header.firstRow };
    best = { container: 'CSV', headers: header.headers, dialect, fitScore: header.fitScore };
    if (header.fitScore === Infinity) break;
  }
  return best;
}

function parsePreamble(lines: string[]): Preamble | undefined {
  return parseArffPreamble(lines) ?? parseZeekPreamble(lines) ?? parseCsvPreamble(lines);
}

/** The number of lines before the first data row. */
export function countHeaderLines(input: Input): number {
  return parsePreamble(getHeadLines(input))?.dialect.headerLineCount ?? 0;
}

async function readSampleLines(input: Input): Promise<string[]> {
  const lines: string[] = [];
  let characterCount = 0;
  for await (const chunk of readTextLines(input, new IngestCounters(), {})) {
    for (const line of chunk) {
      lines.push(line ?? '');
      characterCount += line?.length ?? 0;
      // An ARFF header has one line per column.
      const hasEnoughRows =
        lines.length >= SAMPLE_ROW_COUNT && !/^\s*[@%]/.test(lines[lines.length - (SAMPLE_ROW_COUNT >> 1)]);
      if (hasEnoughRows || characterCount > MAX_SAMPLE_CHARACTERS) return lines;
    }
  }
  return lines;
}

async function openDelimitedTable(input: Input, options: ReadOptions): Promise<RawTable> {
  const lines = await readSampleLines(input);
  const preamble = parsePreamble(lines);
  if (!preamble) throw new Error('no table header was found in its first lines');
  const { container, headers, dialect, declaredTextColumns } = preamble;
  const uncommented = lines.map((line) =>
    dialect.commentPrefix && line.startsWith(dialect.commentPrefix) ? '' : line,
  );
  const rows = uncommented.map((line) => splitLine(line, dialect));
  const tableHead = createTableHead({ headers, firstRow: dialect.headerLineCount }, rows);
  const requestedDecimal = options.decimal && DECIMAL_MARKS[options.decimal];
  return {
    ...tableHead,
    container,
    declaredTextColumns,
    decimal: preamble.decimal ?? requestedDecimal ?? inferDecimalMark(headers, tableHead.sample, dialect.separator),
    readRows: (buffer, counters, readOptions) =>
      streamLines(input, new DelimitedSplitter(tableHead, dialect, buffer, counters), counters, readOptions),
  };
}

/** CSV with any separator, ARFF, and one Zeek log. */
export const delimitedContainer: TableContainer = {
  canRead(input) {
    const [firstLine] = input.head.toString('latin1', 0, 4096).split(LINE_END, 1);
    if (/[^\t -\xff]/.test(firstLine)) return false;
    const lines = getHeadLines(input);
    return lines.some((line) => /^\s*@relation\b/i.test(line)) || parsePreamble(lines) !== undefined;
  },
  open: openDelimitedTable,
};

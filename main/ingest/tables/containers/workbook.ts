import { LIMITS } from '../../limits.ts';
import type { Input, ReadOptions } from '../../reader.ts';
import { isWorkbook, openArchive } from '../../zip.ts';
import { createTableHead, findHeader, isBlankRow, isTotalLabel } from '../headers.ts';
import { DECIMAL_MARKS, inferDecimalMark } from '../numbers.ts';
import { type RawTable, SAMPLE_ROW_COUNT, type TableContainer, toCellText } from '../raw-table.ts';

const toCellTexts = (cells: unknown[]): string[] => cells.map((cell) => toCellText(cell).trim());

/** A workbook stores a time as a fraction of a day, which can be 1 ms short of a whole second. */
function roundToWholeSecond(cell: unknown): unknown {
  return cell instanceof Date && cell.getUTCMilliseconds() === 999 ? new Date(cell.getTime() + 1) : cell;
}

async function readSheets(input: Input): Promise<unknown[][][]> {
  const { zip, expandedBytes } = await openArchive(input);
  zip.close();
  if (expandedBytes > LIMITS.workbookBytes) {
    throw new Error(`the workbook unpacks to more than ${LIMITS.workbookBytes >> 20} MB; save it as CSV`);
  }
  const { default: readWorkbook } = await import('read-excel-file/node');
  const sheets = await readWorkbook(input.path).catch((error: Error) => {
    throw new Error('it is not a workbook that can be read; save it as CSV', { cause: error });
  });
  return sheets.map(({ data }) => data.map((cells) => cells.map(roundToWholeSecond)));
}

async function openWorkbookTable(input: Input, { decimal }: ReadOptions): Promise<RawTable> {
  const tables = (await readSheets(input)).flatMap((sheet) => {
    const sampleRows = sheet.slice(0, SAMPLE_ROW_COUNT).map(toCellTexts);
    const header = findHeader(sampleRows);
    return header ? [{ sheet, top: sampleRows, ...header }] : [];
  });
  const table =
    tables.find(({ fitScore }) => fitScore === Infinity) ?? tables.sort((a, b) => b.fitScore - a.fitScore).at(0);
  if (!table) throw new Error('no sheet of the workbook holds a table');
  // A table can continue in further sheets that have the same header.
  const matchingTables = tables.filter(({ headers }) => headers.join() === table.headers.join());
  const stringCells = table.sheet
    .slice(0, SAMPLE_ROW_COUNT)
    .map((cells) => cells.map((cell) => (typeof cell === 'string' ? cell : '')));
  return {
    container: 'xlsx',
    decimal: decimal ? DECIMAL_MARKS[decimal] : inferDecimalMark(table.headers, stringCells, ';'),
    ...createTableHead(table, table.top),
    async *readRows(buffer, counters, { signal }) {
      if (matchingTables.length < tables.length)
        counters.warn('Sheets with other columns than the main table were not read.');
      for (const { sheet, firstRow, headers } of matchingTables) {
        for (let index = firstRow; index < sheet.length; index++) {
          const cells = sheet[index];
          const [first, second] = toCellTexts(cells.slice(0, 2));
          if (isTotalLabel(first ?? '')) counters.skip('holds totals', index + 1);
          else if (first === headers[0] && second === headers[1]) counters.skip('repeats the header', index + 1);
          else if (first || !isBlankRow(toCellTexts(cells))) buffer.add(cells, index + 1);
          if (buffer.readyBatches.length > 0) yield* buffer.readyBatches.splice(0);
          signal?.throwIfAborted();
        }
      }
    },
  };
}

export const workbookContainer: TableContainer = { canRead: isWorkbook, open: openWorkbookTable };

import { formatCount } from '../../shared/format/format.ts';
import type { Block, Column, Span } from './model.ts';

export type Cell = string | Span | null;

const MAX_ROWS = 100;
const LIST_FORMAT = new Intl.ListFormat('en-GB');

export function createParagraph(text: string): Block {
  return { type: 'paragraph', spans: [{ text }] };
}

export function createFootnote(text: string): Block {
  return { type: 'paragraph', spans: [{ text }], quiet: true };
}

export function createHeading(text: string): Block {
  return { type: 'heading', level: 1, spans: [{ text }] };
}

export function createBulletList(items: string[]): Block[] {
  return items.length > 0 ? [{ type: 'list', items: items.map((item) => [createParagraph(item)]) }] : [];
}

export function createCodeSpan(text: string): Span {
  return { text, code: true };
}

export function getPlainText(spans: Span[]): string {
  return spans.map(({ text }) => text).join('');
}

export function omitEmptyFacts(facts: Record<string, string | false | null | undefined>): [string, string][] {
  return Object.entries(facts).flatMap(([label, value]) => (value ? [[label, value] as [string, string]] : []));
}

/** A table of the first `maxRowCount` rows, with a note if there are more. Empty columns are omitted. */
export function createTable<Row>(
  rows: Row[],
  columns: [title: string, width: number, cell: (row: Row) => Cell, align?: Column['align']][],
  maxRowCount: number = MAX_ROWS,
): Block[] {
  if (rows.length === 0) return [];
  const visibleRows = rows.slice(0, maxRowCount);
  const nonEmptyColumns = columns.filter(([, , cell]) => visibleRows.some((row) => cell(row)));
  const toSpans = (cell: Cell): Span[] => [cell && typeof cell === 'object' ? cell : { text: cell || '–' }];
  const truncationNote = `${maxRowCount} of ${formatCount(rows.length)} are shown. The JSON form of this report holds them all.`;
  return [
    {
      type: 'table',
      columns: nonEmptyColumns.map(([title, width, , align]) => ({ title, width, align })),
      rows: visibleRows.map((row) => nonEmptyColumns.map(([, , cell]) => toSpans(cell(row)))),
    },
    ...(rows.length > maxRowCount ? [createFootnote(truncationNote)] : []),
  ];
}

/** A heading followed by `blocks`. Empty if `blocks` is. */
export function createSubsection(title: string, blocks: Block[]): Block[] {
  return blocks.length > 0 ? [createHeading(title), ...blocks] : [];
}

/** "a, b, c and 4 more". */
export function formatList(values: (string | null)[], maxCount: number = 3): string {
  const distinctValues = [...new Set(values)].filter((value) => value !== null);
  return LIST_FORMAT.format(
    distinctValues.length > maxCount + 1
      ? [...distinctValues.slice(0, maxCount), `${formatCount(distinctValues.length - maxCount)} more`]
      : distinctValues,
  );
}

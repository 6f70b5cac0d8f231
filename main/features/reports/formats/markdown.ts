import { formatCount } from '../../../shared/format/format.ts';
import { type Block, type BlockWriters, type Column, type ReportVersion, type Span, writeBlock } from '../model.ts';
import { escapeUnsafeCharacters, getPageMarking } from './marking.ts';

const EMPHASIS_DELIMITERS = [
  ['bold', '**'],
  ['italic', '*'],
  ['strike', '~~'],
] as const;
const ALIGNMENT_RULES = { right: '---:', center: ':---:', left: '---' };

/** Escapes what CommonMark or GitHub's tables would read as markup, and no more. */
function escapeMarkdown(text: string): string {
  return escapeUnsafeCharacters(text)
    .replace(/[\\`*[\]~]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|&(?=#?\w+;)/gu, '\\$&')
    .replaceAll('<', '&lt;')
    .replace(/^( *)([#>+=-])/gm, '$1\\$2')
    .replace(/^( *\d+)([.)])(?= |$)/gm, '$1\\$2');
}

function createFence(text: string, minLength: number): string {
  return '`'.repeat((text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length + 1), minLength));
}

function renderCodeSpan(text: string): string {
  const ticks = createFence(text, 1);
  const pad = text.includes('`') ? ' ' : '';
  return `${ticks}${pad}${escapeUnsafeCharacters(text).replaceAll('\n', ' ')}${pad}${ticks}`;
}

function renderSpans(spans: Span[], lineBreak: string = '\\\n'): string {
  const rendered = spans.map((span) => {
    const text = span.code ? renderCodeSpan(span.text) : escapeMarkdown(span.text);
    // CommonMark ignores an emphasis delimiter that has whitespace on its inner side.
    return EMPHASIS_DELIMITERS.reduce(
      (result, [style, delimiter]) =>
        span[style] ? result.replace(/\S(?:.*\S)?/s, (inner) => `${delimiter}${inner}${delimiter}`) : result,
      text,
    );
  });
  return rendered.join('').trim().replaceAll('\n', lineBreak);
}

function renderTable(columns: Pick<Column, 'title' | 'align'>[], rows: Span[][][]): string {
  const renderRow = (cells: Span[][]): string =>
    `| ${cells.map((cell) => renderSpans(cell, '; ').replaceAll('|', '\\|')).join(' | ')} |`;
  const rule = `| ${columns.map(({ align }) => ALIGNMENT_RULES[align ?? 'left']).join(' | ')} |`;
  return [renderRow(columns.map(({ title }) => [{ text: title }])), rule, ...rows.map(renderRow)].join('\n');
}

function renderListItem(marker: string, text: string): string {
  return `${marker} ${text.replace(/\n(?=.)/g, `\n${' '.repeat(marker.length + 1)}`)}`;
}

const WRITERS: BlockWriters<string> = {
  heading: ({ level, spans }) => `${'#'.repeat(level + 2)} ${renderSpans(spans, ' ')}`,
  paragraph: ({ spans }) => renderSpans(spans),
  list: ({ start, items }) =>
    items
      .map((blocks, index) => renderListItem(start === undefined ? '-' : `${start + index}.`, renderBlocks(blocks)))
      .join('\n'),
  table: ({ columns, rows }) => renderTable(columns, rows),
  facts: ({ facts }) =>
    facts
      .map(([label, text]) =>
        renderListItem('-', renderSpans([{ text: `${label}:`, bold: true }, { text: ` ${text}` }])),
      )
      .join('\n'),
  code: ({ text }) => [createFence(text, 3), escapeUnsafeCharacters(text), createFence(text, 3)].join('\n'),
  quote: ({ blocks }) => renderBlocks(blocks).replace(/^/gm, '> '),
  reasons: ({ title, items }) =>
    `**${title}**\n\n${items.map((text) => renderListItem('-', renderSpans([{ text }]))).join('\n')}`,
  image: ({ caption, source }) =>
    `![${renderSpans([{ text: caption }], ' ')}](${source})\n\n${renderSpans([{ text: caption, italic: true }], ' ')}`,
  chart({ title, axis, labels, series }) {
    const columns = [{ title: axis }, ...series.map(({ name }) => ({ title: name, align: 'right' as const }))];
    const rows = labels.flatMap((label, index) =>
      series.some(({ values }) => values[index] > 0)
        ? [[label, ...series.map(({ values }) => formatCount(values[index]))]]
        : [],
    );
    return `**${escapeMarkdown(title)}**\n\n${renderTable(
      columns,
      rows.map((row) => row.map((text) => [{ text }])),
    )}`;
  },
  rule: () => '***',
};

function renderBlocks(blocks: Block[]): string {
  return blocks.map((block) => writeBlock(WRITERS, block)).join('\n\n');
}

export function toMarkdown(report: ReportVersion): string {
  const { tlp, zone, kicker, seal, cover } = getPageMarking(report);
  const marking = [`**${tlp}**`, escapeMarkdown(kicker), escapeMarkdown(zone), seal].filter(Boolean).join(' · ');
  const sections = report.sections.map(
    ({ title, blocks }, index) => `## ${index + 1}. ${escapeMarkdown(title)}\n\n${renderBlocks(blocks)}`,
  );
  return `${[`# ${renderSpans([{ text: report.title }], ' ')}`, marking, renderBlocks([cover]), ...sections, '***', marking].join('\n\n')}\n`;
}

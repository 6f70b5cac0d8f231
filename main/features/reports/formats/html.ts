import fs from 'node:fs';
import { getResourcePath } from '../../../platform/paths.ts';
import type { PrintRequest } from '../../../platform/platform.ts';
import { type Block, type BlockWriters, type Column, type ReportVersion, type Span, writeBlock } from '../model.ts';
import { computePrintedSize } from '../pictures.ts';
import { getPageMarking } from './marking.ts';
import { escapeXml, renderChartSvg } from './svg.ts';

const CONTENT_SECURITY_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";
const STYLE_TAGS = [
  ['code', 'code'],
  ['bold', 'strong'],
  ['italic', 'em'],
  ['strike', 's'],
] as const;

function escapeMultiline(text: string): string {
  return escapeXml(text).replaceAll('\n', '<br>');
}

function renderSpans(spans: Span[]): string {
  return spans
    .map((span) =>
      STYLE_TAGS.reduce(
        (html, [style, tag]) => (span[style] ? `<${tag}>${html}</${tag}>` : html),
        escapeMultiline(span.text),
      ),
    )
    .join('');
}

function renderEach<Item>(items: Item[], render: (item: Item, index: number) => string): string {
  return items.map(render).join('');
}

/** A table this short is kept on one page. */
const MAX_UNSPLIT_ROWS = 5;

function renderTable(columns: Column[], rows: Span[][][]): string {
  const totalWidth = columns.reduce((sum, { width }) => sum + width, 0);
  const getAlignAttribute = ({ align }: Column): string => (align ? ` class="${align}"` : '');
  const head = renderEach(
    columns,
    (column) =>
      `<th${getAlignAttribute(column)} style="width:${((100 * column.width) / totalWidth).toFixed(1)}%">${escapeMultiline(column.title)}</th>`,
  );
  const body = renderEach(
    rows,
    (row) =>
      `<tr>${renderEach(row, (cell, index) => `<td${getAlignAttribute(columns[index])}>${renderSpans(cell)}</td>`)}</tr>\n`,
  );
  return `<table${rows.length <= MAX_UNSPLIT_ROWS ? ' class="short"' : ''}><thead><tr>${head}</tr></thead><tbody>${body}</tbody></table>`;
}

const WRITERS: BlockWriters<string> = {
  heading: ({ level, spans }) => `<h${level + 2}>${renderSpans(spans)}</h${level + 2}>`,
  paragraph: ({ spans, quiet }) => `<p${quiet ? ' class="quiet"' : ''}>${renderSpans(spans)}</p>`,
  list({ start, items }) {
    const inner = renderEach(items, (item) => `<li>${renderBlocks(item)}</li>`);
    return start === undefined ? `<ul>${inner}</ul>` : `<ol start="${start}">${inner}</ol>`;
  },
  table: ({ columns, rows }) => renderTable(columns, rows),
  facts: ({ facts }) =>
    `<dl>${renderEach(facts, ([label, value]) => `<dt>${escapeMultiline(label)}</dt><dd>${escapeMultiline(value)}</dd>`)}</dl>`,
  code: ({ text }) => `<pre>${escapeXml(text)}</pre>`,
  quote: ({ blocks }) => `<blockquote>${renderBlocks(blocks)}</blockquote>`,
  reasons: ({ basis, title, items }) =>
    `<div class="reasons ${basis}"><p><strong>${escapeMultiline(title)}</strong></p><ul>${renderEach(items, (item) => `<li>${escapeMultiline(item)}</li>`)}</ul></div>`,
  image: (image) =>
    `<figure><img src="${escapeXml(image.source)}" alt="${escapeXml(image.caption)}" width="${computePrintedSize(image).width}"><figcaption>${escapeMultiline(image.caption)}</figcaption></figure>`,
  chart: (chart) =>
    `<figure><figcaption><strong>${escapeMultiline(chart.title)}</strong></figcaption>${renderChartSvg(chart).svg}</figure>`,
  rule: () => '<hr>',
};

function renderBlocks(blocks: Block[]): string {
  return renderEach(blocks, (block) => `${writeBlock(WRITERS, block)}\n`);
}

function renderHeaderAndFooter(report: ReportVersion): [header: string, footer: string] {
  const { tlp, color, zone, running, seal } = getPageMarking(report);
  const chipStyle = `padding:.2em .6em;background:#000;color:${color};font-weight:bold;-webkit-print-color-adjust:exact`;
  return [
    `<span>${escapeXml(running)}</span><span style="${chipStyle}">${tlp}</span>`,
    `<span>${tlp} · ${escapeXml(zone)}${seal && `<br><small>${seal}</small>`}</span>`,
  ];
}

/** The report and its styles, for embedding in a page. */
export function toHtmlFragment(report: ReportVersion): string {
  const { kicker, cover } = getPageMarking(report);
  const [header, footer] = renderHeaderAndFooter(report);
  const sections = renderEach(
    report.sections,
    ({ id, title, blocks }, index) =>
      `<section id="${id}"><h2>${index + 1}. ${escapeMultiline(title)}</h2>\n${renderBlocks(blocks)}</section>\n`,
  );
  return `<style>${fs.readFileSync(getResourcePath('reports/report.css'), 'utf8')}</style>
<article class="report"><div class="marking">${header}</div>
<header><p class="kicker">${escapeMultiline(kicker)}</p><h1>${escapeMultiline(report.title)}</h1>${renderBlocks([cover])}</header>
${sections}<div class="marking">${footer}</div></article>`;
}

function renderPage(report: ReportVersion, style: string): string {
  return `<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="${CONTENT_SECURITY_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>${escapeXml(report.title)}</title>
<style>body{margin:0}${style}</style></head><body>${toHtmlFragment(report)}</body></html>\n`;
}

/** A self-contained file. When a browser prints it, every page has the marking. */
export function toHtml(report: ReportVersion): string {
  const { tlp, zone, running, seal } = getPageMarking(report);
  const toCssString = (text: string): string =>
    `"${text.replace(/[^\w :+/]/gu, (character) => `\\${character.codePointAt(0)?.toString(16)} `)}"`;
  const marginBoxes = Object.entries({ 'top-left': running, 'top-right': tlp, 'bottom-left': `${zone} ${seal}` });
  const marginRules = renderEach(
    marginBoxes,
    ([position, text]) => `@${position}{content:${toCssString(text)};font:8pt Arial,sans-serif}`,
  );
  return renderPage(report, `@media screen{body{background:#e9ebf0}}@page{size:A4;margin:21mm 18mm;${marginRules}}`);
}

export function toPrintRequest(report: ReportVersion): PrintRequest {
  // Older Chromium versions enlarge a header by a third, so its margins are percentages and its font is small.
  const marginStyle =
    'display:flex;justify-content:space-between;align-items:center;width:100%;margin:8px 8.5%;color:#565f71;font:7pt Arial,sans-serif;white-space:nowrap';
  const [header, footer] = renderHeaderAndFooter(report);
  const pageNumber = '<span>Page <span class="pageNumber"></span> of <span class="totalPages"></span></span>';
  return {
    html: renderPage(report, ''),
    header: `<div style="${marginStyle}">${header}</div>`,
    footer: `<div style="${marginStyle}">${footer}${pageNumber}</div>`,
  };
}

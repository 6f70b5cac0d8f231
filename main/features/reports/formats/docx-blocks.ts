import {
  ImageRun,
  type IParagraphOptions,
  type IRunOptions,
  Paragraph,
  Tab,
  Table,
  TableCell,
  TableRow,
  TextRun,
} from 'docx';
import { type Block, type BlockWriters, type Column, type Picture, type Span, writeBlock } from '../model.ts';
import { computePrintedSize } from '../pictures.ts';
import { escapeUnsafeCharacters } from './marking.ts';
import { renderChartSvg } from './svg.ts';

/** Lengths are in twentieths of a point. */
export const TEXT_WIDTH = 9890;
export const INDENT = 360;
const NO_BORDER = { style: 'none', size: 0, color: 'FFFFFF' } as const;
const HAIRLINE_BORDER = { style: 'single', size: 4, color: 'E1E4EB' } as const;
const NO_BORDERS = {
  top: NO_BORDER,
  left: NO_BORDER,
  right: NO_BORDER,
  bottom: NO_BORDER,
  insideVertical: NO_BORDER,
  insideHorizontal: NO_BORDER,
};

type DocxElement = Paragraph | Table;

export interface RenderContext {
  /** How many lists enclose the block. */
  depth: number;
  /** The options of a paragraph in this context. */
  paragraphOptions: IParagraphOptions;
  /** The first number of each numbered list in the document. Its index is the numbering reference. */
  listStarts: number[];
  /** The block stays on one page with the next. */
  keepNext?: boolean;
}

function createTextRuns(spans: Span[], runOptions: IRunOptions = {}): TextRun[] {
  return spans.flatMap(({ text, bold, italic, strike, code }) =>
    escapeUnsafeCharacters(text)
      .split('\n')
      .map(
        (line, index) =>
          new TextRun({
            text: line,
            break: Math.min(index, 1),
            bold,
            italics: italic,
            strike,
            style: code ? 'InlineCode' : undefined,
            ...runOptions,
          }),
      ),
  );
}

function createSpacer(keepNext: boolean = false): Paragraph {
  return new Paragraph({ keepNext, spacing: { after: 0, line: 120, lineRule: 'exact' } });
}

function renderTable(columns: Column[], rows: Span[][][]): DocxElement[] {
  const totalWidth = columns.reduce((sum, { width }) => sum + width, 0);
  const columnWidths = columns.map(({ width }) => Math.floor((TEXT_WIDTH * width) / totalWidth));
  const createRow = (cells: Span[][], isHeader: boolean): TableRow => {
    const children = cells.map((spans, index) => {
      const text = new Paragraph({
        style: 'Cell',
        alignment: columns[index].align,
        keepNext: isHeader,
        children: createTextRuns(spans, isHeader ? { bold: true } : {}),
      });
      return new TableCell({
        children: [text],
        width: { size: columnWidths[index], type: 'dxa' },
        shading: isHeader ? { fill: 'F0F1F5' } : undefined,
      });
    });
    return new TableRow({ children, tableHeader: isHeader || undefined, cantSplit: true });
  };
  const table = new Table({
    columnWidths,
    width: { size: TEXT_WIDTH, type: 'dxa' },
    layout: 'fixed',
    margins: { top: 50, bottom: 50, left: 90, right: 90 },
    borders: { ...NO_BORDERS, bottom: HAIRLINE_BORDER, insideHorizontal: HAIRLINE_BORDER },
    rows: [
      createRow(
        columns.map(({ title }) => [{ text: title }]),
        true,
      ),
      ...rows.map((row) => createRow(row, false)),
    ],
  });
  return [table, createSpacer()];
}

function renderFigure(picture: Picture, description: string, keepNext: boolean): Paragraph {
  const [dataUrlPrefix, base64] = picture.source.split(',');
  const image = new ImageRun({
    type: dataUrlPrefix.includes('png') ? 'png' : 'jpg',
    data: Buffer.from(base64, 'base64'),
    transformation: computePrintedSize(picture),
    altText: { name: 'Figure', description: escapeUnsafeCharacters(description) },
  });
  return new Paragraph({ children: [image], keepNext });
}

const WRITERS: BlockWriters<DocxElement[] | Promise<DocxElement[]>, [RenderContext]> = {
  heading: ({ level, spans }) => [
    new Paragraph({ style: `Heading${Math.min(level + 1, 3)}`, children: createTextRuns(spans) }),
  ],
  paragraph: ({ spans, quiet }, { paragraphOptions }) => [
    new Paragraph({ ...paragraphOptions, ...(quiet && { style: 'Quiet' }), children: createTextRuns(spans) }),
  ],
  async list({ start, items }, { depth, listStarts }) {
    const reference = start === undefined ? 'bullets' : String(listStarts.push(start) - 1);
    const elements: DocxElement[] = [];
    for (const item of items)
      for (const [index, block] of item.entries()) {
        const numbering = { reference, level: Math.min(depth, 8) };
        const paragraphOptions =
          index === 0 ? { numbering, spacing: { after: 60 } } : { indent: { left: INDENT * (depth + 1) } };
        elements.push(...(await renderDocxBlocks([block], { depth: depth + 1, paragraphOptions, listStarts })));
      }
    return elements;
  },
  table: ({ columns, rows }) => renderTable(columns, rows),
  facts: ({ facts }, { keepNext }) => [
    ...facts.map(([label, text], index) => {
      const children = [
        ...createTextRuns([{ text: label }], { color: '565F71' }),
        new TextRun({ children: [new Tab()] }),
        ...createTextRuns([{ text }]),
      ];
      return new Paragraph({ style: 'Fact', keepNext: keepNext || index < facts.length - 1, children });
    }),
    createSpacer(keepNext),
  ],
  code: ({ text }) => [new Paragraph({ style: 'Code', children: createTextRuns([{ text }]) })],
  quote: ({ blocks }, context) => renderDocxBlocks(blocks, { ...context, paragraphOptions: { style: 'Quote' } }),
  reasons({ basis, title, items }, { keepNext }) {
    const line = { style: basis === 'observation' ? 'single' : 'dashed', size: 6, color: '8B92A1' } as const;
    const children = [
      new Paragraph({ style: 'Cell', keepNext, children: createTextRuns([{ text: title, bold: true }]) }),
      ...items.map(
        (text) =>
          new Paragraph({
            style: 'Cell',
            keepNext,
            numbering: { reference: 'bullets', level: 0 },
            children: createTextRuns([{ text }]),
          }),
      ),
    ];
    const cell = new TableCell({ children, shading: basis === 'observation' ? { fill: 'F5F7FC' } : undefined });
    const table = new Table({
      columnWidths: [TEXT_WIDTH],
      width: { size: TEXT_WIDTH, type: 'dxa' },
      margins: { top: 90, bottom: 90, left: 150, right: 150 },
      borders: { top: line, bottom: line, left: line, right: line },
      rows: [new TableRow({ children: [cell], cantSplit: true })],
    });
    return [table, createSpacer(keepNext)];
  },
  image: (image) => [
    renderFigure(image, image.caption, true),
    new Paragraph({ style: 'Quiet', children: createTextRuns([{ text: image.caption }]) }),
  ],
  async chart(chart) {
    const { svg, ...size } = renderChartSvg(chart);
    // sharp's WebAssembly build, which the Linux desktop uses, cannot draw text.
    const { Resvg } = await import('@resvg/resvg-js');
    const png = new Resvg(svg, { background: '#fff', fitTo: { mode: 'zoom', value: 3 } }).render().asPng();
    return [
      new Paragraph({ style: 'Quiet', keepNext: true, children: createTextRuns([{ text: chart.title, bold: true }]) }),
      renderFigure({ source: `data:image/png;base64,${png.toString('base64')}`, ...size }, chart.title, false),
    ];
  },
  rule: () => [new Paragraph({ border: { bottom: HAIRLINE_BORDER } })],
};

export async function renderDocxBlocks(blocks: Block[], context: RenderContext): Promise<DocxElement[]> {
  const elements: DocxElement[] = [];
  for (const [index, block] of blocks.entries())
    elements.push(
      ...(await writeBlock(WRITERS, block, { ...context, keepNext: blocks.at(index + 1)?.type === 'reasons' })),
    );
  return elements;
}

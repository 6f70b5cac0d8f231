import {
  Document,
  Footer,
  Header,
  type ILevelsOptions,
  type IStylesOptions,
  Packer,
  PageNumber,
  Paragraph,
  Tab,
  TextRun,
} from 'docx';
import { PAGE_MARGINS } from '../../../platform/platform.ts';
import type { ReportVersion } from '../model.ts';
import { INDENT, type RenderContext, renderDocxBlocks, TEXT_WIDTH } from './docx-blocks.ts';
import { escapeUnsafeCharacters, getPageMarking } from './marking.ts';

const TWIPS_PER_INCH = 1440;
const BLUE = '2941A6';
const GREY = '565F71';
const MONO = { font: 'Courier New', size: 17 };

/** Font sizes are in half points. */
const STYLES: IStylesOptions = {
  default: {
    document: {
      run: { font: { ascii: 'Arial', hAnsi: 'Arial', cs: 'Arial' }, size: 20, color: '191C24' },
      paragraph: { spacing: { after: 120, line: 269, lineRule: 'auto' } },
    },
    title: { run: { size: 42, bold: true }, paragraph: { spacing: { after: 200 } } },
    heading1: {
      run: { size: 27, bold: true, color: BLUE },
      paragraph: {
        keepNext: true,
        outlineLevel: 0,
        spacing: { before: 360, after: 140 },
        border: { bottom: { style: 'single', size: 8, color: BLUE, space: 2 } },
      },
    },
    heading2: {
      run: { size: 22, bold: true },
      paragraph: { keepNext: true, outlineLevel: 1, spacing: { before: 240, after: 90 } },
    },
    heading3: {
      run: { size: 20, bold: true, color: '3A4152' },
      paragraph: { keepNext: true, outlineLevel: 2, spacing: { before: 160, after: 80 } },
    },
  },
  characterStyles: [{ id: 'InlineCode', name: 'Inline Code', run: MONO }],
  paragraphStyles: [
    { id: 'Normal', name: 'Normal', quickFormat: true },
    ...[
      { id: 'Quiet', name: 'Quiet', run: { size: 18, color: GREY } },
      { id: 'Cell', name: 'Cell', run: { size: 17 }, paragraph: { spacing: { after: 0 } } },
      {
        id: 'Fact',
        name: 'Fact',
        run: { size: 19 },
        paragraph: { spacing: { after: 30 }, indent: { left: 2000, hanging: 2000 } },
      },
      { id: 'Code', name: 'Code', run: MONO, paragraph: { shading: { fill: 'F0F1F5' } } },
      {
        id: 'Quote',
        name: 'Quote',
        run: { color: GREY },
        paragraph: {
          indent: { left: INDENT },
          border: { left: { style: 'single' as const, size: 18, color: 'D9DDE5', space: 8 } },
        },
      },
      { id: 'Margin', name: 'Margin', run: { size: 16, color: GREY }, paragraph: { spacing: { after: 0 } } },
    ].map((style) => ({ ...style, basedOn: 'Normal' })),
  ],
};

function createListLevels(start?: number): ILevelsOptions[] {
  return Array.from({ length: 9 }, (_, level) => ({
    level,
    ...(start === undefined ? { format: 'bullet', text: '•' } : { format: 'decimal', text: `%${level + 1}.`, start }),
    style: { paragraph: { indent: { left: INDENT * (level + 1), hanging: 280 } } },
  }));
}

function createMarginLine(left: string, right: TextRun): Paragraph {
  const children = [new TextRun({ children: [left, new Tab()] }), right];
  return new Paragraph({ style: 'Margin', tabStops: [{ type: 'right', position: TEXT_WIDTH }], children });
}

export async function toDocx(report: ReportVersion): Promise<Buffer> {
  const { tlp, color, zone, running, kicker, seal, cover } = getPageMarking(report);
  const context: RenderContext = { depth: 0, paragraphOptions: {}, listStarts: [] };
  const title = escapeUnsafeCharacters(report.title);
  const children = [
    new Paragraph({ children: [new TextRun({ text: kicker, bold: true, allCaps: true, color: BLUE, size: 18 })] }),
    new Paragraph({ heading: 'Title', text: title }),
    ...(await renderDocxBlocks([cover], context)),
  ];
  for (const [index, section] of report.sections.entries())
    children.push(
      new Paragraph({ heading: 'Heading1', text: `${index + 1}. ${section.title}` }),
      ...(await renderDocxBlocks(section.blocks, context)),
    );
  const tlpChip = new TextRun({
    text: `\u00a0${tlp}\u00a0`,
    bold: true,
    color: color.slice(1),
    shading: { fill: '000000' },
  });
  const pageNumber = new TextRun({ children: ['Page ', PageNumber.CURRENT, ' of ', PageNumber.TOTAL_PAGES] });
  const footer = [
    createMarginLine(`${tlp} · ${zone}`, pageNumber),
    ...(seal ? [new Paragraph({ style: 'Margin', text: seal })] : []),
  ];
  const margin = Object.fromEntries(
    Object.entries(PAGE_MARGINS).map(([side, inches]) => [side, Math.round(inches * TWIPS_PER_INCH)]),
  );
  const numberedLists = context.listStarts.map((start, index) => ({
    reference: String(index),
    levels: createListLevels(start),
  }));
  return Packer.toBuffer(
    new Document({
      title,
      creator: 'Nightjar',
      lastModifiedBy: 'Nightjar',
      keywords: tlp,
      styles: STYLES,
      numbering: { config: [{ reference: 'bullets', levels: createListLevels() }, ...numberedLists] },
      sections: [
        {
          properties: { page: { margin: { ...margin, header: 560, footer: 500 } } },
          headers: { default: new Header({ children: [createMarginLine(running, tlpChip)] }) },
          footers: { default: new Footer({ children: footer }) },
          children,
        },
      ],
    }),
  );
}

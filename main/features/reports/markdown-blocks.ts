import { decodeAttachmentName, markdown } from '../../shared/format/markdown.ts';
import { getPlainText } from './blocks.ts';
import type { Block, Column, Span } from './model.ts';

type Token = ReturnType<typeof markdown.parse>[number];

export interface MarkdownOptions {
  mask: (text: string) => string;
  /** Returns the block for an attachment that is embedded as an image. */
  renderImage: (name: string, caption: string) => Block;
}

const STYLE_BY_TAG: Partial<Record<string, 'bold' | 'italic' | 'strike'>> = {
  strong: 'bold',
  em: 'italic',
  s: 'strike',
};

/** If emphasis splits a name, the emphasis is dropped so that the name is still masked. */
function maskSpans(spans: Span[], mask: MarkdownOptions['mask']): Span[] {
  const maskedText = mask(getPlainText(spans));
  const maskedSpans = spans.map((span) => ({ ...span, text: mask(span.text) }));
  return getPlainText(maskedSpans) === maskedText ? maskedSpans : [{ text: maskedText }];
}

/** A link's target is appended as text, so that it is visible in print. */
function convertInline(
  { children }: Token,
  { mask, renderImage }: MarkdownOptions,
): { spans: Span[]; images: Block[] } {
  const spans: Span[] = [];
  const images: Block[] = [];
  const style: Omit<Span, 'text'> = {};
  let link = '';
  for (const token of children ?? []) {
    const styleName = STYLE_BY_TAG[token.tag];
    if (styleName) style[styleName] = token.nesting === 1 || undefined;
    else if (token.type === 'link_open') link = markdown.normalizeLinkText(String(token.attrGet('href')));
    else if (token.type === 'link_close') {
      if (spans.at(-1)?.text !== link) spans.push({ text: ` (${link})` });
    } else if (token.type === 'image')
      images.push(renderImage(decodeAttachmentName(String(token.attrGet('src'))), token.content));
    else if (token.tag === 'br') spans.push({ text: '\n' });
    else if (token.content)
      spans.push({ text: token.content, ...style, ...(token.type === 'code_inline' && { code: true }) });
  }
  return { spans: getPlainText(spans).trim() ? maskSpans(spans, mask) : [], images };
}

/** Each top-level token, with the tokens that it encloses. */
function splitTopLevelTokens(tokens: Token[]): [Token, Token[]][] {
  const groups: [Token, Token[]][] = [];
  for (let index = 0; index < tokens.length; index++) {
    const start = index;
    for (let depth: number = tokens[index].nesting; depth > 0;) depth += tokens[++index].nesting;
    groups.push([tokens[start], tokens.slice(start + 1, index)]);
  }
  return groups;
}

function convertTable(tokens: Token[], options: MarkdownOptions): Block[] {
  const lines = splitTopLevelTokens(tokens).flatMap(([, rows]) =>
    splitTopLevelTokens(rows).map(([, cells]) => splitTopLevelTokens(cells)),
  );
  const cells = lines.map((line) => line.map(([, [content]]) => convertInline(content, options)));
  const texts = cells.map((row) => row.map(({ spans }) => getPlainText(spans)));
  const columns = lines[0].map(([cell], index): Column => ({
    title: texts[0][index],
    width:
      4 +
      Math.min(
        40,
        texts.reduce((longest, row) => Math.max(longest, row[index].length), 0),
      ),
    align: /right|center/.exec(String(cell.attrGet('style')))?.[0] as Column['align'],
  }));
  const rows = cells.slice(1).map((row) => row.map(({ spans }) => spans));
  return [{ type: 'table', columns, rows }, ...cells.flat().flatMap(({ images }) => images)];
}

function convertBlocks(tokens: Token[], options: MarkdownOptions): Block[] {
  return splitTopLevelTokens(tokens).flatMap(([token, inner]): Block[] => {
    if (token.tag === 'table') return convertTable(inner, options);
    if (token.tag === 'code') return [{ type: 'code', text: options.mask(token.content.trimEnd()) }];
    if (token.tag === 'hr') return [{ type: 'rule' }];
    if (token.tag === 'blockquote') return [{ type: 'quote', blocks: convertBlocks(inner, options) }];
    if (token.tag === 'ul' || token.tag === 'ol') {
      const items = splitTopLevelTokens(inner).map(([, item]) => convertBlocks(item, options));
      return [{ type: 'list', items, start: token.tag === 'ol' ? Number(token.attrGet('start') ?? 1) : undefined }];
    }
    if (inner.length === 0) return [];
    const { spans, images } = convertInline(inner[0], options);
    if (spans.length === 0) return images;
    if (token.tag === 'p') return [{ type: 'paragraph', spans }, ...images];
    return [{ type: 'heading', level: Math.min(Number(token.tag[1]) + 1, 4), spans }, ...images];
  });
}

/** Text is masked after parsing, so that no escape or entity hides a name. */
export function parseMarkdownBlocks(text: string, options: MarkdownOptions): Block[] {
  return convertBlocks(markdown.parse(text, {}), options);
}

import path from 'node:path';
import { Parser } from 'htmlparser2';
import PostalMime from 'postal-mime';

/** The images that a saved page embeds or links to. */
export interface PageImages {
  embedded: { name: string; bytes: Buffer }[];
  /** Relative paths of linked images inside the page's directory. */
  relativePaths: string[];
  /** Number of other linked images. They are never fetched. */
  externalLinkCount: number;
}

const INLINE_IMAGE_PATTERN = /data:image\/[\w.+-]+;base64,([\w+/=]+)/gi;
/** Placeholder for the page's directory, against which links are resolved. */
const BASE_URL = 'saved://page/folder/';

function extractImageLinks(html: string): Set<string> {
  const links = new Set<string>();
  const parser = new Parser({
    onopentag(tag, { src }) {
      if (tag === 'img' && src && !/^\s*data:/i.test(src)) links.add(src);
    },
  });
  parser.end(html);
  return links;
}

function resolveRelativePath(link: string): string | undefined {
  try {
    const { href, pathname } = new URL(link, BASE_URL);
    const relative = path.normalize(decodeURIComponent(pathname).replace('/folder/', ''));
    return href.startsWith(BASE_URL) && !path.isAbsolute(relative) && !relative.startsWith('..') ? relative : undefined;
  } catch {
    return undefined;
  }
}

function extractInlineImages(html: string): PageImages['embedded'] {
  return [...html.matchAll(INLINE_IMAGE_PATTERN)].map(([, base64], index) => ({
    name: `inline image ${index + 1}`,
    bytes: Buffer.from(base64, 'base64'),
  }));
}

function readHtml(bytes: Buffer): PageImages {
  const html = bytes.toString();
  const resolvedPaths = [...extractImageLinks(html)].map(resolveRelativePath);
  const relativePaths = resolvedPaths.filter((resolvedPath) => resolvedPath !== undefined);
  return {
    embedded: extractInlineImages(html),
    relativePaths,
    externalLinkCount: resolvedPaths.length - relativePaths.length,
  };
}

/** Reads a single-file MIME page (RFC 2557). */
async function readMhtml(bytes: Buffer): Promise<PageImages> {
  const { html = '', attachments } = await PostalMime.parse(bytes);
  const parts = attachments
    .filter(({ mimeType }) => mimeType.startsWith('image/'))
    .map(({ content }, index) => ({ name: `image ${index + 1}`, bytes: Buffer.from(content as ArrayBuffer) }));
  return { embedded: [...parts, ...extractInlineImages(html)], relativePaths: [], externalLinkCount: 0 };
}

export function getPageReader(fileName: string): ((bytes: Buffer) => PageImages | Promise<PageImages>) | undefined {
  if (/\.x?html?$/i.test(fileName)) return readHtml;
  return /\.mht(ml)?$/i.test(fileName) ? readMhtml : undefined;
}

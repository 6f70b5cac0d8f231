import markdownIt from 'markdown-it';

/** Returns a data: URL for an attachment's name or SHA-256, if it is an image. */
export type ImageResolver = (attachment: string) => string | undefined;

/** The parser for all notes. HTML tags are escaped, and quotation marks are not converted. */
export const markdown = markdownIt({ html: false, linkify: false, typographer: false, breaks: true });

// GitHub's task list items: `- [ ] open` and `- [x] done`. Characters, unlike <input>, work in every report format.
markdown.core.ruler.after('block', 'task_list', ({ tokens }) => {
  for (const [index, token] of tokens.entries()) {
    const item = tokens[index - 2];
    if (token.type !== 'inline' || tokens[index - 1].tag !== 'p' || item?.type !== 'list_item_open') continue;
    const [marker, mark] = /^\[([ xX])\](?=\s)/.exec(token.content) ?? [];
    if (!marker) continue;
    token.content = (mark === ' ' ? '☐' : '☑') + token.content.slice(marker.length);
    item.attrSet('class', 'task-item');
  }
});

/** The attachment that an image's address names: `![](shot.png)` or `![](SHA-256)`. */
export function decodeAttachmentName(url: string): string {
  return markdown.utils.lib.mdurl.decode(url, '');
}

// Only attached images are rendered: fetching a remote image would tell its server that the note was opened.
markdown.renderer.rules.image = (tokens, at, options, env, renderer) => {
  const { escapeHtml } = markdown.utils;
  const name = decodeAttachmentName(String(tokens[at].attrGet('src') ?? ''));
  const caption = escapeHtml(renderer.renderInlineAsText(tokens[at].children ?? [], options, env));
  const source = (env as { imageSource?: ImageResolver }).imageSource?.(name);
  if (source) return `<img src="${escapeHtml(source)}" alt="${caption}">`;
  return `<span class="absent-image">[${caption || 'Image'}: ${escapeHtml(name.slice(0, 200))}]</span>`;
};

export function renderNote(text: string, imageSource: ImageResolver): string {
  return markdown.render(text, { imageSource });
}

/** The attachments that a note shows as images. */
export function listImageAttachments(text: string): string[] {
  const inline = markdown.parse(text, {}).flatMap((token) => token.children ?? []);
  return inline.flatMap((token) => (token.type === 'image' ? decodeAttachmentName(String(token.attrGet('src'))) : []));
}

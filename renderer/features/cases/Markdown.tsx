import { styled } from '@mui/material';
import { useQueries } from '@tanstack/react-query';
import { type MouseEvent, type ReactNode, useMemo } from 'react';
import { listImageAttachments, renderNote } from '../../../main/shared/format/markdown.ts';
import { api } from '../../bridge/api.ts';
import { MONO_FONT_FAMILY } from '../../components/theme/theme.ts';
import { useToast } from '../../components/toasts.tsx';
import { useToastOnError } from '../../components/use-action.ts';
import type { CaseProps } from './case-view.ts';

const Prose = styled('div')(({ theme: { palette } }) => ({
  overflowWrap: 'anywhere',
  lineHeight: 1.55,
  '& > *': { margin: 0 },
  '& > * + *': { marginTop: 8 },
  'h1, h2, h3, h4, h5, h6': { fontSize: 13, fontWeight: 650 },
  'h1, h2': { fontSize: 14.5 },
  'ul, ol': { paddingLeft: 22 },
  'ul > .task-item': { listStyle: 'none', textIndent: '-1.1em', '& :not(p:first-of-type)': { textIndent: 0 } },
  'li p': { margin: 0 },
  a: { color: palette.primary.main },
  code: { fontFamily: MONO_FONT_FAMILY, fontSize: '0.92em', fontVariantLigatures: 'none' },
  ':not(pre) > code, pre': { background: palette.action.hover, borderRadius: 4, padding: '1px 4px' },
  pre: { padding: 8, whiteSpace: 'pre-wrap' },
  blockquote: { paddingLeft: 10, borderLeft: `3px solid ${palette.divider}`, color: palette.text.secondary },
  table: { borderCollapse: 'collapse' },
  'th, td': { border: `1px solid ${palette.divider}`, padding: '3px 10px', textAlign: 'left' },
  hr: { border: 0, borderTop: `1px solid ${palette.divider}` },
  img: { maxWidth: '100%', maxHeight: 420, borderRadius: 4 },
  '.absent-image': { color: palette.text.secondary },
}));

/** An attachment is immutable, so its image is fetched once. */
export function getImageQueryOptions(
  id: number,
  sha256: string,
): ReturnType<typeof api.caseFiles.image.queryOptions<string | null, string | null>> {
  return api.caseFiles.image.queryOptions({ id, sha256 }, { staleTime: 'static' });
}

export function Markdown({ caseView, text }: CaseProps & { text: string }): ReactNode {
  const toast = useToast();
  const attempt = useToastOnError();
  const imageNames = useMemo(() => listImageAttachments(text), [text]);
  const images = caseView.attachments.filter(
    ({ name, sha256, imageType }) => imageType && (imageNames.includes(name) || imageNames.includes(sha256)),
  );
  const hashes = [...new Set(images.map(({ sha256 }) => sha256))];
  const imageQueries = useQueries({ queries: hashes.map((sha256) => getImageQueryOptions(caseView.id, sha256)) });
  const getImageSource = (nameOrSha256: string): string | undefined => {
    const image = images.find(({ name, sha256 }) => name === nameOrSha256 || sha256 === nameOrSha256);
    return (image && imageQueries[hashes.indexOf(image.sha256)].data) ?? undefined;
  };

  // A link in a case can point to a hostile server, so it is copied and never followed.
  function copyLink(event: MouseEvent): void {
    const href = (event.target as Element).closest('a')?.getAttribute('href');
    if (href == null) return;
    event.preventDefault();
    void attempt(navigator.clipboard.writeText(href).then(() => toast({ message: `Copied ${href}` })));
  }

  return (
    <Prose
      onClick={copyLink}
      onAuxClick={copyLink}
      dangerouslySetInnerHTML={{ __html: renderNote(text, getImageSource) }}
    />
  );
}

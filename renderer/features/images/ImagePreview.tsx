import QuarantineIcon from '@mui/icons-material/GppBadOutlined';
import { styled } from '@mui/material';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { ImageTile } from '../../../main/features/images/gallery.ts';
import { api, createJobQueryOptions } from '../../bridge/api.ts';
import { useReveal } from './reveal.tsx';

const Frame = styled('div')(({ theme: { palette } }) => ({
  display: 'flex',
  alignItems: 'center',
  justifyContent: 'center',
  flexShrink: 0,
  borderRadius: 6,
  overflow: 'hidden',
  background: palette.action.hover,
  img: { width: '100%', height: '100%' },
}));

interface ImagePreviewProps {
  tile: ImageTile;
  height: number;
  /** Shows the whole image, rendered from the original, instead of a cropped thumbnail. */
  large?: boolean;
}

/** The renderer receives only blurred pixels until the image is revealed. */
export function ImagePreview({ tile: { id, name, blurred }, height, large = false }: ImagePreviewProps): ReactNode {
  const isRevealed = useReveal().isRevealed(id) && blurred !== null;
  const cacheOptions = { staleTime: 'static', gcTime: 0 } as const;
  const thumbnailUrl = useQuery(
    api.images.thumbnail.queryOptions({ id }, { ...cacheOptions, enabled: isRevealed }),
  ).data;
  const enlargedUrl = useQuery(
    createJobQueryOptions(api.images.enlarged, { id }, { ...cacheOptions, enabled: isRevealed && large }),
  ).data;
  const unblurredUrl = isRevealed && (enlargedUrl ?? thumbnailUrl);
  return (
    <Frame style={{ height }}>
      {blurred === null ? (
        <QuarantineIcon color="error" titleAccess="Quarantined" sx={{ fontSize: 28 }} />
      ) : (
        <img
          src={unblurredUrl || blurred}
          alt={unblurredUrl ? name : `${name}, blurred`}
          draggable={false}
          style={{
            objectFit: large ? 'contain' : 'cover',
            filter: unblurredUrl ? undefined : `blur(${height / 28}px)`,
          }}
        />
      )}
    </Frame>
  );
}

import { Box, ButtonBase, Typography } from '@mui/material';
import type { ReactNode } from 'react';
import type { ImageTile } from '../../../main/features/images/gallery.ts';
import { ImagePreview } from './ImagePreview.tsx';
import { useReveal } from './reveal.tsx';

interface TileStripProps {
  title: string;
  tiles: ImageTile[];
  height: number;
  renderFooter?: (tile: ImageTile) => ReactNode;
}

/** A row of thumbnails. Clicking one toggles its blur. */
export function TileStrip({ title, tiles, height, renderFooter }: TileStripProps): ReactNode {
  const { isRevealed, setRevealed } = useReveal();
  if (tiles.length === 0) return null;
  return (
    <Box component="section" aria-label={title}>
      <Typography variant="h3" color="textSecondary" noWrap title={title} sx={{ mb: 0.75 }}>
        {title}
      </Typography>
      <Box sx={{ display: 'grid', gridTemplateColumns: 'repeat(3, minmax(0, 1fr))', gap: 0.75 }}>
        {tiles.map((tile) => (
          <div key={tile.id}>
            <ButtonBase
              title={tile.name}
              aria-pressed={isRevealed(tile.id)}
              onClick={() => setRevealed([tile.id], !isRevealed(tile.id))}
              sx={{ display: 'block', width: '100%', borderRadius: '6px' }}
            >
              <ImagePreview tile={tile} height={height} />
            </ButtonBase>
            {renderFooter?.(tile)}
          </div>
        ))}
      </Box>
    </Box>
  );
}

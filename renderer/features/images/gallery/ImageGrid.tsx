import CheckIcon from '@mui/icons-material/CheckCircle';
import { Box, styled } from '@mui/material';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useVirtualizer } from '@tanstack/react-virtual';
import { type MouseEvent, type ReactNode, useEffect, useRef, useState } from 'react';
import type { ImageTile } from '../../../../main/features/images/gallery.ts';
import { api } from '../../../bridge/api.ts';
import { useCommands } from '../../../components/commands.tsx';
import { formatImageScore, formatImageStatus, isPredicted } from '../image-status.ts';
import { ImagePreview } from '../ImagePreview.tsx';
import { useReveal } from '../reveal.tsx';
import type { GalleryState } from './use-gallery.ts';

const MIN_CELL_WIDTH_PX = 132;
const PREVIEW_HEIGHT_PX = 112;
const ROW_HEIGHT_PX = PREVIEW_HEIGHT_PX + 36;
const MARGIN_PX = 8;

const GridRow = styled('div')(({ theme: { palette } }) => ({
  position: 'absolute',
  left: MARGIN_PX,
  right: MARGIN_PX,
  display: 'grid',
  height: ROW_HEIGHT_PX,
  userSelect: 'none',
  '[role=gridcell]': { position: 'relative', minWidth: 0, margin: 1, padding: 4, borderRadius: 8 },
  '[role=gridcell]:hover': { background: palette.action.hover },
  '&& [aria-selected=true]': { background: palette.action.selected },
  '[aria-current=true]': { boxShadow: `inset 0 0 0 2px ${palette.primary.main}` },
  '.caption': { display: 'flex', gap: 6, padding: '4px 2px 0', fontSize: 12, whiteSpace: 'nowrap' },
  '.name': { flex: 1, overflow: 'hidden', textOverflow: 'ellipsis' },
  '.quiet': { color: palette.text.secondary },
  '.example': { color: palette.success.main },
  '.mark': { position: 'absolute', top: 9, borderRadius: 9, background: palette.background.paper, fontSize: 18 },
  '.copies': { right: 9, padding: '0 6px', fontSize: 11 },
}));

function TileContent({ tile, isSelected }: { tile: ImageTile; isSelected: boolean }): ReactNode {
  return (
    <>
      <ImagePreview tile={tile} height={PREVIEW_HEIGHT_PX} />
      <div className="caption">
        <bdi className="name" title={formatImageStatus(tile)}>
          {tile.blurred === null ? tile.sha256 : formatImageStatus(tile)}
        </bdi>
        {tile.standing === 'example' && <span className="example">Example</span>}
        {isPredicted(tile) && <span className="quiet">{formatImageScore(tile)}</span>}
      </div>
      {isSelected && <CheckIcon color="primary" className="mark" sx={{ left: 9 }} />}
      {tile.copies > 0 && (
        <span className="mark copies" title="Includes near duplicates">
          ×{tile.copies + 1}
        </span>
      )}
    </>
  );
}

function GridCells({
  gallery,
  startIndex,
  columnCount,
}: {
  gallery: GalleryState;
  startIndex: number;
  columnCount: number;
}): ReactNode {
  const { ids, cursorIndex, selectedIds, setSelected, moveCursor } = gallery;
  const { isRevealed, setRevealed } = useReveal();
  const rowIds = ids.slice(startIndex, startIndex + columnCount);
  const { data } = useQuery(
    api.images.tiles.queryOptions({ ids: rowIds }, { placeholderData: keepPreviousData, gcTime: 0 }),
  );

  function onClick(event: MouseEvent, index: number): void {
    if (event.shiftKey) setSelected(ids.slice(Math.min(index, cursorIndex), Math.max(index, cursorIndex) + 1), true);
    else if (event.ctrlKey || event.metaKey) setSelected([ids[index]], !selectedIds.has(ids[index]));
    else setSelected([...selectedIds], false);
    moveCursor(index);
  }

  return rowIds.map((id, column) => {
    const tile = data?.find((candidate) => candidate.id === id);
    return (
      <div
        key={id}
        id={`image-${id}`}
        role="gridcell"
        aria-selected={selectedIds.has(id)}
        aria-current={startIndex + column === cursorIndex}
        onClick={(event) => onClick(event, startIndex + column)}
        onDoubleClick={() => setRevealed([id], !isRevealed(id))}
      >
        {tile && <TileContent tile={tile} isSelected={selectedIds.has(id)} />}
      </div>
    );
  });
}

/** Virtualised: renders and fetches only the visible rows. */
export function ImageGrid({ gallery }: { gallery: GalleryState }): ReactNode {
  const { ids, cursorIndex, currentId, selectedIds, setSelected, moveCursor } = gallery;
  const scrollElementRef = useRef<HTMLDivElement>(null);
  const [columnCount, setColumnCount] = useState(5);
  useEffect(() => {
    const observer = new ResizeObserver(([{ contentRect }]) =>
      setColumnCount(Math.max(1, Math.floor((contentRect.width - 2 * MARGIN_PX) / MIN_CELL_WIDTH_PX))),
    );
    if (scrollElementRef.current) observer.observe(scrollElementRef.current);
    return () => observer.disconnect();
  }, []);
  const virtualiser = useVirtualizer({
    count: Math.ceil(ids.length / columnCount),
    getScrollElement: () => scrollElementRef.current,
    estimateSize: () => ROW_HEIGHT_PX,
    paddingStart: MARGIN_PX,
    paddingEnd: MARGIN_PX,
    overscan: 2,
  });
  useEffect(
    () => virtualiser.scrollToIndex(Math.floor(cursorIndex / columnCount)),
    [virtualiser, cursorIndex, columnCount],
  );

  const moves: [string, string[], number][] = [
    ['Next image', ['arrowright', 'j'], 1],
    ['Previous image', ['arrowleft', 'k'], -1],
    ['Image below', ['arrowdown'], columnCount],
    ['Image above', ['arrowup'], -columnCount],
  ];
  useCommands('Gallery', [
    ...moves.map(([title, keys, offset]) => ({
      title,
      keys,
      run: () => moveCursor(cursorIndex + offset),
      isRepeatable: true,
    })),
    {
      title: 'Select the image',
      keys: ['x'],
      run: () => setSelected([ids[cursorIndex]], !selectedIds.has(ids[cursorIndex])),
    },
    { title: 'Select all', keys: ['mod+a'], run: () => setSelected(ids, true) },
    { title: 'Select none', keys: ['escape'], run: () => setSelected(ids, false), disabled: selectedIds.size === 0 },
  ]);

  const visibleRows = virtualiser.getVirtualItems();
  const isInView = visibleRows.some(({ index }) => index === Math.floor(cursorIndex / columnCount));
  return (
    <Box
      ref={scrollElementRef}
      role="grid"
      aria-label="Images"
      aria-multiselectable
      aria-rowcount={virtualiser.options.count}
      aria-activedescendant={isInView ? `image-${currentId}` : undefined}
      tabIndex={0}
      sx={{ flex: 1, overflowY: 'scroll', outlineOffset: -2 }}
    >
      <div style={{ position: 'relative', height: virtualiser.getTotalSize() }}>
        {visibleRows.map(({ index, start }) => (
          <GridRow
            key={index}
            role="row"
            aria-rowindex={index + 1}
            style={{ top: start, gridTemplateColumns: `repeat(${columnCount}, 1fr)` }}
          >
            <GridCells gallery={gallery} startIndex={index * columnCount} columnCount={columnCount} />
          </GridRow>
        ))}
      </div>
    </Box>
  );
}

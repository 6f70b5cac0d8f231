import ImagesIcon from '@mui/icons-material/PhotoLibraryOutlined';
import { Button, Stack } from '@mui/material';
import { type ReactNode, useState } from 'react';
import type { GalleryFilter } from '../../../../main/features/images/gallery.ts';
import { EmptyState } from '../../../components/EmptyState.tsx';
import { ImagePane } from '../ImagePane.tsx';
import { useImageImports } from '../use-image-imports.ts';
import { GalleryFilterList, type GallerySummary } from './GalleryFilterList.tsx';
import { GalleryToolbar } from './GalleryToolbar.tsx';
import { ImageGrid } from './ImageGrid.tsx';
import { useGallery, useGalleryFilter } from './use-gallery.ts';

const EMPTY_STATE_MESSAGES: Partial<Record<string, string>> = {
  uncertain: 'Images with an uncertain category are listed here, and in the labelling queue.',
  unknown: 'Images that resemble no category are listed here.',
  quarantined: 'A quarantined image is never shown or exported. Only its hash is.',
};

function FilteredGallery({ filter, summary }: { filter: GalleryFilter; summary: GallerySummary }): ReactNode {
  const [isReversed, setIsReversed] = useState(false);
  const gallery = useGallery(filter, isReversed);
  const { ids, currentId, targetIds, setSelected, isLoaded } = gallery;
  return (
    <>
      <Stack sx={{ flex: 1, minWidth: 0 }}>
        <GalleryToolbar summary={summary} imageCount={ids.length} isReversed={isReversed} onReverse={setIsReversed} />
        {ids.length > 0 && <ImageGrid gallery={gallery} />}
        {ids.length === 0 && isLoaded && (
          <EmptyState icon={ImagesIcon} title="No images here">
            {typeof filter === 'string' && EMPTY_STATE_MESSAGES[filter]}
          </EmptyState>
        )}
      </Stack>
      {currentId !== undefined && (
        <ImagePane id={currentId} targetIds={targetIds} onActionApplied={() => setSelected(targetIds, false)} />
      )}
    </>
  );
}

export function GalleryTab({ summary }: { summary: GallerySummary }): ReactNode {
  const [filter] = useGalleryFilter();
  const { chooseDirectory, chooseFiles } = useImageImports();
  if (summary.counts.all + summary.counts.quarantined === 0) {
    const actions = (
      <>
        <Button variant="contained" onClick={chooseDirectory}>
          Import a folder
        </Button>
        <Button onClick={chooseFiles}>Import files</Button>
      </>
    );
    return (
      <EmptyState icon={ImagesIcon} title="Classify evidence images from a few examples" actions={actions}>
        Import images, zip archives or saved web pages, label a few of each category, and Nightjar classifies the rest.
        Every image stays blurred until you reveal it, and nothing that a page links to is fetched.
      </EmptyState>
    );
  }
  return (
    <Stack direction="row" sx={{ flex: 1, minHeight: 0 }}>
      <GalleryFilterList summary={summary} />
      <FilteredGallery key={JSON.stringify(filter)} filter={filter} summary={summary} />
    </Stack>
  );
}

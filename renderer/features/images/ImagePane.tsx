import { Button, Stack, Typography } from '@mui/material';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { ImageDetail } from '../../../main/features/images/gallery.ts';
import { formatBytes, pluralize } from '../../../main/shared/format/format.ts';
import { api, client } from '../../bridge/api.ts';
import { DescriptionList } from '../../components/DescriptionList.tsx';
import { Mono } from '../../components/Mono.tsx';
import { Time } from '../../components/Time.tsx';
import { useUndoableAction } from '../../components/use-action.ts';
import { formatImageScore, formatImageStatus, isPredicted } from './image-status.ts';
import { ImageActions } from './ImageActions.tsx';
import { ImagePreview } from './ImagePreview.tsx';
import { TileStrip } from './TileStrip.tsx';

const MAX_LISTED_ORIGINS = 10;

export function explainImageStatus(image: ImageDetail): string {
  const runnerUpText = image.others.length > 0 ? ` Next nearest: ${image.others.join(', ')}.` : '';
  return {
    example: 'Labelled by an analyst, and used as an example.',
    sorted: `An estimate, with a score of ${formatImageScore(image)}.${runnerUpText}`,
    unknown: `It resembles no category well. The nearest is ${image.category}, with a score of ${formatImageScore(image)}.`,
    'set-aside': 'An analyst put it in no category.',
    unsorted: 'Label it, or any other image, and the rest are classified.',
    quarantined: 'It is never shown or exported. Cases get only its hash.',
  }[image.standing];
}

function ImageMetadata({
  image: { name, format, width, height, size, sha256, origins },
}: {
  image: ImageDetail;
}): ReactNode {
  const originLines = origins.slice(0, MAX_LISTED_ORIGINS).map(({ origin, importedAt }) => (
    <div key={origin}>
      <bdi>{origin}</bdi> · <Time timeUs={importedAt} precision="minute" />
    </div>
  ));
  return (
    <DescriptionList
      columnCount={1}
      items={{
        File: <bdi>{`${name} · ${format.toUpperCase()}, ${width}×${height}, ${formatBytes(size)}`}</bdi>,
        'SHA-256': <Mono>{sha256}</Mono>,
        [origins.length > 1 ? `Found in ${pluralize(origins.length, 'place')}` : 'Found in']: originLines,
      }}
    />
  );
}

/** `targetIds` are the images that the pane's actions apply to. */
export function ImagePane({
  id,
  targetIds,
  onActionApplied,
}: {
  id: number;
  targetIds: number[];
  onActionApplied?: () => void;
}): ReactNode {
  const perform = useUndoableAction();
  const image = useQuery(api.images.detail.queryOptions({ id }, { placeholderData: keepPreviousData, gcTime: 0 })).data;
  return (
    <Stack
      component="section"
      aria-label="Image"
      sx={{ width: 320, flexShrink: 0, gap: 1.5, p: 1.5, overflow: 'auto', borderLeft: 1, borderColor: 'divider' }}
    >
      {image && (
        <>
          <ImagePreview tile={image} height={image.blurred === null ? 80 : 220} large />
          <div>
            <Typography variant="h2" sx={{ overflowWrap: 'anywhere' }}>
              {formatImageStatus(image)}
            </Typography>
            <Typography variant="body2" color="textSecondary" sx={{ overflowWrap: 'anywhere' }}>
              {explainImageStatus(image)}
            </Typography>
          </div>
          {targetIds.length > 1 && <Typography color="primary">For the {targetIds.length} selected images:</Typography>}
          {/* While the next image loads, shortcuts apply to the displayed image. */}
          <ImageActions
            image={image}
            ids={image.id === id ? targetIds : [image.id]}
            onActionApplied={onActionApplied}
          />
          {isPredicted(image) && <TileStrip title="Nearest examples" tiles={image.nearest} height={84} />}
          <TileStrip
            title="Near duplicates"
            tiles={image.folded}
            height={84}
            renderFooter={(duplicate) => (
              <Button
                variant="text"
                fullWidth
                title={duplicate.sha256}
                onClick={() => perform(client.images.unmarkDuplicate.mutate({ id: duplicate.id }))}
              >
                Not a duplicate
              </Button>
            )}
          />
          <ImageMetadata image={image} />
        </>
      )}
    </Stack>
  );
}

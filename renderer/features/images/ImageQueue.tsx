import ImagesIcon from '@mui/icons-material/PhotoLibraryOutlined';
import { Box, Button, Stack, Typography } from '@mui/material';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import type { ImageDetail } from '../../../main/features/images/gallery.ts';
import { pluralize } from '../../../main/shared/format/format.ts';
import { api, client } from '../../bridge/api.ts';
import { CommandButton } from '../../components/CommandButton.tsx';
import { type Command, useCommands } from '../../components/commands.tsx';
import { EmptyState } from '../../components/EmptyState.tsx';
import { useUndoableAction } from '../../components/use-action.ts';
import { ClassificationError, ClassificationProgress } from './ClassificationStatus.tsx';
import { explainImageStatus } from './ImagePane.tsx';
import { ImagePreview } from './ImagePreview.tsx';
import { LabelDialog } from './LabelDialog.tsx';
import { RevealProvider, useReveal } from './reveal.tsx';
import { TileStrip } from './TileStrip.tsx';

interface ImageLabelCardProps {
  image: ImageDetail;
  remainingCount: number;
  /** Removes the image from the queue until the screen is reopened (true), or restores it (false). */
  onDismissChange: (isDismissed: boolean) => void;
}

function ImageLabelCard({ image, remainingCount, onDismissChange }: ImageLabelCardProps): ReactNode {
  const perform = useUndoableAction();
  const { isRevealed, setRevealed } = useReveal();
  const [isLabelDialogOpen, setIsLabelDialogOpen] = useState(false);
  // Captured on mount, so that a reclassification cannot change what each number key means.
  const [suggestedCategories] = useState([image.category ?? [], image.others].flat());
  const ids = [image.id];

  async function applyAction(action: Parameters<typeof perform>[0]): Promise<boolean> {
    const isApplied = await perform(action, () => onDismissChange(false));
    if (isApplied) onDismissChange(true);
    return isApplied;
  }
  const applyLabel = (category: string): Promise<boolean> => applyAction(client.images.label.mutate({ ids, category }));
  const visibleIds = [...ids, ...image.nearest.map(({ id }) => id)];
  const labelCommands: Command[] = [
    ...suggestedCategories.map((name, index) => ({
      title: name,
      keys: [String(index + 1)],
      run: () => applyLabel(name),
    })),
    { title: 'Another…', keys: ['l'], run: () => setIsLabelDialogOpen(true) },
    { title: 'No category', keys: ['n'], run: () => applyAction(client.images.exclude.mutate({ ids })) },
  ];
  const otherCommands: Command[] = [
    {
      title: isRevealed(image.id) ? 'Blur' : 'Reveal',
      keys: ['r'],
      run: () => setRevealed(visibleIds, !isRevealed(image.id)),
    },
    {
      title: 'Quarantine',
      keys: ['q'],
      run: () => [setRevealed(ids, false), applyAction(client.images.quarantine.mutate({ ids }))],
    },
    { title: 'Skip', keys: ['s'], run: () => onDismissChange(true) },
  ];
  useCommands('Label images', [...labelCommands, ...otherCommands]);
  const renderButtons = (commands: Command[]): ReactNode =>
    commands.map((command, index) => <CommandButton key={index} command={command} />);

  return (
    <>
      <Stack
        role="toolbar"
        aria-label="Answers"
        direction="row"
        sx={{ flexWrap: 'wrap', gap: 0.75, px: 2, py: 1, borderBottom: 1, borderColor: 'divider' }}
      >
        {renderButtons(labelCommands)}
        <Box sx={{ flex: 1 }} />
        {renderButtons(otherCommands)}
      </Stack>
      <Box
        sx={{
          display: 'grid',
          gridTemplateColumns: 'minmax(0, 3fr) minmax(0, 2fr)',
          gap: 2,
          p: 2,
          maxWidth: 1100,
          overflow: 'auto',
        }}
      >
        <ImagePreview tile={image} height={460} large />
        <Stack sx={{ gap: 1.5, overflowWrap: 'anywhere' }}>
          <div>
            <Typography variant="h2">{image.category}?</Typography>
            <Typography color="textSecondary">{explainImageStatus(image)}</Typography>
          </div>
          <TileStrip title={`Nearest examples of ${image.category}`} tiles={image.nearest} height={120} />
          <Typography variant="body2" color="textSecondary">
            <bdi>{image.name}</bdi> · {pluralize(remainingCount, 'uncertain image')} left
          </Typography>
          <ClassificationProgress />
        </Stack>
      </Box>
      {isLabelDialogOpen && (
        <LabelDialog imageCount={1} onLabel={applyLabel} onClose={() => setIsLabelDialogOpen(false)} />
      )}
    </>
  );
}

/** Presents the uncertain images for labelling, one at a time. */
export function ImageQueue(): ReactNode {
  const uncertainIds = useQuery(api.images.listIds.queryOptions({ filter: 'uncertain' })).data;
  const [dismissedIds, setDismissedIds] = useState<number[]>([]);
  const [pinnedId, setPinnedId] = useState<number>();
  const remainingIds = uncertainIds?.filter((id) => !dismissedIds.includes(id)) ?? [];
  const id = pinnedId ?? remainingIds.at(0);
  if (pinnedId !== id) setPinnedId(id);
  const image = useQuery(
    api.images.detail.queryOptions({ id: id ?? 0 }, { enabled: id !== undefined, gcTime: 0 }),
  ).data;

  function setDismissed(imageId: number, isDismissed: boolean): void {
    setDismissedIds((previous) =>
      isDismissed ? [...previous, imageId] : previous.filter((other) => other !== imageId),
    );
    setPinnedId(isDismissed ? undefined : imageId);
  }

  const openImagesButton = (
    <Button component={Link} to="/images">
      Open Images
    </Button>
  );
  return (
    <RevealProvider>
      <ClassificationError />
      {image && (
        <ImageLabelCard
          key={image.id}
          image={image}
          remainingCount={remainingIds.length}
          onDismissChange={(isDismissed) => setDismissed(image.id, isDismissed)}
        />
      )}
      {uncertainIds && id === undefined && (
        <EmptyState icon={ImagesIcon} title="No uncertain images" actions={openImagesButton}>
          Once some images are labelled and the rest classified, those with an uncertain category are queued here.
        </EmptyState>
      )}
    </RevealProvider>
  );
}

import { Button, Stack, Typography } from '@mui/material';
import { type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import { pluralize, toTitle } from '../../../../main/shared/format/format.ts';
import { client } from '../../../bridge/api.ts';
import { CommandButton } from '../../../components/CommandButton.tsx';
import { useCommands } from '../../../components/commands.tsx';
import { MenuButton, type MenuOption } from '../../../components/forms/MenuButton.tsx';
import { TextDialog } from '../../../components/forms/TextDialog.tsx';
import { useUndoableAction } from '../../../components/use-action.ts';
import { useReveal } from '../reveal.tsx';
import type { GallerySummary } from './GalleryFilterList.tsx';
import { useGalleryFilter } from './use-gallery.ts';

interface GalleryToolbarProps {
  summary: GallerySummary;
  imageCount: number;
  isReversed: boolean;
  onReverse: (reversed: boolean) => void;
}

export function GalleryToolbar({ summary, imageCount, isReversed, onReverse }: GalleryToolbarProps): ReactNode {
  const [filter, setFilter] = useGalleryFilter();
  const { isAllRevealed, setAllRevealed } = useReveal();
  const perform = useUndoableAction();
  const [isRenaming, setIsRenaming] = useState(false);
  const category = summary.categories.find(({ id }) => id === filter);
  const title =
    typeof filter === 'string' ? toTitle(filter) : typeof filter === 'object' ? 'Most similar first' : category?.name;
  const revealAllCommand = {
    title: isAllRevealed ? 'Blur all' : 'Reveal all',
    keys: ['shift+r'],
    run: () => setAllRevealed(!isAllRevealed),
  };
  useCommands('Gallery', [revealAllCommand]);

  const buildCategoryMenu = (id: number): MenuOption[] => [
    { label: 'Highest score first', checked: !isReversed, run: () => onReverse(false) },
    { label: 'Lowest score first', checked: isReversed, run: () => onReverse(true) },
    { label: 'Rename or merge…', run: () => setIsRenaming(true) },
    {
      label: 'Remove the category',
      run: () => perform(client.images.removeCategory.mutate({ id })).then(() => setFilter('all')),
    },
  ];
  return (
    <Stack
      direction="row"
      sx={{ alignItems: 'center', gap: 1, px: 1.5, py: 0.75, borderBottom: 1, borderColor: 'divider' }}
    >
      <Typography variant="h2" noWrap>
        {title}
      </Typography>
      <Typography variant="body2" color="textSecondary" sx={{ flex: 1, whiteSpace: 'nowrap' }}>
        {pluralize(imageCount, 'image')}
      </Typography>
      {filter === 'uncertain' && imageCount > 0 && (
        <Button component={Link} to="/label?tab=images">
          Label them one by one
        </Button>
      )}
      {category && (
        <MenuButton options={buildCategoryMenu(category.id)} sx={{ flexShrink: 0 }}>
          Category
        </MenuButton>
      )}
      {filter !== 'quarantined' && (
        <div>
          <CommandButton command={revealAllCommand} />
        </div>
      )}
      {category && isRenaming && (
        <TextDialog
          title="Rename the category"
          fields={{ "Name, or another category's to merge them": category.name }}
          send={([name]) => client.images.renameCategory.mutate({ id: category.id, name })}
          onClose={() => setIsRenaming(false)}
        />
      )}
    </Stack>
  );
}

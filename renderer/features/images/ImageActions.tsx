import { Stack } from '@mui/material';
import { type ReactNode, useState } from 'react';
import type { ImageDetail } from '../../../main/features/images/gallery.ts';
import { MAX_IMAGES_ADDED } from '../../../main/shared/api/images.ts';
import { pluralize } from '../../../main/shared/format/format.ts';
import { client } from '../../bridge/api.ts';
import { files } from '../../bridge/host.ts';
import { useCaseDialog } from '../../components/cases/case-requests.tsx';
import { CommandButton } from '../../components/CommandButton.tsx';
import { type Command, useCommands } from '../../components/commands.tsx';
import { FormDialog } from '../../components/forms/FormDialog.tsx';
import { MenuButton } from '../../components/forms/MenuButton.tsx';
import { useToastOnError, useUndoableAction } from '../../components/use-action.ts';
import { useGalleryFilter } from './gallery/use-gallery.ts';
import { isPredicted } from './image-status.ts';
import { LabelDialog } from './LabelDialog.tsx';
import { useReveal } from './reveal.tsx';

interface ImageActionsProps {
  image: ImageDetail;
  /** The images that an action applies to. */
  ids: number[];
  onActionApplied?: () => void;
}

export function ImageActions({ image, ids, onActionApplied }: ImageActionsProps): ReactNode {
  const perform = useUndoableAction();
  const attempt = useToastOnError();
  const askForCase = useCaseDialog();
  const { isRevealed, setRevealed } = useReveal();
  const [, setFilter] = useGalleryFilter();
  const [dialog, setDialog] = useState<'label' | 'remove'>();
  const { id, category, standing } = image;
  const countText = pluralize(ids.length, 'image');

  async function applyAction(action: Parameters<typeof perform>[0]): Promise<boolean> {
    const isApplied = await perform(action);
    if (isApplied) onActionApplied?.();
    return isApplied;
  }
  const applyLabel = (name: string): Promise<boolean> =>
    applyAction(client.images.label.mutate({ ids, category: name }));
  const createAddToCaseCommand = (title: string, about: string, revealed = false): Command => ({
    title,
    disabled: ids.length > MAX_IMAGES_ADDED,
    run: () =>
      askForCase({
        title: `Add ${countText} to a case`,
        submitLabel: 'Add',
        description: about,
        send: (destination) => client.images.addToCase.mutate({ destination, ids, revealed }),
      }),
  });
  const quarantineImages = (): void =>
    void [setRevealed(ids, false), applyAction(client.images.quarantine.mutate({ ids }))];
  const saveOriginal = (): unknown =>
    attempt(files.save(image.name, (path) => client.images.saveOriginal.mutate({ id, path })));

  const quarantinedCommands: Command[] = [
    { ...createAddToCaseCommand('Add the hash to a case', 'The case gets the SHA-256, and no picture.'), keys: ['e'] },
    { title: 'Release', run: () => applyAction(client.images.release.mutate({ ids })) },
  ];
  const primaryCommands: Command[] = [
    { title: isRevealed(id) ? 'Blur' : 'Reveal', keys: ['r'], run: () => setRevealed(ids, !isRevealed(id)) },
    { title: 'Label…', keys: ['l'], run: () => setDialog('label') },
    { title: 'Find similar', keys: ['f'], run: () => setFilter({ like: id }) },
    ...(category && isPredicted(image)
      ? [{ title: `It is ${category}`, keys: ['y'], run: () => applyLabel(category) }]
      : []),
  ];
  const menuCommands: Command[] = [
    {
      ...createAddToCaseCommand(
        'Add to a case, blurred…',
        "The case and its reports get only blurred pixels, with the original's hash.",
      ),
      keys: ['e'],
    },
    createAddToCaseCommand(
      'Add to a case, unblurred…',
      'Whoever reads the case or its reports will see the picture clearly.',
      true,
    ),
    { title: 'In no category', keys: ['n'], run: () => applyAction(client.images.exclude.mutate({ ids })) },
    {
      title: 'Remove the label',
      run: () => applyAction(client.images.clearLabels.mutate({ ids })),
      disabled: ids.length === 1 && standing !== 'example' && standing !== 'set-aside',
    },
    { title: 'Quarantine', keys: ['q'], run: quarantineImages },
    { title: 'Save the original…', run: saveOriginal, disabled: ids.length > 1 },
    { title: 'Remove…', run: () => setDialog('remove') },
  ];
  const isQuarantined = standing === 'quarantined';
  useCommands('Images', isQuarantined ? quarantinedCommands : [...primaryCommands, ...menuCommands]);

  const choices = menuCommands
    .filter(({ disabled }) => !disabled)
    .map(({ title, keys, run }) => ({ label: title, keys: keys?.[0], run }));
  return (
    <Stack role="toolbar" aria-label={`Actions on ${countText}`} direction="row" sx={{ flexWrap: 'wrap', gap: 0.75 }}>
      {(isQuarantined ? quarantinedCommands : primaryCommands).map((command, index) => (
        <CommandButton key={index} command={command} />
      ))}
      {!isQuarantined && <MenuButton options={choices}>More</MenuButton>}
      {dialog === 'label' && (
        <LabelDialog imageCount={ids.length} onLabel={applyLabel} onClose={() => setDialog(undefined)} />
      )}
      {dialog === 'remove' && (
        <FormDialog
          title={`Remove ${countText}?`}
          submitLabel="Remove"
          onSubmit={() => attempt(client.images.remove.mutate({ ids }))}
          onClose={() => setDialog(undefined)}
        >
          The workspace's copies are deleted, with their near duplicates and labels. This cannot be undone. The files
          that they came from, and the pictures in cases, stay.
        </FormDialog>
      )}
    </Stack>
  );
}

import { Button } from '@mui/material';
import { type ReactNode, useState } from 'react';
import type { ModelTestResult } from '../../../main/features/models/test-model.ts';
import { client } from '../../bridge/api.ts';
import { files } from '../../bridge/host.ts';
import { useCommands } from '../../components/commands.tsx';
import { FormDialog } from '../../components/forms/FormDialog.tsx';
import { MenuButton } from '../../components/forms/MenuButton.tsx';
import { ignoreRepeatedClicks } from '../../components/single-click.ts';
import { useToast } from '../../components/toasts.tsx';
import { useToastOnError, useUndoableAction } from '../../components/use-action.ts';
import { PromoteDialog } from './PromoteDialog.tsx';
import { type ListedModel, useModelsView } from './views.ts';

interface ModelActionsProps {
  model: ListedModel;
  containsTrainingRows: boolean;
  onTested: (testResult: ModelTestResult) => void;
}

export function ModelActions({ model, containsTrainingRows, onTested }: ModelActionsProps): ReactNode {
  const { id, name, inUse, promotionError, alternative } = model;
  const [openDialog, setOpenDialog] = useState<'promotion' | 'export' | 'removal'>();
  const perform = useUndoableAction();
  const attempt = useToastOnError();
  const toast = useToast();
  const onClose = (): void => setOpenDialog(undefined);
  const openPromoteDialog = (): void => setOpenDialog('promotion');
  const [, setView] = useModelsView();

  function rollBack(): void {
    // Pin the view. The default view follows the promoted model, whose Roll back button would appear under the pointer.
    setView(['model', String(id)], { replace: true });
    void perform(client.models.rollBack.mutate({ id }));
  }

  function exportModel(): Promise<boolean> {
    const writeModel = async (path: string): Promise<void> =>
      toast({ message: (await client.models.export.mutate({ id, path })).summary });
    return attempt(files.save(`${name.replace(/[^\p{L}\p{N}_-]+/gu, '-').slice(0, 80)}.model`, writeModel));
  }

  async function testModel(): Promise<void> {
    for (const path of await files.choose({ title: 'Choose a labelled table to test on' })) {
      await attempt(client.models.test.mutate({ id, path }).then(onTested));
    }
  }

  const menuChoices = [
    { label: 'Test on a table…', run: () => void testModel() },
    { label: 'Export…', run: () => (containsTrainingRows ? setOpenDialog('export') : void exportModel()) },
    ...(inUse ? [] : [{ label: 'Remove…', run: () => setOpenDialog('removal') }]),
  ];
  useCommands('This model', [
    { title: 'Promote this model', keys: ['p'], run: openPromoteDialog, disabled: inUse || promotionError !== null },
    { title: 'Roll this model back', run: rollBack, disabled: !inUse },
  ]);
  return (
    <>
      <MenuButton options={menuChoices}>More</MenuButton>
      {inUse ? (
        <Button onClick={ignoreRepeatedClicks(rollBack)} title={`Back to ${alternative ?? 'built-in detection'}`}>
          Roll back
        </Button>
      ) : (
        <Button onClick={ignoreRepeatedClicks(openPromoteDialog)} disabled={promotionError !== null}>
          Promote…
        </Button>
      )}
      {openDialog === 'promotion' && <PromoteDialog model={model} onClose={onClose} />}
      {openDialog === 'export' && (
        <FormDialog title={`Export ${name}?`} submitLabel="Export" onSubmit={exportModel} onClose={onClose}>
          This kind of model holds the features of its training rows, such as their sizes and timings, with their
          classes. Whoever has the file can read them. It holds no addresses, unless you chose to train on them.
        </FormDialog>
      )}
      {openDialog === 'removal' && (
        <FormDialog
          title={`Remove ${name}?`}
          submitLabel="Remove"
          onSubmit={() => attempt(client.models.remove.mutate({ id }))}
          onClose={onClose}
        >
          Its file is deleted from the workspace, and this cannot be undone. Export it first to keep a copy.
        </FormDialog>
      )}
    </>
  );
}

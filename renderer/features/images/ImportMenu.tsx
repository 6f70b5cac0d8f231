import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { api, client } from '../../bridge/api.ts';
import { useCommands } from '../../components/commands.tsx';
import { FormDialog } from '../../components/forms/FormDialog.tsx';
import { MenuButton } from '../../components/forms/MenuButton.tsx';
import { OptionalSelectField } from '../../components/forms/OptionalSelectField.tsx';
import { useToastOnError } from '../../components/use-action.ts';
import { useImageImports } from './use-image-imports.ts';

function ImportFromCaseDialog({ onClose }: { onClose: () => void }): ReactNode {
  const attempt = useToastOnError();
  const cases = useQuery(api.cases.list.queryOptions({})).data ?? [];
  const [selectedCaseId, setSelectedCaseId] = useState<string>();
  return (
    <FormDialog
      title="Import a case's attachments"
      submitLabel="Import"
      disabled={!selectedCaseId}
      onSubmit={() => attempt(client.images.import.mutate({ from: { caseId: Number(selectedCaseId) } }))}
      onClose={onClose}
    >
      <OptionalSelectField
        label="Case"
        emptyLabel={cases.length > 0 ? 'Choose a case' : 'There are no cases yet'}
        options={Object.fromEntries(cases.map(({ id, title }) => [id, `#${id} ${title}`]))}
        value={selectedCaseId}
        onChange={setSelectedCaseId}
      />
    </FormDialog>
  );
}

export function ImportMenu(): ReactNode {
  const { chooseDirectory, chooseFiles, chooseExamples } = useImageImports();
  const [isCaseDialogOpen, setIsCaseDialogOpen] = useState(false);
  const choices = [
    { label: 'A folder…', run: chooseDirectory },
    { label: 'Images, zips or saved pages…', run: chooseFiles },
    { label: "A case's attachments…", run: () => setIsCaseDialogOpen(true) },
    { label: 'Examples, in a folder for each category…', run: chooseExamples },
  ];
  useCommands(
    'Images',
    choices.map(({ label, run }) => ({ title: `Import images: ${label.toLowerCase()}`, run })),
  );
  return (
    <>
      <MenuButton variant="contained" options={choices}>
        Import
      </MenuButton>
      {isCaseDialogOpen && <ImportFromCaseDialog onClose={() => setIsCaseDialogOpen(false)} />}
    </>
  );
}

import MoreIcon from '@mui/icons-material/MoreHoriz';
import { Button } from '@mui/material';
import { type ReactNode, useState } from 'react';
import { Link, useNavigate } from 'react-router';
import { CASE_FORMATS, type CaseFormat } from '../../../main/shared/api/cases.ts';
import { client } from '../../bridge/api.ts';
import { files } from '../../bridge/host.ts';
import { createCaseLink } from '../../components/cases/case-badges.tsx';
import { useCaseDialog } from '../../components/cases/case-requests.tsx';
import { useCommands } from '../../components/commands.tsx';
import { MenuButton } from '../../components/forms/MenuButton.tsx';
import { TextDialog } from '../../components/forms/TextDialog.tsx';
import { useToastOnError, useUndoableAction } from '../../components/use-action.ts';
import { useSavePackets } from '../../components/use-save-packets.ts';
import type { CaseProps } from './case-view.ts';
import { CloseDialog } from './CloseDialog.tsx';

export function CaseActions({ caseView }: CaseProps): ReactNode {
  const { id, title, status } = caseView;
  const perform = useUndoableAction();
  const attempt = useToastOnError();
  const askForCase = useCaseDialog();
  const savePackets = useSavePackets();
  const [dialog, setDialog] = useState<'close' | 'rename' | 'template'>();
  const navigate = useNavigate();
  const reportPath = `${createCaseLink(id)}/report`;
  const onClose = (): void => setDialog(undefined);

  const exportChoices = [
    ...Object.entries(CASE_FORMATS).map(([format, { title: label, extension }]) => ({
      label,
      run: () =>
        attempt(
          files.save(`case-${id}${extension}`, (path) =>
            client.caseFiles.export.mutate({ id, format: format as CaseFormat, path }),
          ),
        ),
    })),
    { label: 'Packets, for Wireshark', run: () => savePackets(`case-${id}`, { caseId: id }) },
  ];
  const askToMerge = (): void =>
    askForCase({
      title: `Merge case ${id} into another`,
      submitLabel: 'Merge',
      description:
        'Its evidence, notes, tasks, observables and files go there. That case takes the higher severity and the stricter TLP.',
      fixedKind: 'existing-case',
      excludedCaseId: id,
      opensCase: true,
      send: (intoCaseId) => client.cases.merge.mutate({ id, into: Number(intoCaseId) }),
    });
  const moreChoices = [
    { label: 'Rename…', run: () => setDialog('rename') },
    { label: 'Merge into another case…', run: askToMerge },
    { label: 'Save as a template…', run: () => setDialog('template') },
  ];
  const statusAction =
    status === 'closed'
      ? { label: 'Reopen', run: () => perform(client.cases.reopen.mutate({ id })) }
      : { label: 'Close case…', run: () => setDialog('close') };
  useCommands('Case', [
    { title: 'Write the report', keys: ['r'], run: () => navigate(reportPath) },
    ...[...moreChoices, statusAction].map(({ label, run }) => ({ title: label, run })),
    ...exportChoices.map(({ label, run }) => ({ title: `Export: ${label}`, run })),
  ]);
  return (
    <>
      <MenuButton aria-label="More actions" endIcon={null} options={moreChoices}>
        <MoreIcon />
      </MenuButton>
      <MenuButton options={exportChoices}>Export</MenuButton>
      <Button onClick={statusAction.run}>{statusAction.label}</Button>
      <Button variant="contained" component={Link} to={reportPath}>
        Report
      </Button>
      {dialog === 'close' && <CloseDialog caseView={caseView} onClose={onClose} />}
      {dialog === 'rename' && (
        <TextDialog
          title={`Rename case ${id}`}
          fields={{ Title: title }}
          onClose={onClose}
          send={([text]) => client.cases.update.mutate({ id, fields: { title: text } })}
        />
      )}
      {dialog === 'template' && (
        <TextDialog
          title="Save as a template"
          fields={{ Name: '' }}
          onClose={onClose}
          send={([name], replace) => client.cases.saveTemplate.mutate({ id, name, replace })}
        />
      )}
    </>
  );
}

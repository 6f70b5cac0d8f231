import { Alert, Typography } from '@mui/material';
import { type ReactNode, useState } from 'react';
import type { LabelImport } from '../../../main/features/labels/csv-import.ts';
import type { LabelTask } from '../../../main/shared/api/labels.ts';
import { formatCount, pluralize } from '../../../main/shared/format/format.ts';
import { client } from '../../bridge/api.ts';
import { files } from '../../bridge/host.ts';
import { useCommands } from '../../components/commands.tsx';
import { InfoDialog } from '../../components/forms/InfoDialog.tsx';
import { MenuButton } from '../../components/forms/MenuButton.tsx';
import { useToastOnError, useUndoableAction } from '../../components/use-action.ts';

const MAX_REJECTION_MESSAGES = 12;

function ImportReport({ report, onClose }: { report: LabelImport; onClose: () => void }): ReactNode {
  const { rows, added, known, rejected } = report;
  const rejectionMessages = rejected.map(
    (rejection) =>
      `Row ${rejection.first} ${rejection.reason}${rejection.rows > 1 ? ` (and ${formatCount(rejection.rows - 1)} more)` : ''}.`,
  );
  return (
    <InfoDialog title="Imported labels" onClose={onClose} sx={{ display: 'grid', gap: 1 }}>
      <Typography>
        Of {pluralize(rows, 'row')}: {formatCount(added)} added, {formatCount(known)} already here,{' '}
        {formatCount(rows - added - known)} left out.
      </Typography>
      {rejectionMessages.slice(0, MAX_REJECTION_MESSAGES).map((text) => (
        <Alert key={text} severity="warning" sx={{ overflowWrap: 'anywhere' }}>
          {text}
        </Alert>
      ))}
    </InfoDialog>
  );
}

export function CsvMenu({ task }: { task: LabelTask }): ReactNode {
  const perform = useUndoableAction();
  const attempt = useToastOnError();
  const [report, setReport] = useState<LabelImport>();

  async function exportLabels(path: string): Promise<void> {
    await client.labels.export.mutate({ path });
  }

  async function importLabels(): Promise<void> {
    for (const path of await files.choose({ title: 'Import labels' })) {
      const imported = client.labels.import.mutate({ task, path });
      if (await perform(imported)) setReport((await imported).result);
    }
  }

  const choices = [
    { label: 'Export labels to CSV', run: () => void attempt(files.save('labels.csv', exportLabels)) },
    { label: 'Import labels from CSV', run: () => void attempt(importLabels()) },
  ];
  useCommands(
    'Label',
    choices.map(({ label, run }) => ({ title: label, run })),
  );
  return (
    <>
      <MenuButton options={choices}>CSV</MenuButton>
      {report && <ImportReport report={report} onClose={() => setReport(undefined)} />}
    </>
  );
}

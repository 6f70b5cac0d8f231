import { Button, Stack, Typography } from '@mui/material';
import type { ReactNode } from 'react';
import type { TrainingSetPreview } from '../../../../main/features/models/preview-training-set.ts';
import { LABEL_TASKS, TASK_TITLES } from '../../../../main/shared/api/labels.ts';
import { files } from '../../../bridge/host.ts';
import { MenuButton } from '../../../components/forms/MenuButton.tsx';
import { OptionalSelectField } from '../../../components/forms/OptionalSelectField.tsx';
import { SelectField } from '../../../components/forms/SelectField.tsx';
import { Panel } from '../../../components/Panel.tsx';
import { CheckboxField } from './CheckboxField.tsx';
import type { DraftProps, TrainingSetRequest } from './training-draft.ts';

function describeData(data: TrainingSetRequest['data']): string {
  if ('task' in data) return `This workspace’s labels of ${TASK_TITLES[data.task].toLowerCase()}`;
  return data.files.map((file) => file.split(/[\\/]/).at(-1)).join(', ');
}

export function DataFields({ draft, updateDraft, preview }: DraftProps & { preview?: TrainingSetPreview }): ReactNode {
  const { trainingSet } = draft;
  const taskChoices = LABEL_TASKS.map((task) => ({
    label: TASK_TITLES[task],
    run: () => updateDraft({ trainingSet: { data: { task } } }),
  }));

  async function chooseTables(): Promise<void> {
    const selected = await files.choose({ title: 'Choose labelled tables', multiple: true });
    if (selected.length > 0) updateDraft({ trainingSet: { data: { files: selected } } });
  }

  const target = trainingSet?.target ?? preview?.target;
  return (
    <Panel title="Data">
      <Stack sx={{ gap: 1.25 }}>
        <Stack direction="row" sx={{ gap: 1 }}>
          <Button onClick={chooseTables}>Choose tables…</Button>
          <MenuButton options={taskChoices}>Use my labels</MenuButton>
        </Stack>
        {trainingSet && (
          <Typography sx={{ fontWeight: 500, overflowWrap: 'anywhere' }}>{describeData(trainingSet.data)}</Typography>
        )}
        {trainingSet && 'files' in trainingSet.data && preview && (
          <>
            <SelectField
              label="Column to predict"
              options={preview.headers.map((header) => [header, header])}
              value={target}
              onChange={(selected) => updateDraft({ trainingSet: { ...trainingSet, target: selected } })}
            />
            <OptionalSelectField
              label="Column that names each capture"
              emptyLabel="Find the best grouping"
              options={Object.fromEntries(preview.headers.map((header) => [header, header]))}
              value={trainingSet.group}
              onChange={(group) => updateDraft({ trainingSet: { ...trainingSet, group } })}
            />
          </>
        )}
        <CheckboxField
          label="Read each flow beside its host’s others"
          checked={draft.context}
          onChange={(context) => updateDraft({ context })}
        />
      </Stack>
    </Panel>
  );
}

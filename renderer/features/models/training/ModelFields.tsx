import { Box, Stack, TextField } from '@mui/material';
import type { ReactNode } from 'react';
import type { ModelKind } from '../../../../main/ml/kinds.ts';
import type { Outputs } from '../../../bridge/api.ts';
import { SelectField } from '../../../components/forms/SelectField.tsx';
import { Panel } from '../../../components/Panel.tsx';
import { CheckboxField } from './CheckboxField.tsx';
import { SettingFields } from './SettingFields.tsx';
import type { DraftProps } from './training-draft.ts';

type LearnerInfo = Outputs['training']['kinds'][number];
type FieldsProps = DraftProps & { kinds: LearnerInfo[] };

const TWO_COLUMNS = { display: 'grid', gridTemplateColumns: '1fr 1fr', gap: 1.25, alignItems: 'end' };

function SeedField({ draft, updateDraft }: DraftProps): ReactNode {
  return (
    <TextField
      label="Seed"
      type="number"
      value={draft.seed}
      onChange={({ target }) => updateDraft({ seed: target.value })}
      slotProps={{ htmlInput: { min: 0 } }}
    />
  );
}

export function ModelFields(props: FieldsProps & { learner: LearnerInfo; suggestedName: string }): ReactNode {
  const { draft, updateDraft, kinds, learner, suggestedName } = props;
  return (
    <Panel title="Model">
      <Stack sx={{ gap: 1.25 }}>
        <SelectField
          label="Kind"
          options={kinds.map(({ kind, title }) => [kind, title])}
          value={draft.kind}
          onChange={(kind) => updateDraft({ kind, settings: {} })}
          helperText={learner.containsTrainingRows && 'Its file will hold training rows’ features.'}
        />
        <TextField
          label="Name"
          placeholder={suggestedName}
          value={draft.name}
          onChange={({ target }) => updateDraft({ name: target.value })}
        />
        <Box sx={TWO_COLUMNS}>
          <SettingFields {...props} defaults={learner.defaults} />
          <SeedField {...props} />
        </Box>
        <CheckboxField
          label="Score it on held-out data, and calibrate it"
          checked={draft.validate}
          onChange={(validate) => updateDraft({ validate })}
        />
      </Stack>
    </Panel>
  );
}

export function ComparisonFields(props: FieldsProps): ReactNode {
  const { draft, updateDraft, kinds } = props;
  const getOtherKinds = (kind: ModelKind): ModelKind[] => draft.kinds.filter((other) => other !== kind);
  return (
    <Panel title="Models" subtitle="Two or more">
      <Box sx={{ ...TWO_COLUMNS, mb: 1 }}>
        <TextField
          label="Folds"
          type="number"
          value={draft.folds}
          onChange={({ target }) => updateDraft({ folds: target.value })}
          slotProps={{ htmlInput: { min: 2 } }}
        />
        <SeedField {...props} />
      </Box>
      <Stack>
        {kinds.map(({ kind, title }) => (
          <CheckboxField
            key={kind}
            label={title}
            checked={draft.kinds.includes(kind)}
            onChange={(checked) => updateDraft({ kinds: getOtherKinds(kind).concat(checked ? kind : []) })}
          />
        ))}
      </Stack>
    </Panel>
  );
}

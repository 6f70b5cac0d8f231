import { Alert, Box, Checkbox, FormControlLabel, Stack, Typography } from '@mui/material';
import type { ReactNode } from 'react';
import {
  REPORT_TEMPLATES,
  type ReportChoices as Choices,
  type ReportTemplate,
} from '../../../main/shared/api/reports.ts';
import type { Outputs } from '../../bridge/api.ts';
import { SelectField } from '../../components/forms/SelectField.tsx';
import { Panel } from '../../components/Panel.tsx';
import { PseudonymKeyButton } from './PseudonymKey.tsx';

export type ReportPreview = Outputs['reports']['preview'];

export const TEMPLATES: Record<ReportTemplate, { title: string; description: string }> = {
  technical: { title: 'Technical', description: 'With scores, estimated activities and indicators.' },
  counsel: {
    title: 'HR and counsel',
    description: 'Plain words. No scores, and no estimate of what was inside a tunnel.',
  },
};

function LabelledCheckbox({
  label,
  checked,
  onChange,
}: {
  label: string;
  checked: boolean;
  onChange: (isChecked: boolean) => void;
}): ReactNode {
  const checkbox = <Checkbox checked={checked} onChange={(_, isChecked) => onChange(isChecked)} sx={{ p: 0.5 }} />;
  return <FormControlLabel label={label} control={checkbox} sx={{ m: 0, ml: -0.5, whiteSpace: 'nowrap' }} />;
}

export function ReportChoices({
  choices,
  preview,
  onChange,
}: {
  choices: Choices;
  preview?: ReportPreview;
  onChange: (choices: Choices) => void;
}): ReactNode {
  const { template, pseudonymise, sections } = choices;
  return (
    <Panel title="Contents">
      <Stack sx={{ gap: 1 }}>
        <SelectField
          label="Template"
          options={REPORT_TEMPLATES.map((name) => [name, TEMPLATES[name].title])}
          value={template}
          helperText={TEMPLATES[template].description}
          onChange={(selectedTemplate) => onChange({ ...choices, template: selectedTemplate, sections: {} })}
        />
        <Box role="group" aria-label="Sections" sx={{ display: 'grid', gridTemplateColumns: '1fr 1fr' }}>
          {preview?.sectionToggles.map(({ id, title, isEnabled: isChecked }) => (
            <LabelledCheckbox
              key={id}
              label={title}
              checked={sections[id] ?? isChecked}
              onChange={(checked) => onChange({ ...choices, sections: { ...sections, [id]: checked } })}
            />
          ))}
        </Box>
        <Stack direction="row" sx={{ justifyContent: 'space-between', pt: 1, borderTop: 1, borderColor: 'divider' }}>
          <LabelledCheckbox
            label="Pseudonymise"
            checked={pseudonymise}
            onChange={(checked) => onChange({ ...choices, pseudonymise: checked })}
          />
          {pseudonymise && preview && <PseudonymKeyButton label="Show the key" pairs={preview.key} />}
        </Stack>
        {pseudonymise && preview && preview.possibleNames.length > 0 && (
          <Alert
            severity="warning"
            icon={false}
            tabIndex={0}
            sx={{ maxHeight: 160, overflow: 'auto', overflowWrap: 'anywhere' }}
          >
            Possible names that remain: {preview.possibleNames.join(', ')}
          </Alert>
        )}
        {pseudonymise && (
          <Typography variant="caption" color="textSecondary">
            A name that this workspace does not know is not replaced. To replace it, add it to the case as a user
            observable.
          </Typography>
        )}
      </Stack>
    </Panel>
  );
}

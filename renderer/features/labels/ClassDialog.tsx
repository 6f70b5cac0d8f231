import { Box, Chip, TextField, Typography } from '@mui/material';
import { type ReactNode, useState } from 'react';
import { type Verdict, VERDICT_CLASS_NAMES, VERDICTS } from '../../../main/shared/flows/verdicts.ts';
import { client } from '../../bridge/api.ts';
import { FormDialog } from '../../components/forms/FormDialog.tsx';
import { SelectField } from '../../components/forms/SelectField.tsx';
import { useUndoableAction } from '../../components/use-action.ts';
import type { LabellingState } from '../labelling/labelling-state.ts';

const VERDICTS_BY_TASK = { traffic: VERDICTS, attack: ['attack', 'benign'], category: [] } as const;

export function ClassDialog({
  labelling: { task, summary },
  onClose,
}: {
  labelling: LabellingState;
  onClose: () => void;
}): ReactNode {
  const perform = useUndoableAction();
  const [name, setName] = useState('');
  const [verdict, setVerdict] = useState<Verdict | null>(VERDICTS_BY_TASK[task].at(0) ?? null);
  const customClasses = summary.classes.filter((labelClass) => labelClass.isCustom);
  const addClass = (): Promise<boolean> => perform(client.labels.addClass.mutate({ task, name, verdict }));
  return (
    <FormDialog
      title="Your own classes"
      submitLabel="Add the class"
      disabled={!name.trim()}
      onSubmit={addClass}
      onClose={onClose}
    >
      {customClasses.length > 0 && (
        <Box sx={{ display: 'flex', flexWrap: 'wrap', gap: 0.75 }}>
          {customClasses.map(({ name }) => (
            <Chip key={name} label={name} onDelete={() => perform(client.labels.removeClass.mutate({ task, name }))} />
          ))}
        </Box>
      )}
      <TextField autoFocus label="Name" value={name} onChange={({ target }) => setName(target.value)} />
      {verdict ? (
        <SelectField
          label="Counts as"
          options={VERDICTS_BY_TASK[task].map((option) => [option, VERDICT_CLASS_NAMES[option]])}
          value={verdict}
          helperText="The verdict that a promoted model gives to such flows."
          onChange={setVerdict}
        />
      ) : (
        <Typography variant="body2" color="textSecondary">
          The queue learns it and exports it. Alerts and reports name only the eight usual categories.
        </Typography>
      )}
    </FormDialog>
  );
}

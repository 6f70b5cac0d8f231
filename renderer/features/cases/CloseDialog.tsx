import { Alert, FormControlLabel, Radio, RadioGroup, TextField, Typography } from '@mui/material';
import { type ReactNode, useState } from 'react';
import { type Outcome, OUTCOME_TITLES, OUTCOMES } from '../../../main/shared/api/cases.ts';
import { RESOLUTION_DESCRIPTIONS } from '../../../main/shared/api/triage.ts';
import { pluralize } from '../../../main/shared/format/format.ts';
import { client } from '../../bridge/api.ts';
import { FormDialog } from '../../components/forms/FormDialog.tsx';
import { useUndoableAction } from '../../components/use-action.ts';
import type { CaseProps } from './case-view.ts';

export function CloseDialog({ caseView, onClose }: CaseProps & { onClose: () => void }): ReactNode {
  const { id, tasks } = caseView;
  const perform = useUndoableAction();
  const [outcome, setOutcome] = useState<Outcome>();
  const [conclusion, setConclusion] = useState(caseView.conclusion ?? '');
  const openTaskCount = tasks.filter(({ doneAt }) => doneAt === null).length;
  const closeCase = async (): Promise<boolean> =>
    !!outcome && perform(client.cases.close.mutate({ id, outcome, conclusion }));
  return (
    <FormDialog
      title={`Close case ${id}`}
      submitLabel="Close case"
      disabled={!outcome}
      onSubmit={closeCase}
      onClose={onClose}
    >
      <RadioGroup aria-label="Outcome" value={outcome ?? ''} onChange={(_, value) => setOutcome(value as Outcome)}>
        {OUTCOMES.map((option) => (
          <FormControlLabel
            key={option}
            value={option}
            control={<Radio />}
            label={
              <>
                {OUTCOME_TITLES[option]}{' '}
                <Typography component="span" color="textSecondary">
                  · {option === 'inconclusive' ? 'The evidence does not settle it' : RESOLUTION_DESCRIPTIONS[option]}
                </Typography>
              </>
            }
          />
        ))}
      </RadioGroup>
      <TextField
        multiline
        minRows={3}
        label="Conclusion"
        value={conclusion}
        onChange={({ target }) => setConclusion(target.value)}
        helperText={
          outcome === 'inconclusive' ? 'Its alerts stay escalated.' : 'Its undecided alerts close in the same way.'
        }
      />
      {openTaskCount > 0 && (
        <Alert severity="warning" role="note">
          {pluralize(openTaskCount, 'task')} still to do.
        </Alert>
      )}
    </FormDialog>
  );
}

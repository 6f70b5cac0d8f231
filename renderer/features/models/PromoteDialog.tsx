import { Alert, LinearProgress, Typography } from '@mui/material';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { client } from '../../bridge/api.ts';
import { FormDialog } from '../../components/forms/FormDialog.tsx';
import { useUndoableAction } from '../../components/use-action.ts';
import { VerdictChanges } from './VerdictChanges.tsx';
import type { ListedModel } from './views.ts';

export function PromoteDialog({ model, onClose }: { model: ListedModel; onClose: () => void }): ReactNode {
  const { id, name, alternative } = model;
  const perform = useUndoableAction();
  // Scoring every flow is too expensive to repeat after each workspace change.
  const { data: preview, error } = useQuery({
    queryKey: ['trial', id],
    queryFn: () => client.models.preview.mutate({ id }),
    staleTime: 'static',
    gcTime: 0,
  });
  return (
    <FormDialog
      title={`Promote ${name}?`}
      submitLabel="Promote and rescore"
      onSubmit={() => perform(client.models.promote.mutate({ id }))}
      onClose={onClose}
    >
      <Typography color="textSecondary">
        It will score this workspace and later imports beside built-in detection
        {alternative && `, in place of ${alternative}`}. Your decisions on alerts, your labels and your cases stay as
        they are, and you can roll back at any time.
      </Typography>
      {preview && <VerdictChanges preview={preview} />}
      {error && <Alert severity="error">{error.message}</Alert>}
      {!preview && !error && (
        <div>
          <Typography sx={{ mb: 1 }}>Finding the verdicts that would change…</Typography>
          <LinearProgress aria-label="Finding the verdicts that would change" />
        </div>
      )}
    </FormDialog>
  );
}

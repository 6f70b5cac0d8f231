import { Chip, Stack, TextField, Typography } from '@mui/material';
import { type ReactNode, useState } from 'react';
import { DAY } from '../../../../main/shared/format/format.ts';
import { getNowMicros } from '../../../../main/shared/format/time.ts';
import { client } from '../../../bridge/api.ts';
import { FormDialog } from '../../../components/forms/FormDialog.tsx';
import { SelectField } from '../../../components/forms/SelectField.tsx';
import { QueryBar } from '../../../components/query/QueryBar.tsx';
import { useUndoableAction } from '../../../components/use-action.ts';
import { useSuppressionPreview } from './use-suppression-preview.tsx';

const EXPIRY_DAYS = { 'In a day': 1, 'In 7 days': 7, 'In 30 days': 30, 'In 90 days': 90, 'In a year': 365, Never: 0 };

interface SuppressDialogProps {
  /** Suggested queries, by title. The first is the initial value. */
  scopes?: Record<string, string>;
  onClose: () => void;
}

export function SuppressDialog({ scopes = {}, onClose }: SuppressDialogProps): ReactNode {
  const perform = useUndoableAction();
  const [initialQuery] = Object.values(scopes);
  const [query, setQuery] = useState(initialQuery ?? '');
  const [reason, setReason] = useState('');
  const [expiryDays, setExpiryDays] = useState(30);
  const { isReady, preview } = useSuppressionPreview(query.trim() ? { query } : null);
  const addSuppression = (): Promise<boolean> =>
    perform(
      client.suppressions.add.mutate({
        query,
        reason,
        expiresAt: expiryDays ? getNowMicros() + expiryDays * DAY : null,
      }),
    );
  return (
    <FormDialog
      title="Suppress alerts"
      submitLabel="Suppress"
      disabled={!isReady || !reason.trim()}
      onSubmit={addSuppression}
      onClose={onClose}
    >
      <Stack sx={{ gap: 1 }}>
        <Typography variant="body2" color="textSecondary">
          Flows that match
        </Typography>
        <QueryBar
          label="Flows that match"
          autoFocus={!initialQuery}
          placeholder="host:10.0.0.5 AND verdict:tor"
          value={query}
          onChange={setQuery}
        />
        <Stack direction="row" sx={{ gap: 0.75, flexWrap: 'wrap' }}>
          {Object.entries(scopes).map(([name, scope]) => (
            <Chip
              key={name}
              label={name}
              variant="outlined"
              color={scope === query ? 'primary' : 'default'}
              onClick={() => setQuery(scope)}
            />
          ))}
        </Stack>
      </Stack>
      <Stack direction="row" sx={{ gap: 1.5 }}>
        <TextField
          label="Reason"
          autoFocus={!!initialQuery}
          placeholder="Why this needs no alert"
          value={reason}
          onChange={(event) => setReason(event.target.value)}
          sx={{ flex: 1 }}
        />
        <SelectField
          label="Expires"
          options={Object.entries(EXPIRY_DAYS).map(([title, dayCount]) => [dayCount, title])}
          value={expiryDays}
          onChange={setExpiryDays}
          sx={{ width: 130 }}
        />
      </Stack>
      {preview}
    </FormDialog>
  );
}

import { Button, Stack, TextField, type TextFieldProps } from '@mui/material';
import { type ReactNode, type SyntheticEvent, useState } from 'react';

type SettingFieldProps = { label: string; saved: string; onSave: (text: string) => Promise<boolean> } & TextFieldProps;

/** A text setting. Its Save button is enabled once the text differs from the saved value. */
export function SettingField({ saved, onSave, ...fieldProps }: SettingFieldProps): ReactNode {
  const [draft, setDraft] = useState<string>();

  async function handleSubmit(event: SyntheticEvent): Promise<void> {
    event.preventDefault();
    if (draft !== undefined && (await onSave(draft))) setDraft(undefined);
  }

  return (
    <Stack component="form" onSubmit={handleSubmit} sx={{ gap: 1, flex: 1, alignItems: 'start' }}>
      <TextField {...fieldProps} fullWidth value={draft ?? saved} onChange={({ target }) => setDraft(target.value)} />
      <Button type="submit" aria-label={`Save: ${fieldProps.label}`} disabled={(draft ?? saved) === saved}>
        Save
      </Button>
    </Stack>
  );
}

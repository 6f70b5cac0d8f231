import { Checkbox, FormControlLabel } from '@mui/material';
import type { ReactNode } from 'react';

interface CheckboxFieldProps {
  label: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
}

export function CheckboxField({ label, checked, onChange }: CheckboxFieldProps): ReactNode {
  return (
    <FormControlLabel
      label={label}
      control={<Checkbox checked={checked} onChange={({ target }) => onChange(target.checked)} />}
      slotProps={{ typography: { variant: 'body2' } }}
      sx={{ mr: 0 }}
    />
  );
}

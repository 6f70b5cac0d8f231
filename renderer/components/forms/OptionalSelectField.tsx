import { MenuItem, type SxProps, TextField } from '@mui/material';
import type { ReactNode } from 'react';

interface OptionalSelectFieldProps<Value extends string> {
  label: string;
  /** Hides the label visually but keeps it for screen readers, as in a table cell. */
  hideLabel?: boolean;
  /** The label of each value. */
  options: Partial<Record<Value, string>>;
  /** The label of the empty option. */
  emptyLabel: string;
  value: Value | undefined;
  onChange: (value: Value | undefined) => void;
  sx?: SxProps;
}

/** A select field that also allows no value. */
export function OptionalSelectField<Value extends string>({
  label,
  hideLabel,
  options,
  emptyLabel,
  value,
  onChange,
  sx,
}: OptionalSelectFieldProps<Value>): ReactNode {
  return (
    <TextField
      select
      label={hideLabel ? undefined : label}
      value={value ?? ''}
      onChange={({ target }) => onChange((target.value as Value) || undefined)}
      slotProps={{
        select: { displayEmpty: true, SelectDisplayProps: hideLabel ? { 'aria-label': label } : undefined },
      }}
      sx={sx}
    >
      <MenuItem value="">{emptyLabel}</MenuItem>
      {Object.entries(options as Record<string, string>).map(([option, title]) => (
        <MenuItem key={option} value={option}>
          {title}
        </MenuItem>
      ))}
    </TextField>
  );
}

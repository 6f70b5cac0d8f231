import { MenuItem, TextField, type TextFieldProps } from '@mui/material';
import type { ReactNode } from 'react';

interface SelectFieldProps<Value> extends Pick<TextFieldProps, 'helperText' | 'disabled' | 'fullWidth' | 'sx'> {
  label: string;
  options: [value: Value, title: ReactNode][];
  value: Value | undefined;
  onChange: (value: Value) => void;
}

/** A select field that requires a value. See also `OptionalSelectField`. */
export function SelectField<Value extends string | number>(props: SelectFieldProps<Value>): ReactNode {
  const { options, onChange, ...fieldProps } = props;
  return (
    <TextField select onChange={({ target }) => onChange(target.value as Value)} {...fieldProps}>
      {options.map(([value, title]) => (
        <MenuItem key={value} value={value}>
          {title}
        </MenuItem>
      ))}
    </TextField>
  );
}

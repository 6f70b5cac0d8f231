import { ToggleButton, ToggleButtonGroup } from '@mui/material';
import type { ReactNode } from 'react';
import { toTitle } from '../../../main/shared/format/format.ts';

interface SegmentedControlProps<Value> {
  label: string;
  options: readonly Value[];
  value: Value;
  onChange: (value: Value) => void;
}

/** A row of mutually exclusive toggle buttons. */
export function SegmentedControl<Value extends string>({
  label,
  options,
  value,
  onChange,
}: SegmentedControlProps<Value>): ReactNode {
  return (
    <ToggleButtonGroup
      exclusive
      aria-label={label}
      value={value}
      onChange={(_, selected: Value | null) => selected && onChange(selected)}
    >
      {options.map((option) => (
        <ToggleButton key={option} value={option}>
          {toTitle(option)}
        </ToggleButton>
      ))}
    </ToggleButtonGroup>
  );
}

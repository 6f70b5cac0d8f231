import { TextField, Typography } from '@mui/material';
import { type ReactNode, useState } from 'react';
import type { ErrorCode } from '../../../main/shared/errors.ts';
import type { Inputs } from '../../bridge/api.ts';
import { FormDialog } from '../../components/forms/FormDialog.tsx';
import { OptionalSelectField } from '../../components/forms/OptionalSelectField.tsx';
import { TimeZoneField } from '../../components/forms/TimeZoneField.tsx';

export type ImportOptions = Omit<Inputs['sources']['import'], 'paths'>;

export const DATE_ORDERS = { 'day-first': 'Day first: 3 July', 'month-first': 'Month first: 7 March' };
const DECIMAL_MARKS = { point: 'Point: 1,234.5', comma: 'Comma: 1.234,5' };

export function isAmbiguousFormatError(code: ErrorCode | null | undefined): boolean {
  return code === 'ambiguous-date-order' || code === 'ambiguous-decimal';
}

export function ImportOptionFields({
  options,
  onChange,
}: {
  options: ImportOptions;
  onChange: (options: ImportOptions) => void;
}): ReactNode {
  const updateOptions = (changes: ImportOptions): void => onChange({ ...options, ...changes });
  return (
    <>
      <TimeZoneField
        label="Default time zone"
        value={options.timeZone ?? 'UTC'}
        onChange={(zone) => updateOptions({ timeZone: zone })}
      />
      <OptionalSelectField
        label="Dates such as 03/07/2015"
        emptyLabel="Detect from the file"
        options={DATE_ORDERS}
        value={options.dateOrder}
        onChange={(dateOrder) => updateOptions({ dateOrder })}
      />
      <OptionalSelectField
        label="Decimal mark"
        emptyLabel="Detect from the file"
        options={DECIMAL_MARKS}
        value={options.decimal}
        onChange={(decimal) => updateOptions({ decimal })}
      />
      <TextField
        label="Default year"
        type="number"
        value={options.year ?? ''}
        onChange={({ target }) => updateOptions({ year: Number(target.value) || undefined })}
      />
    </>
  );
}

interface ImportOptionsDialogProps {
  title: string;
  note: string;
  timeZone?: string;
  onSubmit: (options: ImportOptions) => Promise<boolean>;
  onClose: () => void;
}

/** Prompts for the options that a file does not specify: time zone, date order, decimal mark and year. */
export function ImportOptionsDialog({ title, note, timeZone, onSubmit, onClose }: ImportOptionsDialogProps): ReactNode {
  const [options, setOptions] = useState<ImportOptions>({ timeZone });
  return (
    <FormDialog title={title} submitLabel="Import" onSubmit={() => onSubmit(options)} onClose={onClose}>
      <Typography color="textSecondary">{note}</Typography>
      <ImportOptionFields options={options} onChange={setOptions} />
    </FormDialog>
  );
}

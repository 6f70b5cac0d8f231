import ExpandIcon from '@mui/icons-material/ExpandMore';
import { Autocomplete, Button, createFilterOptions, Popover, TextField, Typography } from '@mui/material';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import {
  EVENT_QUERY_FIELDS,
  type Field,
  requireStoredField,
  STORED_FIELDS,
} from '../../../main/shared/query/fields.ts';
import { api } from '../../bridge/api.ts';
import { Mono } from '../../components/Mono.tsx';

interface FieldPickerProps {
  label: string;
  fields: string[];
  onChange: (fields: string[]) => void;
  maxFieldCount?: number;
  /** Omits the event fields, which cannot be a table's columns. */
  isForColumns?: boolean;
}

const FIELD_OPTIONS = STORED_FIELDS.filter(({ name }) => name !== 'reasons' && name !== 'events');
const filterByNameOrTitle = createFilterOptions<Field>({ stringify: ({ name, title }) => `${name} ${title}` });

export function FieldPicker({
  label,
  fields,
  onChange,
  maxFieldCount = 40,
  isForColumns,
}: FieldPickerProps): ReactNode {
  const [anchor, setAnchor] = useState<HTMLElement | null>(null);
  const extraFields = useQuery(api.flows.extraFields.queryOptions(undefined, { enabled: anchor !== null })).data ?? [];
  return (
    <>
      <Button
        variant="text"
        color="secondary"
        aria-haspopup="dialog"
        endIcon={<ExpandIcon />}
        onClick={(event) => setAnchor(event.currentTarget)}
      >
        {label}
      </Button>
      <Popover
        open={anchor !== null}
        anchorEl={anchor}
        anchorOrigin={{ vertical: 'bottom', horizontal: 'left' }}
        disableAutoFocus
        onClose={() => setAnchor(null)}
      >
        <Autocomplete
          multiple
          openOnFocus
          autoHighlight
          size="small"
          sx={{ width: 400, p: 1.5 }}
          options={[
            ...FIELD_OPTIONS,
            ...(isForColumns ? [] : EVENT_QUERY_FIELDS),
            ...extraFields.map(requireStoredField),
          ]}
          isOptionEqualToValue={(a, b) => a.name === b.name}
          value={fields.map(requireStoredField)}
          filterOptions={filterByNameOrTitle}
          getOptionLabel={(field) => field.title}
          getOptionKey={(field) => field.name}
          getOptionDisabled={({ name }) => fields.length >= maxFieldCount && !fields.includes(name)}
          onChange={(_, selected) => onChange(selected.map((field) => field.name))}
          renderInput={(params) => <TextField {...params} autoFocus label={label} placeholder="Add a field" />}
          renderOption={({ key, ...props }, { name, title }) => (
            <li key={key} {...props}>
              <span style={{ flex: 1 }}>{title}</span>
              <Typography variant="caption" color="textSecondary">
                <Mono>{name}</Mono>
              </Typography>
            </li>
          )}
        />
      </Popover>
    </>
  );
}

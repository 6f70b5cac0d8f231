import { Alert, Checkbox, FormControlLabel, LinearProgress, Stack, TextField } from '@mui/material';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import type { Mapping } from '../../../../main/ingest/tables/mapping.ts';
import { api, client, createJobQueryOptions } from '../../../bridge/api.ts';
import { FormDialog } from '../../../components/forms/FormDialog.tsx';
import { OptionalSelectField } from '../../../components/forms/OptionalSelectField.tsx';
import { TimeZoneField } from '../../../components/forms/TimeZoneField.tsx';
import { useNameConflict } from '../../../components/forms/use-name-conflict.tsx';
import { DATE_ORDERS } from '../ImportOptionsDialog.tsx';
import { MappingTable } from './MappingTable.tsx';

const BYTE_BASES = { payload: 'Payload only', ip: 'IP packets', frame: 'Whole frames' };

interface MappingDialogProps {
  /** The table that a new mapping is made from. */
  file?: { path: string; name: string };
  /** The saved mapping to edit. */
  saved?: Mapping;
  /** Imports the table. Omitted for a feed, which retries the file automatically. */
  onSaved?: () => unknown;
  onClose: () => void;
}

/** Maps the columns of a table in an unknown format to flow fields, or edits a saved mapping. */
export function MappingDialog({ file, saved, onSaved, onClose }: MappingDialogProps): ReactNode {
  const { path = '', name = '' } = file ?? {};
  const [edits, setEdits] = useState<Partial<Mapping>>(saved ?? {});
  const updateMapping = (changes: Partial<Mapping>): void => setEdits({ ...edits, ...changes });
  const { data: fields } = useQuery(api.mappings.fields.queryOptions());
  const tablePreview = useQuery(createJobQueryOptions(api.mappings.preview, { path }, { enabled: file !== undefined }));
  const table = saved ? { headers: saved.columns.map(({ header }) => header), rows: [] } : tablePreview.data?.table;
  const mapping: Mapping = {
    name: name.replace(/\..*$/, ''),
    columns: tablePreview.data?.table.suggestedColumns ?? [],
    ...edits,
  };
  const { isConflicting, warning, save } = useNameConflict(mapping.name);
  const columnsWithoutUnit = mapping.columns.filter(({ field, unit }) => !unit && fields?.[field].units.length);
  const previewMapping = {
    ...mapping,
    name: 'preview',
    columns: mapping.columns.filter((column) => !columnsWithoutUnit.includes(column)),
  };
  const preview = useQuery(
    createJobQueryOptions(
      api.mappings.preview,
      { path, mapping: previewMapping },
      { enabled: file !== undefined && previewMapping.columns.length > 0, placeholderData: keepPreviousData },
    ),
  );
  const errorMessage = (tablePreview.error ?? preview.error)?.message;
  const hint =
    columnsWithoutUnit.length > 0
      ? `Choose the unit of ${columnsWithoutUnit.map(({ header }) => header).join(', ')}.`
      : preview.data?.mapped?.warnings.join(' ');

  async function saveMapping(): Promise<boolean> {
    const isSaved = await save((replace) =>
      client.mappings.save.mutate({ ...mapping, replace, previousName: saved?.name }),
    );
    if (isSaved) await onSaved?.();
    return isSaved;
  }

  return (
    <FormDialog
      wide
      title={saved ? `Edit the mapping ${saved.name}` : `Map the columns of ${name}`}
      submitLabel={isConflicting ? 'Replace' : onSaved ? 'Save and import' : 'Save'}
      disabled={
        (saved ? mapping.columns.length === 0 : !preview.data) ||
        columnsWithoutUnit.length > 0 ||
        errorMessage !== undefined
      }
      onSubmit={saveMapping}
      onClose={onClose}
    >
      <Stack direction="row" sx={{ gap: 1.5, '& > *': { flex: 1 } }}>
        <TextField
          label="Mapping’s name"
          value={mapping.name}
          onChange={({ target }) => updateMapping({ name: target.value })}
        />
        <TimeZoneField
          label="Default time zone"
          value={mapping.timeZone ?? 'UTC'}
          onChange={(timeZone) => updateMapping({ timeZone })}
        />
        <OptionalSelectField
          label="Dates such as 03/07/2015"
          emptyLabel="Detect from the file"
          options={DATE_ORDERS}
          value={mapping.dateOrder}
          onChange={(dateOrder) => updateMapping({ dateOrder })}
        />
        <OptionalSelectField
          label="Bytes count"
          emptyLabel="Not known"
          options={BYTE_BASES}
          value={mapping.byteBasis}
          onChange={(byteBasis) => updateMapping({ byteBasis })}
        />
      </Stack>
      {tablePreview.isLoading && <LinearProgress aria-label="Reading the table" />}
      {table && fields && (
        <MappingTable
          table={table}
          fields={fields}
          columns={mapping.columns}
          firstFlow={preview.data?.mapped?.flows.at(0)}
          onChange={(columns) => updateMapping({ columns })}
        />
      )}
      <FormControlLabel
        label="Each row is one direction of a conversation: pair them"
        control={<Checkbox checked={mapping.oneWay ?? false} onChange={(_, oneWay) => updateMapping({ oneWay })} />}
      />
      {(errorMessage || hint) && <Alert severity={errorMessage ? 'error' : 'info'}>{errorMessage ?? hint}</Alert>}
      {saved && (
        <Alert severity="info">
          It applies to later imports. To read a source again, choose “Change time zone or dates…” on it.
        </Alert>
      )}
      {warning}
    </FormDialog>
  );
}

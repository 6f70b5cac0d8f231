import { Table, TableBody, TableCell, TableContainer, TableRow } from '@mui/material';
import type { ReactNode } from 'react';
import type { MappedField } from '../../../../main/ingest/tables/mapped-fields.ts';
import type { Mapping } from '../../../../main/ingest/tables/mapping.ts';
import type { MappingPreview, TablePreview } from '../../../../main/ingest/tables/preview.ts';
import { formatBytes, formatDuration } from '../../../../main/shared/format/format.ts';
import type { Outputs } from '../../../bridge/api.ts';
import { OptionalSelectField } from '../../../components/forms/OptionalSelectField.tsx';
import { Mono } from '../../../components/Mono.tsx';
import { TableHeader } from '../../../components/TableHeader.tsx';
import { Time } from '../../../components/Time.tsx';

const SAMPLE_ROW_COUNT = 2;

interface MappingTableProps {
  table: Pick<TablePreview, 'headers' | 'rows'>;
  fields: Outputs['mappings']['fields'];
  columns: Mapping['columns'];
  /** The first row, parsed with the mapping. */
  firstFlow?: MappingPreview['flows'][number];
  onChange: (columns: Mapping['columns']) => void;
}

function renderParsedValue(field: MappedField, value: string | number | null | undefined): ReactNode {
  if (typeof value !== 'number') return value;
  if (field === 'start' || field === 'end') return <Time timeUs={value} />;
  if (field === 'duration') return formatDuration(value);
  return field.endsWith('bytes') ? formatBytes(value) : value;
}

export function MappingTable({ table, fields, columns, firstFlow, onChange }: MappingTableProps): ReactNode {
  const titles = Object.fromEntries(Object.entries(fields).map(([field, { title }]) => [field, title]));

  /** A field maps to one column, so assigning it removes it from any other column. */
  function assignField(header: string, field?: MappedField, unit?: Mapping['columns'][number]['unit']): void {
    const others = columns.filter((column) => column.header !== header && column.field !== field);
    onChange(field ? [...others, { header, field, unit }] : others);
  }

  return (
    <TableContainer sx={{ border: 1, borderColor: 'divider', borderRadius: 1 }}>
      <Table stickyHeader>
        <TableHeader titles={['Column', 'Sample values', 'Field', 'Unit', 'First row, parsed']} />
        <TableBody>
          {table.headers.map((header, index) => {
            const { field, unit } = columns.find((column) => column.header === header) ?? {};
            const units = field ? fields[field].units : [];
            return (
              <TableRow key={index}>
                <TableCell sx={{ fontWeight: 500, overflowWrap: 'anywhere' }}>{header}</TableCell>
                <TableCell
                  sx={{
                    color: 'text.secondary',
                    maxWidth: 240,
                    overflow: 'hidden',
                    textOverflow: 'ellipsis',
                    whiteSpace: 'nowrap',
                  }}
                >
                  <Mono>
                    {table.rows
                      .slice(0, SAMPLE_ROW_COUNT)
                      .map((row) => row[index])
                      .join(' · ')}
                  </Mono>
                </TableCell>
                <TableCell>
                  <OptionalSelectField<MappedField>
                    hideLabel
                    label={`Field for ${header}`}
                    emptyLabel="Keep as it is"
                    options={titles}
                    value={field}
                    onChange={(next) => assignField(header, next)}
                    sx={{ width: 180 }}
                  />
                </TableCell>
                <TableCell>
                  {units.length > 0 && (
                    <OptionalSelectField
                      hideLabel
                      label={`Unit of ${header}`}
                      emptyLabel="Choose"
                      options={Object.fromEntries(units.map((name) => [name, name]))}
                      value={unit}
                      onChange={(next) => assignField(header, field, next)}
                      sx={{ width: 96 }}
                    />
                  )}
                </TableCell>
                <TableCell>{field && renderParsedValue(field, firstFlow?.[field])}</TableCell>
              </TableRow>
            );
          })}
        </TableBody>
      </Table>
    </TableContainer>
  );
}

import { z } from 'zod';
import { defineRecord } from '../../shared/stored-schema.ts';
import { MAPPED_FIELDS, type MappedField, type MappedUnit, UNIT_SCALES } from './mapped-fields.ts';

/** Describes a table of unknown format. Unmapped columns are kept unchanged. */
export interface Mapping {
  name: string;
  columns: { header: string; field: MappedField; unit?: MappedUnit }[];
  byteBasis?: 'payload' | 'ip' | 'frame';
  /** Each row is one direction of a conversation. */
  oneWay?: boolean;
  timeZone?: string;
  dateOrder?: 'day-first' | 'month-first';
}

const columnSchema = defineRecord<Mapping['columns'][number]>({
  header: ['header', z.string().min(1)],
  field: ['field', z.enum(Object.keys(MAPPED_FIELDS) as MappedField[])],
  unit: ['unit', z.enum(Object.keys(UNIT_SCALES) as MappedUnit[]).optional()],
}).refine(
  ({ field, unit }) => (unit ? MAPPED_FIELDS[field].units.includes(unit) : !MAPPED_FIELDS[field].units.length),
  {
    error: 'a duration or a byte count needs one of its own units, and other fields take none',
  },
);

/** A mapping file, and a saved mapping. */
export const mappingSchema = defineRecord<Mapping>({
  name: ['name', z.string().trim().min(1).max(100)],
  columns: [
    'columns',
    z
      .array(columnSchema)
      .min(1)
      .refine(
        (columns) => new Set(columns.map(({ field }) => field)).size === columns.length,
        'a field is mapped twice',
      )
      .refine(
        (columns) => new Set(columns.map(({ header }) => header)).size === columns.length,
        'a column is mapped twice',
      ),
  ],
  byteBasis: ['byteBasis', z.enum(['payload', 'ip', 'frame']).optional()],
  oneWay: ['oneWay', z.boolean().optional()],
  timeZone: ['timeZone', z.string().optional()],
  dateOrder: ['dateOrder', z.enum(['day-first', 'month-first']).optional()],
});

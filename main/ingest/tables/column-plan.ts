import { canonicalizeAddress } from '../../shared/flows/addresses.ts';
import {
  type ColumnSpec,
  IDENTITY_COLUMNS,
  OBSERVED_COLUMNS,
  SCORE_COLUMNS,
  UNRESERVED_COLUMNS,
} from '../../shared/flows/columns.ts';
import { FEATURES } from '../../shared/flows/features.ts';
import { parseProtocol } from '../protocols.ts';
import { type Layout, type LayoutField, toHeaderKey } from './layout.ts';
import { isMissingValue, parseNumber } from './numbers.ts';
import type { ColumnSelection, RawTable } from './raw-table.ts';

/** `open` means that the sample does not determine the type. */
export type ColumnKind = 'number' | 'text' | 'label' | 'address' | 'time' | 'protocol' | 'list' | 'open';

export interface TableColumn {
  /** The header in the file. A duplicate gets the suffix `.1`. */
  header: string;
  /** Its name in a batch's `numbers` or `texts`. */
  key: string;
}

export interface PlannedColumn extends TableColumn, ColumnSelection {
  kind: ColumnKind;
  scale: number;
  /** True if it is read even when the caller does not require it. */
  isRequired: boolean;
  isRecognized: boolean;
}

const CATALOGUE = new Map<string, ColumnSpec>(Object.entries({ ...IDENTITY_COLUMNS, ...OBSERVED_COLUMNS }));
const RESERVED_KEYS = [...CATALOGUE.keys(), ...Object.keys(SCORE_COLUMNS), ...FEATURES.map(({ name }) => name)].filter(
  (key) => !UNRESERVED_COLUMNS.includes(key),
);

function getFieldKind({ key, valueType }: LayoutField): ColumnKind {
  if (key === 'start' || key === 'end') return 'time';
  if (key === 'proto') return 'protocol';
  if (/_ip6?$/.test(key)) return 'address';
  return valueType ?? CATALOGUE.get(key)?.type ?? 'number';
}

function getSampleValues({ sample }: RawTable, column: number): string[] {
  return sample.map((cells) => cells[column]).filter((cell) => !isMissingValue(cell));
}

function guessKind(table: RawTable, column: number): ColumnKind {
  if (table.declaredTextColumns?.has(column)) return 'label';
  const values = getSampleValues(table, column);
  const numberCount = values.filter((cell) => parseNumber(cell, table.decimal) !== undefined).length;
  return numberCount > 0 && numberCount >= values.length * 0.9 ? 'number' : 'open';
}

/** True if the sampled values are of `kind`. Published tables often hold codes instead of addresses. */
function matchesKind(table: RawTable, column: number, kind: ColumnKind, isKnownFormat: boolean): boolean {
  const values = kind === 'address' || !isKnownFormat ? getSampleValues(table, column) : [];
  if (values.length === 0) return true;
  if (kind === 'address') return values.some((cell) => /[.:]/.test(cell) && canonicalizeAddress(cell));
  if (kind === 'protocol') return values.every((cell) => !Number.isNaN(parseProtocol(cell)));
  if (kind === 'time') return values.some((cell) => /\d[-/. ]\w+[-/. ]\d|^\d{9}/.test(cell));
  return guessKind(table, column) === 'number';
}

function deduplicateHeaders(headers: string[]): string[] {
  const counts = new Map<string, number>();
  return headers.map((name) => {
    const previousCount = counts.get(name) ?? 0;
    counts.set(name, previousCount + 1);
    return previousCount > 0 ? `${name}.${previousCount}` : name;
  });
}

/** Matches `typedName` to a header exactly, then ignoring case and punctuation, and then to a key. */
export function matchColumn<Column extends TableColumn>(columns: Column[], typedName: string): Column | undefined {
  const typedKey = toHeaderKey(typedName);
  return (
    columns.find(({ header }) => header === typedName.trim()) ??
    columns.find(({ header }) => toHeaderKey(header) === typedKey) ??
    columns.find(({ key }) => toHeaderKey(key) === typedKey)
  );
}

/** Assigns a key and a kind to every column. `isKnownFormat` is false if `layout` only guesses from the headers. */
export function planColumns(
  table: RawTable,
  layout: Layout,
  isKnownFormat: boolean,
  textColumns: string[] = [],
): PlannedColumn[] {
  const namedColumns = deduplicateHeaders(table.headers).map((header, column) => ({ header, key: header, column }));
  const textColumnIndexes = new Set(textColumns.map((typedName) => matchColumn(namedColumns, typedName)?.column));
  const claimedKeys = new Set<string>();
  const usedKeys = new Set([
    ...RESERVED_KEYS,
    'end',
    '__proto__',
    ...[...layout.fields.values()].map(({ key }) => key),
  ]);
  return namedColumns.map(({ header, column }): PlannedColumn => {
    const field = layout.fields.get(toHeaderKey(header));
    if (field && !claimedKeys.has(field.key)) {
      const { key, scale = 1 } = field;
      const kind = getFieldKind(field);
      const isText = kind === 'text' || kind === 'address';
      if ((isText || !textColumnIndexes.has(column)) && matchesKind(table, column, kind, isKnownFormat)) {
        claimedKeys.add(key);
        const isIdentity = kind === 'address' || kind === 'time' || (key in IDENTITY_COLUMNS && key !== 'record_id');
        const isRequired = field.isRequired || isIdentity;
        const valueType = kind === 'number' ? kind : 'text';
        return {
          header,
          key,
          column,
          kind,
          valueType,
          isMostlyUnique: kind === 'time' || key === 'record_id',
          scale,
          isRequired,
          isRecognized: true,
        };
      }
    }
    let key = header;
    while (usedKeys.has(key)) key += ' (source)';
    usedKeys.add(key);
    const kind = textColumnIndexes.has(column) ? 'label' : guessKind(table, column);
    return {
      header,
      key,
      column,
      kind,
      valueType: kind === 'number' ? kind : 'text',
      scale: 1,
      isRequired: false,
      isRecognized: false,
    };
  });
}

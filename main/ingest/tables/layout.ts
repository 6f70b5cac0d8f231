import type { FlowBatch } from '../../shared/flows/batch.ts';
import type { DateOrder } from '../text/times.ts';
import type { TableHead } from './raw-table.ts';

export const SECOND_US = 1e6;
export const MILLISECOND_US = 1e3;

export type ByteBasis = 'payload' | 'ip' | 'frame';

/** The target of a table column: a catalogue name, `end`, or a name that the layout's `postprocess` uses. */
export interface LayoutField {
  key: string;
  /** The factor that converts values to the catalogue's unit. */
  scale?: number;
  /** For a key outside the catalogue. */
  valueType?: 'number' | 'text';
  /** True if `postprocess` uses the column, so that it is read even if the caller does not require it. */
  isRequired?: boolean;
}

/** The meaning of one producer's columns. */
export interface Layout {
  format: string;
  visibilityNote: string;
  /** By `toHeaderKey`. If two columns map to one key, the first is used. */
  fields: Map<string, LayoutField>;
  byteBasis?: ByteBasis;
  /** Each row is one direction of a conversation. */
  isOneWay?: boolean;
  /** The producer's order for ambiguous dates. */
  dateOrder?: DateOrder;
  /** Keys that only some JSON records have, so that the first records can lack them. */
  optionalKeys?: string[];
  /** Corrects a batch in place. */
  postprocess?(batch: FlowBatch, reporter: RowReporter): void;
}

export interface RowReporter {
  warn(warning: string): void;
  /** Marks a row as not a flow. */
  dropRow(row: number, reason: string): void;
}

export interface TableProducer {
  /** Returns the layout if a table with these header keys is from this producer. */
  detectLayout(keys: Set<string>, tableHead: TableHead): Layout | undefined;
  /** For a producer that writes no header: returns its column names if `cells` is one of its rows. */
  inferHeaders?(cells: string[]): string[] | undefined;
}

/** Returns `header` in lower case, without spaces or punctuation. */
export function toHeaderKey(header: string): string {
  return header.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
}

/** Each key of `fields` is a header, or several aliases separated by `|`. */
export function createFieldMap(fields: Record<string, string | LayoutField>): Map<string, LayoutField> {
  return new Map(
    Object.entries(fields).flatMap(([aliases, field]) =>
      aliases.split('|').map((header) => [toHeaderKey(header), typeof field === 'string' ? { key: field } : field]),
    ),
  );
}

export const FLOW_RECORD_VISIBILITY_NOTE =
  'Flow records hold no payload. Tor shows only by a relay list, and a VPN by its protocol, port or shape; ' +
  'no alerts does not mean no tunnels.';

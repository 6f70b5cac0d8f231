import { mapTexts } from '../../column-operations.ts';
import { normalizeAppName } from '../../logs/services.ts';
import { clearInapplicablePorts } from '../../protocols.ts';
import { FLOW_RECORD_VISIBILITY_NOTE, type Layout, toHeaderKey } from '../layout.ts';
import { UNIT_SCALES } from '../mapped-fields.ts';
import type { Mapping } from '../mapping.ts';

/** Among the mappings whose columns are all in `headers`, returns the one with the most columns. */
export function findMapping(headers: string[], mappings: Mapping[] = []): Mapping | undefined {
  const keys = new Set(headers.map(toHeaderKey));
  return mappings
    .toSorted((a, b) => b.columns.length - a.columns.length)
    .find(({ columns }) => columns.every(({ header }) => keys.has(toHeaderKey(header))));
}

export function createMappedLayout({ name, columns, byteBasis, oneWay }: Mapping): Layout {
  return {
    format: `Table mapped as ${name}`,
    visibilityNote: FLOW_RECORD_VISIBILITY_NOTE,
    fields: new Map(
      columns.map(({ header, field, unit }) => [toHeaderKey(header), { key: field, scale: unit && UNIT_SCALES[unit] }]),
    ),
    byteBasis,
    isOneWay: oneWay,
    postprocess(batch) {
      clearInapplicablePorts(batch);
      if (batch.texts.app) batch.texts.app = mapTexts(batch.texts.app, normalizeAppName);
    },
  };
}

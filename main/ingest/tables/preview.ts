import { getNumber, getText } from '../../shared/flows/batch.ts';
import type { IngestStats } from '../../shared/flows/ingest-stats.ts';
import { IngestCounters } from '../ingest-counters.ts';
import type { ReadOptions } from '../reader.ts';
import { createFieldMap, toHeaderKey } from './layout.ts';
import { findMapping } from './layouts/mapped.ts';
import { MAPPED_FIELDS, type MappedField } from './mapped-fields.ts';
import type { Mapping } from './mapping.ts';
import { openTable } from './open-table.ts';
import type { RawTable } from './raw-table.ts';
import { TableConverter } from './table-converter.ts';
import { withTableInput } from './table-input.ts';

const PREVIEW_ROW_COUNT = 20;

/** Headers that suggest a field. They do not determine its unit, which the user must give. */
const HEADER_HINTS = createFieldMap({
  'end|end time|last seen|stop time': 'end',
  'duration|dur|elapsed|elapsed time|flow duration milliseconds': 'duration',
  'packets|pkts|total packets|packetDeltaCount': 'packets',
  'bytes|octets|total bytes|octetDeltaCount': 'bytes',
  'packets sent|sent packets|sentpkt|pkts sent|src packets|src pkts|in pkts': 'src_packets',
  'packets received|received packets|rcvdpkt|pkts received|dst packets|dst pkts|out pkts': 'dst_packets',
  'bytes sent|sent bytes|sentbyte|src bytes|in bytes': 'src_bytes',
  'bytes received|received bytes|rcvdbyte|dst bytes|out bytes': 'dst_bytes',
  'app|application': 'app',
  'sni|server name': 'server_name',
});

export interface TablePreview {
  headers: string[];
  /** The first rows, unparsed. */
  rows: string[][];
  /** The known format or saved mapping that matches the table. */
  format: string | null;
  /** The initial mapping, without units. */
  suggestedColumns: Mapping['columns'];
}

/** Returns the header and first rows of a table, for the mapping dialog. */
export function previewTable(path: string, options: ReadOptions = {}): Promise<TablePreview> {
  return withTableInput(path, options, async (input) => {
    const { rawTable, layout, isKnownFormat, columns } = await openTable(input, options);
    const guesses = new Map<MappedField, string>();
    for (const { header, key, isRecognized } of columns) {
      const field = (isRecognized ? key : HEADER_HINTS.get(toHeaderKey(header))?.key) as MappedField;
      if (field in MAPPED_FIELDS && !guesses.has(field)) guesses.set(field, header);
    }
    return {
      headers: columns.map(({ header }) => header),
      rows: rawTable.sample.slice(0, PREVIEW_ROW_COUNT).map((cells) => cells.slice(0, columns.length)),
      format: isKnownFormat ? layout.format : null,
      suggestedColumns: [...guesses].map(([field, header]) => ({ header, field })),
    };
  });
}

export interface MappingPreview {
  /** The first rows as they would be read, in microseconds and bytes. One-way rows are not yet paired. */
  flows: Partial<Record<MappedField, string | number | null>>[];
  warnings: IngestStats['warnings'];
}

function restrictToSample(table: RawTable): RawTable {
  return {
    ...table,
    async *readRows(buffer) {
      table.sample.forEach((cells, row) => buffer.add(cells, row + 1));
      yield* buffer.readyBatches.splice(0);
    },
  };
}

/** Applies `mapping` to a table's first rows. It throws what the import would, such as for an ambiguous date. */
export function previewMapping(path: string, mapping: Mapping, options: ReadOptions = {}): Promise<MappingPreview> {
  return withTableInput(path, options, async (input) => {
    const table = await openTable(input, { ...options, mappings: [mapping] });
    const headers = table.columns.map(({ header }) => header);
    if (!findMapping(headers, [mapping])) throw new Error(`it lacks a column that the mapping ${mapping.name} names`);
    const counters = new IngestCounters();
    for (const { header, field } of mapping.columns) {
      if (!table.columns.some(({ key }) => key === field)) counters.warn(`${header} does not hold IP addresses.`);
    }
    const columns = table.columns.filter(({ isRecognized }) => isRecognized);
    const converter = new TableConverter({ ...table, columns, rawTable: restrictToSample(table.rawTable) }, counters);
    const flows: MappingPreview['flows'] = [];
    for await (const { batch } of converter.readBatches()) {
      const fields = Object.keys(MAPPED_FIELDS).filter((field) => batch.numbers[field] ?? batch.texts[field]);
      for (let row = 0; row < batch.length && flows.length < PREVIEW_ROW_COUNT; row++) {
        const getValue = (field: string): string | number | null =>
          getNumber(batch.numbers[field], row) ?? getText(batch.texts[field], row);
        flows.push(Object.fromEntries(fields.map((field) => [field, getValue(field)])));
      }
    }
    return { flows, warnings: converter.getStats().warnings };
  });
}

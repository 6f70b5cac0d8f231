import { LIMITS } from '../../limits.ts';
import type { Input } from '../../reader.ts';
import { isRecord, type JsonRecord, JsonSplitter, parseHeadRecords } from '../../text/json-records.ts';
import { streamLines } from '../../text/lines.ts';
import { toHeaderKey } from '../layout.ts';
import { detectKnownLayout, inferHeaders } from '../layouts.ts';
import { findMapping } from '../layouts/mapped.ts';
import type { Mapping } from '../mapping.ts';
import { type RawTable, SAMPLE_ROW_COUNT, type TableContainer, toCellText } from '../raw-table.ts';

/** A table of JSON records, each of which gives any number of rows. */
function createJsonTable(
  input: Input,
  headers: string[],
  extractRows: (record: JsonRecord, warn?: (warning: string) => void) => unknown[][],
): RawTable {
  const sample = parseHeadRecords(input)
    .slice(0, SAMPLE_ROW_COUNT)
    .flatMap((record) => extractRows(record));
  return {
    container: 'JSON',
    headers,
    sample: sample.map((cells) => headers.map((_, column) => toCellText(cells[column]))),
    readRows(buffer, counters, options) {
      const splitter = new JsonSplitter({
        results: buffer.readyBatches,
        onRecord: (record, line) => extractRows(record, counters.warn).forEach((cells) => buffer.add(cells, line)),
        onInvalid: (reason, line) => buffer.reject(reason, line),
      });
      return streamLines(input, splitter, counters, options);
    },
  };
}

function listKeyPaths(record: JsonRecord): string[][] {
  return Object.entries(record).flatMap(([key, value]) =>
    isRecord(value) ? listKeyPaths(value).map((path) => [key, ...path]) : [[key]],
  );
}

function getValueAtPath(record: JsonRecord, path: string[]): unknown {
  let value: unknown = record[path[0]];
  for (let depth = 1; depth < path.length; depth++) value = isRecord(value) ? value[path[depth]] : undefined;
  return value ?? (path.length > 1 ? record[path.join('.')] : undefined);
}

/** The keys of a mapping that the first records lack, if they have most of the others: JSON omits absent values. */
function listOmittedKeys(headers: string[], mappings: Mapping[]): string[] {
  if (findMapping(headers, mappings)) return [];
  const keys = new Set(headers.map(toHeaderKey));
  for (const { columns } of mappings) {
    const omitted = columns.flatMap(({ header }) => (keys.has(toHeaderKey(header)) ? [] : header));
    if (omitted.length < columns.length / 2) return omitted;
  }
  return [];
}

/** JSON records as rows. The columns are the keys of the first records; a nested key is named `outer.inner`. */
export const jsonContainer: TableContainer = {
  canRead: (input) => parseHeadRecords(input).length > 0,
  async open(input, { mappings = [], savedMappings = [] }) {
    const pathsByHeader = new Map(
      parseHeadRecords(input)
        .flatMap(listKeyPaths)
        .map((path) => [path.join('.'), path]),
    );
    const layout = detectKnownLayout({ headers: [...pathsByHeader.keys()], sample: [] });
    for (const key of layout?.optionalKeys ?? []) pathsByHeader.set(key, [key]);
    for (const key of listOmittedKeys([...pathsByHeader.keys()], layout ? mappings : [...mappings, ...savedMappings]))
      pathsByHeader.set(key, key.split('.'));
    const paths = [...pathsByHeader.values()].slice(0, LIMITS.columns);
    const headers = paths.map((path) => path.join('.'));
    const seenKeys = new Set(paths.map(([key]) => key));
    return createJsonTable(input, headers, (record, warn) => {
      for (const key in layout ? {} : record) {
        if (seenKeys.has(key) || seenKeys.size > LIMITS.columns) continue;
        seenKeys.add(key);
        warn?.(`The key "${key.slice(0, 60)}" was not read: the first records lack it, and no mapping names it.`);
      }
      return [paths.map((path) => getValueAtPath(record, path))];
    });
  },
};

const MESSAGE_PATTERN = /"message"\s*:\s*"([^"]*)"/;

function extractMessageRows({ logEvents, events = logEvents }: JsonRecord): string[][] {
  return Array.isArray(events)
    ? events.map((event) => (isRecord(event) ? toCellText(event.message).split(' ') : []))
    : [];
}

function inferCloudWatchHeaders(input: Input): string[] | undefined {
  const message = MESSAGE_PATTERN.exec(input.head.toString());
  return message ? inferHeaders(message[1].split(' ')) : undefined;
}

/** Log lines as CloudWatch Logs delivers them, wrapped in JSON. */
export const cloudWatchContainer: TableContainer = {
  canRead: (input) =>
    /"(logE|e)vents"\s*:\s*\[/.test(input.head.toString()) && inferCloudWatchHeaders(input) !== undefined,
  open: async (input) => createJsonTable(input, inferCloudWatchHeaders(input) ?? [], extractMessageRows),
};

import { type FlowBatch, getList, getNumber, getText } from '../shared/flows/batch.ts';
import { IDENTITY_COLUMNS, OBSERVED_COLUMNS } from '../shared/flows/columns.ts';
import { FEATURE_NAMES } from '../shared/flows/features.ts';
import { FLOW_NUMBERS, FLOW_TEXTS, type PlainFlow } from '../shared/flows/plain-flow.ts';
import { decodeReasons } from '../shared/flows/stored-reasons.ts';
import { formatCsvCell, formatCsvLine } from '../shared/format/csv.ts';
import { escapeControlCharacters, stringifyForTerminal } from '../shared/terminal-escape.ts';
import { computeCommunityId } from './community-id.ts';

export type RowFormat = 'json' | 'csv';

interface CellEncoding {
  missingValue: string;
  encodeText(value: string): string;
  /** For text that needs no escaping. */
  encodeSafeText(value: string): string;
  encodeList(values: (string | number)[]): string;
}

const CELL_ENCODINGS: Record<RowFormat, CellEncoding> = {
  json: {
    missingValue: 'null',
    encodeText: stringifyForTerminal,
    encodeSafeText: (value) => `"${value}"`,
    encodeList: stringifyForTerminal,
  },
  csv: {
    missingValue: '',
    encodeText: (value) => formatCsvCell(escapeControlCharacters(value)),
    encodeSafeText: (value) => value,
    encodeList: (values) =>
      formatCsvCell(escapeControlCharacters(values.join(typeof values[0] === 'number' ? ' ' : ' | '))),
  },
};

const FLOW_FIELDS = 'start src_ip src_port dst_ip dst_port proto packets bytes community_id'.split(' ');
const SCORED_FIELDS = [
  ...FLOW_FIELDS,
  ...'verdict score category reasons severity service host duration app server_name'.split(' '),
];
export const FLOW_ROW_COLUMNS: string[] = [
  ...new Set([...FLOW_FIELDS, ...Object.keys({ ...IDENTITY_COLUMNS, ...OBSERVED_COLUMNS }), ...FEATURE_NAMES]),
];

/** The columns that scored rows require. */
export const SCORED_ROW_COLUMNS: string[] = [
  ...SCORED_FIELDS.filter((field) => field !== 'community_id'),
  'icmp_type',
  'icmp_code',
];

/** The sentences in a flow's `reasons` column. */
export function getReasonTexts(reasons: string): string[] {
  return decodeReasons(reasons).map(({ text }) => text);
}

type CellFormatter = (row: number) => string;

function createTimeFormatter(micros: ArrayLike<number>, { missingValue, encodeSafeText }: CellEncoding): CellFormatter {
  let cachedSecond = NaN;
  let prefix: string | undefined;
  return (row) => {
    const time = Math.round(micros[row]);
    const epochSecond = Math.floor(time / 1e6);
    if (epochSecond !== cachedSecond) prefix = new Date((cachedSecond = epochSecond) * 1000).toJSON()?.slice(0, -4);
    return prefix ? encodeSafeText(`${prefix}${String(time - epochSecond * 1e6).padStart(6, '0')}Z`) : missingValue;
  };
}

function createCellFormatter(batch: FlowBatch, field: string, encoding: CellEncoding): CellFormatter {
  const { missingValue } = encoding;
  if (field === 'community_id') {
    return (row) => {
      const id = computeCommunityId(batch, row);
      return id === null ? missingValue : encoding.encodeSafeText(id);
    };
  }
  const numbers = batch.numbers[field];
  if (numbers) {
    if (field === 'start') return createTimeFormatter(numbers, encoding);
    const format = (value: number): number =>
      field === 'duration' ? value / 1e6 : field === 'score' ? Math.round(value * 1e4) / 1e4 : value;
    return (row) => (Number.isFinite(numbers[row]) ? String(format(numbers[row])) : missingValue);
  }
  const texts = batch.texts[field];
  if (texts) {
    const formattedValues = new Array<string | undefined>(texts.values.length);
    const format =
      field === 'reasons' ? (reasons: string) => encoding.encodeList(getReasonTexts(reasons)) : encoding.encodeText;
    return (row) => {
      const code = texts.codes[row];
      return code < 0 ? missingValue : (formattedValues[code] ??= format(texts.values[code]));
    };
  }
  const lists = batch.lists[field];
  return lists ? (row) => encoding.encodeList(Array.from(getList(lists, row) ?? [])) : () => missingValue;
}

const MIN_CHUNK_LENGTH = 1 << 16;

export interface RowWriterOptions {
  /** True for short rows with the verdict. Otherwise rows have every flow column. */
  isScored?: boolean;
  /** Columns to append to each row. */
  extraColumns?: string[];
}

/**
 * Returns a function that formats a batch's rows (all by default) as chunks of text. Its first call starts with the CSV
 * header, even for no rows.
 */
export function createFlowRowWriter(
  format: RowFormat,
  { isScored = false, extraColumns = [] }: RowWriterOptions = {},
): (batch: FlowBatch, rows?: ArrayLike<number>) => Generator<string> {
  const fields = [...(isScored ? SCORED_FIELDS : FLOW_ROW_COLUMNS), ...extraColumns];
  const isJson = format === 'json';
  let header = isJson ? '' : formatCsvLine(fields);
  return function* (batch, rows) {
    const outputFields = fields.filter((field) => !isJson || !FEATURE_NAMES.has(field) || batch.numbers[field]);
    const formatters = outputFields.map((field) => createCellFormatter(batch, field, CELL_ENCODINGS[format]));
    const prefixes = outputFields.map((field, index) =>
      isJson ? `${index ? ',' : '{'}${stringifyForTerminal(field)}:` : index ? ',' : '',
    );
    let chunk = header;
    header = '';
    for (let index = 0; index < (rows ?? batch).length; index++) {
      const row = rows ? rows[index] : index;
      for (let field = 0; field < formatters.length; field++) chunk += prefixes[field] + formatters[field](row);
      chunk += isJson ? '}\n' : '\n';
      if (chunk.length < MIN_CHUNK_LENGTH) continue;
      yield chunk;
      chunk = '';
    }
    if (chunk) yield chunk;
  };
}

export function toPlainFlow(batch: FlowBatch, row: number): PlainFlow {
  const flow: Record<string, unknown> = { verdict: getText(batch.texts.verdict, row) };
  for (const name of FLOW_NUMBERS) flow[name] = getNumber(batch.numbers[name], row);
  for (const name of FLOW_TEXTS) flow[name] = getText(batch.texts[name], row);
  flow.community_id = computeCommunityId(batch, row);
  return flow as PlainFlow;
}

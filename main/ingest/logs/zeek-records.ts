import type { FlowBatch } from '../../shared/flows/batch.ts';
import type { IngestCounters } from '../ingest-counters.ts';
import type { Input, ReadOptions } from '../reader.ts';
import { isRecord, type JsonRecord, JsonSplitter, parseHeadRecords } from '../text/json-records.ts';
import { getHeadLines, LINE_TOO_LONG_REASON, readTextLines, streamLines } from '../text/lines.ts';

export type ZeekLogKind = 'conn' | 'ssl' | 'x509' | 'dns' | 'http' | 'quic' | 'socks' | 'ssh' | 'notice' | 'other';

/** Returns a record's value by its standard field name, or undefined if it is unset. */
export type FieldGetter = (name: string) => unknown;

const HTTP_FIELDS = ['host', 'method', 'uri', 'status_code', 'request_body_len'];
const SIP_FIELDS = ['call_id', 'request_path', 'response_path', 'request_from', 'response_from'];

/** The kind is detected from the fields, because JSON logs do not state it. */
function detectLogKind(hasField: (name: string) => boolean): ZeekLogKind {
  if (hasField('conn_state') || hasField('orig_pkts') || hasField('orig_bytes')) return 'conn';
  if (hasField('established') || (hasField('server_name') && hasField('cipher'))) return 'ssl';
  if (hasField('trans_id') && (hasField('query') || hasField('rejected'))) return 'dns';
  if (hasField('certificate.subject')) return 'x509';
  // JSON omits unset fields, and an HTTP record may lack its request or its response.
  if (hasField('trans_depth') && HTTP_FIELDS.some(hasField) && !SIP_FIELDS.some(hasField)) return 'http';
  if (hasField('version') && hasField('request_p')) return 'socks';
  if (hasField('auth_attempts') || hasField('cipher_alg')) return 'ssh';
  if (hasField('note') && (hasField('msg') || hasField('actions'))) return 'notice';
  return hasField('client_initial_dcid') ? 'quic' : 'other';
}
const CONN_JSON_PATTERN = /"(conn_state|orig_pkts|orig_bytes)"/;

/** Alternative forms of the dotted field names: `id_orig_h`, and `orig_h` nested in `id`. */
const DOTTED_FIELDS = new Map(
  ['id.orig_h', 'id.orig_p', 'id.resp_h', 'id.resp_p', 'certificate.subject', 'certificate.issuer', 'request.name'].map(
    (name) => {
      const [outer, inner] = name.split('.');
      return [name, { joined: `${outer}_${inner}`, outer, inner }];
    },
  ),
);

function createJsonFieldGetter(record: JsonRecord): FieldGetter {
  return (name) => {
    // Logstash and other shippers rename `ts`.
    if (name === 'ts') return record.ts ?? record['@timestamp'] ?? record.timestamp;
    const dotted = record[name] === undefined && DOTTED_FIELDS.get(name);
    if (!dotted) return record[name];
    const outer = record[dotted.outer];
    return record[dotted.joined] ?? (isRecord(outer) ? outer[dotted.inner] : undefined);
  };
}

const EVENT_KINDS: ZeekLogKind[] = ['ssl', 'dns', 'http', 'quic', 'socks', 'ssh', 'notice'];

function detectJsonLogKind(getField: FieldGetter): ZeekLogKind {
  const kind = detectLogKind((name) => getField(name) !== undefined);
  return kind === 'other' ? (EVENT_KINDS.find((name) => name === getField('_path')) ?? kind) : kind;
}

function unescapeTsv(text: string): string {
  return text.replace(/\\\\|(?:\\x[\da-f]{2})+/gi, (escape) =>
    escape === '\\\\' ? '\\' : Buffer.from(escape.replace(/\\x/gi, ''), 'hex').toString(),
  );
}

/** The state of a TSV log's `#` directives. Concatenated logs repeat them. */
class TsvHeader {
  separator = '\t';
  kind: ZeekLogKind | undefined;
  columnCount = 0;
  #unsetMarker = '-';
  #emptyMarker = '(empty)';
  #columns = new Map<string, number>();

  parseDirective(line: string): void {
    if (line.startsWith('#separator ')) this.separator = unescapeTsv(line.slice(11).trim()) || '\t';
    // The character after a directive is the separator, even if `#separator` is absent or has another escape syntax.
    const directiveEnd = /^#(?:fields|unset_field|empty_field)(?=\W)/.exec(line)?.[0].length;
    if (directiveEnd && !line.startsWith(this.separator, directiveEnd)) this.separator = line[directiveEnd];
    const [directive, ...values] = line.trimEnd().split(this.separator);
    if (directive === '#unset_field') this.#unsetMarker = values[0];
    if (directive === '#empty_field') this.#emptyMarker = values[0];
    if (directive !== '#fields') return;
    const names = values.map((name) =>
      name
        .trim()
        .toLowerCase()
        .replace(/^(id|certificate)_/, '$1.')
        .replace(/^@timestamp$/, 'ts'),
    );
    this.#columns = new Map(names.map((name, column) => [name, column]));
    this.columnCount = names.length;
    this.kind = detectLogKind((name) => this.#columns.has(name));
  }

  createFieldGetter(cells: string[], hasEscapes: boolean): FieldGetter {
    return (name) => {
      const column = this.#columns.get(name);
      const cell = column === undefined ? this.#unsetMarker : cells[column];
      if (cell === this.#unsetMarker || cell === this.#emptyMarker) return undefined;
      return hasEscapes ? unescapeTsv(cell) : cell;
    };
  }
}

/** The kinds of log in a file's first lines. Empty if the file is not a Zeek log. */
export function detectLogKinds(input: Input): Set<ZeekLogKind> {
  const records = parseHeadRecords(input).map(createJsonFieldGetter);
  if (records.length > 0) {
    const isZeek = (getField: FieldGetter): boolean =>
      getField('ts') !== undefined &&
      (getField('id.orig_h') ?? getField('_path') ?? getField('certificate.subject') ?? getField('fuid')) !== undefined;
    return new Set(records.filter(isZeek).map(detectJsonLogKind));
  }
  const header = new TsvHeader();
  const kinds = new Set<ZeekLogKind>();
  for (const line of input.head.includes('#fields') ? getHeadLines(input) : []) {
    if (line.startsWith('#')) header.parseDirective(line);
    if (header.kind) kinds.add(header.kind);
  }
  return kinds;
}

export interface ReadPass {
  /** True to read the conn records, false for all others. The two passes together count each line once. */
  isConnPass: boolean;
  counters: IngestCounters;
  readyBatches: FlowBatch[];
  onRecord(kind: ZeekLogKind, getField: FieldGetter, line: number): void;
  /** Called for each record that belongs to the other pass. */
  onDeferred(): void;
}

async function* readTsvPass(input: Input, pass: ReadPass, options: ReadOptions): AsyncGenerator<FlowBatch> {
  const header = new TsvHeader();
  let lineNumber = 0;
  for await (const lines of readTextLines(input, pass.counters, options)) {
    for (const line of lines) {
      lineNumber++;
      if (line?.[0] === '#') header.parseDirective(line);
      else if ((header.kind === 'conn') !== pass.isConnPass) pass.onDeferred();
      else if (line === null) pass.counters.skip(LINE_TOO_LONG_REASON, lineNumber);
      else {
        const cells = line.split(header.separator);
        const matchesHeader =
          cells.length === header.columnCount ||
          (cells.length > header.columnCount && !cells.slice(header.columnCount).join('').trim());
        if (header.kind && matchesHeader)
          pass.onRecord(header.kind, header.createFieldGetter(cells, line.includes('\\')), lineNumber);
        else if (line.trim()) pass.counters.skip('does not match the #fields line', lineNumber);
      }
    }
    yield* pass.readyBatches.splice(0);
  }
}

export function readZeekPass(input: Input, pass: ReadPass, options: ReadOptions): AsyncGenerator<FlowBatch> {
  if (parseHeadRecords(input).length === 0) return readTsvPass(input, pass, options);
  const splitter = new JsonSplitter({
    results: pass.readyBatches,
    shouldParse: (text) => CONN_JSON_PATTERN.test(text) === pass.isConnPass || (pass.onDeferred(), false),
    onRecord(record, line) {
      const getField = createJsonFieldGetter(record);
      pass.onRecord(detectJsonLogKind(getField), getField, line);
    },
    onInvalid: (reason, line) => pass.counters.skip(reason, line),
  });
  return streamLines(input, splitter, pass.counters, options);
}

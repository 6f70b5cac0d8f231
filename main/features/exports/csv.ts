import { formatTlp } from '../../shared/api/cases.ts';
import type { Reason } from '../../shared/flows/verdicts.ts';
import { formatCsvLine } from '../../shared/format/csv.ts';
import { formatIsoTimeOrNull } from '../../shared/format/time.ts';
import { escapeControlCharacters } from '../../shared/terminal-escape.ts';
import type { CaseRecord, CitedFlow, Observable } from '../cases/index.ts';

type Cell = string | number | null | undefined;
type Columns<Row> = Record<string, (row: Row) => Cell>;

/** Without it, Excel decodes UTF-8 with the system's legacy code page. */
const BYTE_ORDER_MARK = '\uFEFF';

function* formatCsvTable<Row>(columns: Columns<Row>, rows: Row[]): Generator<string> {
  yield BYTE_ORDER_MARK + formatCsvLine(Object.keys(columns));
  const getters = Object.values(columns);
  for (const row of rows)
    yield formatCsvLine(
      getters
        .map((getCell) => getCell(row))
        .map((cell) => (typeof cell === 'string' ? escapeControlCharacters(cell) : cell)),
    );
}

function mapPropertyColumns<Row extends Record<Name, Cell>, Name extends string>(...names: Name[]): Columns<Row> {
  return Object.fromEntries(names.map((name) => [name, (row: Row) => row[name]]));
}

function joinReasonTexts(reasons: Reason[], requiredBasis: Reason['basis']): string {
  return reasons.flatMap(({ basis, text }) => (basis === requiredBasis ? text : [])).join(' | ');
}

export function formatFlowsCsv({ flows, sources, tlp }: CaseRecord): Iterable<string> {
  const sourcesByKey = new Map(sources.map((source) => [source.key, source]));
  const columns: Columns<CitedFlow> = {
    start: (flow) => formatIsoTimeOrNull(flow.start),
    ...mapPropertyColumns(
      'src_ip',
      'src_port',
      'dst_ip',
      'dst_port',
      'proto',
      'packets',
      'bytes',
      'community_id',
      'verdict',
    ),
    score: ({ score }) => score && Math.round(score * 1e4) / 1e4,
    ...mapPropertyColumns('severity', 'service', 'host'),
    duration: ({ duration }) => duration && duration / 1e6,
    ...mapPropertyColumns('app', 'server_name'),
    observations: ({ reasons }) => joinReasonTexts(reasons, 'observation'),
    inferences: ({ reasons }) => joinReasonTexts(reasons, 'inference'),
    estimated_category: (flow) => flow.category,
    file: (flow) => sourcesByKey.get(flow.source)?.name,
    file_sha256: (flow) => sourcesByKey.get(flow.source)?.sha256,
    ...mapPropertyColumns('record_id', 'record_number'),
    tlp: () => formatTlp(tlp),
  };
  return formatCsvTable(columns, flows);
}

export function formatObservablesCsv({ observables, tlp }: CaseRecord): Iterable<string> {
  const columns: Columns<Observable> = {
    ...mapPropertyColumns('type', 'value', 'role'),
    indicator: ({ indicator }) => String(indicator),
    verdicts: ({ verdicts }) => verdicts.join(' '),
    ...mapPropertyColumns('flows', 'bytes'),
    first: ({ first }) => formatIsoTimeOrNull(first),
    last: ({ last }) => formatIsoTimeOrNull(last),
    ...mapPropertyColumns('note'),
    tlp: () => formatTlp(tlp),
  };
  return formatCsvTable(columns, observables);
}

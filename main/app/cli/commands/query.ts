import type { Command } from 'commander';
import { formatFlowRows } from '../../../features/hunt/export-flows.ts';
import { getReasonTexts, type RowFormat } from '../../../ingest/flow-row-writer.ts';
import type { FlowBatch } from '../../../shared/flows/batch.ts';
import { formatCsvLine } from '../../../shared/format/csv.ts';
import { formatCount } from '../../../shared/format/format.ts';
import { formatIsoTime } from '../../../shared/format/time.ts';
import { requireStoredField } from '../../../shared/query/fields.ts';
import { parseQuery } from '../../../shared/query/parse.ts';
import type { Query } from '../../../shared/query/tree.ts';
import { escapeControlCharacters } from '../../../shared/terminal-escape.ts';
import type { CellValue, FlowStore } from '../../../storage/flow-store.ts';
import { readSettings } from '../../../storage/settings.ts';
import { allowDashedArguments } from '../dashed-arguments.ts';
import { withExistingWorkspace } from '../existing-workspace.ts';
import { createFormatOption, createIntegerParser, parseOrThrowUsageError } from '../options/values.ts';
import { createWorkspaceOption } from '../options/workspace.ts';
import { formatJsonLines, formatTextTable, printToStderr, writeStdout } from '../output/terminal.ts';

interface Options {
  workspace: string;
  format: RowFormat | 'table';
  count?: boolean;
  groupBy?: string[];
  limit?: number;
}

const TABLE_ROWS = 100;
const TABLE_FIELDS = [
  ...['start', 'src_ip', 'src_port', 'dst_ip', 'dst_port', 'proto'],
  ...['packets', 'bytes', 'verdict', 'score', 'service', 'category'],
];

function formatFieldValue(name: string, value: CellValue): CellValue {
  if (name === 'reasons' && typeof value === 'string') return getReasonTexts(value).join(' | ');
  if (typeof value !== 'number') return value;
  if (/^(start|first|last)$/.test(name)) return formatIsoTime(value);
  return name === 'duration' ? value / 1e6 : value;
}

function printRows(format: Options['format'], header: string[], values: CellValue[][]): Promise<void> {
  const rows = values.map((row) => row.map((value, index) => formatFieldValue(header[index], value)));
  if (format === 'json')
    return writeStdout(
      formatJsonLines(rows.map((row) => Object.fromEntries(header.map((name, index) => [name, row[index]])))),
    );
  if (format === 'csv')
    return writeStdout(
      [header, ...rows]
        .map((row) =>
          formatCsvLine(row.map((cell) => (typeof cell === 'string' ? escapeControlCharacters(cell) : cell))),
        )
        .join(''),
    );
  // A port or an id takes no thousands separator.
  const isIdentifier = header.map((name) => /(port|id|source)$/.test(name));
  return writeStdout(
    formatTextTable(
      header,
      rows.map((row) =>
        row.map((cell, index) =>
          header[index] === 'verdict' && cell === 'benign'
            ? 'not flagged'
            : isIdentifier[index] && cell !== null
              ? String(cell)
              : cell,
        ),
      ),
    ),
  );
}

async function printGroups(flows: FlowStore, where: Query, by: string[], { format, limit }: Options): Promise<void> {
  const groups = await flows.groups({ where, by, limit });
  const totals = ['count', 'bytes', 'packets', 'first', 'last'].map((name) =>
    by.includes(name) ? `total_${name}` : name,
  );
  const rows = groups.map((group) => [...group.key, group.flows, group.bytes, group.packets, group.first, group.last]);
  await printRows(format, [...by, ...totals], rows);
}

async function printTable(flows: FlowStore, where: Query, limit = TABLE_ROWS): Promise<void> {
  const { rows, next } = await flows.rows({ where, fields: TABLE_FIELDS, limit });
  await printRows(
    'table',
    TABLE_FIELDS,
    rows.map((row) => TABLE_FIELDS.map((field) => row[field])),
  );
  if (!next) return;
  const count = formatCount(await flows.count({ where }));
  printToStderr(`The newest ${limit} of ${count} flows. --limit shows more; --format json or csv gives all.`);
}

async function printFlows(flows: FlowStore, where: Query, format: RowFormat, limit = Infinity): Promise<void> {
  async function* readLimitedBatches(columns?: string[]): AsyncGenerator<FlowBatch> {
    let remaining = limit;
    for await (const batch of flows.batches({ where, columns })) {
      yield { ...batch, length: Math.min(remaining, batch.length) };
      if ((remaining -= batch.length) <= 0) return;
    }
  }
  for await (const chunk of formatFlowRows(readLimitedBatches, format)) await writeStdout(chunk);
}

function runQuery(words: string[], options: Options): Promise<void> {
  return withExistingWorkspace(options.workspace, async ({ db, flows }) => {
    const where = parseQuery(words.join(' '), { timeZone: readSettings(db).timeZone });
    if (options.groupBy) await printGroups(flows, where, options.groupBy, options);
    else if (options.count) await writeStdout(`${await flows.count({ where })}\n`);
    else if (options.format === 'table') await printTable(flows, where, options.limit);
    else await printFlows(flows, where, options.format, options.limit);
  });
}

function parseFields(text: string, previous: string[] = []): string[] {
  return parseOrThrowUsageError(() => [
    ...new Set([...previous, ...text.split(',').map((name) => requireStoredField(name.trim()).name)]),
  ]);
}

export function registerCommand(program: Command): void {
  allowDashedArguments(program.command('query'))
    .description('hunt through the flows of a workspace')
    .argument('<expr...>', "such as 'verdict:tor AND ip:10.0.0.0/8 AND bytes>1MB'; '*' is everything")
    .addOption(createWorkspaceOption())
    .option('--count', 'print how many flows match')
    .option('--group-by <field>', 'totals for each value of one or more fields, separated by commas', parseFields)
    .option('--limit <number>', `at most this many rows (a table of flows shows ${TABLE_ROWS})`, createIntegerParser(1))
    .addOption(createFormatOption('how to print', ['table', 'json', 'csv']))
    .action(runQuery);
}

import path from 'node:path';
import { type Command, InvalidArgumentError } from 'commander';
import type { Analyzer } from '../../../detection/analyzer.ts';
import { createDetector, type Detector, type DetectorSettings } from '../../../detection/detector.ts';
import { readRelayList } from '../../../detection/relays/read-relay-list.ts';
import { createFlowRowWriter, SCORED_ROW_COLUMNS } from '../../../ingest/flow-row-writer.ts';
import type { Source } from '../../../ingest/reader.ts';
import { type FlowConsumer, readReconciled } from '../../../ingest/reconcile/read-reconciled.ts';
import { openSources } from '../../../ingest/sources.ts';
import { getLocalNetworks, parseNetwork } from '../../../shared/flows/addresses.ts';
import { type FlowBatch, getText } from '../../../shared/flows/batch.ts';
import type { IngestStats } from '../../../shared/flows/ingest-stats.ts';
import { formatCount, pluralize } from '../../../shared/format/format.ts';
import { addReadOptions, type ReadFlags, resolveReadOptions } from '../options/reading.ts';
import { collectValues, createFormatOption } from '../options/values.ts';
import { AlertTable } from '../output/alert-table.ts';
import { formatCliError } from '../output/error-hints.ts';
import { printIgnoredFile, printIngestStats } from '../output/ingest-stats.ts';
import { printToStderr, writeStdout } from '../output/terminal.ts';

const FORMATS = ['table', 'json', 'csv'] as const;
const TABLE_COLUMNS = ['start', 'bytes'];

interface Options extends ReadFlags {
  format: (typeof FORMATS)[number];
  all?: boolean;
  model?: string;
  relays?: string[];
  local?: string[];
  gateway?: string[];
}

function pickColumns<Column>(
  columns: Partial<Record<string, Column>>,
  names: string[],
): Partial<Record<string, Column>> {
  return Object.fromEntries(Object.entries(columns).filter(([name]) => names.includes(name)));
}

/** Passes every file to one detector, so that host context spans files. */
class Scan implements FlowConsumer {
  detector: Detector;
  /** The columns of each batch that the output needs. */
  outputBatches: FlowBatch[] = [];
  readonly outputColumns: string[];
  readonly visibilityNotes = new Set<string>();
  readonly failures: string[] = [];
  readonly #settings: DetectorSettings;

  constructor(settings: DetectorSettings, { format }: Options) {
    this.#settings = settings;
    this.detector = createDetector(settings);
    this.outputColumns = format === 'table' ? TABLE_COLUMNS : SCORED_ROW_COLUMNS;
  }

  addBatch(batch: FlowBatch): void {
    this.detector.processBatch(batch);
    this.outputBatches.push({
      length: batch.length,
      numbers: pickColumns(batch.numbers, this.outputColumns),
      texts: pickColumns(batch.texts, this.outputColumns),
      lists: {},
    });
  }

  reset(): void {
    this.detector = createDetector(this.#settings);
    this.outputBatches = [];
  }

  onSourceRead({ name }: Source, stats: IngestStats): void {
    printIngestStats(name, stats);
    this.visibilityNotes.add(stats.visibilityNote);
  }

  onSourceFailed(error: unknown): void {
    this.failures.push(formatCliError(error));
  }
}

async function scanFiles(files: string[], options: Options, settings: DetectorSettings): Promise<Scan> {
  const scan = new Scan(settings, options);
  const requiredColumns = new Set([...scan.detector.requiredColumns, ...scan.outputColumns]);
  const readOptions = { ...(await resolveReadOptions(options)), requiredColumns };
  await using opened = await openSources(files, { ...readOptions, onIgnored: printIgnoredFile });
  await readReconciled(opened.sources, scan, readOptions);
  if (scan.failures.length === opened.sources.length) throw new Error(scan.failures.join('; '));
  return scan;
}

function listFlaggedRows({ length, texts }: FlowBatch): number[] {
  const rows: number[] = [];
  for (let row = 0; row < length; row++) if (getText(texts.verdict, row) !== 'benign') rows.push(row);
  return rows;
}

async function loadModelAnalyzer(file: string): Promise<Analyzer> {
  const { loadModel } = await import('../../../detection/training/model-io.ts');
  const { createModelAnalyzer } = await import('../../../detection/training/model-analyzer.ts');
  return createModelAnalyzer(await loadModel(file), path.basename(file));
}

async function runScan(files: string[], options: Options): Promise<void> {
  const { format, all } = options;
  if (all && format === 'table') printToStderr('--all lists every flow in json and csv; the table shows alerts only');
  const { detector, outputBatches, visibilityNotes, failures } = await scanFiles(files, options, {
    relays: await Promise.all((options.relays ?? []).map(readRelayList)),
    localNetworks: getLocalNetworks(options.local),
    gateways: options.gateway,
    analyzers: options.model === undefined ? [] : [await loadModelAnalyzer(options.model)],
  });
  const formatRows = format === 'table' ? null : createFlowRowWriter(format, { isScored: true });
  const table = new AlertTable();
  let flowCount = 0;
  let flaggedCount = 0;
  for (const scores of await detector.finalize()) {
    const { numbers, texts } = outputBatches.shift() as FlowBatch;
    const batch = { ...scores, numbers: { ...numbers, ...scores.numbers }, texts: { ...texts, ...scores.texts } };
    const rows = listFlaggedRows(batch);
    flowCount += batch.length;
    flaggedCount += rows.length;
    if (formatRows) for (const chunk of formatRows(batch, all ? undefined : rows)) await writeStdout(chunk);
    else for (const row of rows) table.add(batch, row);
  }
  const useColor = process.stdout.isTTY && process.stdout.hasColors();
  if (!formatRows) await writeStdout(table.size > 0 ? table.render(useColor) : 'No alerts.\n');
  printToStderr(
    `${formatCount(flaggedCount)} of ${pluralize(flowCount, 'flow')} flagged${formatRows ? '' : `, in ${pluralize(table.size, 'alert')}`}`,
  );
  if (flaggedCount === 0) for (const text of visibilityNotes) printToStderr(text);
  if (failures.length > 0) throw new Error(failures.join('; '));
}

function collectNetwork(value: string, previous?: string[]): string[] {
  if (!parseNetwork(value)) throw new InvalidArgumentError('Give an address, or a network such as 10.0.0.0/8.');
  return collectValues(value, previous);
}

export function registerCommand(program: Command): void {
  addReadOptions(program.command('scan'))
    .description('find Tor, VPN, I2P and proxy use in captures, logs and tables, with no workspace')
    .argument('<file...>', 'files, folders or archives')
    .addOption(createFormatOption('grouped alerts, or a row per flow', FORMATS))
    .option('--all', 'with json and csv, write every flow and not only the flagged ones')
    .option('--model <file>', 'a model from `nightjar train`, applied in addition to built-in detection')
    .option('--relays <file>', 'a Tor relay list (may be repeated)', collectValues)
    .option('--local <network>', 'a local network, besides the private ranges (may be repeated)', collectNetwork)
    .option(
      '--gateway <network>',
      'a NAT, proxy or resolver, which gets no host context (may be repeated)',
      collectNetwork,
    )
    .action(runScan);
}

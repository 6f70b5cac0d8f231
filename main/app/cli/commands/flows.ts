import fs from 'node:fs';
import { type Command, Option } from 'commander';
import { computeCommunityId } from '../../../ingest/community-id.ts';
import { createFlowRowWriter, FLOW_ROW_COLUMNS } from '../../../ingest/flow-row-writer.ts';
import type { BatchHandler } from '../../../ingest/reader.ts';
import { assertReplaceable, isInputFile } from '../../../platform/output-file.ts';
import { replaceFile } from '../../../platform/replace-file.ts';
import { createTextColumn, type FlowBatch } from '../../../shared/flows/batch.ts';
import { addReadOptions, type ReadFlags } from '../options/reading.ts';
import { CICFLOWMETER_HEADER, formatCicflowmeterRows } from '../output/cicflowmeter-rows.ts';
import { writeStdout } from '../output/terminal.ts';
import { readSources } from '../read-sources.ts';

const FORMATS = ['json', 'csv', 'parquet', 'cicflowmeter'] as const;

interface Options extends ReadFlags {
  format: (typeof FORMATS)[number];
  out?: string;
}

async function readAllSources(files: string[], flags: Options, emit: BatchHandler): Promise<void> {
  const requiredColumns = new Set(FLOW_ROW_COLUMNS);
  if (flags.format === 'cicflowmeter') requiredColumns.add('cicflowmeter');
  await readSources(files, flags, requiredColumns, emit);
}

async function writeText(files: string[], options: Options, write: (text: string) => Promise<void>): Promise<void> {
  const { format } = options;
  const formatRows = format === 'json' || format === 'csv' ? createFlowRowWriter(format) : formatCicflowmeterRows;
  let header = format === 'cicflowmeter' ? CICFLOWMETER_HEADER : '';
  await readAllSources(files, options, async (batch) => {
    for (const chunk of formatRows(batch)) {
      await write(header + chunk);
      header = '';
    }
  });
}

function addCommunityIds(batch: FlowBatch): FlowBatch {
  const ids = createTextColumn(Array.from({ length: batch.length }, (_, row) => computeCommunityId(batch, row)));
  return { ...batch, texts: { ...batch.texts, community_id: ids } };
}

async function writeParquet(files: string[], options: Options, file: string): Promise<void> {
  const { writeParquetBatches } = await import('../../../ingest/parquet/write-batches.ts');
  await writeParquetBatches(file, (add) => readAllSources(files, options, (batch) => add(addCommunityIds(batch))));
}

async function writeTextFile(files: string[], options: Options, file: string): Promise<void> {
  const handle = await fs.promises.open(file, 'w');
  await writeText(files, options, (text) => handle.writeFile(text)).finally(() => handle.close());
}

async function runFlows(files: string[], flags: Partial<Options>, command: Command): Promise<void> {
  const { out, format = FORMATS.find((name) => out?.toLowerCase().endsWith(`.${name}`)) ?? 'json' } = flags;
  const options = { ...flags, format };
  if (!out) {
    if (format === 'parquet') command.error('error: --format parquet needs --out FILE');
    return writeText(files, options, writeStdout);
  }
  if (isInputFile(out, files)) command.error(`error: ${out} is also an input`);
  assertReplaceable(out, 'flows');
  await replaceFile(out, (temporaryPath) =>
    (format === 'parquet' ? writeParquet : writeTextFile)(files, options, temporaryPath),
  );
}

export function registerCommand(program: Command): void {
  addReadOptions(program.command('flows'))
    .description('write the flows of captures, logs and tables, without verdicts')
    .argument('<file...>', 'files, folders or archives')
    .addOption(new Option('--format <format>', 'by default, as the extension of --out says, or json').choices(FORMATS))
    .option('--out <file>', 'write to a file instead of standard output')
    .action(runFlows);
}

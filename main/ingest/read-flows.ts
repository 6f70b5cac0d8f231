import type { IngestStats } from '../shared/flows/ingest-stats.ts';
import { createConstantTextColumn } from './column-operations.ts';
import { withInput } from './input.ts';
import { assertNotRelayListOrModel, getEncodingHint } from './non-flow-files.ts';
import { normalizeBatch } from './normalize/normalize.ts';
import { ResolvedNameJoiner } from './normalize/resolved-names.ts';
import { DirectionMonitor } from './normalize/visibility.ts';
import type { BatchHandler, Input, Reader, ReadOptions, Source } from './reader.ts';
import { isLargeInput, readOnThread } from './reading-thread.ts';

/** The first reader that recognises a file reads it. Later readers are not loaded. */
const READER_LOADERS: (() => Promise<Reader>)[] = [
  // Captures
  async () => (await import('./netflow/netflow-reader.ts')).netflowReader,
  async () => (await import('./capture/capture-reader.ts')).captureReader,
  // Logs and tables
  async () => (await import('./logs/suricata.ts')).suricataReader,
  async () => (await import('./logs/zeek.ts')).zeekReader,
  async () => (await import('./tables/table-reader.ts')).tableReader,
];

export async function findReader(input: Input): Promise<Reader> {
  if (input.head.length === 0) throw new Error('the file is empty');
  for (const loadReader of READER_LOADERS) {
    const reader = await loadReader();
    if (reader.canRead(input)) return reader;
  }
  assertNotRelayListOrModel(input);
  throw new Error(`it is not a capture, flow log or table in a format that Nightjar reads${getEncodingHint(input)}`);
}

export function explainMissingFlows({ format, read, unit, skipped, warnings }: IngestStats): string {
  const reasons = skipped.map(({ reason, count }) => `${reason} (${count})`).concat(warnings);
  return read === 0 && reasons.length === 0
    ? `no flows: it is ${format}, but holds no ${unit}`
    : `no flows in its ${read} ${unit} (${format}): ${reasons.join('; ')}`;
}

/**
 * Reads one file of any known format. Errors name the file. A file without flows is an error, unless it is one of many.
 */
export function readFlows(
  file: string | Source,
  onBatch: BatchHandler,
  options: ReadOptions = {},
): Promise<IngestStats> {
  return withInput(file, options, async (input) => {
    const reader = await findReader(input);
    const read = isLargeInput(input) && reader.shouldUseThread?.(input) ? readOnThread : reader.read;
    const directionMonitor = new DirectionMonitor();
    const nameJoiner = options.requiredColumns?.has('resolved_name') === false ? null : new ResolvedNameJoiner(onBatch);
    const emitNormalized: BatchHandler = (batch) => {
      directionMonitor.observe(batch);
      if (options.sensor) batch.texts.sensor = createConstantTextColumn(batch.length, options.sensor);
      const normalized = normalizeBatch(batch);
      return nameJoiner ? nameJoiner.addBatch(normalized) : onBatch(normalized);
    };
    const stats = directionMonitor.annotate(await read(input, emitNormalized, options));
    await nameJoiner?.flush();
    if (options.sensor) stats.sensor = options.sensor;
    const warning = directionMonitor.getWarning();
    if (warning) stats.warnings = [...stats.warnings, warning];
    if (stats.flows > 0) return stats;
    if (!input.isOneOfMany) throw new Error(explainMissingFlows(stats));
    return { ...stats, warnings: [...stats.warnings, 'It holds no flows.'] };
  });
}

import type { FlowBatch } from '../../shared/flows/batch.ts';
import type { IngestStats } from '../../shared/flows/ingest-stats.ts';
import { readFlows } from '../read-flows.ts';
import type { ReadOptions, Source } from '../reader.ts';
import { KEY_COLUMNS } from './conversations.ts';
import { reconcileBatches, type SourceBatches } from './reconcile-batches.ts';
import { HashIndex, hashRecords, listRecordKinds } from './record-hashes.ts';

export interface FlowConsumer {
  addBatch(batch: FlowBatch): void;
  /** Discards the batches received so far. */
  reset(): void;
  onSourceRead(source: Source, stats: IngestStats): void;
  onSourceFailed(error: unknown): void;
}

type Options = ReadOptions & { requiredColumns: ReadonlySet<string> };

async function readSeveral(sources: Source[], consumer: FlowConsumer, readOptions: Options): Promise<void> {
  const options = { ...readOptions, requiredColumns: readOptions.requiredColumns.union(KEY_COLUMNS) };
  const held: SourceBatches[] = [];
  for (const source of sources) {
    const batches: FlowBatch[] = [];
    const onBatch = (batch: FlowBatch): void => {
      const mayBeReconciled = batch.lists.packet_sizes ?? batch.texts.record_id;
      if (mayBeReconciled || batches.length > 0) batches.push(batch);
      else consumer.addBatch(batch);
    };
    try {
      const stats = await readFlows(source, onBatch, options);
      consumer.onSourceRead(source, stats);
      const kinds = listRecordKinds(stats.format);
      if (kinds.length > 0) held.push({ source, kinds, batches });
      else for (const batch of batches) consumer.addBatch(batch);
    } catch (error) {
      consumer.onSourceFailed(error);
    }
  }
  for (const batch of await reconcileBatches(held, options)) consumer.addBatch(batch);
}

/** Streams one source. Only a log can repeat its own connections, as snapshots do, and it is then read a second time. */
async function readSingle(source: Source, consumer: FlowConsumer, options: Options): Promise<void> {
  const hashes: Float64Array[] = [];
  const onBatch = (batch: FlowBatch): void => {
    if (batch.texts.record_id) hashes.push(hashRecords(batch));
    consumer.addBatch(batch);
  };
  const requiredColumns = options.requiredColumns.union(new Set(['record_id']));
  const stats = await readFlows(source, onBatch, { ...options, requiredColumns });
  const kinds = listRecordKinds(stats.format);
  if (!kinds.includes('log') || new HashIndex([{ kinds, hashes }]).findDuplicates().size === 0)
    return consumer.onSourceRead(source, stats);
  consumer.reset();
  await readSeveral([source], consumer, options);
}

/** Gives `consumer` one flow for each conversation in `sources`. A source that cannot be read does not stop the rest. */
export function readReconciled(sources: Source[], consumer: FlowConsumer, options: Options): Promise<void> {
  return sources.length > 1
    ? readSeveral(sources, consumer, options)
    : readSingle(sources[0], consumer, options).catch((error: unknown) => consumer.onSourceFailed(error));
}

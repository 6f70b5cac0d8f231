import { CodedError } from '../../shared/errors.ts';
import type { FlowBatch } from '../../shared/flows/batch.ts';
import type { IngestStats } from '../../shared/flows/ingest-stats.ts';
import { filterRows } from '../column-operations.ts';
import { IngestCounters } from '../ingest-counters.ts';
import { assertNotRelayListOrModel } from '../non-flow-files.ts';
import { FlowPairer } from '../pairing/flow-pairer.ts';
import type { BatchHandler, Input, Reader, ReadOptions } from '../reader.ts';
import { findContainer } from './containers.ts';
import { parquetContainer } from './containers/parquet.ts';
import { type OpenTable, openTable } from './open-table.ts';
import { type ConvertedBatch, TableConverter } from './table-converter.ts';

/** Refuses a table of unknown format, unless the caller, such as a user's model, requires its columns. */
async function openFlowTable(input: Input, options: ReadOptions): Promise<OpenTable> {
  const table = await openTable(input, options);
  if (
    table.isKnownFormat ||
    table.columns.some(({ key, isRecognized }) => !isRecognized && options.requiredColumns?.has(key))
  )
    return table;
  assertNotRelayListOrModel(input);
  const headers = table.columns.slice(0, 6).map(({ header }) => header.slice(0, 30));
  const headerList = headers.join(', ') + (table.columns.length > headers.length ? ', …' : '');
  throw new CodedError('unknown-columns', `its columns are not those of a format that Nightjar knows (${headerList})`);
}

function filterValidRows(
  { batch, lines, rowErrors, droppedRows }: ConvertedBatch,
  counters: IngestCounters,
): FlowBatch {
  const skipped = [...new Map([...droppedRows, ...rowErrors])].sort(([a], [b]) => a - b);
  for (const [row, reason] of skipped) counters.skip(reason, lines[row]);
  counters.usedCount += batch.length - skipped.length;
  return skipped.length > 0 ? filterRows(batch, (row) => !rowErrors.has(row) && !droppedRows.has(row)) : batch;
}

async function readFlowTable(input: Input, onBatch: BatchHandler, options: ReadOptions): Promise<IngestStats> {
  const table = await openFlowTable(input, options);
  const { isOneWay } = table.layout;
  // Unrecognised columns of a one-way record would be wrong for the paired flow.
  const columns = table.columns.filter(
    ({ key, isRequired, isRecognized }) =>
      isRequired || (options.requiredColumns?.has(key) ?? (isRecognized || !isOneWay)),
  );
  const counters = new IngestCounters();
  const converter = new TableConverter({ ...table, columns }, counters);
  const pairing = isOneWay && !options.feed ? new FlowPairer() : undefined;
  const emitFlows = async (batch: FlowBatch): Promise<void> => {
    counters.flowCount += batch.length;
    if (batch.length > 0) await onBatch(batch);
  };
  for await (const converted of converter.readBatches()) {
    const flows = filterValidRows(converted, counters);
    await (isOneWay && options.feed ? options.feed.onOneWayRecords(flows) : emitFlows(pairing?.add(flows) ?? flows));
  }
  if (pairing) await emitFlows(pairing.flush());
  if (!columns.some(({ kind }) => kind === 'address')) {
    counters.warn('It has no IP addresses, so its flows belong to no host, and relay lists cannot be matched.');
  }
  return converter.getStats();
}

export const tableReader: Reader = {
  canRead: (input) => findContainer(input) !== undefined,
  // DuckDB has threads of its own.
  shouldUseThread: (input) => !parquetContainer.canRead(input),
  assertHasFlows: openFlowTable,
  read: readFlowTable,
};

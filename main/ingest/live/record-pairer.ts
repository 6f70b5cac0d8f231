import { randomUUID } from 'node:crypto';
import { createTextColumn, type FlowBatch, getText } from '../../shared/flows/batch.ts';
import { filterRows } from '../column-operations.ts';
import { FlowPairer } from '../pairing/flow-pairer.ts';
import type { FeedBuffer } from './feed-buffer.ts';

const KEY_PREFIX = 'record ';

/**
 * Returns a function that pairs a feed's unidirectional records across files and datagrams, and adds the result to
 * `feedBuffer`. A conversation's key is the `record_id` generated for its first record, which is used to restore the
 * most recent conversations after a restart.
 */
export function createRecordPairer(feedBuffer: FeedBuffer): (records: FlowBatch) => void {
  const pairing = new FlowPairer();
  const recentFlows = feedBuffer.sink.getRecentFlows();
  pairing.update(
    filterRows(recentFlows, (row) => getText(recentFlows.texts.record_id, row)?.startsWith(KEY_PREFIX) === true),
  );
  const runId = randomUUID().slice(0, 8);
  let recordCount = 0;
  return (records) => {
    records.texts.record_id = createTextColumn(
      Array.from({ length: records.length }, () => `${KEY_PREFIX}${runId}-${++recordCount}`),
    );
    const batch = pairing.update(records);
    const keys = Array.from({ length: batch.length }, (_, row) => getText(batch.texts.record_id, row));
    feedBuffer.pendingBatch.parts.push({ batch, keys });
  };
}

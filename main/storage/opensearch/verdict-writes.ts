import { createHash } from 'node:crypto';
import { computeCommunityId } from '../../ingest/community-id.ts';
import type { FlowBatch } from '../../shared/flows/batch.ts';
import { collectEventValues, parseEvents } from '../../shared/flows/events.ts';
import type { BulkWrite } from './bulk.ts';
import type { ClusterSource } from './catalogue.ts';
import { createRecordEncoder } from './flow-records.ts';

/** Flows to write to the verdict index. Each key is a document id, and is stable across runs. */
interface KeyedFlows {
  batch: FlowBatch;
  keys: string[];
  ids: ArrayLike<number>;
}

/**
 * OpenSearch has no joins, so each verdict document contains a copy of its flow. An existing document retains its flow
 * id and receives only the new scores; the cluster skips the write if they are unchanged.
 */
export function buildVerdictWrites(
  source: Pick<ClusterSource, 'id' | 'name'>,
  { batch, keys, ids }: KeyedFlows,
  scores: FlowBatch,
): BulkWrite[] {
  const encodeFlow = createRecordEncoder(batch, 'flow');
  const encodeScores = createRecordEncoder(scores, 'scores');
  return keys.map((key, row) => {
    const flow = encodeFlow(row);
    const doc = encodeScores(row);
    const upsert = Object.assign(flow, doc, collectEventValues(parseEvents(flow.events)), {
      '@timestamp': typeof flow.start === 'number' ? (new Date(flow.start / 1000).toJSON() ?? null) : null,
      id: ids[row],
      source: source.id,
      file: source.name,
      community_id: computeCommunityId(batch, row),
      shuffle: createHash('md5').update(key).digest().readUIntBE(0, 6),
    });
    return { action: 'update', id: key, body: JSON.stringify({ doc, upsert }) };
  });
}

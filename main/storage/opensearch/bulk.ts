import type { Cluster } from './cluster.ts';
import {
  ClusterError,
  getRootCauseMessage,
  isTransientStatus,
  type OpenSearchErrorBody,
  retryWithBackoff,
} from './errors.ts';
import type { ManagedIndex } from './indices.ts';

/** An idempotent write. `body` is JSON. */
export interface BulkWrite {
  action: 'create' | 'update';
  id: string;
  body: string;
}

type BulkItemResult = { status: number; error?: OpenSearchErrorBody };

const TARGET_REQUEST_CHARACTERS = 5e6;
const HTTP_CREATED = 201;
const HTTP_CONFLICT = 409;

function formatBulkLines({ action, id, body }: BulkWrite): string {
  const retryOption = action === 'update' ? ',"retry_on_conflict":3' : '';
  return `{"${action}":{"_id":${JSON.stringify(id)}${retryOption}}}\n${body}\n`;
}

function* splitIntoRequests(writes: BulkWrite[]): Generator<BulkWrite[]> {
  let startIndex = 0;
  let characterCount = 0;
  for (let index = 0; index < writes.length; index++) {
    if ((characterCount += writes[index].body.length) < TARGET_REQUEST_CHARACTERS && index < writes.length - 1)
      continue;
    yield writes.slice(startIndex, index + 1);
    startIndex = index + 1;
    characterCount = 0;
  }
}

/**
 * Applies every write or throws, and returns the number of documents created. A bulk request returns 200 even when
 * items fail, so each item's status is checked, and only transient failures are retried.
 */
export async function writeDocuments(cluster: Cluster, index: ManagedIndex, writes: BulkWrite[]): Promise<number> {
  let createdCount = 0;
  for (let pending of splitIntoRequests(writes)) {
    await retryWithBackoff(cluster.maxRetries, async () => {
      const { items = [] } = await cluster.request<{ items?: Record<string, BulkItemResult>[] }>({
        method: 'POST',
        path: [index, '_bulk'],
        querystring: { filter_path: 'items.*.status,items.*.error' },
        bulkBody: pending.map(formatBulkLines).join(''),
        noRetry: true,
      });
      if (items.length !== pending.length)
        throw new Error(`The bulk response has results for ${items.length} of ${pending.length} documents`);
      const results = pending.map((write, itemIndex) => ({ write, ...items[itemIndex][write.action] }));
      createdCount += results.filter(({ status }) => status === HTTP_CREATED).length;
      const failed = results.filter(
        ({ write, status }) => status >= 300 && !(status === HTTP_CONFLICT && write.action === 'create'),
      );
      if (failed.length === 0) return;
      const permanentFailure = failed.find(({ status }) => !isTransientStatus(status));
      const { write, status, error } = permanentFailure ?? failed[0];
      const message = `${index} rejected ${failed.length} of ${pending.length} documents. Document ${write.id} failed (${status}): ${getRootCauseMessage(error)}`;
      pending = failed.map((result) => result.write);
      throw new ClusterError(message, permanentFailure ? 'lasting' : 'passing');
    });
  }
  return createdCount;
}

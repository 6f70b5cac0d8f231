import { expect, test } from 'vitest';
import { parseQuery } from '../../../../main/shared/query/parse.ts';
import { MATCH_ALL } from '../../../../main/shared/query/tree.ts';
import { type BulkWrite, writeDocuments } from '../../../../main/storage/opensearch/bulk.ts';
import { createClusterFlowStore } from '../../../../main/storage/opensearch/cluster-store.ts';
import type { ManagedIndex } from '../../../../main/storage/opensearch/indices.ts';
import { readScrollPages } from '../../../../main/storage/opensearch/search.ts';
import {
  COMPLETE_RESPONSE,
  createCountReply,
  createErrorReply,
  createTestCluster,
  type MockReply,
  startMockNode,
} from './mock-node.ts';

const countFlows = (...urls: string[]) => createClusterFlowStore(createTestCluster(urls)).count({ where: MATCH_ALL });
const BUSY_REPLY = createErrorReply(429, 'rejected_execution_exception');

test('a 429 response is retried, and reported once the retries are exhausted', async () => {
  expect(await countFlows((await startMockNode([BUSY_REPLY, BUSY_REPLY, createCountReply(7)])).url)).toBe(7);
  await expect(countFlows((await startMockNode([BUSY_REPLY])).url)).rejects.toThrow(
    'is too busy (429): rejected_execution_exception',
  );
});

test('a 403 response is not retried', async () => {
  const { url, requests } = await startMockNode([
    createErrorReply(403, 'security_exception', 'no permissions for [indices:data/read/search]'),
  ]);
  await expect(countFlows(url)).rejects.toThrow('refused (403): no permissions');
  expect(requests).toHaveLength(1);
});

test('a request fails over when a node closes the connection', async () => {
  const failingNode = await startMockNode(['hang up']);
  const healthyNode = await startMockNode([createCountReply(7)]);
  expect(await countFlows(failingNode.url, healthyNode.url)).toBe(7);
  await expect(countFlows(failingNode.url)).rejects.toThrow(`Cannot reach the cluster at ${failingNode.url}`);
});

test.each([
  [
    { _shards: { total: 2, successful: 1, failed: 1, failures: [{ reason: { reason: 'corrupt' } }] } },
    'lacks 1 of 2 shards: corrupt',
  ],
  [{ _shards: { total: 5, successful: 2, failed: 0 } }, 'lacks 3 of 5 shards'],
  [{ timed_out: true }, 'timed out'],
])('a partial response is an error: %j', async (overrides, expectedMessage) => {
  const { url, requests } = await startMockNode([createCountReply(3, overrides)]);
  await expect(countFlows(url)).rejects.toThrow(expectedMessage);
  expect(requests[0].url).toContain('allow_partial_search_results=false');
});

test('groups are read in smaller pages under a low bucket limit', async () => {
  const stats = { count: 0, sum: 0, min: null, max: null };
  const { url } = await startMockNode(({ body }) => {
    const { size, after = { k0: -1 } } = JSON.parse(body).aggs.groups.composite;
    if (size > 100)
      return [
        503,
        { error: { type: 'search_phase_execution_exception', caused_by: { type: 'too_many_buckets_exception' } } },
      ];
    const keys = Array.from({ length: 250 }, (_, k0) => ({ k0 })).slice(after.k0 + 1, after.k0 + 1 + size);
    const buckets = keys.map((key) => ({ key, doc_count: 1, score: stats }));
    return createCountReply(0, { aggregations: { groups: { buckets, after_key: keys.at(-1) } } });
  });
  const groups = await createClusterFlowStore(createTestCluster([url])).groups({ where: MATCH_ALL, by: ['dst_port'] });
  expect(groups.map(({ key }) => key[0])).toEqual(Array.from({ length: 250 }, (_, port) => port));
});

test('user input reaches the cluster only as a value', async () => {
  const { url, requests } = await startMockNode([createCountReply(0)]);
  await createClusterFlowStore(createTestCluster([url])).count({ where: parseQuery('server_name:"a\\"}} OR _id:1"') });
  expect(JSON.parse(requests[0].body).query.bool.should).toEqual([
    { terms: { 'server_name.folded': ['a"}} OR _id:1'] } },
  ]);
});

const writes: BulkWrite[] = ['a', 'b', 'c', 'd'].map((id) => ({ action: 'create', id, body: '{}' }));
const createBulkReply = (...statuses: number[]): MockReply => [
  200,
  { items: statuses.map((status) => ({ create: { status, error: { reason: `because ${status}` } } })) },
];
const sendWrites = (url: string) => writeDocuments(createTestCluster([url]), 'nightjar-flows' as ManagedIndex, writes);

test('a bulk write retries only the rejected items, and accepts existing documents', async () => {
  const { url, requests } = await startMockNode([
    createBulkReply(201, 429, 409, 503),
    BUSY_REPLY,
    createBulkReply(201, 201),
  ]);
  expect(await sendWrites(url)).toBe(3);
  expect(requests.map(({ body }) => body.match(/(?<="_id":")\w/g)?.join(''))).toEqual(['abcd', 'bd', 'bd']);
});

test('a permanent item failure fails the write, with its id and cause', async () => {
  await expect(sendWrites((await startMockNode([createBulkReply(201, 429, 400, 201)])).url)).rejects.toThrow(
    'Document c failed (400): because 400',
  );
  await expect(sendWrites((await startMockNode([createBulkReply(201)])).url)).rejects.toThrow(
    'has results for 1 of 4 documents',
  );
});

test('a failed scroll request is not retried, because that would skip a page', async () => {
  const page: MockReply = [
    200,
    { ...COMPLETE_RESPONSE, _scroll_id: 's', hits: { total: { value: 3 }, hits: [{ _id: 'a' }] } },
  ];
  const { url, requests } = await startMockNode([page, BUSY_REPLY, page]);
  await expect(
    Array.fromAsync(readScrollPages(createTestCluster([url]), { index: 'zeek-*', query: {} }, [])),
  ).rejects.toThrow('too busy');
  expect(requests.map(({ method }) => method)).toEqual(['POST', 'POST', 'DELETE']);
});

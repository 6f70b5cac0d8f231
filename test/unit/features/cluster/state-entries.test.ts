import { expect, test } from 'vitest';
import { computeSha256 } from '../../../../main/platform/sha256.ts';
import { ENTRY_SCHEMAS } from '../../../../main/storage/opensearch/catalogue.ts';
import { computeSourceProgress } from '../../../../main/storage/opensearch/progress.ts';

const CHECKPOINT =
  '{"source":1,"part":1,"parts":2,"scoredWith":"k","documents":9,"lastHost":null,"done":true,"flows":4,"flagged":1}';
const ACCOUNTING =
  '{"format":"Zeek","unit":"rows","read":3,"used":2,"flows":2,"warnings":["w"],"assumedTimeZone":"UTC","reveals":"r",' +
  '"skipped":[{"reason":"short","count":1,"examples":[2],"file":"ssl.log"}]}';

test.for([
  ['checkpoint', CHECKPOINT],
  ['attachment', '{"pattern":"zeek-*","hours":24,"shards":2,"since":0}'],
  [
    'source',
    '{"id":1,"name":"conn.log","path":"/conn.log","sha256":"a","size":9,"companions":[{"name":"ssl.log","sha256":"b"}],' +
      `"reading":"{}","windows":{"cicflowmeter":["start"]},"accounting":${ACCOUNTING}}`,
  ],
  [
    'source',
    '{"id":2,"name":"day","path":null,"sha256":null,"size":null,"companions":[],"accounting":null,' +
      '"period":{"pattern":"zeek-*","from":0,"to":1}}',
  ],
])('a stored %s entry is read and written back with the same keys', ([kind, json]) => {
  const schema = ENTRY_SCHEMAS[kind];
  expect(schema.encode(schema.decode(JSON.parse(json)))).toEqual(JSON.parse(json));
});

test('the revision of a source is the digest of its stored checkpoints', () => {
  const { revision } = computeSourceProgress({}, [ENTRY_SCHEMAS.checkpoint.decode(JSON.parse(CHECKPOINT))]);
  expect(revision).toBe(computeSha256(`[${CHECKPOINT}]`).slice(0, 16));
});

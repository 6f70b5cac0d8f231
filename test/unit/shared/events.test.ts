import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  EVENT_LIMITS,
  EventCollector,
  mergeEvents,
  parseEvents,
  redactUri,
} from '../../../main/shared/flows/events.ts';

function collectEvents(events) {
  const collector = new EventCollector();
  for (const event of events) collector.add(event);
  return collector.toColumns();
}

const createQueries = (count, prefix = 'n') =>
  Array.from({ length: count }, (_, index) => ({ type: 'dns', dns_query: `${prefix}${index}.example` }));

test('a response completes its request, and a different result is a separate event', () => {
  const { events } = collectEvents([
    { type: 'dns', dns_query: 'Shop.Example.', dns_type: 'A', dns_rcode: null },
    { type: 'dns', dns_query: 'shop.example', dns_type: 'A', dns_rcode: 'NOERROR', dns_answer: ['192.0.2.1'] },
    { type: 'dns', dns_query: 'shop.example', dns_type: 'A', dns_rcode: 'SERVFAIL', dns_answer: [] },
    { type: 'http', http_status: NaN },
  ]);
  expect(events).toBe(
    '[{"type":"dns","dns_query":"shop.example","dns_type":"A","dns_rcode":"NOERROR","dns_answer":["192.0.2.1"]},' +
      '{"type":"dns","dns_query":"shop.example","dns_type":"A","dns_rcode":"SERVFAIL"}]',
  );
});

test('events beyond the limit are counted, and displace no other type', () => {
  const alert = { type: 'alert', alert_signature: 'Late' };
  const { events, events_dropped } = collectEvents([...createQueries(EVENT_LIMITS.events + 7), alert]);
  expect([parseEvents(events).length, parseEvents(events).at(-1), events_dropped]).toEqual([513, alert, 7]);
});

test.each([
  ['http://ann:p@ss@a.example/x?q=1', 'http://a.example/x?q=1'],
  ['ann:hunter2@a.example:443', 'a.example:443'],
  ['/login?user=ann&Password=a;b&next=/', '/login?user=ann&Password=REDACTED&next=/'],
  ['/a;jsessionid=77', '/a;jsessionid=REDACTED'],
  [
    '/go?to=https%3A%2F%2Fb.example%3Fapi_key%3D77&keyword=x',
    '/go?to=https%3A%2F%2Fb.example%3Fapi_key%3DREDACTED&keyword=x',
  ],
  ['/@ann/posts', '/@ann/posts'],
])('%s is stored as %s', (uri, expected) => {
  expect(parseEvents(collectEvents([{ type: 'http', http_uri: uri }]).events)[0].http_uri).toBe(expected);
  expect(redactUri(expected)).toBe(expected);
});

test('merging any two parts of a flow gives the whole, and merging a repeat changes nothing', async () => {
  await fc.assert(
    fc.property(fc.nat(700), fc.nat(700), (count, offset) => {
      const queries = createQueries(count);
      const whole = collectEvents(queries);
      const parts = [queries.slice(0, offset), queries.slice(offset)].map(collectEvents);
      expect(mergeEvents(...parts)).toEqual(whole);
      expect(mergeEvents(whole, whole)).toEqual(whole);
    }),
    { numRuns: 25 },
  );
});

test('any cell decodes to valid events', async () => {
  await fc.assert(fc.property(fc.oneof(fc.json(), fc.string()), (cell) => void expect(parseEvents(cell)).toEqual([])));
});

import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { getCompletionContext } from '../../../main/shared/query/complete.ts';
import { findQueryError, parseQuery } from '../../../main/shared/query/parse.ts';
import { appendTerm, printEqualityTerm, printQuery } from '../../../main/shared/query/print.ts';
import { matchesQuery } from '../../support/store/query-oracle.ts';
import { flowArbitrary, queryArbitrary } from '../../support/store/stored-flows.ts';

const timeContext = { now: Date.UTC(2024, 2, 31, 12) * 1000, timeZone: 'Europe/Paris' };

test.each([
  ['', '*'],
  [
    'verdict:tor AND ip:10.0.0.0/8 AND bytes>1MB',
    'verdict:tor AND (src_ip:10.0.0.0/8 OR dst_ip:10.0.0.0/8) AND bytes>1000000',
  ],
  ['app:a or app:b app:c', 'app:a OR app:b AND app:c'],
  ['!(app:a||app:b)&&-app:c', 'NOT (app:a OR app:b) AND NOT app:c'],
  ['Verdict == TOR', 'verdict:tor'],
  ['port != 443', 'NOT (src_port:443 OR dst_port:443)'],
  ['ip.dst:2001:0DB8:0::1', 'dst_ip:2001:db8::1'],
  ['fe80::1/64', 'src_ip:fe80::/64 OR dst_ip:fe80::/64'],
  ['host:10.1.*', 'host:10.1.*'],
  ['dst_port:[80, 443 8000-8080]', 'dst_port:[80, 443] OR dst_port>=8000 AND dst_port<=8080'],
  ['verdict:(tor OR vpn) proto:tcp,UDP', 'verdict:[tor, vpn] AND proto:[tcp, udp]'],
  ['app not in (dns, tls)', 'NOT app:[dns, tls]'],
  ['bytes:>=1.1kB bytes < 2 MiB packets:1k..2k', 'bytes>=1100 AND bytes<2097152 AND packets>=1000 AND packets<=2000'],
  [
    'duration>90 duration<1.5h iat_mean>2ms score>=90%',
    'duration>90s AND duration<5400s AND iat_mean>2000us AND score>=0.9',
  ],
  ['severity>medium', 'severity:[high, critical]'],
  ['service:“Tor bridge” sni:\'a b\' alpn:""', 'service:"Tor bridge" AND server_name:"a b" AND alpn:""'],
  ['tor example.com', 'verdict:tor AND server_name:*example.com*'],
  ['10.0.0.5:443', 'src_ip:10.0.0.5 AND src_port:443 OR dst_ip:10.0.0.5 AND dst_port:443'],
  ['dst:10[.]0[.]0[.]5 evil[.]example', 'dst_ip:10.0.0.5 AND server_name:*evil.example*'],
  ['bytes>1,500,000 packets:1,100', 'bytes>1500000 AND packets:[1, 100]'],
  ['category:"File transfer" id.resp_p:53', 'category:file-transfer AND dst_port:53'],
  ['1:LQU9qZlK+B5F3KDmev6m5PMibrg= *cdn*', 'community_id:"1:LQU9qZlK+B5F3KDmev6m5PMibrg=" AND server_name:*cdn*'],
  ['start:-15m', 'start>=2024-03-31T11:45:00.000000Z'],
  ['start<now-1d', 'start<2024-03-30T12:00:00.000000Z'],
  // Daylight saving started that day, so it had 23 hours.
  ['start:today', 'start>=2024-03-30T23:00:00.000000Z AND start<2024-03-31T22:00:00.000000Z'],
  ['start>=2024-01-05 10:30', 'start>=2024-01-05T09:30:00.000000Z'],
  ['start<=2024-01-05', 'start<2024-01-05T23:00:00.000000Z'],
  ['start>2024-01-05T10:30:00.25-05:30', 'start>=2024-01-05T16:00:00.260000Z'],
  ['start>2024-01-05', 'start>=2024-01-05T23:00:00.000000Z'],
  [
    'start:2024-01-05T09:00..2024-01-05T11:00',
    'start>=2024-01-05T08:00:00.000000Z AND start<2024-01-05T10:01:00.000000Z',
  ],
  [
    'start>=2024-01-05T09:00 start<=2024-01-05T11:00',
    'start>=2024-01-05T08:00:00.000000Z AND start<2024-01-05T10:01:00.000000Z',
  ],
])('%s parses as %s', (text, expected) => {
  expect(printQuery(parseQuery(text, timeContext))).toBe(expected);
});

test.each([
  ['app:dns verdct:tor', 'verdct', 'Did you mean verdict?'],
  ['verdict:torr', 'torr', 'one of benign, tor'],
  ['bytes>1XB', '1XB', 'a size'],
  ['score>90', '90', '0.9 or 90%'],
  ['port:70000', '70000', '0 to 65535'],
  ['proto:tls', 'tls', 'values of app'],
  ['ip:10.0.0.0/33', '10.0.0.0/33', 'a network'],
  ['start>2024-02-30', '2024-02-30', 'a time'],
  ['start>03/07/2015', '03/07/2015', 'a time'],
  ['app>dns', 'dns', 'not a number'],
  ['(app:dns OR tor', '(', 'never closed'],
  ['app:"dns AND tor', '"dns AND tor', 'never closed'],
  ['tor AND', 'AND', 'Expected a field'],
  ['tor) vpn', ')', 'Expected AND'],
  ['app:[dns AND tls]', 'AND', 'a comma'],
  ['constructor:1', 'constructor', 'no field'],
  [`${'('.repeat(70)}tor`, '(', 'at most 64'],
])('the error in %s is at %s', (text, expectedSpan, expectedMessage) => {
  const error = findQueryError(text);
  expect(error?.problem).toContain(expectedMessage);
  expect(text.slice(error?.range.from, error?.range.to)).toBe(expectedSpan);
});

test('a printed query parses back to an equivalent query', async () => {
  await fc.assert(
    fc.property(queryArbitrary, fc.array(flowArbitrary, { minLength: 20, maxLength: 20 }), (query, flows) => {
      const reparsed = parseQuery(printQuery(query), timeContext);
      expect(flows.map((flow) => matchesQuery(reparsed, flow))).toEqual(flows.map((flow) => matchesQuery(query, flow)));
    }),
    { numRuns: 300 },
  );
});

test('any text round-trips as a quoted value', async () => {
  const text = fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit: fc.constantFrom(...'\\"\'*?:, (a“') }));
  await fc.assert(
    fc.property(text, (value) => {
      expect(parseQuery(printEqualityTerm('server_name', value))).toEqual({
        kind: 'is',
        field: 'server_name',
        values: [value],
      });
    }),
    { numRuns: 500 },
  );
});

test('any text either parses or yields an error range within the text', async () => {
  const tokenArbitrary = fc.constantFrom(
    ...'ip port start app bytes : > != ( ) [ ] , " - * .. 1 1e999 now-1h 9999-12-31 :: AND or not in \\'.split(' '),
    ' ',
  );
  await fc.assert(
    fc.property(fc.string({ unit: tokenArbitrary }), (text) => {
      const errorRange = findQueryError(text)?.range;
      expect(!errorRange || (errorRange.from < errorRange.to && errorRange.to <= text.length)).toBe(true);
      expect(getCompletionContext(text, text.length)?.from ?? 0).toBeLessThanOrEqual(text.length);
    }),
    { numRuns: 2000 },
  );
});

test('appending a term preserves the text, and parenthesises it only for a top-level OR', () => {
  expect(appendTerm('*', printEqualityTerm('app', null, { exclude: true }))).toBe('app:*');
  expect(appendTerm('tor or vpn', 'port:1')).toBe('(tor or vpn) AND port:1');
  expect(appendTerm('start:-1h (tor or vpn)', 'port:1')).toBe('start:-1h (tor or vpn) AND port:1');
});

test.each([
  ['ver', { kind: 'field', from: 0, isAfterTerm: false }],
  ['verdict:tor a', { kind: 'field', from: 12, isAfterTerm: true }],
  ['verdict:', { kind: 'value', from: 8, field: { name: 'verdict' } }],
  ['app:[dns, tl', { kind: 'value', typed: 'tl', field: { name: 'app' } }],
  ['service:"Wire', { kind: 'value', from: 8, typed: 'Wire' }],
])('returns the completion context at the end of %s', (text, expected) => {
  expect(getCompletionContext(text, text.length)).toMatchObject(expected);
});

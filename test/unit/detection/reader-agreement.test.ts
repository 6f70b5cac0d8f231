import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { scanRows } from '../../support/scan.ts';
import { writeTempFile } from '../../support/temp-files.ts';
import { EXCHANGE_KINDS, writeExchange } from '../../support/traffic/exchanges.ts';
import { createTcpConnection, encodePcap } from '../../support/traffic/packets.ts';

const LOCAL = '10.4.0.8';
const EXTERNAL = '198.51.100.7';

test.each(Object.keys(EXCHANGE_KINDS))('a capture, a Zeek log and a Suricata log agree on %s', async (kind) => {
  const parameters = fc.record({
    isInbound: fc.boolean(),
    clientPort: fc.integer({ min: 32_768, max: 60_999 }),
    name: fc.mixedCase(fc.constantFrom('shop.example', 'expyuzz4wqqyqhjn.onion', 'stats.i2p', 'de77.nordvpn.com')),
    suffix: fc.constantFrom('', '.'),
    status: fc.constantFrom(200, 302, 400, 403, 407, 503),
  });
  const property = fc.asyncProperty(parameters, async ({ isInbound, clientPort, name, suffix, status }) => {
    const [client, server] = isInbound ? [EXTERNAL, LOCAL] : [LOCAL, EXTERNAL];
    const files = writeExchange(EXCHANGE_KINDS[kind](name + suffix, status), [client, clientPort], server);
    const results = [];
    for (const content of files) {
      const flows = await scanRows(writeTempFile('exchange', content));
      results.push(
        flows.map(({ host, peer, verdict, server_name }) => ({ host, peer, verdict, name: server_name ?? null })),
      );
    }
    const [capture, zeek, suricata] = results;
    expect(capture).toMatchObject([{ host: LOCAL, peer: EXTERNAL }]);
    expect([null, name.toLowerCase()]).toContain(capture[0].name);
    expect({ zeek, suricata }).toEqual({ zeek: capture, suricata: capture });
  });
  await fc.assert(property, { numRuns: 25 });
});

test.each([
  [200, 'proxy'],
  [302, 'benign'],
  [400, 'benign'],
  [407, 'benign'],
])('an external CONNECT with status %i is %s in every format', async (status, verdict) => {
  for (const content of writeExchange(EXCHANGE_KINDS.CONNECT('shop.example', status), [EXTERNAL, 41_000], LOCAL))
    expect(await scanRows(writeTempFile('exchange', content))).toMatchObject([{ verdict, reasons: [{}] }]);
});

test('a CONNECT to an onion name with a port is Tor in every format', async () => {
  for (const content of writeExchange(EXCHANGE_KINDS.CONNECT('Hidden.ONION', 200), [LOCAL, 41_000], '10.4.0.1'))
    expect(await scanRows(writeTempFile('exchange', content))).toMatchObject([{ verdict: 'tor', host: LOCAL }]);
});

test.each([
  ['CONNECT', LOCAL, EXTERNAL, 407, 'the proxy asked for credentials'],
  ['an absolute URI', LOCAL, EXTERNAL, 407, 'the proxy asked for credentials'],
  ['CONNECT', EXTERNAL, LOCAL, 200, 'The host acted as an HTTP proxy'],
])('the reason for %s from %s to %s with status %i says “%s”', async (kind, client, server, status, expectedText) => {
  for (const content of writeExchange(EXCHANGE_KINDS[kind]('shop.example', status), [client, 41_000], server))
    expect(await scanRows(writeTempFile('exchange', content))).toMatchObject([
      { verdict: 'proxy', host: LOCAL, reasons: [{ text: expect.stringContaining(expectedText) }] },
    ]);
});

test('an external CONNECT that is accepted after a 407 on the same connection is a proxy', async () => {
  const request = Buffer.from('CONNECT shop.example:443 HTTP/1.1\r\n\r\n');
  const createReply = (text: string) => ({ reply: Buffer.from(text) });
  const packets = createTcpConnection(
    [EXTERNAL, 41_000],
    [LOCAL, 3128],
    [
      request,
      createReply('HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 6\r\n\r\n'),
      createReply('Denied'),
      request,
      createReply('HTTP/1.1 200 OK\r\n\r\n'),
    ],
  );
  expect(await scanRows(writeTempFile('exchange', encodePcap(packets)))).toMatchObject([
    { verdict: 'proxy', host: LOCAL },
  ]);
});

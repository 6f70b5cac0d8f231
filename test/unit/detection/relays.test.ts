import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { fetchRelayList } from '../../../main/detection/relays/fetch.ts';
import { parseRelayList, readRelayList } from '../../../main/detection/relays/read-relay-list.ts';
import { createRecordBatch, scoreRows } from '../../support/scan.ts';
import { writeTempFile } from '../../support/temp-files.ts';

const PUBLISHED_AT_US = Date.UTC(2024, 4, 1, 9) * 1000;
const CONSENSUS = `network-status-version 3 microdesc
valid-after 2024-05-01 09:00:00
r one AAoQ1DAR6kkoo19hBAX5K0QztNw 2024-05-01 03:23:16 198.51.100.7 9001 0
a [2001:DB8:0::7]:443
s Exit Fast Running
`;
const ONIONOO = JSON.stringify({
  relays_published: '2024-05-01 09:00:00',
  relays: [{ or_addresses: ['198.51.100.7:9001', '[2001:db8::7]:443'], flags: ['Exit'] }],
});
const WITH_PORTS = { '198.51.100.7': { ports: [9001], exit: true }, '2001:db8::7': { ports: [443], exit: true } };
const EXIT_ONLY = { '198.51.100.7': { ports: [], exit: true } };

test.each([
  ['consensus', CONSENSUS, PUBLISHED_AT_US, WITH_PORTS],
  ['onionoo', ONIONOO, PUBLISHED_AT_US, WITH_PORTS],
  ['exit-addresses', 'ExitNode 0011BD\nExitAddress 198.51.100.7 2024-05-01 09:00:00\n', PUBLISHED_AT_US, EXIT_ONLY],
  ['bulk-exit-list', '# exits\n\n198.51.100.7\n', null, EXIT_ONLY],
])('reads a %s list, also with a BOM and CRLF line endings', async (format, text, published, relays) => {
  for (const content of [text, `\ufeff${text.replaceAll('\n', '\r\n')}`]) {
    const list = await readRelayList(writeTempFile('list', content));
    expect({ ...list, relays: Object.fromEntries(list.relays) }).toEqual({ format, published, relays });
  }
});

test('rejects an invalid relay list, naming the file and the cause', async () => {
  await expect(readRelayList(writeTempFile('notes.txt', 'hello\n'))).rejects.toThrow(
    /notes\.txt: it is no Tor relay list/,
  );
  expect(() => parseRelayList(ONIONOO.replace('2024-05-01', '01/05/2024'))).toThrow('its date, 01/05/2024');
  expect(() => parseRelayList('{"relays": []}')).toThrow('it lists no relays');
});

describe('a listed relay', () => {
  const scoreRelayFlow = async (fields = {}) =>
    (
      await scoreRows([createRecordBatch([{ dst_port: 9001, app: 'tls', ...fields }])], {
        relays: [parseRelayList(CONSENSUS)],
      })
    )[0];

  test('is strong evidence on its port, and weak on another', async () => {
    expect(await scoreRelayFlow()).toMatchObject({ verdict: 'tor', score: 0.95, host: '10.0.0.5' });
    expect(await scoreRelayFlow({ dst_port: 22 })).toMatchObject({ verdict: 'benign', score: 0.2 });
  });

  test('is weaker when it never answered', async () => {
    expect(await scoreRelayFlow({ dst_packets: 0, dst_bytes: 0 })).toMatchObject({
      verdict: 'tor',
      score: 0.55,
      severity: 'medium',
    });
  });

  test("is weaker a year after the list's date, which the reason states", async () => {
    const flow = await scoreRelayFlow({ start: Date.UTC(2025, 4, 1) * 1000 });
    expect(flow.score).toBeLessThan(0.7);
    expect(flow.reasons[0].text).toContain('the list of 2024-05-01, 12 months before this flow');
  });

  test('does not flag a server that receives a connection from a Tor exit', async () => {
    const flow = await scoreRelayFlow({ src_ip: '198.51.100.7', dst_ip: '10.0.0.5', dst_port: 443 });
    expect(flow.verdict).toBe('benign');
    expect(flow.reasons[0].text).toContain('came from a Tor exit');
  });

  test('is matched when the record lists it as the source', async () => {
    const reversedFields = { src_ip: '198.51.100.7', src_port: 9001, dst_ip: '203.0.113.5', dst_port: 50_000 };
    expect(await scoreRelayFlow(reversedFields)).toMatchObject({
      verdict: 'tor',
      host: '203.0.113.5',
      peer_port: 9001,
    });
  });
});

describe('fetching the list', () => {
  async function startServer(listener: http.RequestListener) {
    const server = http.createServer(listener).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close().closeAllConnections());
    await once(server, 'listening');
    return `http://127.0.0.1:${(server.address() as AddressInfo).port}/details`;
  }

  test('returns its text and its relays', async () => {
    const { text, list } = await fetchRelayList(await startServer((_, response) => response.end(ONIONOO)));
    expect([text, list.relays.size]).toEqual([ONIONOO, 2]);
  });

  test('reports the cause of a failure', async () => {
    await expect(fetchRelayList(await startServer((_, response) => response.writeHead(503).end()))).rejects.toThrow(
      'answered 503',
    );
    const captivePortalUrl = await startServer((_, response) => response.end('<html>Sign in</html>'));
    await expect(fetchRelayList(captivePortalUrl)).rejects.toThrow('no Tor relay list');
  });

  test('can be cancelled', async () => {
    const abortController = new AbortController();
    const url = await startServer(() => abortController.abort(new Error('cancelled')));
    await expect(fetchRelayList(url, abortController.signal)).rejects.toThrow('cancelled');
  });
});

import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { nodePlatform } from '../../../../main/app/cli/node-platform.ts';
import { appRouter } from '../../../../main/app/router.ts';
import { Service } from '../../../../main/app/service.ts';
import { findAlerts } from '../../../../main/features/alerts/queue.ts';
import { importFiles } from '../../../../main/features/sources/import-files.ts';
import { ensureSubdirectory, openWorkspace } from '../../../../main/storage/workspace.ts';
import { scratchDirectory } from '../../../support/temp-files.ts';
import { createTcpConnection } from '../../../support/traffic/packets.ts';
import { saveCapture } from '../../../support/traffic/tunnels.ts';

const RELAY_LIST_JSON = JSON.stringify({
  relays_published: '2024-05-01 10:00:00',
  relays: [{ or_addresses: ['198.51.100.9:8443'], flags: ['Guard'] }],
});

test('a relay list is fetched only on request, and then flags the stored flows', async () => {
  const responses = ['<html>Sign in</html>', RELAY_LIST_JSON, RELAY_LIST_JSON];
  const server = http.createServer((_, response) => response.end(responses.shift())).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/details`;

  const workspace = openWorkspace(scratchDirectory());
  const relayConnection = createTcpConnection(
    ['10.0.0.5', 50_000],
    ['198.51.100.9', 8443],
    [300, { reply: 900 }, 200, { reply: 700 }],
  );
  await importFiles(workspace, [saveCapture(scratchDirectory(), 'link.pcap', [relayConnection])]);
  const service = new Service(workspace, nodePlatform);
  onTestFinished(() => service.close());
  const { relays } = appRouter.createCaller(service.context);
  const readVerdict = async () => (await workspace.flows.byId([1]))[0].verdict;
  expect([await relays.list(), responses.length, await readVerdict()]).toEqual([[], 3, 'benign']);

  await expect(relays.fetch({ url })).rejects.toThrow('no Tor relay list');
  expect(fs.readdirSync(ensureSubdirectory(workspace, 'relays'))).toEqual([]);

  await relays.fetch({ url });
  await once(service.context.jobs, 'ended');
  expect([await readVerdict(), findAlerts(workspace.db).ids.length]).toEqual(['tor', 1]);
  await expect(relays.fetch({ url })).rejects.toThrow('already has');

  await relays.remove({ id: (await relays.list())[0].id });
  await once(service.context.jobs, 'ended');
  expect(await readVerdict()).toBe('benign');
});

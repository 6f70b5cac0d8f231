import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import * as fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createAlertEvent, createTestEvent } from '../../../../main/features/forwarding/events.ts';
import { FORMATS } from '../../../../main/features/forwarding/formats.ts';
import { deliverQueuedEvents, Forwarder } from '../../../../main/features/forwarding/forwarder.ts';
import { mergeSavedCredentials } from '../../../../main/features/forwarding/receiver.ts';
import {
  pauseForwarding,
  readForwardingState,
  resetRetries,
  setReceiver,
} from '../../../../main/features/forwarding/settings.ts';
import { HOUR } from '../../../../main/shared/format/format.ts';
import { scratchDirectory } from '../../../support/temp-files.ts';
import { openTempWorkspace } from '../../../support/workspace.ts';
import { advanceClock, createWireGuardFlows, importFlows } from '../alerts/alert-helpers.ts';

const WEBHOOK = { transport: 'webhook', format: 'json', minSeverity: 'low' } as const;

/** Starts a webhook that responds with `status`, and records the host of each accepted alert. */
async function startWebhook() {
  vi.stubEnv('NIGHTJAR_SECRETS', scratchDirectory());
  const webhook = { url: '', status: 200, requestCount: 0, hosts: [] as string[], authorization: '' };
  const server = http.createServer(async (request, response) => {
    const alert = JSON.parse(await text(request));
    webhook.requestCount++;
    webhook.authorization = request.headers.authorization ?? '';
    if (webhook.status === 200) webhook.hosts.push(alert.source.ip);
    response.writeHead(webhook.status, { Location: '/elsewhere' }).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  webhook.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/secret-path`;
  return webhook;
}

test('each new alert is sent once, with credentials that are stored outside the workspace', async () => {
  const workspace = openTempWorkspace();
  const webhook = await startWebhook();
  await importFlows(workspace, createWireGuardFlows('10.0.0.1', 1));
  await setReceiver(workspace.db, { ...WEBHOOK, url: webhook.url, authorization: 'Bearer secret-token' });
  await importFlows(workspace, createWireGuardFlows('10.0.0.1', 2), createWireGuardFlows('10.0.0.2', 3));
  await Promise.all([deliverQueuedEvents(workspace), deliverQueuedEvents(workspace)]);
  await importFlows(workspace, createWireGuardFlows('10.0.0.2', 4));
  await deliverQueuedEvents(workspace);
  expect(webhook).toMatchObject({ hosts: ['10.0.0.2'], authorization: 'Bearer secret-token' });
  expect(workspace.db.serialize().toString('latin1')).not.toMatch(/secret-(?:path|token)/);

  vi.stubEnv('NIGHTJAR_SECRETS', scratchDirectory());
  await importFlows(workspace, createWireGuardFlows('10.0.0.3', 1));
  await deliverQueuedEvents(workspace);
  expect(readForwardingState(workspace.db)).toMatchObject({
    waiting: 1,
    errorMessage: expect.stringContaining('another machine'),
  });
});

test('alerts stay queued on disk while the receiver fails, and another process sends them in order', async () => {
  const workspace = openTempWorkspace();
  const webhook = await startWebhook();
  await setReceiver(workspace.db, { ...WEBHOOK, url: webhook.url });
  for (const host of ['10.0.0.3', '10.0.0.1', '10.0.0.2']) await importFlows(workspace, createWireGuardFlows(host, 1));
  for (const status of [503, 302]) {
    webhook.status = status;
    await deliverQueuedEvents(workspace, { ignoreBackoff: true });
    expect(readForwardingState(workspace.db)).toMatchObject({
      waiting: 3,
      errorMessage: expect.stringContaining(`answered ${status}`),
    });
  }
  webhook.status = 200;
  await deliverQueuedEvents(workspace);
  expect(webhook.requestCount).toBe(2);

  advanceClock(HOUR);
  const forwarder = new Forwarder(openTempWorkspace(workspace.directory));
  await expect
    .poll(() => readForwardingState(workspace.db), { timeout: 60_000 })
    .toMatchObject({ waiting: 0, sent: 3, errorMessage: null });
  await forwarder.close();
  expect(webhook.hosts).toEqual(['10.0.0.3', '10.0.0.1', '10.0.0.2']);
});

test('a rejected alert is retained without blocking the others, and pausing loses no alerts', async () => {
  const workspace = openTempWorkspace();
  const webhook = await startWebhook();
  const { db } = workspace;
  await setReceiver(db, { ...WEBHOOK, url: webhook.url });
  webhook.status = 400;
  await importFlows(workspace, createWireGuardFlows('10.0.0.1', 1));
  await deliverQueuedEvents(workspace);
  webhook.status = 200;
  pauseForwarding(db, true);
  await importFlows(workspace, createWireGuardFlows('10.0.0.2', 1));
  await deliverQueuedEvents(workspace);
  expect(readForwardingState(db)).toMatchObject({ refused: 1, waiting: 1, sent: 0 });
  pauseForwarding(db, false);
  await deliverQueuedEvents(workspace);
  resetRetries(db);
  await deliverQueuedEvents(workspace);
  expect(webhook.hosts).toEqual(['10.0.0.2', '10.0.0.1']);
});

test('alerts below the chosen severity are not queued', async () => {
  const workspace = openTempWorkspace();
  const webhook = await startWebhook();
  await setReceiver(workspace.db, { ...WEBHOOK, url: webhook.url, minSeverity: 'critical' });
  await importFlows(workspace, createWireGuardFlows('10.0.0.1', 1));
  expect(readForwardingState(workspace.db)?.waiting).toBe(0);
});

test('credentials are not reused for another server, and are rejected for plain HTTP', () => {
  const saved = { ...WEBHOOK, url: 'https://a.example/hook', authorization: 'Bearer x' };
  expect(mergeSavedCredentials(WEBHOOK, saved)).toEqual(saved);
  expect(mergeSavedCredentials({ ...WEBHOOK, url: 'https://b.example/' }, saved)).toMatchObject({
    authorization: undefined,
  });
  expect(() => mergeSavedCredentials({ ...saved, url: 'http://a.example/' }, undefined)).toThrow('only over https');
});

test('captured text cannot add a line, a header field or a key to CEF', async () => {
  const tokenArbitrary = fc.constantFrom('|', '\\', '=', '\n', '\r', ' src=1.1.1.1', 'a', '你', '\0');
  const extractKeys = (line: string) => line.replace(/\\./g, '').match(/\w+=/g);
  const formatCefLine = (name: string) =>
    FORMATS.cef.write(createAlertEvent({ ...createTestEvent().alert, service: name }, 0, { server_name: name }));
  const splitCefLine = (line: string) => /^((?:(?:\\.|[^\\|])*\|){7})(.*)$/.exec(line)?.slice(1) ?? [];
  await fc.assert(
    fc.property(fc.array(tokenArbitrary, { minLength: 1 }), (tokens) => {
      const line = formatCefLine(tokens.join(''));
      expect(line).not.toMatch(/\p{Cc}/u);
      const [header, extension] = splitCefLine(line);
      expect(header).toMatch(/\|3\|$/);
      expect(extractKeys(extension)).toEqual(['externalId=', 'rt=', 'dhost=', 'cs2Label=', 'cs2=']);
    }),
  );
});

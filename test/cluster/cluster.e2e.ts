import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { getResourcePath } from '../../main/platform/paths.ts';
import { expect, expectAccessible, goToRoute, test } from '../e2e/fixture.ts';
import { writeSelfSignedCertificate } from '../support/self-signed.ts';
import { connectWorkspace, NODES } from './cluster-helpers.ts';

/** This OpenSearch has no security plugin, so a reverse proxy adds TLS and basic authentication. */
async function startAuthProxy(tls: https.ServerOptions, credentials: string) {
  const proxy = https.createServer(tls, (request, response) => {
    const { method, headers, url } = request;
    if (headers.authorization !== `Basic ${btoa(credentials)}`) return void response.writeHead(401).end('Unauthorized');
    const upstreamRequest = http.request(NODES.urls[0], { method, headers, path: url }, (upstreamResponse) => {
      upstreamResponse.pipe(response.writeHead(upstreamResponse.statusCode as number, upstreamResponse.headers));
    });
    request.pipe(upstreamRequest);
  });
  await once(proxy.listen(0, '127.0.0.1').unref(), 'listening');
  return { proxy, url: `https://127.0.0.1:${(proxy.address() as AddressInfo).port}` };
}

test('an analyst connects to a cluster, and triages, hunts and labels what its workers scored', async ({
  startApp,
  directory,
}) => {
  const { runInWorkspace, prefix } = await connectWorkspace(path.join(directory, 'worker'));
  await runInWorkspace('cluster', 'load', getResourcePath('sample/office.pcap.gz'));
  await runInWorkspace('cluster', 'score', '--part', '1/2');

  const certificate = writeSelfSignedCertificate(directory, 'node');
  const { proxy, url } = await startAuthProxy(certificate, 'analyst:open sesame');
  process.env.NIGHTJAR_SECRETS = path.join(directory, 'secrets');

  let { page } = await startApp();
  await goToRoute(page, '/sources?tab=cluster');
  await page.getByRole('button', { name: 'Connect to a cluster' }).click();
  await page.getByLabel('Nodes').fill(url);
  await page.getByLabel('Index prefix').fill(prefix);
  await page.getByLabel('User').fill('analyst');
  await page.getByLabel('Password').fill('open sesame');
  await page.keyboard.press('Enter');
  await expect(page.getByText('The TLS handshake with the cluster failed')).toBeVisible();
  await expectAccessible(page);
  await page.getByRole('textbox', { name: 'Certificate authority' }).fill(certificate.certFile);
  await page.keyboard.press('Enter');
  await expect(page.getByRole('cell', { name: 'Partly scored: waiting for part 2/2' })).toBeVisible();
  const notice = page.getByRole('link', { name: '1 source not fully scored' });
  await expect(notice).toBeVisible();
  await expectAccessible(page);
  await runInWorkspace('cluster', 'score', '--part', '2/2');
  await page.getByRole('button', { name: 'Refresh' }).click();
  await expect(notice).toBeHidden();

  const flaggedCount = Number(await runInWorkspace('query', 'NOT verdict:benign', '--count'));
  await goToRoute(page, '/');
  await expect(page.getByText(`${flaggedCount} of 980 flows flagged`)).toBeVisible();

  await goToRoute(page, '/triage');
  const pane = page.getByRole('region', { name: 'Alert', exact: true });
  await expect(pane.getByRole('list', { name: 'Observed in the traffic' })).toBeVisible();
  await expect(pane.getByRole('img', { name: /^Sizes of the first/ }).first()).toBeVisible();
  await page.keyboard.press('c');
  await expect(page.getByText(/^Closed the .* as true positive/)).toBeVisible();

  await goToRoute(page, '/hunt?q=verdict:tor');
  const torCount = Number(await runInWorkspace('query', 'verdict:tor', '--count'));
  await expect(page.getByText(`${torCount} flows`).first()).toBeVisible();

  await goToRoute(page, '/label');
  const flowHeading = page.getByRole('region', { name: 'Flow', exact: true }).getByRole('heading');
  const title = await flowHeading.innerText();
  await page.keyboard.press('1');
  await expect(flowHeading).not.toHaveText(title);

  ({ page } = await startApp());
  await goToRoute(page, '/triage');
  await expect(page.getByRole('tab', { name: 'Closed 1', exact: true })).toBeVisible();
  await page.keyboard.press('e');
  await page.getByRole('dialog').getByLabel('Title').press('Enter');
  await expect(page.getByRole('tab', { name: 'Escalated 1', exact: true })).toBeVisible();

  proxy.close().closeAllConnections();
  await goToRoute(page, '/');
  await expect(page.getByText(`Cannot reach the cluster at ${url}`)).toBeVisible();
  await expect(page.getByRole('link', { name: 'The cluster is not responding' })).toBeVisible();
});

import fs from 'node:fs';
import path from 'node:path';
import { inspect } from 'node:util';
import { afterEach, expect, test, vi } from 'vitest';
import { connectCluster, disconnectCluster } from '../../../../main/features/cluster/connect.ts';
import { importFiles } from '../../../../main/features/sources/import-files.ts';
import { readSecret, saveSecret, setKeychain } from '../../../../main/platform/secrets.ts';
import { MATCH_ALL } from '../../../../main/shared/query/tree.ts';
import { parseConnection } from '../../../../main/storage/opensearch/connection-schema.ts';
import { runNightjar } from '../../../support/command.ts';
import { writeSelfSignedCertificate } from '../../../support/self-signed.ts';
import { storeFlows } from '../../../support/store/stored-flows.ts';
import { scratchDirectory } from '../../../support/temp-files.ts';
import { openTempWorkspace } from '../../../support/workspace.ts';
import {
  createCountReply,
  createErrorReply,
  createTestCluster,
  type MockReply,
  type RecordedRequest,
  startMockNode,
} from './mock-node.ts';

afterEach(() => void vi.unstubAllEnvs());

const PASSWORD = 'c0rrect h:rse';
const BASIC_CREDENTIALS = Buffer.from(`analyst:${PASSWORD}`).toString('base64');
const requestRoot = (...args: Parameters<typeof createTestCluster>) =>
  createTestCluster(...args).request({ method: 'GET', path: [] });
const readDirectoryText = (directory: string) =>
  fs
    .globSync(`${directory}/*`)
    .map((file) => fs.readFileSync(file, 'latin1'))
    .join();

function replyIfAuthorised({ url, authorization }: RecordedRequest): MockReply {
  if (authorization !== `Basic ${BASIC_CREDENTIALS}`) return createErrorReply(401, 'security_exception');
  if (url === '/') return [200, { version: { number: '3.5.0' } }];
  if (url.includes('_search')) return createCountReply(7);
  return [200, { [url.slice(1)]: { mappings: { _meta: { nightjar: 1 } }, settings: { index: { uuid: url } } } }];
}

test('a node’s certificate must be signed by the configured CA and match its address', async () => {
  vi.stubEnv('NODE_TLS_REJECT_UNAUTHORIZED', '0');
  const directory = scratchDirectory();
  const validCertificate = writeSelfSignedCertificate(directory, 'right');
  const mismatchedCertificate = writeSelfSignedCertificate(directory, 'other', { address: '192.0.2.1' });
  const node = await startMockNode([[200, {}]], validCertificate);
  const mismatchedNode = await startMockNode([[200, {}]], mismatchedCertificate);
  await expect(requestRoot([node.url])).rejects.toThrow(/TLS handshake .* self.signed/);
  await expect(requestRoot([node.url], { caFile: mismatchedCertificate.certFile })).rejects.toThrow('TLS handshake');
  await expect(requestRoot([mismatchedNode.url], { caFile: mismatchedCertificate.certFile })).rejects.toThrow(
    /TLS handshake .* does not match/,
  );
  expect([...node.requests, ...mismatchedNode.requests]).toEqual([]);
  expect(await requestRoot([node.url], { caFile: validCertificate.certFile })).toEqual({});
});

test('authenticates with a client certificate and its key’s passphrase', async () => {
  const directory = scratchDirectory();
  const server = writeSelfSignedCertificate(directory, 'node');
  const { cert, certFile, keyFile } = writeSelfSignedCertificate(directory, 'analyst', { passphrase: PASSWORD });
  const { url } = await startMockNode([[200, {}]], { ...server, ca: cert, requestCert: true });
  const caFile = server.certFile;
  expect(await requestRoot([url], { caFile, certFile, keyFile }, PASSWORD)).toEqual({});
  await expect(requestRoot([url], { caFile, certFile, keyFile }, 'wrong')).rejects.toThrow(
    'Cannot use the certificate files',
  );
  await expect(requestRoot([url], { caFile })).rejects.toThrow(/TLS handshake|Cannot reach/);
});

test.each([
  [{ nodes: ['http://search.example:9200'] }, 'without TLS'],
  [{ nodes: ['http://127.0.0.1.example'] }, 'without TLS'],
  [{ nodes: ['https://admin:hunter2@search.example'] }, /^(?!.*hunter2).*no user, password/],
  [{ nodes: ['search.example:9200'] }, 'begins with https://'],
  [{ nodes: [] }, 'at least one node'],
  [{ nodes: ['https://search.example'], prefix: 'zeek*' }, 'index prefix'],
  [{ nodes: ['https://search.example'], certFile: 'a.pem' }, 'go together'],
])('%j is rejected before any request', (input, expectedMessage) => {
  expect(() => parseConnection(input)).toThrow(expectedMessage);
});

test('a password is stored outside the workspace, is sent only to its own nodes, and is deleted on disconnect', async () => {
  const workspace = openTempWorkspace();
  const secretsDirectory = scratchDirectory();
  const node = await startMockNode(replyIfAuthorised);
  const otherNode = await startMockNode(replyIfAuthorised);
  vi.stubEnv('NIGHTJAR_SECRETS', secretsDirectory);
  const connection = parseConnection({ nodes: [node.url], username: 'analyst' });
  const connectError = await connectCluster(workspace, connection, 'mistyped').catch((error: unknown) => error);
  expect(inspect(connectError, { depth: 9 })).toMatch(/^(?!.*(mistyped|Basic)).*did not accept the user/s);
  expect([workspace.cluster, fs.readdirSync(secretsDirectory)]).toEqual([null, []]);

  await connectCluster(workspace, connection, PASSWORD);
  const countFlows = () => openTempWorkspace(workspace.directory).flows.count({ where: MATCH_ALL });
  expect(await countFlows()).toBe(7);
  for (const secret of [PASSWORD, BASIC_CREDENTIALS])
    expect(readDirectoryText(workspace.directory)).not.toContain(secret);
  expect(fs.statSync(path.join(secretsDirectory, fs.readdirSync(secretsDirectory)[0])).mode & 0o077).toBe(0);
  await expect(connectCluster(workspace, { ...connection, prefix: 'other' })).rejects.toThrow('Disconnect first');
  await expect(importFiles(workspace, [])).rejects.toThrow('nightjar cluster load');

  const setNodeUrl = (url: string) =>
    workspace.db.prepare('UPDATE cluster SET connection = ?').run(JSON.stringify({ ...connection, nodes: [url] }));
  setNodeUrl(otherNode.url);
  await expect(countFlows()).rejects.toThrow('The password of analyst is not known here');
  expect(otherNode.requests).toEqual([]);
  setNodeUrl(node.url);
  disconnectCluster(workspace);
  expect([await countFlows(), fs.readdirSync(secretsDirectory)]).toEqual([0, []]);
});

test('a secret is encrypted with the keychain, and is unreadable without it', async () => {
  const secretsDirectory = scratchDirectory();
  vi.stubEnv('NIGHTJAR_SECRETS', secretsDirectory);
  setKeychain(async ({ text }) => [...text].reverse().join(''));
  await saveSecret('one', PASSWORD);
  expect(await readSecret('one')).toBe(PASSWORD);
  setKeychain(async () => null);
  expect([await readSecret('one'), readDirectoryText(secretsDirectory).includes(PASSWORD)]).toEqual([null, false]);
});

test('a workspace with local flows cannot connect to a cluster', async () => {
  const workspace = openTempWorkspace();
  const { url } = await startMockNode(replyIfAuthorised);
  await storeFlows(workspace, [{ verdict: 'tor' }]);
  await expect(connectCluster(workspace, parseConnection({ nodes: [url] }))).rejects.toThrow('has flows of its own');
});

test('an invalid --part is a usage error, and a workspace without a cluster is a failure', () => {
  const runScoreCommand = (part: string) =>
    runNightjar(['cluster', 'score', '--part', part, '--workspace', scratchDirectory()]);
  expect(runScoreCommand('0/2')).toMatchObject({ status: 2, stderr: expect.stringContaining('I from 1 to N') });
  expect(runScoreCommand('1/2')).toMatchObject({ status: 1, stderr: expect.stringContaining('has no cluster') });
});

import { execFile } from 'node:child_process';
import dgram from 'node:dgram';
import { once } from 'node:events';
import path from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { listSources } from '../../main/storage/sources.ts';
import { readStoredFlows, startNightjar, waitUntil } from '../support/feeds.ts';
import { readFlowFile, type Row } from '../support/flow-rows.ts';
import { getRealDataPath } from '../support/real-data.ts';
import { scratchDirectory, writeTempFile } from '../support/temp-files.ts';
import { createUdpPacket, encodePcap, START_US } from '../support/traffic/packets.ts';
import { runTshark } from '../support/tshark.ts';
import { findFreeUdpPort } from '../support/udp-port.ts';
import { openTempWorkspace } from '../support/workspace.ts';

const getSampleSource = (name: string) => ({ path: getRealDataPath(`logs/netflow/akvorado_${name}.pcap`), name });
const sumValues = (values: unknown[]) => values.reduce((total: number, value) => total + Number(value), 0);
const DECODE_ANY_PORT_ARGS = ['-d', 'udp.port==1-65535,cflow'];

test.each(
  [
    ['nfv5'],
    ['data_templates'],
    ['mpls'],
    ['nat'],
    ['template', 'data'],
    ['icmp-template', 'icmp-data'],
    ['ipfixprobe-templates', 'ipfixprobe-data'],
  ].map((names) => [names]),
)('the counts of %s agree with tshark', async (names) => {
  const sources = names.map(getSampleSource);
  const mergedPath = path.join(scratchDirectory(), 'joined.pcapng');
  await promisify(execFile)('mergecap', ['-a', '-w', mergedPath, ...sources.map(({ path }) => path)]);
  const messages = await runTshark(
    mergedPath,
    ['cflow.srcaddr', 'cflow.srcaddrv6', 'cflow.packets', 'cflow.octets'],
    ['-2', ...DECODE_ANY_PORT_ARGS],
  );
  const collectField = (field: string) => messages.flatMap((message) => message[`cflow.${field}`]);
  // The data records are passed before their templates.
  const [first, ...relatedLogs] = sources.toReversed();
  const { flows, ingestStats } = await readFlowFile({ ...first, relatedFiles: relatedLogs });
  expect(ingestStats.used).toBe(collectField('srcaddr').length + collectField('srcaddrv6').length);
  expect(sumValues(flows.map(({ packets }) => packets))).toBe(sumValues(collectField('packets')));
  expect(sumValues(flows.map(({ bytes }) => bytes))).toBe(sumValues(collectField('octets')));
});

test('records without their templates fail with that cause', async () => {
  await expect(readFlowFile(getSampleSource('data'))).rejects.toThrow('template is missing');
});

const getCapturePath = () => getRealDataPath('captures/labelled/tor/tor.pcap');

function runSoftflowd(port: number, options: string) {
  const baseArgs = ['-d', '-a', '-c', 'none', '-r', getCapturePath(), '-n', `127.0.0.1:${port}`];
  return promisify(execFile)('/usr/sbin/softflowd', [...baseArgs, ...options.split(' ')]);
}

/** Collects the datagrams that softflowd sends over loopback. */
async function collectDatagrams(options: string) {
  const socket = dgram.createSocket('udp4').bind(0, '127.0.0.1');
  onTestFinished(() => void socket.close());
  await once(socket, 'listening');
  const datagrams: Buffer[] = [];
  const ended = new Promise((resolve) =>
    socket.on('message', (datagram) => (datagram.length > 1 ? datagrams.push(datagram) : resolve(0))),
  );
  const { port } = socket.address();
  await runSoftflowd(port, options);
  socket.send('.', port, '127.0.0.1');
  await ended;
  return datagrams;
}

const normaliseConversations = (flows: Row[]) =>
  flows
    .filter(({ src_ip }) => !src_ip.includes(':'))
    .sort((a, b) => a.src_port - b.src_port || a.dst_ip.localeCompare(b.dst_ip))
    .map(({ proto, src_ip, src_port = null, dst_ip, dst_port = null, src_packets, dst_packets, start, duration }) => ({
      ...{ proto, src_ip, src_port, dst_ip, dst_port, src_packets, dst_packets },
      ...{ start: start / 1e6, duration: duration / 1e6 },
    }));

async function buildExpectedConversations() {
  // The headers of v9 and IPFIX give the time in whole seconds.
  const expectWithin = (toleranceSeconds: number, expected: number) =>
    expect.toSatisfy((value) => Math.abs(value - expected) <= toleranceSeconds);
  const captureConversations = normaliseConversations((await readFlowFile(getCapturePath())).flows);
  return captureConversations.map((flow) => ({
    ...flow,
    start: expectWithin(1, flow.start),
    duration: expectWithin(0.002, flow.duration),
  }));
}

test.each(['-v 5', '-v 9', '-v 10', '-v 10 -A micro', '-v 10 -A milli -b'])(
  'a capture of softflowd %s gives the conversations of the original capture',
  async (options) => {
    const packets = (await collectDatagrams(options)).map((datagram) => ({
      time: START_US,
      ip: createUdpPacket(['127.0.0.1', 40_000], ['127.0.0.1', 2055], datagram),
    }));
    const { flows } = await readFlowFile(writeTempFile('export.pcap', encodePcap(packets)));
    expect(normaliseConversations(flows)).toEqual(await buildExpectedConversations());
  },
);

test.each(['-v 5', '-v 9', '-v 10'])(
  "the collector receives the capture's conversations from softflowd %s",
  async (options) => {
    const workspace = openTempWorkspace();
    const port = await findFreeUdpPort();
    const collector = startNightjar(['collect', `127.0.0.1:${port}`, '--workspace', workspace.directory]);
    await waitUntil(() => collector.output.stderr).toContain('Collecting');
    await runSoftflowd(port, options);
    await waitUntil(async () => normaliseConversations(await readStoredFlows(workspace))).toEqual(
      await buildExpectedConversations(),
    );
    expect(await collector.stop('SIGTERM')).toBe(0);
  },
);

test('a conversation continues across a collector crash, and invalid datagrams are counted', async () => {
  const workspace = openTempWorkspace();
  const port = await findFreeUdpPort();
  const socket = dgram.createSocket('udp4');
  onTestFinished(() => void socket.close());
  const HEADER_BYTES = 24;
  const RECORD_BYTES = 48;
  const singleRecordDatagrams = (await collectDatagrams('-v 5')).flatMap((datagram) =>
    Array.from({ length: datagram.readUInt16BE(2) }, (_, index) => {
      const record = datagram.subarray(HEADER_BYTES + index * RECORD_BYTES, HEADER_BYTES + (index + 1) * RECORD_BYTES);
      return Buffer.concat([Buffer.of(0, 5, 0, 1), datagram.subarray(4, HEADER_BYTES), record]);
    }),
  );
  let sentCount = 0;
  for (const parity of [0, 1]) {
    const collector = startNightjar(['collect', `127.0.0.1:${port}`, '--workspace', workspace.directory]);
    await waitUntil(() => collector.output.stderr).toContain('Collecting');
    const datagrams = [Buffer.from('hello'), ...singleRecordDatagrams.filter((_, index) => index % 2 === parity)];
    for (const datagram of datagrams) socket.send(datagram, port, '127.0.0.1');
    await waitUntil(() => listSources(workspace.db)[0].ingestStats.read).toBe((sentCount += datagrams.length));
    await collector.stop('SIGKILL');
  }
  expect(normaliseConversations(await readStoredFlows(workspace))).toEqual(await buildExpectedConversations());
  expect(listSources(workspace.db)[0].ingestStats.skipped).toMatchObject([{ count: 2 }]);
});

import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { copyPackets } from '../../main/ingest/capture/packet-export.ts';
import { computeCommunityId } from '../../main/ingest/community-id.ts';
import { runNightjar } from '../support/command.ts';
import { readFlowFile } from '../support/flow-rows.ts';
import { getRealDataPath } from '../support/real-data.ts';
import { scratchDirectory } from '../support/temp-files.ts';
import { runTshark } from '../support/tshark.ts';

const formatsDirectory = getRealDataPath('captures/formats');
const EXPECTED_ERRORS = {
  'no_packets.pcap': /holds no packets/,
  'pcap_big_endian_netlink.pcap': /13 packets.*Linux Netlink/,
};
const sumValues = (values: number[]) => values.reduce((total, value) => total + value, 0);
const buildEndpointsKey = (...endpoints: string[]) => endpoints.sort().join(' ');

/** Drops the IPv4 packets that repeat the headers of one within 1 ms, except duplicate ACKs in unmirrored captures. */
function dropMirrorCopies(packets: Record<string, string[]>[]) {
  const identityFields =
    'ip.src ip.dst ip.id ip.frag_offset ip.len tcp.seq_raw tcp.ack_raw tcp.flags tcp.checksum'.split(' ');
  const timesByKey = new Map<string, number>();
  let isMirrored = false;
  return packets.filter((packet) => {
    const time = Number(packet['frame.time_epoch'][0]);
    if (
      !(time > 0) ||
      packet['ip.id'].length === 0 ||
      (packet['tcp.len'][0] === '0' && packet['ip.id'][0] === '0x0000' && !isMirrored)
    )
      return true;
    // tshark reports a fragmented datagram's UDP header only in the frame that completes it.
    const udpChecksum = packet['ip.frag_offset'][0] === '0' ? packet['udp.checksum'] : [];
    const key = [...identityFields.map((field) => packet[field].at(-1)), ...udpChecksum].join();
    const isCopy = Math.abs(time - (timesByKey.get(key) ?? NaN)) < 0.001;
    if (isCopy) isMirrored = true;
    else timesByKey.set(key, time);
    return !isCopy;
  });
}

test.each(Object.entries(EXPECTED_ERRORS))('%s fails with its cause', async (name, expectedMessage) => {
  await expect(readFlowFile(path.join(formatsDirectory, name))).rejects.toThrow(expectedMessage);
});

test.each(fs.readdirSync(formatsDirectory).filter((name) => !(name in EXPECTED_ERRORS)))(
  '%s agrees with tshark',
  async (name) => {
    const file = path.join(formatsDirectory, name);
    const fields =
      'frame.encap_type frame.time_epoch frame.protocols ip.src ip.dst ipv6.src ipv6.dst tcp.srcport tcp.dstport tcp.len udp.srcport udp.dstport udp.length ip.id ip.frag_offset ip.len tcp.seq_raw tcp.ack_raw tcp.flags tcp.checksum udp.checksum';
    const [{ flows, ingestStats }, frames] = await Promise.all([
      readFlowFile(file),
      runTshark(file, fields.split(' ')),
    ]);
    const packets = frames.filter((frame) => frame['frame.encap_type'].length > 0);
    const ipPackets = dropMirrorCopies(
      packets.filter((packet) => packet['ip.src'].length + packet['ipv6.src'].length > 0),
    );
    expect(ingestStats).toMatchObject({ read: packets.length, used: ipPackets.length });
    expect(sumValues(flows.map(({ packets }) => packets))).toBe(ipPackets.length);
    const micros = ipPackets
      .flatMap((packet) => packet['frame.time_epoch'])
      .map((time) => Number(time.replace('.', '').slice(0, -3)))
      .filter((time) => time < Date.UTC(10_000) * 1000);
    expect(Math.min(...flows.map(({ start }) => start ?? Infinity))).toBe(Math.min(...micros));

    // Payload bytes by conversation, from the innermost headers of each packet.
    const expected: Record<string, number> = {};
    const actual: Record<string, number> = {};
    for (const packet of ipPackets) {
      const layers = packet['frame.protocols'][0].split(':');
      const transport = layers.findLast((layer) => ['tcp', 'udp'].includes(layer));
      if (!transport || layers.some((layer) => layer.startsWith('icmp'))) continue;
      const family = layers.findLast((layer) => ['ip', 'ipv6'].includes(layer));
      const formatEndpoint = (side: string) =>
        `${packet[`${family}.${side}`].at(-1)}:${packet[`${transport}.${side}port`].at(-1)}`;
      const key = `${transport} ${buildEndpointsKey(formatEndpoint('src'), formatEndpoint('dst'))}`;
      expected[key] =
        (expected[key] ?? 0) +
        (transport === 'tcp' ? Number(packet['tcp.len'][0]) : Number(packet['udp.length'].at(-1)) - 8);
    }
    for (const { proto, src_ip, src_port, dst_ip, dst_port, bytes } of flows.filter(
      ({ src_port }) => src_port !== null,
    )) {
      const key = `${proto === 6 ? 'tcp' : 'udp'} ${buildEndpointsKey(`${src_ip}:${src_port}`, `${dst_ip}:${dst_port}`)}`;
      actual[key] = (actual[key] ?? 0) + bytes;
    }
    expect(actual).toEqual(expected);
  },
);

test.each(['pcapng_comments_mixed.pcapng', 'ppp.pcap', 'linux_sll2.pcap'])(
  "Community IDs in %s are tshark's",
  async (name) => {
    const file = path.join(formatsDirectory, name);
    const [batch] = (await readFlowFile(file)).batches;
    const packets = await runTshark(file, ['communityid'], ['--enable-protocol', 'communityid']);
    const actual = Array.from({ length: batch.length }, (_, row) => computeCommunityId(batch, row));
    expect(new Set(actual)).toEqual(new Set(packets.flatMap(({ communityid }) => communityid)));
  },
);

test("flows --format cicflowmeter matches CICFlowMeter's output for the same capture", () => {
  const parseCsv = (text: string) =>
    text
      .trim()
      .split(/\r?\n/)
      .map((line) => line.split(','));
  const [header, ...expected] = parseCsv(
    fs.readFileSync(getRealDataPath('captures/parity/test.pcap_Flow.csv'), 'utf8'),
  );
  const [actualHeader, ...rows] = parseCsv(
    runNightjar(['flows', getRealDataPath('captures/parity/test.pcap'), '--format', 'cicflowmeter']).stdout,
  );
  expect(actualHeader).toEqual(header);
  // CICFlowMeter misreads ARP as a flow from 8.6.0.1, and wrote its times five hours behind UTC.
  const validRows = expected.filter(([id]) => !id.startsWith('8.6.0.1-'));
  const convertToUtc = (time: string) => time.replace('24/06/2026 08', '25/06/2026 01').replace('PM', 'AM');
  const normaliseRow = (row: string[], time = row[6]) =>
    [...row.slice(0, 6), time, ...row.slice(7, 83).map((cell) => Number(cell).toPrecision(9)), row[83]].join();
  expect(rows.map((row) => normaliseRow(row)).sort()).toEqual(
    validRows.map((row) => normaliseRow(row, convertToUtc(row[6]))).sort(),
  );
});

test('copies exactly the packets of the selected flows, including fragments and other link types', async () => {
  const captures = ['ipv4_fragments.pcap', 'pcapng_many_interfaces.pcapng', 'gre.pcap'].map((name) => ({
    path: path.join(formatsDirectory, name),
    name,
  }));
  const results = await Promise.all(captures.map((capture) => readFlowFile(capture)));
  const selectedFlows = results.flatMap(({ flows }) => flows.filter((_, index) => index % 2 === 0));
  const outputPath = path.join(scratchDirectory(), 'flows.pcapng');
  const packets = sumValues(selectedFlows.map(({ packets }) => packets));
  expect(await copyPackets(captures, selectedFlows, outputPath)).toBe(packets);
  const copied = await runTshark(outputPath, ['frame.interface_name']);
  expect(copied).toHaveLength(packets);
  expect(new Set(copied.flatMap((packet) => packet['frame.interface_name']))).toEqual(
    new Set(captures.map(({ name }) => name)),
  );
  const pickComparedFields = ({ src_ip, dst_port, start, duration, packets, bytes }: (typeof selectedFlows)[0]) => ({
    src_ip,
    dst_port,
    start,
    duration,
    packets,
    bytes,
  });
  expect((await readFlowFile(outputPath)).flows.map(pickComparedFields)).toEqual(selectedFlows.map(pickComparedFields));
  await expect(copyPackets(captures, [{ ...selectedFlows[0], start: 1, duration: 1 }], outputPath)).rejects.toThrow(
    'no packets of these flows',
  );
});

import { expect, test } from 'vitest';
import { parseEvents } from '../../main/shared/flows/events.ts';
import { readFlowFile } from '../support/flow-rows.ts';
import { getRealDataPath } from '../support/real-data.ts';
import { runTshark } from '../support/tshark.ts';

async function readEvents(file: string) {
  const { flows } = await readFlowFile(file);
  return flows.flatMap((flow) => parseEvents(flow.events).map((event) => ({ ...flow, ...event })));
}

/** Returns the distinct values, sorted. */
const toSortedSet = (values: string[]) => [...new Set(values)].sort();

test.each([
  'formats/fragmented_dns_v4_v6.pcap',
  'labelled/benign/teams.pcap',
  'labelled/benign/wechat.pcap',
  'labelled/benign/weibo.pcap',
  'parity/test.pcap',
])("the DNS queries, response codes and addresses in %s are tshark's", async (name) => {
  const file = getRealDataPath(`captures/${name}`);
  const fields = 'dns.qry.name dns.qry.type dns.flags.rcode dns.count.add_rr dns.a dns.aaaa'.split(' ');
  const packets = await runTshark(file, fields, ['-Y', 'dns && !icmp && !icmpv6']);
  const events = (await readEvents(file)).filter(({ type, app }) => type === 'dns' && app === 'dns');
  const typeNames = {
    1: 'A',
    2: 'NS',
    6: 'SOA',
    12: 'PTR',
    16: 'TXT',
    28: 'AAAA',
    33: 'SRV',
    48: 'DNSKEY',
    65: 'HTTPS',
  };
  const codeNames = ['NOERROR', 'FORMERR', 'SERVFAIL', 'NXDOMAIN'];
  const formatName = (packet) => packet['dns.qry.name'][0].toLowerCase().replace('<root>', '.');
  const responses = packets.filter((packet) => packet['dns.flags.rcode'].length > 0);
  expect(responses.length).toBeGreaterThan(0);
  expect(toSortedSet(events.map((event) => `${event.dns_query} ${event.dns_type}`))).toEqual(
    toSortedSet(packets.map((packet) => `${formatName(packet)} ${typeNames[packet['dns.qry.type'][0]]}`)),
  );
  expect(
    toSortedSet(events.flatMap((event) => (event.dns_rcode ? `${event.dns_query} ${event.dns_rcode}` : []))),
  ).toEqual(toSortedSet(responses.map((packet) => `${formatName(packet)} ${codeNames[packet['dns.flags.rcode'][0]]}`)));
  // tshark's fields also hold the addresses of the additional section, which are not answers.
  const expectedAnswers = responses
    .filter((packet) => packet['dns.count.add_rr'][0] === '0')
    .flatMap((packet) =>
      [...packet['dns.a'], ...packet['dns.aaaa']].map((address) => `${formatName(packet)} ${address}`),
    );
  const answers = events.flatMap((event) => (event.dns_answer ?? []).map((answer) => `${event.dns_query} ${answer}`));
  expect(answers).toEqual(expect.arrayContaining(expectedAnswers));
});

test.each([
  'formats/vxlan_http.pcap',
  'labelled/benign/http_auth.pcap',
  'labelled/benign/instagram.pcap',
  'labelled/benign/quickplay.pcap',
  'labelled/benign/weibo.pcap',
  'labelled/proxy/http_connect.pcap',
])("the HTTP requests and statuses in %s are tshark's", async (name) => {
  const file = getRealDataPath(`captures/${name}`);
  const fields =
    'tcp.srcport tcp.dstport http.request.method http.host http.request.uri http.user_agent http.response.code';
  const options = ['-Y', 'tcp && http', '-o', 'http.desegment_body:FALSE', '-o', 'tcp.analyze_sequence_numbers:FALSE'];
  const packets = await runTshark(file, fields.split(' '), options);
  const events = (await readEvents(file)).filter(({ type }) => type === 'http');
  const removeQuery = (uri: string) => uri.split('?')[0];
  const expectedRequests = packets
    .filter((packet) => packet['http.request.method'].length > 0)
    .map((packet) => [
      packet['tcp.srcport'],
      packet['http.request.method'],
      packet['http.host'].join().split(':')[0],
      removeQuery(packet['http.request.uri'].join()),
      packet['http.user_agent'],
    ]);
  expect(expectedRequests.length).toBeGreaterThan(0);
  expect(
    toSortedSet(
      events.map((event) =>
        [event.src_port, event.http_method, event.http_host, removeQuery(event.http_uri), event.http_user_agent].join(),
      ),
    ),
  ).toEqual(toSortedSet(expectedRequests.map(String)));
  const requestPorts = new Set(events.map((event) => String(event.src_port)));
  const expectedStatuses = packets
    .filter((packet) => requestPorts.has(packet['tcp.dstport'][0]))
    .flatMap((packet) => packet['http.response.code'].map((status) => `${packet['tcp.dstport']} ${status}`));
  expect(
    toSortedSet(events.flatMap((event) => (event.http_status ? `${event.src_port} ${event.http_status}` : []))),
  ).toEqual(toSortedSet(expectedStatuses));
});

test.each(['captures/labelled/benign/zeek_ssh_single.pcap', 'attacks/slips-ssh-brute/malicious-ssh-bruteforce.pcap'])(
  "the SSH versions in %s are tshark's",
  async (name) => {
    const file = getRealDataPath(name);
    const packets = await runTshark(
      file,
      ['tcp.srcport', 'ssh.protocol'],
      ['-d', 'tcp.port==902,ssh', '-Y', 'ssh.protocol'],
    );
    const versions = (await readEvents(file)).flatMap((event) => [
      ...(event.ssh_client ? [`${event.src_port} ${event.ssh_client}`] : []),
      ...(event.ssh_server ? [`${event.dst_port} ${event.ssh_server}`] : []),
    ]);
    expect(packets.length).toBeGreaterThan(0);
    expect(toSortedSet(versions)).toEqual(
      toSortedSet(packets.map((packet) => `${packet['tcp.srcport']} ${packet['ssh.protocol']}`)),
    );
  },
);

test.each(['icmp-base64-exfil/analysis.pcap', 'icmp-ip-tunnel/icmp-tunnel.pcap'])(
  "the ICMP payload sizes in %s are tshark's",
  async (name) => {
    const file = getRealDataPath(`attacks/${name}`);
    const packets = await runTshark(file, ['ip.len', 'ip.hdr_len'], ['-Y', 'icmp']);
    const sizes = packets.map((packet) => Number(packet['ip.len'][0]) - Number(packet['ip.hdr_len'][0]) - 8);
    const events = (await readEvents(file)).filter(({ type, proto }) => type === 'icmp' && proto === 1);
    expect(sizes.length).toBeGreaterThan(0);
    expect(new Set(events.map((event) => event.icmp_payload_bytes))).toEqual(new Set(sizes.filter(Boolean)));
  },
);

test('every name in a DNS tunnel is recorded', async () => {
  const file = getRealDataPath('attacks/iodine-null/dns-tunnel-iodine.pcap');
  const packets = await runTshark(file, ['dns.qry.name'], ['-Y', 'dns']);
  const events = await readEvents(file);
  expect(new Set(events.map((event) => event.dns_query)).size).toBe(
    new Set(packets.flatMap((packet) => packet['dns.qry.name'])).size,
  );
});

test('an SSH session has a successful login, and connections that end after one rejection have no result', async () => {
  const readResults = async (name: string) =>
    (await readEvents(getRealDataPath(name))).flatMap((event) => event.ssh_auth ?? []);
  expect(await readResults('captures/labelled/benign/zeek_ssh_single.pcap')).toEqual(['success']);
  expect(await readResults('attacks/slips-ssh-brute/malicious-ssh-bruteforce.pcap')).toEqual([]);
});

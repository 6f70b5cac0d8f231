import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Meter } from '../../../main/ingest/capture/meter.ts';
import { EVENT_LIMITS, parseEvents } from '../../../main/shared/flows/events.ts';
import { toRows } from '../../support/flow-rows.ts';
import {
  createIpPacket,
  createTcpPacket,
  encodePcap,
  encodeU16,
  encodeU32,
  type Message,
  START_US,
  TCP_FLAGS,
  type TimedPacket,
} from '../../support/traffic/packets.ts';
import {
  concatBytes,
  createArray,
  createDnsQuery,
  HOST,
  sendOverTcp,
  sendOverUdp,
  SERVER,
} from '../../support/traffic/payloads.ts';

/** Meters one flow. The chunks share a buffer, so bytes that an inspector retains without a copy are overwritten. */
function meterFlow(packets: TimedPacket[], snapLength?: number, requiredColumns?: Set<string>) {
  const meter = new Meter({ requiredColumns });
  const capture = encodePcap(packets, { snapLength });
  const chunk = Buffer.alloc(200);
  for (let offset = 0; offset < capture.length; offset += chunk.length)
    meter.push(chunk.subarray(0, capture.copy(chunk, 0, offset)));
  const flows = [...meter.flush()].flatMap(toRows);
  expect(flows).toHaveLength(1);
  return flows[0];
}

const readEvents = (packets: TimedPacket[], snapLength?: number) => parseEvents(meterFlow(packets, snapLength).events);
const addTimes = (packets: Buffer[]) => packets.map((ip, index) => ({ ip, time: START_US + index }));
const prefixLength = (body: Buffer) => concatBytes(encodeU16(body.length), body);

function createDnsResponse(name: string, id: number, records: [type: number, data: string][], flags = '8180') {
  const header = createDnsQuery(name, id, flags);
  header.writeUInt16BE(records.length, 6);
  const answers = records.map(([type, data]) =>
    concatBytes('c00c', encodeU16(type), '0001 0000003c', prefixLength(concatBytes(data))),
  );
  return concatBytes(header, ...answers);
}

const DNS_PAYLOADS = [
  createDnsQuery('WWW.Example.org', 1),
  createDnsResponse('WWW.Example.org', 1, [
    [5, '03 63646e c010'],
    [1, 'c0000207'],
    [28, '20010db8 00000000 00000000 00000001'],
    [16, '02 6869 01 21'],
    [15, '000a c010'],
    [10, 'abcdef'],
  ]),
  createDnsQuery('missing.example.org', 2),
  createDnsResponse('missing.example.org', 2, [], '8183'),
  createDnsQuery('lost.example.org', 3),
];
const DNS_EVENTS = [
  {
    type: 'dns',
    dns_query: 'www.example.org',
    dns_type: 'A',
    dns_rcode: 'NOERROR',
    dns_answer: ['cdn.example.org', '192.0.2.7', '2001:db8::1', 'hi!', 'example.org', '<NULL, 3 bytes>'],
  },
  { type: 'dns', dns_query: 'missing.example.org', dns_type: 'A', dns_rcode: 'NXDOMAIN' },
  { type: 'dns', dns_query: 'lost.example.org', dns_type: 'A' },
];
const toMessages = (payloads: (Buffer | string)[]) =>
  payloads.map((payload, index): Message => (index % 2 ? { reply: payload } : payload));

const createRequest = (line: string, rest = '\r\n') =>
  `${line} HTTP/1.1\r\nHost: Example.org:8080\r\nUser-Agent: curl/8\r\n${rest}`;
const createResponse = (status: number, rest = 'Content-Length: 0\r\n\r\n') => `HTTP/1.1 ${status} X\r\n${rest}`;
const NESTED_REQUEST = createRequest('GET /in-a-body');
const NESTED_RESPONSE = createResponse(500);
const HTTP_PAYLOADS = [
  createRequest('POST /a', `content-length: ${NESTED_REQUEST.length}\r\n\r\n${NESTED_REQUEST}`),
  createResponse(100, '\r\n') +
    createResponse(
      201,
      `Transfer-Encoding: chunked\r\n\r\n${NESTED_RESPONSE.length.toString(16)};x\r\n${NESTED_RESPONSE}\r\n0\r\n\r\n`,
    ),
  createRequest('HEAD /b') + createRequest('MKCOL /c'),
  createResponse(200, 'Content-Length: 5000\r\n\r\n') + createResponse(404),
];
const summarizeRequests = (packets: TimedPacket[], snapLength?: number) =>
  readEvents(packets, snapLength).map((event) => `${event.http_method} ${event.http_uri} ${event.http_status}`);

const createSshPacket = (type: number, length: number) =>
  concatBytes(encodeU32(length), Buffer.of(4, type), Buffer.alloc(length - 2));
const SSH_KEY_EXCHANGE = [
  'SSH-2.0-Client_1\r\n',
  'SSH-2.0-Server_2 comment\r\n',
  createSshPacket(20, 2000),
  concatBytes(createSshPacket(31, 500), createSshPacket(21, 12), Buffer.alloc(228)),
  concatBytes(createSshPacket(21, 12), Buffer.alloc(44)),
];

describe('DNS', () => {
  test('records each query of a UDP flow with its response', () => {
    expect(readEvents(sendOverUdp(toMessages(DNS_PAYLOADS), 53))).toEqual(DNS_EVENTS);
  });

  test('records the same events over TCP, for any segment size', async () => {
    const messages = toMessages(DNS_PAYLOADS.map(prefixLength));
    const property = fc.property(fc.integer({ min: 35, max: 200 }), (segmentSize) => {
      expect(readEvents(sendOverTcp(messages, 53, { segmentSize }))).toEqual(DNS_EVENTS);
    });
    await fc.assert(property, { numRuns: 25 });
  });

  test('resumes after a lost TCP segment', () => {
    const queries = ['a', 'b', 'c'].map((label) => prefixLength(createDnsQuery(`${label}.example`)));
    const events = readEvents(sendOverTcp(queries, 53).toSpliced(4, 1));
    expect(events.map((event) => event.dns_query)).toEqual(['a.example', 'c.example']);
  });

  test('counts each lookup beyond the limit once', () => {
    const payloads = createArray(EVENT_LIMITS.events + 30, (id) => [
      createDnsQuery(`n${id}.example`, id),
      createDnsResponse(`n${id}.example`, id, [[1, 'c0000207']]),
    ]);
    const flow = meterFlow(sendOverUdp(toMessages(payloads.flat()), 53));
    expect([parseEvents(flow.events).length, flow.events_dropped]).toEqual([EVENT_LIMITS.events, 30]);
  });

  test('does not follow a compression loop', () => {
    const response = createDnsResponse('a.example', 1, [[5, 'c027']]);
    expect(readEvents(sendOverUdp([{ reply: response }], 53))).toMatchObject([{ dns_answer: ['<CNAME, 2 bytes>'] }]);
  });
});

describe('HTTP', () => {
  test('pairs requests and responses across bodies, chunks and pipelining, for any segment size', async () => {
    const property = fc.property(fc.integer({ min: 8, max: 300 }), (segmentSize) => {
      const packets = sendOverTcp(toMessages(HTTP_PAYLOADS), 80, { segmentSize });
      expect(summarizeRequests(packets)).toEqual(['POST /a 201', 'HEAD /b 200', 'MKCOL /c 404']);
    });
    await fc.assert(property, { numRuns: 40 });
  });

  test('reads a head whose segments are reordered', () => {
    const packets = sendOverTcp([createRequest('GET /a'), { reply: createResponse(200) }], 80, { segmentSize: 20 });
    [packets[4].ip, packets[5].ip] = [packets[5].ip, packets[4].ip];
    expect(readEvents(packets)).toMatchObject([{ http_host: 'example.org', http_user_agent: 'curl/8' }]);
  });

  test('stores no cookie or password', () => {
    const headers = 'Cookie: id=hunter2\r\nAuthorization: Basic hunter2\r\nContent-Length: 7\r\n\r\nhunter2';
    const request = createRequest('POST http://user:hunter2@example.org/?password=hunter2', headers);
    expect(readEvents(sendOverTcp([request, { reply: createResponse(302) }], 80))).toEqual([
      {
        type: 'http',
        http_method: 'POST',
        http_host: 'example.org',
        http_uri: 'http://example.org/?password=REDACTED',
        http_user_agent: 'curl/8',
        http_status: 302,
      },
    ]);
  });

  test.each([
    ['request', 5, ['GET /0 200', 'GET /2 202']],
    ['response', 6, ['GET /0 200', 'GET /1 undefined', 'GET /2 202']],
  ])('a lost %s shifts no status to another request', (_, lostIndex, expected) => {
    const payloads = createArray(3, (index) => [createRequest(`GET /${index}`), createResponse(200 + index)]).flat();
    expect(summarizeRequests(sendOverTcp(toMessages(payloads), 80).toSpliced(lostIndex, 1))).toEqual(expected);
  });

  test('reads the start lines of truncated packets', () => {
    const payloads = [createRequest('GET /a'), createResponse(200), createRequest('GET /b'), createResponse(404)];
    expect(summarizeRequests(sendOverTcp(toMessages(payloads), 80), 54 + 24)).toEqual(['GET /a 200', 'GET /b 404']);
  });

  test('records a request whose head never ends', () => {
    expect(summarizeRequests(sendOverTcp([createRequest('GET /slow', '')], 80))).toEqual(['GET /slow undefined']);
  });

  test('does not read inside a CONNECT tunnel', () => {
    const payloads = [createRequest('CONNECT example.org:80'), createResponse(200), NESTED_REQUEST, NESTED_RESPONSE];
    expect(summarizeRequests(sendOverTcp(toMessages(payloads), 3128))).toEqual(['CONNECT example.org:80 200']);
  });
});

test.each([
  ['a success', [44, 52, 28, 900], 'success'],
  ['a success after a banner and a failure', [44, 600, 52, 52, 28], 'success'],
  ['failures', [44, 52, 52, 52], 'failure'],
  ['no attempt', [44, 52], undefined],
])('SSH records both versions, and infers %s from the reply sizes', (_, replySizes, expected) => {
  const replies = replySizes.flatMap((size) => [{ reply: size }, 68]);
  expect(readEvents(sendOverTcp([...toMessages(SSH_KEY_EXCHANGE), ...replies], 22))).toEqual([
    { type: 'ssh', ssh_client: 'SSH-2.0-Client_1', ssh_server: 'SSH-2.0-Server_2 comment', ssh_auth: expected },
  ]);
});

test('SSH records a server version that follows another line', () => {
  const packets = sendOverTcp([{ reply: 'Welcome\r\n' }, ...toMessages(SSH_KEY_EXCHANGE)], 22);
  expect(readEvents(packets)).toMatchObject([{ ssh_server: 'SSH-2.0-Server_2 comment' }]);
});

test('SSH infers no failure if the capture lacks a later reply', () => {
  const replies = [44, 52, 52, 28, 900].flatMap((size) => [{ reply: size }, 68]);
  const packets = sendOverTcp([...toMessages(SSH_KEY_EXCHANGE), ...replies], 22);
  expect(readEvents(packets.toSpliced(-7, 1))[0]).not.toHaveProperty('ssh_auth');
});

test('ICMP records each distinct payload size', () => {
  const packets = [56, 56, 1400].map((size) =>
    createIpPacket(HOST[0], SERVER, 1, concatBytes('08000000 00010001', Buffer.alloc(size))),
  );
  expect(readEvents(addTimes(packets)).map((event) => event.icmp_payload_bytes)).toEqual([56, 1400]);
});

describe('conn_state', () => {
  const { syn, ack, fin, rst } = TCP_FLAGS;
  /** Negative flags are the server's. */
  const createSegments = (flagList: number[]) =>
    addTimes(
      flagList.map((flags) =>
        flags > 0
          ? createTcpPacket(HOST, [SERVER, 443], { flags })
          : createTcpPacket([SERVER, 443], HOST, { flags: -flags }),
      ),
    );
  const handshake = [syn, -(syn | ack), ack];

  test.each([
    ['repeated SYNs', [syn, syn], 'unanswered'],
    ['a SYN and a RST', [syn, -(rst | ack)], 'refused'],
    ['a half-open scan', [syn, -(syn | ack), rst], 'reset'],
    ['an aborted connection', [...handshake, -rst], 'reset'],
    ['a FIN from each side, and then a RST', [...handshake, fin | ack, -(fin | ack), rst], 'complete'],
    ['a connection that does not end', handshake, null],
    ['one direction of a connection', [syn, ack, fin | ack], null],
  ])('of %s', (_, flagList, expected) => {
    expect(meterFlow(createSegments(flagList)).conn_state ?? null).toBe(expected);
  });

  test('of a UDP flow depends on whether it has a reply', () => {
    expect(meterFlow(sendOverUdp([10, 10])).conn_state).toBe('unanswered');
    expect(meterFlow(sendOverUdp([10, { reply: 10 }])).conn_state).toBe('complete');
  });

  test('of an open flow follows its packets so far', () => {
    const meter = new Meter();
    const firstPart = encodePcap(createSegments([syn]));
    meter.push(firstPart);
    expect(toRows(meter.snapshotOpenFlows(0))[0].conn_state).toBe('unanswered');
    meter.push(encodePcap(createSegments(handshake)).subarray(firstPart.length));
    expect(toRows(meter.snapshotOpenFlows(0))[0]).not.toHaveProperty('conn_state');
  });
});

test('recording events changes no other column, whatever bytes are corrupted', async () => {
  const exchanges = [
    sendOverUdp(toMessages(DNS_PAYLOADS), 53),
    sendOverTcp(toMessages(DNS_PAYLOADS.map(prefixLength)), 53),
    sendOverTcp(toMessages(HTTP_PAYLOADS), 80, { segmentSize: 70 }),
    sendOverTcp(toMessages(SSH_KEY_EXCHANGE), 22),
  ];
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(), fc.nat(255)), { maxLength: 12 });
  const property = fc.property(fc.constantFrom(...exchanges), edits, (original, changes) => {
    const packets = original.map(({ time, ip }) => ({ time, ip: Buffer.from(ip) }));
    for (const [packetIndex, offset, value] of changes) {
      const payload = packets[packetIndex % packets.length].ip.subarray(40);
      payload[offset % payload.length] = value;
    }
    const identification = meterFlow(packets, undefined, new Set(['app']));
    expect(identification).not.toHaveProperty('events');
    expect(meterFlow(packets)).toMatchObject(identification);
  });
  await fc.assert(property, { numRuns: 150 });
});

// One exchange, written as a capture, a Zeek log and a Suricata log.
import { createEveEvent, createEveFlow, createZeekConn, createZeekIdFields, formatJsonLog } from './logs.ts';
import {
  createTcpConnection,
  createUdpConversation,
  encodePcap,
  type Endpoint,
  type Message,
  START_US,
} from './packets.ts';
import {
  alternateSides,
  concatBytes,
  createArray,
  createBrowserHello,
  createDnsQuery,
  createRandomBytes,
  encodeLatin1,
  SERVER_HELLO_13,
  wireGuard,
} from './payloads.ts';

interface Exchange {
  proto: 'tcp' | 'udp';
  port: number;
  messages: Message[];
  service: string;
  zeekEvent?: object;
  eveEvent?: [type: string, fields: object];
}

const FRAME_HEADER_BYTES = 54;

export const createIkeMessage = (flags: string) =>
  concatBytes(createRandomBytes(16), '21 20 22', flags, '00000000 00000080', createRandomBytes(100));

function createHttpExchange(method: string, target: string, host: string, status: number, port: number): Exchange {
  return {
    ...{ proto: 'tcp', port, service: 'http' },
    messages: alternateSides(
      encodeLatin1(`${method} ${target} HTTP/1.1\r\nHost: ${host}\r\n\r\n`),
      encodeLatin1(`HTTP/1.1 ${status} X\r\n\r\n`),
    ),
    zeekEvent: { trans_depth: 1, method, host, uri: target, status_code: status },
    eveEvent: ['http', { http_method: method, hostname: host.split(':')[0], url: target, status }],
  };
}

function createDnsExchange(name: string, messages: (name: string) => Message[]): Exchange {
  return {
    ...{ proto: 'udp', port: 53, service: 'dns', messages: messages(name.replace(/\.$/, '')) },
    zeekEvent: { proto: 'udp', trans_id: 1, query: name },
    eveEvent: ['dns', { version: 3, type: 'response', queries: [{ rrname: name }] }],
  };
}

const createUdpExchange = (service: string, port: number, messages: Message[]): Exchange => ({
  proto: 'udp',
  port,
  service,
  messages,
});

export const EXCHANGE_KINDS: Record<string, (name: string, status: number) => Exchange> = {
  CONNECT: (name, status) => createHttpExchange('CONNECT', `${name}:443`, `${name}:443`, status, 3128),
  'an absolute URI': (name, status) => createHttpExchange('GET', `http://${name}/a`, name, status, 8080),
  'a web page': (name, status) => createHttpExchange('GET', '/', `${name}:8000`, status, 8000),
  'a Tor directory request': (name, status) => createHttpExchange('GET', '/tor/server/all', name, status, 80),
  'a DNS lookup': (name) =>
    createDnsExchange(name, (query) => alternateSides(createDnsQuery(query), createDnsQuery(query, 0x1234, '8183'))),
  'a DNS response alone': (name) =>
    createDnsExchange(name, (query) => [{ reply: createDnsQuery(query, 0x1234, '8183') }]),
  'a TLS handshake': (name) => ({
    ...{ proto: 'tcp', port: 443, service: 'tls', messages: alternateSides(createBrowserHello(name), SERVER_HELLO_13) },
    zeekEvent: { version: 'TLSv13', server_name: name, established: true },
    eveEvent: ['tls', { sni: name, version: 'TLS 1.3' }],
  }),
  'a WireGuard session': () =>
    createUdpExchange(
      'wireguard',
      51_820,
      alternateSides(wireGuard.initiation(), wireGuard.response(), ...wireGuard.data(12)),
    ),
  'unanswered WireGuard initiations': () =>
    createUdpExchange(
      'wireguard',
      51_820,
      createArray(5, () => wireGuard.initiation()),
    ),
  'an IKE exchange': () =>
    createUdpExchange('ike', 500, alternateSides(createIkeMessage('08'), createIkeMessage('20'))),
  'unanswered IKE requests': () =>
    createUdpExchange(
      'ike',
      500,
      createArray(12, () => createIkeMessage('08')),
    ),
};

function countMessages(messages: Message[], isReply: boolean, proto: string) {
  const payloads = messages.flatMap((message) => {
    const reply = (message as { reply?: Buffer }).reply;
    return Boolean(reply) === isReply ? [(reply ?? message) as Buffer] : [];
  });
  return { packets: payloads.length + (proto === 'tcp' ? 3 : 0), bytes: Buffer.concat(payloads).length };
}

/** Returns the contents of the capture, the Zeek log and the Suricata log. */
export function writeExchange(exchange: Exchange, client: Endpoint, server: string) {
  const { proto, port, messages, service, zeekEvent } = exchange;
  const packets = (proto === 'tcp' ? createTcpConnection : createUdpConversation)(client, [server, port], messages);
  const [sent, received] = [false, true].map((isReply) => countMessages(messages, isReply, proto));
  const endpoints = { src: client[0], sport: client[1], dst: server, dport: port };
  const connection = { start: START_US / 1e6, duration: 0.01, ...endpoints, sent, received };
  const conn = { ...createZeekConn(connection), proto, service };
  const zeek = [conn, ...(zeekEvent ? [{ ...createZeekIdFields(connection, conn.uid), ...zeekEvent }] : [])];

  const addHeaders = ({ packets, bytes }: typeof sent) => ({ packets, bytes: bytes + FRAME_HEADER_BYTES * packets });
  const flow = createEveFlow({ ...connection, sent: addHeaders(sent), received: addHeaders(received) });
  const eve: object[] = [{ ...flow, proto: proto.toUpperCase(), app_proto: service }];
  if (exchange.eveEvent) {
    const [type, fields] = exchange.eveEvent;
    const reversed = { ...connection, src: server, sport: port, dst: client[0], dport: client[1] };
    eve.unshift({
      ...createEveEvent(type === 'dns' ? reversed : connection, 0, type),
      proto: proto.toUpperCase(),
      [type]: fields,
    });
  }
  return [encodePcap(packets), formatJsonLog(zeek), formatJsonLog(eve)];
}

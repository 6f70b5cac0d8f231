import { isMulticast } from '../../shared/flows/addresses.ts';
import { type FlowBatch, getText } from '../../shared/flows/batch.ts';
import type { Verdict } from '../../shared/flows/verdicts.ts';
import type { DetectionContext, Finding } from '../analyzer.ts';
import {
  createFindingFactory,
  createStatelessAnalyzer,
  forEachTextMatch,
  getNumberOrNaN,
  hasProtocolTag,
  isInbound,
  type RowReporter,
} from './analyzer-support.ts';

interface Tunnel {
  /** Matches the `app` values of the dissectors, Zeek, Suricata and nDPI. */
  app: RegExp;
  verdict: Verdict;
  service: string;
  /** The finding for each protocol tag, in order of precedence. `inboundText` is for a host that is the server. */
  tags?: Record<string, [strength: number, text: string, inboundText?: string]>;
}

const TUNNELS: Tunnel[] = [
  { app: /^tor-directory$/, verdict: 'tor', service: 'Tor' },
  { app: /(^|[.,_-])tor$/, verdict: 'tor', service: 'Tor' },
  { app: /(^|[.,_-])i2p$/, verdict: 'i2p', service: 'I2P' },
  {
    app: /openvpn/,
    verdict: 'vpn',
    service: 'OpenVPN',
    tags: {
      handshake: [0.99, 'The flow holds an OpenVPN key exchange: its opcodes, in order, under steady session ids.'],
      scrambled: [0.9, 'The flow opens with the opcodes of an OpenVPN key exchange, hidden under an XOR mask.'],
      data: [0.9, 'The packets have the opcode and framing of OpenVPN data; its handshake was not captured.'],
    },
  },
  {
    app: /wireguard/,
    verdict: 'vpn',
    service: 'WireGuard',
    tags: {
      handshake: [0.99, 'The flow holds a WireGuard handshake: its message types, at their exact lengths.'],
      data: [0.95, 'The packets are WireGuard data messages with a rising counter; the handshake was not captured.'],
      altered: [0.85, "The packets have WireGuard's layout with other type bytes, as WARP and AmneziaWG send them."],
    },
  },
  {
    app: /^(spicy[_-])?(ipsec|ike|isakmp|esp$)/,
    verdict: 'vpn',
    service: 'IPsec',
    tags: {
      ikev1: [0.97, 'The flow holds IKEv1 messages, which set up an IPsec tunnel.'],
      ikev2: [0.97, 'The flow holds IKEv2 messages, which set up an IPsec tunnel.'],
      'esp-in-udp': [0.9, 'The packets are IPsec ESP inside UDP: a steady SPI and a rising sequence number.'],
    },
  },
  {
    app: /l2tp/,
    verdict: 'vpn',
    service: 'L2TP',
    tags: {
      control: [0.97, 'The flow holds L2TP control messages, which set up a tunnel.'],
      data: [0.9, 'The packets are L2TP data messages.'],
    },
  },
  {
    app: /pptp/,
    verdict: 'vpn',
    service: 'PPTP',
    tags: { gre: [0.97, 'The packets are PPP inside GRE, as PPTP sends.'] },
  },
  {
    app: /^tailscale/,
    verdict: 'vpn',
    service: 'Tailscale',
    tags: { discovery: [0.99, "The flow holds Tailscale's discovery messages, which share a port with its tunnel."] },
  },
  { app: /^softether/, verdict: 'vpn', service: 'SoftEther' },
  { app: /^tinc$/, verdict: 'vpn', service: 'tinc' },
  { app: /^sstp$/, verdict: 'vpn', service: 'SSTP' },
  { app: /^nebula$/, verdict: 'vpn', service: 'Nebula' },
  { app: /^zerotier$/, verdict: 'vpn', service: 'ZeroTier' },
  { app: /^hamachi$/, verdict: 'vpn', service: 'Hamachi' },
  { app: /ciscovpn|anyconnect/, verdict: 'vpn', service: 'AnyConnect' },
  { app: /forticlient/, verdict: 'vpn', service: 'FortiClient' },
  {
    app: /(^|[.,_-])socks\d?(,|$)/,
    verdict: 'proxy',
    service: 'SOCKS',
    tags: { accepted: [0.95, 'The flow opens with a SOCKS greeting, which the proxy accepted.'] },
  },
  {
    app: /^http[_-](proxy|connect)/,
    verdict: 'proxy',
    service: 'HTTP proxy',
    tags: {
      accepted: [
        0.95,
        'The host asked an HTTP proxy to reach another server, and the proxy agreed.',
        'The host acted as an HTTP proxy: it accepted an outside address’s request to reach another server.',
      ],
      'auth-required': [
        0.95,
        'The host asked an HTTP proxy to reach another server, and the proxy asked for credentials.',
      ],
      connect: [0.6, 'The host sent an HTTP CONNECT request; no agreement to it was seen.'],
      'absolute-uri': [0.7, 'The host asked an HTTP proxy for a page on another server.'],
    },
  },
];

const IP_TUNNELS: [proto: number, finding: Finding][] = [
  [50, createFindingFactory('ipsec', 'vpn')('IPsec', 0.97, 'The packets are IPsec ESP (IP protocol 50).')],
  [51, createFindingFactory('ipsec', 'vpn')('IPsec', 0.95, 'The packets are IPsec AH (IP protocol 51).')],
  [
    47,
    createFindingFactory('gre', 'vpn')(
      'GRE',
      0.7,
      'The packets are GRE (IP protocol 47), a tunnel with no encryption.',
    ),
  ],
  [115, createFindingFactory('l2tp', 'vpn')('L2TP', 0.9, 'The packets are L2TP version 3 (IP protocol 115).')],
];
const INSIDE_GRE = createFindingFactory('gre', 'vpn')('GRE', 0.55, 'The flow travelled inside a GRE tunnel.');
const ABSOLUTE_URI = createFindingFactory('http-proxy', 'proxy')(
  'HTTP proxy',
  0.7,
  'The host asked for a whole URL, as clients ask a proxy, and it was served.',
);
const TOR_SOCKS = createFindingFactory('tor-socks', 'tor')(
  'Tor',
  0.96,
  "A SOCKS proxy answered on Tor's own SOCKS port.",
);
const TOR_SOCKS_PORTS = [9050, 9150];
const MIN_TUNNEL_PACKETS = 4;

function createTunnelFindings({ verdict, service, tags = {} }: Tunnel): {
  attempt: Finding;
  probe: Finding;
  getByTags(flowTags: string | null, isInboundFlow: boolean): Finding;
} {
  const createFinding = createFindingFactory(service.toLowerCase().replace(' ', '-'), verdict);
  const findingsByTag = Object.entries(tags).map(([sign, [confidence, text, inboundText = text]]) => ({
    sign,
    finding: createFinding(service, confidence, text),
    inboundFinding: createFinding(service, confidence, inboundText),
  }));
  const defaultFinding = createFinding(service, 0.9, `The payload was recognised as ${service}.`);
  return {
    attempt: createFinding(service, 0.55, `The host tried to open ${service}; no acceptance was seen.`),
    probe: createFinding(service, 0.2, `An outside address probed for ${service}, and nothing came of it.`),
    getByTags(flowTags, isInboundFlow) {
      const match = findingsByTag.find(({ sign }) => hasProtocolTag(flowTags, sign));
      return (isInboundFlow ? match?.inboundFinding : match?.finding) ?? defaultFinding;
    },
  };
}

const TUNNEL_FINDINGS = TUNNELS.map((tunnel) => ({
  app: tunnel.app,
  service: tunnel.service,
  ...createTunnelFindings(tunnel),
}));

function isShortAndUnanswered(batch: FlowBatch, row: number): boolean {
  return getNumberOrNaN(batch, 'dst_packets', row) === 0 && getNumberOrNaN(batch, 'packets', row) < MIN_TUNNEL_PACKETS;
}

function reportApps(batch: FlowBatch, report: RowReporter, context: DetectionContext): void {
  const findTunnel = (app: string): (typeof TUNNEL_FINDINGS)[number] | undefined =>
    TUNNEL_FINDINGS.find((tunnelFindings) => tunnelFindings.app.test(app));
  forEachTextMatch(batch.texts.app, findTunnel, (row, tunnelFindings) => {
    const tags = getText(batch.texts.signs, row);
    const hasFailed =
      hasProtocolTag(tags, 'attempt') || (isShortAndUnanswered(batch, row) && !hasProtocolTag(tags, 'data'));
    const isInboundFlow = isInbound(batch, row, context);
    const finding = tunnelFindings.getByTags(tags, isInboundFlow);
    if (isInboundFlow && (hasFailed || hasProtocolTag(tags, 'auth-required') || finding.reason.confidence < 0.8))
      report(row, tunnelFindings.probe);
    else report(row, hasFailed ? tunnelFindings.attempt : finding);
    if (
      tunnelFindings.service === 'SOCKS' &&
      !hasFailed &&
      TOR_SOCKS_PORTS.includes(getNumberOrNaN(batch, 'dst_port', row))
    ) {
      report(row, TOR_SOCKS);
    }
  });
}

/** Reports tunnel protocols identified by a dissector, a sensor or the IP protocol number. */
export const tunnelProtocolAnalyzer = createStatelessAnalyzer(
  ['app', 'signs', 'encapsulation', 'dst_packets'],
  (batch, report, context) => {
    reportApps(batch, report, context);
    forEachTextMatch(batch.texts.encapsulation, (name) => name === 'gre' && INSIDE_GRE, report);
    // Some apps send whole URLs straight to their own web servers.
    forEachTextMatch(
      batch.texts.signs,
      (tags) => tags === 'absolute-uri,accepted' && ABSOLUTE_URI,
      (row, finding) =>
        getNumberOrNaN(batch, 'dst_port', row) !== 80 && !isInbound(batch, row, context) && report(row, finding),
    );
    const byProto = new Map(IP_TUNNELS);
    batch.numbers.proto?.forEach((proto, row) => {
      const finding = proto > 17 && byProto.get(proto);
      const isProbe = finding && isShortAndUnanswered(batch, row) && isInbound(batch, row, context);
      // Routers sign their OSPFv3 and VRRP multicasts with AH or ESP, which makes no tunnel.
      const isMulticastFlow = finding && isMulticast(getText(batch.texts.dst_ip, row) ?? '');
      if (finding && !isProbe && !isMulticastFlow && getText(batch.texts.app, row) !== 'erspan') report(row, finding);
    });
  },
);

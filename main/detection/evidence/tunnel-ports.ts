import { type FlowBatch, getText } from '../../shared/flows/batch.ts';
import { TCP, UDP } from '../../shared/flows/protocols.ts';
import type { Verdict } from '../../shared/flows/verdicts.ts';
import { createFindingFactory, createStatelessAnalyzer, getNumberOrNaN } from './analyzer-support.ts';

/** `minPackets` is the number of packets each way in the protocol's handshake. */
const PORTS: [
  proto: number,
  port: number,
  verdict: Verdict,
  service: string,
  minPackets: number,
  confidence: number,
][] = [
  [UDP, 1194, 'vpn', 'OpenVPN', 4, 0.75],
  [TCP, 1194, 'vpn', 'OpenVPN', 6, 0.75],
  [UDP, 51_820, 'vpn', 'WireGuard', 2, 0.7],
  [UDP, 500, 'vpn', 'IPsec', 1, 0.7],
  [UDP, 4500, 'vpn', 'IPsec', 1, 0.75],
  [UDP, 4501, 'vpn', 'GlobalProtect', 5, 0.6],
  [UDP, 1701, 'vpn', 'L2TP', 3, 0.7],
  [TCP, 1723, 'vpn', 'PPTP', 5, 0.7],
  [UDP, 41_641, 'vpn', 'Tailscale', 4, 0.65],
  [UDP, 2408, 'vpn', 'Cloudflare WARP', 4, 0.6],
  [UDP, 9993, 'vpn', 'ZeroTier', 4, 0.6],
  [UDP, 655, 'vpn', 'tinc', 4, 0.65],
  [TCP, 655, 'vpn', 'tinc', 6, 0.65],
  [TCP, 1080, 'proxy', 'SOCKS', 6, 0.55],
  // Many other services listen on 9001.
  [TCP, 9001, 'tor', 'Tor', 6, 0.3],
];

const BY_PORT = new Map(
  PORTS.map(([proto, port, verdict, service, minPackets, confidence]) => {
    const where = `${proto === TCP ? 'TCP' : 'UDP'} port ${port}`;
    const text = `The host held a conversation on ${where}, which belongs to ${service}. No payload was there to confirm it.`;
    const kind = verdict === 'tor' ? 'tor-port' : 'tunnel-port';
    return [
      proto * 65_536 + port,
      { minPackets, finding: createFindingFactory(kind, verdict)(service, confidence, text) },
    ];
  }),
);

const HIGH_SERVICE_PORTS = new Set([
  1433, 1521, 1900, 1935, 3128, 3268, 3306, 3389, 3478, 3479, 3480, 3481, 5060, 5222, 5223, 5228, 5353, 5355, 5432,
  5900, 6881, 8000, 8080, 8443, 8801, 19_302, 19_305,
]);

/** If the source uses a service port, the destination's tunnel port is just a client's ephemeral port. */
function isServicePort(port: number): boolean {
  return port < 1024 || HIGH_SERVICE_PORTS.has(port);
}

const MIN_MEAN_PACKET_BYTES = 20;
const MIN_ONE_WAY_PACKETS = 20;

function hasSessionVolume(batch: FlowBatch, row: number, minPackets: number): boolean {
  const packets = getNumberOrNaN(batch, 'packets', row);
  const replyCount = getNumberOrNaN(batch, 'dst_packets', row);
  const hasEnoughPackets = Number.isNaN(replyCount)
    ? packets >= MIN_ONE_WAY_PACKETS
    : replyCount >= minPackets && packets - replyCount >= minPackets;
  return hasEnoughPackets && getNumberOrNaN(batch, 'bytes', row) >= MIN_MEAN_PACKET_BYTES * packets;
}

/** Reports sessions on a tunnel protocol's well-known port, which needs no payload. */
export const tunnelPortAnalyzer = createStatelessAnalyzer(['app', 'dst_packets', 'src_randomness'], (batch, report) => {
  const { proto, dst_port: ports, src_port: sourcePorts, src_randomness: randomness } = batch.numbers;
  if (!proto || !ports) return;
  for (let row = 0; row < batch.length; row++) {
    const known = BY_PORT.get((proto[row] * 65_536 + ports[row]) | 0);
    // A payload that is another protocol or plaintext overrides the port.
    if (!known || getText(batch.texts.app, row) !== null || (randomness && randomness[row] < 0.9)) continue;
    const sourcePort = sourcePorts?.[row] ?? NaN;
    if ((sourcePort === ports[row] || !isServicePort(sourcePort)) && hasSessionVolume(batch, row, known.minPackets))
      report(row, known.finding);
  }
});

import { type FlowBatch, getList } from '../../shared/flows/batch.ts';
import { TCP } from '../../shared/flows/protocols.ts';
import type { Analyzer, DetectionContext, Finding } from '../analyzer.ts';
import { createFindingFactory, getNumberOrNaN } from './analyzer-support.ts';
import { FIRST_PAYLOAD_COLUMNS, isCiphertext, startsWithUnexplainedCiphertext } from './ciphertext.ts';
import { FULL_SEGMENT_BYTES, type SizeRange, startsWithSizes } from './flights.ts';
import { groupFlowsByHost } from './host-correlation.ts';

// The NTCP2 and SSU2 specifications. Both end their handshake with the router's signed description, which is over 550
// bytes; encrypted BitTorrent's third message is shorter. Sizes from the destination are negative.
const NTCP2: SizeRange[] = [
  [64, 287],
  [-287, -64],
  [640, 4000],
];
const SSU2_SESSION: SizeRange[] = [
  [80, 300],
  [-350, -96],
  [550, 1472],
];
const SSU2_TOKEN: SizeRange[] = [
  [55, 200],
  [-250, -64],
];
/** A tunnel message is 1,028 bytes. NTCP2 adds 30 and SSU2 44, and then both add some random padding. */
const TUNNEL_MESSAGE = { min: 1058, max: 1150, fraction: 0.25, lengths: 4 };
/** Sizes between an acknowledgement and a tunnel message, which are common in calls and games and rare in SSU2. */
const MEDIUM_PACKET = { min: 100, max: 800, fraction: 0.25 };
const MIN_PORT = 1024;
const MIN_PEERS = 3;
/** Among a file sharer's thousands of random flows, a few have these sizes by chance. */
export const MIN_I2P_FLOW_FRACTION = 0.1;

const createHandshakeFinding = createFindingFactory('i2p-handshake', 'i2p');
const describeHandshake = (transport: string): string =>
  `The flow is random from its first byte, and opens with the message sizes of an I2P ${transport} handshake.`;
const OVER_TCP = createHandshakeFinding('I2P', 0.25, describeHandshake('NTCP2'));
const OVER_UDP = createHandshakeFinding('I2P', 0.25, describeHandshake('SSU2'));
const MESSAGES = createFindingFactory('i2p-messages', 'i2p')(
  'I2P',
  0.2,
  "The payload is random, and much of it comes in the size of I2P's tunnel messages, with random padding.",
);
const createRouterFinding = createFindingFactory('i2p-peers', 'i2p');
const MANY_PEERS = createRouterFinding(
  'I2P',
  0.8,
  "The host has connections of I2P's shape with several peers, as a router does.",
);
const SAME_ROUTER = createRouterFinding(
  'I2P',
  0.7,
  'The payload is random, and its address and port are those of an I2P router.',
);

function matchHandshake(sizes: Float32Array, isTcp: boolean): Finding | null {
  if (isTcp) return startsWithSizes(sizes, NTCP2) ? OVER_TCP : null;
  return startsWithSizes(sizes, SSU2_SESSION) || startsWithSizes(sizes, [...SSU2_TOKEN, ...SSU2_SESSION])
    ? OVER_UDP
    : null;
}

function hasTunnelMessages(sizes: Float32Array, isTcp: boolean): boolean {
  const filterSizes = ({ min, max }: typeof MEDIUM_PACKET): Float32Array =>
    sizes.filter((size) => Math.abs(size) >= min && Math.abs(size) <= max);
  const messages = filterSizes(TUNNEL_MESSAGE);
  const uncut = isTcp ? sizes.filter((size) => Math.abs(size) < FULL_SEGMENT_BYTES) : sizes;
  if (messages.length < uncut.length * TUNNEL_MESSAGE.fraction || new Set(messages).size < TUNNEL_MESSAGE.lengths)
    return false;
  return isTcp || filterSizes(MEDIUM_PACKET).length <= sizes.length * MEDIUM_PACKET.fraction;
}

function matchI2pSizes(batch: FlowBatch, row: number): Finding | null {
  const sizes = getList(batch.lists.packet_sizes, row);
  if (!sizes) return null;
  const isTcp = getNumberOrNaN(batch, 'proto', row) === TCP;
  const handshakeFinding = startsWithUnexplainedCiphertext(batch, row) ? matchHandshake(sizes, isTcp) : null;
  const onHighPorts =
    Math.min(getNumberOrNaN(batch, 'src_port', row), getNumberOrNaN(batch, 'dst_port', row)) >= MIN_PORT;
  return handshakeFinding ?? (onHighPorts && hasTunnelMessages(sizes, isTcp) ? MESSAGES : null);
}

function getSocketKeys(context: DetectionContext, flow: number): string[] {
  const { host, hostPort, peer, peerPort } = context.getEndpoints(flow);
  return [`${host} ${hostPort}`, `${peer} ${peerPort}`];
}

function reportRouters(encryptedFlows: number[], matchedFlows: Set<number>, context: DetectionContext): void {
  const routerFlows = new Set<number>();
  const routers = new Set<string | null>();
  for (const all of groupFlowsByHost(context, encryptedFlows)) {
    const flows = all.filter((flow) => matchedFlows.has(flow));
    if (flows.length < all.length * MIN_I2P_FLOW_FRACTION) continue;
    if (new Set(flows.map((flow) => context.getEndpoints(flow).peer)).size < MIN_PEERS) continue;
    routers.add(context.getEndpoints(flows[0]).host);
    for (const flow of flows) routerFlows.add(flow);
  }
  const sockets = new Set([...routerFlows].flatMap((flow) => getSocketKeys(context, flow)));
  for (const flow of routerFlows.size > 0 ? encryptedFlows : []) {
    const callsRouter = matchedFlows.has(flow) && routers.has(context.getEndpoints(flow).peer);
    if (routerFlows.has(flow)) context.report(flow, MANY_PEERS);
    else if (callsRouter || getSocketKeys(context, flow).some((socket) => sockets.has(socket)))
      context.report(flow, SAME_ROUTER);
  }
}

export const i2pAnalyzer: Analyzer = {
  requiredColumns: FIRST_PAYLOAD_COLUMNS,
  createSession(context) {
    const encryptedFlows: number[] = [];
    const matchedFlows = new Set<number>();
    return {
      processBatch(batch, firstFlow) {
        for (let row = 0; row < batch.length; row++) {
          if (!isCiphertext(batch, row)) continue;
          encryptedFlows.push(firstFlow + row);
          const finding = matchI2pSizes(batch, row);
          if (!finding) continue;
          context.report(firstFlow + row, finding);
          matchedFlows.add(firstFlow + row);
        }
      },
      finalize: () => reportRouters(encryptedFlows, matchedFlows, context),
    };
  },
};

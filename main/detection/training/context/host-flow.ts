import { TCP, UDP } from '../../../shared/flows/protocols.ts';
import { FIRST_HIGH_PORT, MICROSECONDS } from './timeline.ts';
import type { Traffic } from './traffic.ts';

/** A flow seen from its host. */
export interface HostFlow {
  bytesSent: number;
  bytesReceived: number;
  packetsSent: number;
  packetsReceived: number;
  bytes: number;
  packets: number;
  seconds: number;
  /** The lower of its two ports, which is the service's when it is a well-known one. */
  lowPort: number;
  peerPort: number;
  proto: number;
  isBroadcast: boolean;
  longestSent: number;
  longestReceived: number;
  lengthSpread: number;
  gapVariation: number;
  longestGap: number;
}

const toNonNegative = (value: number): number => (value > 0 && value < Infinity ? value : 0);

export function createHostFlow(traffic: Traffic, row: number, isOutbound: boolean): HostFlow {
  const selectSide = (source: Float64Array, destination: Float64Array): number =>
    toNonNegative((isOutbound ? source : destination)[row]);
  const { srcBytes, dstBytes, srcPackets, dstPackets, srcPort, dstPort, srcLongest, dstLongest } = traffic;
  return {
    bytesSent: selectSide(srcBytes, dstBytes),
    bytesReceived: selectSide(dstBytes, srcBytes),
    packetsSent: selectSide(srcPackets, dstPackets),
    packetsReceived: selectSide(dstPackets, srcPackets),
    bytes: toNonNegative(srcBytes[row]) + toNonNegative(dstBytes[row]),
    packets: Math.max(1, toNonNegative(srcPackets[row]) + toNonNegative(dstPackets[row])),
    seconds: toNonNegative(traffic.duration[row]) / MICROSECONDS,
    lowPort: Math.min(selectSide(srcPort, dstPort), selectSide(dstPort, srcPort)),
    peerPort: selectSide(dstPort, srcPort),
    proto: traffic.proto[row],
    isBroadcast: traffic.broadcast[row] === 1,
    longestSent: selectSide(srcLongest, dstLongest),
    longestReceived: selectSide(dstLongest, srcLongest),
    lengthSpread: toNonNegative(traffic.lengthSpread[row]),
    gapVariation: toNonNegative(traffic.gapSpread[row] / traffic.gapMean[row]),
    longestGap: toNonNegative(traffic.gapLongest[row]),
  };
}

const getMeanSentSize = (flow: HostFlow): number => flow.bytesSent / (flow.packetsSent || 1);
const getMeanReceivedSize = (flow: HostFlow): number => flow.bytesReceived / (flow.packetsReceived || 1);

/** The keys are part of stored feature names. */
export const FLOW_PROPERTIES: Record<string, (flow: HostFlow) => number> = {
  'packet size': (flow) => flow.bytes / flow.packets,
  'packet size on the heavier side': (flow) => Math.max(getMeanSentSize(flow), getMeanReceivedSize(flow)),
  'packet size on the lighter side': (flow) => Math.min(getMeanSentSize(flow), getMeanReceivedSize(flow)),
  'share of bytes sent': (flow) => flow.bytesSent / (flow.bytes || 1),
  'balance of bytes': (flow) => Math.min(flow.bytesSent, flow.bytesReceived) / (flow.bytes || 1),
  'balance of packets': (flow) => Math.min(flow.packetsSent, flow.packetsReceived) / flow.packets,
  'packet rate': (flow) => Math.log1p(flow.packets / Math.max(1, flow.seconds)),
  'byte rate': (flow) => Math.log1p(flow.bytes / Math.max(1, flow.seconds)),
  'use of UDP': (flow) => Number(flow.proto === UDP),
  duration: (flow) => flow.seconds,
  'spread of packet sizes': (flow) => flow.lengthSpread,
  burstiness: (flow) => Math.log1p(flow.gapVariation),
  'longest pause': (flow) => Math.log1p(flow.longestGap),
};

const TRANSFER_PORTS = [20, 21, 22, 445, 989, 990];
const MAIL_PORTS = [25, 110, 143, 465, 587, 993, 995];
const CALL_PORTS = [3478, 3479, 5060, 5349, 19302, 19305];

/** Service classes by port. The keys are part of stored feature names. */
export const SERVICES: Record<string, (flow: HostFlow) => boolean> = {
  DNS: (flow) => flow.lowPort === 53,
  HTTP: (flow) => flow.lowPort === 80,
  HTTPS: (flow) => flow.lowPort === 443,
  'file transfer': (flow) => TRANSFER_PORTS.includes(flow.lowPort),
  mail: (flow) => MAIL_PORTS.includes(flow.lowPort),
  'call set-up': (flow) => CALL_PORTS.includes(flow.peerPort),
  'high-port TCP': (flow) => flow.proto === TCP && flow.lowPort >= FIRST_HIGH_PORT,
  'high-port UDP': (flow) => flow.proto === UDP && flow.lowPort >= FIRST_HIGH_PORT && !flow.isBroadcast,
  'non-TCP/UDP': (flow) => flow.proto !== TCP && flow.proto !== UDP,
  broadcast: (flow) => flow.isBroadcast,
  unanswered: (flow) => !flow.isBroadcast && Math.min(flow.packetsSent, flow.packetsReceived) === 0,
};

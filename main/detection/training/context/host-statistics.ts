import { UDP } from '../../../shared/flows/protocols.ts';
import { FLOW_PROPERTIES, type HostFlow, SERVICES } from './host-flow.ts';

/**
 * An aggregate over a host's flows in a time range. `mean` is the weighted mean, `rate` the weighted sum per second,
 * and `top` the value of the flow with the greatest weight.
 */
export interface HostStatistic {
  name: string;
  aggregation: 'mean' | 'rate' | 'top';
  getValue(flow: HostFlow): number;
  getWeight(flow: HostFlow): number;
}

const LARGE_FLOW_BYTES = 100_000;
/** A tunnel's overhead keeps the packets inside it short of Ethernet's limit. Longer ones come of segmentation offload. */
const MTU = 1500;
const NEARLY_FULL = 1400;
const BULK_PACKET = 1000;
/** Counts of other flow types mostly identify a machine's software, and do not generalize to new captures. */
const BACKGROUND = ['broadcast', 'non-TCP/UDP', 'unanswered'];

const zeroIfOverMtu = (length: number): number => (length <= MTU ? length : 0);
const getLongestPacket = (flow: HostFlow): number => Math.max(flow.longestSent, flow.longestReceived);
const isBulk = (flow: HostFlow): number => Number(getLongestPacket(flow) > BULK_PACKET);
const getUnitWeight = (): number => 1;
const getByteWeight = (flow: HostFlow): number => flow.bytes + 1;
const isLookup = (flow: HostFlow): number => Number(SERVICES.DNS(flow) && flow.packets === 2 && flow.packetsSent === 1);
const defineRate = (name: string, value: HostStatistic['getValue']): HostStatistic => ({
  name,
  aggregation: 'rate',
  getValue: value,
  getWeight: getUnitWeight,
});
const defineFraction = (
  name: string,
  test: (flow: HostFlow) => boolean,
  weight: HostStatistic['getWeight'],
): HostStatistic => ({
  name: `share of ${name}`,
  aggregation: 'mean',
  getValue: (flow) => Number(test(flow)),
  getWeight: weight,
});
const defineMaximum = (name: string, value: HostStatistic['getValue']): HostStatistic => ({
  name,
  aggregation: 'top',
  getValue: value,
  getWeight: value,
});

export const HOST_STATISTICS: HostStatistic[] = [
  ...Object.entries(FLOW_PROPERTIES).flatMap(([name, value]): HostStatistic[] => [
    { name: `${name} of the largest flow`, aggregation: 'top', getValue: value, getWeight: getByteWeight },
    { name: `${name}, averaged over bytes`, aggregation: 'mean', getValue: value, getWeight: getByteWeight },
  ]),
  ...Object.entries(SERVICES).map(([name, test]) => defineFraction(`bytes in ${name} flows`, test, getByteWeight)),
  ...BACKGROUND.map((name) => defineFraction(`${name} flows`, SERVICES[name], getUnitWeight)),
  defineRate('bytes a second', (flow) => flow.bytes),
  defineRate('bytes sent a second', (flow) => flow.bytesSent),
  defineRate('bytes received a second', (flow) => flow.bytesReceived),
  defineRate('packets a second', (flow) => flow.packets),
  defineRate('UDP packets a second', (flow) => (flow.proto === UDP ? flow.packets : 0)),
  defineRate('flows a second, DNS aside', (flow) => Number(!SERVICES.DNS(flow) && !flow.isBroadcast)),
  defineRate('large flows a second', (flow) => Number(flow.bytes > LARGE_FLOW_BYTES)),
  defineMaximum('longest packet within the MTU', (flow) =>
    Math.max(zeroIfOverMtu(flow.longestSent), zeroIfOverMtu(flow.longestReceived)),
  ),
  defineFraction('bulk flows that fill the MTU', (flow) => getLongestPacket(flow) > NEARLY_FULL, isBulk),
  {
    name: 'usual longest packet of bulk flows',
    aggregation: 'mean',
    getValue: getLongestPacket,
    getWeight: (flow) => (getLongestPacket(flow) <= MTU ? isBulk(flow) : 0),
  },
  defineMaximum('bytes in the largest flow', (flow) => flow.bytes),
  defineMaximum('longest packet sent', (flow) => flow.longestSent),
  defineMaximum('longest packet received', (flow) => flow.longestReceived),
  {
    name: 'quickest DNS answer',
    aggregation: 'top',
    getValue: (flow) => flow.seconds,
    getWeight: (flow) => isLookup(flow) / (flow.seconds + 1),
  },
  {
    name: 'usual DNS delay',
    aggregation: 'mean',
    getValue: (flow) => Math.log1p(flow.seconds * 1000),
    getWeight: isLookup,
  },
];

// Version 1 of github.com/corelight/community-id-spec, with seed 0.
import { createHash } from 'node:crypto';
import { toAddressBytes } from '../shared/flows/addresses.ts';
import { type FlowBatch, getNumber, getText } from '../shared/flows/batch.ts';
import { getIcmpCounterpartType, isIcmp } from '../shared/flows/icmp.ts';
import { PROTOCOLS_WITH_PORTS } from '../shared/flows/protocols.ts';

export const COMMUNITY_ID_COLUMNS = ['src_ip', 'src_port', 'dst_ip', 'dst_port', 'proto', 'icmp_type', 'icmp_code'];

/** For ICMP, the ports derive from the type and code. Returns null if a required value is missing. */
function getHashedPorts(
  { numbers }: FlowBatch,
  row: number,
  proto: number,
): { ports: number[]; isOneWay: boolean } | null {
  const source = getNumber(numbers.src_port, row);
  const destination = getNumber(numbers.dst_port, row);
  if (isIcmp(proto)) {
    const type = getNumber(numbers.icmp_type, row);
    if (type === null) return null;
    const counterpart = getIcmpCounterpartType(proto, type);
    const ports = [type, counterpart ?? getNumber(numbers.icmp_code, row) ?? 0];
    return { ports, isOneWay: counterpart === undefined };
  }
  if (!PROTOCOLS_WITH_PORTS.has(proto)) return { ports: [], isOneWay: false };
  return source === null || destination === null ? null : { ports: [source, destination], isOneWay: false };
}

/** The Community ID, as Zeek, Suricata and Arkime compute it. Returns null if the flow lacks one of its inputs. */
export function computeCommunityId(batch: FlowBatch, row: number): string | null {
  const source = getText(batch.texts.src_ip, row);
  const destination = getText(batch.texts.dst_ip, row);
  const proto = getNumber(batch.numbers.proto, row);
  const hashedPorts = proto === null ? null : getHashedPorts(batch, row, proto);
  if (source === null || destination === null || proto === null || !hashedPorts) return null;
  const { ports, isOneWay } = hashedPorts;
  const addresses = [toAddressBytes(source), toAddressBytes(destination)];
  const firstDifferenceIndex = addresses[0].findIndex((byte, index) => byte !== addresses[1][index]);
  if (
    !isOneWay &&
    (firstDifferenceIndex < 0
      ? ports[0] > ports[1]
      : addresses[0][firstDifferenceIndex] > addresses[1][firstDifferenceIndex])
  ) {
    addresses.reverse();
    ports.reverse();
  }
  const bytes = [0, 0, ...addresses[0], ...addresses[1], proto, 0];
  for (const port of ports) bytes.push(port >> 8, port & 0xff);
  return `1:${createHash('sha1').update(Buffer.from(bytes)).digest('base64')}`;
}

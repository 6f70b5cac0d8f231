import type { Traffic } from './traffic.ts';

export const SLOT_SECONDS = 30;
export const MICROSECONDS = 1e6;
export const FIRST_HIGH_PORT = 1024;

/** Each host's flows in order of time, cut into slots. */
export interface Timeline {
  /** For each row, 1 where the host is the source and 0 where it is the destination. */
  outbound: Uint8Array;
  hosts: HostFlows[];
}

export interface HostFlows {
  rows: number[];
  /** The slot in which each of those rows starts, counted from the host's first flow. */
  slots: number[];
  /** Flows assigned to another host that have this one as their peer, such as a call between two local hosts. */
  shared: { rows: number[]; slots: number[] };
}

const isServicePort = (port: number): boolean => port > 0 && port < FIRST_HIGH_PORT;

function countPeers({ src, dst }: Traffic): Map<number, number> {
  const peers = new Map<number, Set<number>>();
  const addPeer = (address: number, peer: number): unknown =>
    peers.get(address)?.add(peer) ?? peers.set(address, new Set([peer]));
  src.forEach((source, row) => {
    addPeer(source, dst[row]);
    addPeer(dst[row], source);
  });
  return new Map([...peers].map(([address, addressPeers]) => [address, addressPeers.size]));
}

/**
 * A flow's host is the client of a well-known port, or else the end that talks to more addresses. That needs no list of
 * local networks, and is not misled by a flow caught in mid-stream. Rows without addresses or a time, and those of
 * gateways, have no host.
 */
export function buildHostTimeline(traffic: Traffic): Timeline {
  const { src, dst, srcPort, dstPort, start, broadcast, gateway } = traffic;
  const peers = countPeers(traffic);
  const outbound = new Uint8Array(src.length);
  const rowsOfHost = new Map<number, number[]>();
  for (let row = 0; row < src.length; row++) {
    if (Number.isNaN(src[row] + dst[row] + start[row])) continue;
    const isBusier = (peers.get(src[row]) ?? 0) >= (peers.get(dst[row]) ?? 0);
    const isClient =
      isServicePort(srcPort[row]) === isServicePort(dstPort[row]) ? isBusier : isServicePort(dstPort[row]);
    const isSource = isClient || broadcast[row] === 1 || gateway[row] >= 2;
    if (isSource && gateway[row] % 2 === 1) continue;
    outbound[row] = Number(isSource);
    const host = isSource ? src[row] : dst[row];
    if (!rowsOfHost.get(host)?.push(row)) rowsOfHost.set(host, [row]);
  }
  const sharedWith = new Map([...rowsOfHost.keys()].map((host): [number, number[]] => [host, []]));
  for (const rows of rowsOfHost.values()) {
    for (const row of rows) if (src[row] !== dst[row]) sharedWith.get((outbound[row] ? dst : src)[row])?.push(row);
  }
  const hosts = [...rowsOfHost].map(([host, rows]) => {
    rows.sort((a, b) => start[a] - start[b]);
    const getSlot = (row: number): number => Math.floor((start[row] - start[rows[0]]) / MICROSECONDS / SLOT_SECONDS);
    const shared = sharedWith.get(host) ?? [];
    return { rows, slots: rows.map(getSlot), shared: { rows: shared, slots: shared.map(getSlot) } };
  });
  return { outbound, hosts };
}

// Correlates the flows of one host. Flows of gateways, and flows without addresses, are excluded.
import type { DetectionContext } from '../analyzer.ts';

function isSingleHost(context: DetectionContext, host: string | null): host is string {
  return host !== null && !context.isGateway(host);
}

export function groupFlowsByHost(context: DetectionContext, flows: Iterable<number>): Iterable<number[]> {
  const groups = new Map<string, number[]>();
  for (const flow of flows) {
    const { host } = context.getEndpoints(flow);
    if (isSingleHost(context, host) && !groups.get(host)?.push(flow)) groups.set(host, [flow]);
  }
  return groups.values();
}

/** Records the names that each host contacted, for lookups within `windowUs` afterwards. */
export class RecentContacts {
  readonly #context: DetectionContext;
  readonly #windowUs: number;
  /** By host and time slot: when each name was first and last contacted. */
  readonly #slots = new Map<string, Map<string, { first: number; last: number }>>();

  constructor(context: DetectionContext, windowUs: number) {
    this.#context = context;
    this.#windowUs = windowUs;
  }

  record(flow: number, name: string): void {
    const { host, start } = this.#context.getEndpoints(flow);
    if (!isSingleHost(this.#context, host)) return;
    const key = `${host} ${Math.floor(start / this.#windowUs)}`;
    const slot = this.#slots.get(key) ?? new Map<string, { first: number; last: number }>();
    const { first, last } = slot.get(name) ?? { first: start, last: start };
    this.#slots.set(key, slot.set(name, { first: Math.min(first, start), last: Math.max(last, start) }));
  }

  listContactsBefore(flow: number): string[] {
    const { host, start } = this.#context.getEndpoints(flow);
    const currentSlot = Math.floor(start / this.#windowUs);
    const contacts = [currentSlot, currentSlot - 1].flatMap((slot) => [...(this.#slots.get(`${host} ${slot}`) ?? [])]);
    const recent = contacts.filter(([, { first, last }]) => first <= start && start - last <= this.#windowUs);
    return [...new Set(recent.map(([name]) => name))];
  }
}

/** A set of flows that takes one byte per flow. */
export class FlowSet {
  readonly #batches: { first: number; rows: Uint8Array }[] = [];

  add(first: number, length: number, isMarked: (row: number) => boolean): void {
    const rows = new Uint8Array(length);
    for (let row = 0; row < length; row++) if (isMarked(row)) rows[row] = 1;
    this.#batches.push({ first, rows });
  }

  /** Yields each flow of the set that has the same host, peer and port as some of `others`, with those flows. */
  *joinOnEndpoints(context: DetectionContext, others: number[]): Generator<[marked: number, others: number[]]> {
    const flowsByEndpoints = new Map<string, number[]>();
    const peers = new Set<string | null>();
    for (const flow of others) {
      const { host, peer, peerPort } = context.getEndpoints(flow);
      if (!isSingleHost(context, host) || Number.isNaN(peerPort)) continue;
      const key = `${host} ${peer} ${peerPort}`;
      if (!flowsByEndpoints.get(key)?.push(flow)) flowsByEndpoints.set(key, [flow]);
      peers.add(peer);
    }
    if (peers.size === 0) return;
    for (const { first, rows } of this.#batches) {
      for (let row = rows.indexOf(1); row >= 0; row = rows.indexOf(1, row + 1)) {
        const { host, peer, hostPort, peerPort } = context.getEndpoints(first + row);
        // A flow captured midstream, or opened by the server, may have its endpoints reversed.
        const shared =
          (peers.has(peer) && flowsByEndpoints.get(`${host} ${peer} ${peerPort}`)) ||
          (peers.has(host) && flowsByEndpoints.get(`${peer} ${host} ${hostPort}`));
        if (shared) yield [first + row, shared];
      }
    }
  }
}

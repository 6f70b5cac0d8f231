import { isMulticast } from '../shared/flows/addresses.ts';
import { type FlowBatch, getText, type TextColumn } from '../shared/flows/batch.ts';
import { hasPayload } from '../shared/flows/payload.ts';
import { TCP } from '../shared/flows/protocols.ts';
import { memoize } from '../shared/memoize.ts';
import type { Finding, FlowEndpoints } from './analyzer.ts';
import {
  createFindingFactory,
  getNumberOrNaN,
  hasProtocolTag,
  isNameLookup,
  isUnanswered,
} from './evidence/analyzer-support.ts';
import type { FindingSet, FindingStore } from './finding-store.ts';
import type { FlowSummaryTable } from './flow-summary-table.ts';
import { FLAG_THRESHOLD, type FusedVerdict, fuseFindings } from './fusion.ts';

export const PARTICIPATION_COLUMNS: readonly string[] = [
  'src_packets',
  'dst_packets',
  'dst_bytes',
  'byte_basis',
  'app',
  'signs',
];

/** Bit flags of a flow. */
const SOURCE_SILENT = 1;
const DESTINATION_SILENT = 2;
/** Data that the sender transmits only after the silent end's acknowledgements. */
const ACKNOWLEDGED = 4;
/** Data messages of an established session. */
const SESSION_DATA = 8;
/** Consistent with a session, but also with a flood. */
const PLAUSIBLE_SESSION = 16;
const BIDIRECTIONAL = 32;

/** A probe sends fewer packets than this, including retransmissions. */
const MIN_SESSION_PACKETS = 10;
/** One-way traffic of one service from this many peers is a flood or a scan. */
const MIN_FLOOD_PEERS = 3;
const IKE_PORT = 500;
const HINT_CONFIDENCE = 0.1;

interface Page {
  firstFlow: number;
  flags: Uint8Array;
  sources: TextColumn;
  destinations: TextColumn;
}

interface Candidate extends FlowEndpoints {
  flow: number;
  page: Page;
  fused: FusedVerdict;
}

function classifyOneWayFlow(batch: FlowBatch, row: number): number {
  const tags = getText(batch.texts.signs, row);
  const isLong = getNumberOrNaN(batch, 'packets', row) >= MIN_SESSION_PACKETS;
  if (getNumberOrNaN(batch, 'proto', row) === TCP) {
    if (!hasPayload(batch, row)) return 0;
    return isLong || getNumberOrNaN(batch, 'src_packets', row) === 0 ? ACKNOWLEDGED : 0;
  }
  // An OpenVPN server proceeds from its reset to the key exchange only after the client's acknowledgement.
  if (getText(batch.texts.app, row) === 'openvpn' && hasProtocolTag(tags, 'handshake')) return ACKNOWLEDGED;
  if (hasProtocolTag(tags, 'data') || hasProtocolTag(tags, 'esp-in-udp')) return SESSION_DATA;
  if (isNameLookup(getText(batch.texts.app, row))) return PLAUSIBLE_SESSION;
  const isIke =
    getNumberOrNaN(batch, 'src_port', row) === IKE_PORT || getNumberOrNaN(batch, 'dst_port', row) === IKE_PORT;
  return isLong && !isIke && !hasProtocolTag(tags, 'attempt') ? PLAUSIBLE_SESSION : 0;
}

/** True for a short TCP connection whose destination only acknowledged or reset it. */
function isRejected(batch: FlowBatch, row: number): boolean {
  if (!isUnanswered(batch, row) || !(getNumberOrNaN(batch, 'src_packets', row) < MIN_SESSION_PACKETS)) return false;
  const tags = getText(batch.texts.signs, row);
  return !['accepted', 'data', 'midstream'].some((sign) => hasProtocolTag(tags, sign));
}

function createHint({ verdict, service }: FusedVerdict): Finding {
  const text = `Traffic that looks like ${service} arrived, but the host was not seen to take part: a probe, a flood or a reflection can cause this.`;
  return createFindingFactory('unsolicited', verdict)(service, HINT_CONFIDENCE, text);
}

/** Reduces tunnel findings to a hint where the host sent nothing, unless the source cannot see the host's packets. */
export class ParticipationCheck {
  readonly #pages: Page[] = [];
  readonly #flowSummaries: FlowSummaryTable;
  readonly #isLocal: (address: string) => boolean;

  constructor(flowSummaries: FlowSummaryTable, isLocal: (address: string) => boolean) {
    this.#flowSummaries = flowSummaries;
    this.#isLocal = isLocal;
  }

  processBatch(batch: FlowBatch, first: number): void {
    const { src_ip: sources, dst_ip: destinations } = batch.texts;
    const { src_packets: sent, dst_packets: received } = batch.numbers;
    if (!sources || !destinations || !received) return;
    const flags = new Uint8Array(batch.length);
    for (let row = 0; row < batch.length; row++) {
      const silentEnd = received[row] === 0 ? DESTINATION_SILENT : sent?.[row] === 0 ? SOURCE_SILENT : 0;
      if (silentEnd) flags[row] = silentEnd | classifyOneWayFlow(batch, row);
      else if (received[row] > 0) flags[row] = BIDIRECTIONAL | (isRejected(batch, row) ? DESTINATION_SILENT : 0);
    }
    this.#pages.push({ firstFlow: first, flags, sources, destinations });
  }

  /** Call it after every analyzer has been finalized. */
  apply(findingStore: FindingStore): void {
    const candidates = this.#findCandidates(findingStore);
    if (candidates.length === 0) return;
    const { contacts, visibleHosts } = this.#findSentTraffic(new Set(candidates.map(({ host }) => host)));
    const isTwoWayPage = memoize((page: Page) => this.#seesBothDirections(page));
    const getHint = memoize(createHint);
    const unconfirmed = candidates.filter(({ host, peer, proto }) => !contacts.has(`${host} ${peer} ${proto}`));
    for (const group of Map.groupBy(unconfirmed, ({ host, fused }) => `${host} ${fused.service}`).values()) {
      const isFlood = new Set(group.map(({ peer }) => peer)).size >= MIN_FLOOD_PEERS;
      const sessionFlags = isFlood ? SESSION_DATA : SESSION_DATA | PLAUSIBLE_SESSION;
      for (const { flow, page, host, fused } of group) {
        const mayBeOneWayTap = !visibleHosts.has(host) && !isTwoWayPage(page);
        if (!(mayBeOneWayTap && page.flags[flow - page.firstFlow] & sessionFlags))
          findingStore.replaceTunnelFindings(flow, getHint(fused));
      }
    }
  }

  /** The flagged flows in which the host sent no packet, or only a rejection. */
  #findCandidates(findingStore: FindingStore): Candidate[] {
    const fuseTunnelFindings = memoize(({ findings }: FindingSet) =>
      fuseFindings(findings.filter(({ verdict }) => verdict !== 'attack')),
    );
    const candidates: Candidate[] = [];
    for (const page of this.#pages) {
      for (let row = 0; row < page.flags.length; row++) {
        const flags = page.flags[row];
        if (!(flags & (SOURCE_SILENT | DESTINATION_SILENT)) || flags & ACKNOWLEDGED) continue;
        const flow = page.firstFlow + row;
        const fused = fuseTunnelFindings(findingStore.get(flow));
        if (!fused || fused.score < FLAG_THRESHOLD) continue;
        const endpoints = this.#flowSummaries.getEndpoints(flow, fused.host);
        const silentAddress = getText(flags & SOURCE_SILENT ? page.sources : page.destinations, row);
        if (endpoints.host !== null && endpoints.host === silentAddress)
          candidates.push({ ...endpoints, flow, page, fused });
      }
    }
    return candidates;
  }

  /**
   * What `hosts` sent in any flow, since the two directions may be separate records. `contacts` has a key for each
   * host, peer and protocol; `visibleHosts` has the hosts that sent to an external address.
   */
  #findSentTraffic(hosts: Set<string | null>): { contacts: Set<string>; visibleHosts: Set<string | null> } {
    const contacts = new Set<string>();
    const visibleHosts = new Set<string | null>();
    for (const { firstFlow, flags, sources, destinations } of this.#pages) {
      for (const [senders, receivers, silentFlag] of [
        [sources, destinations, SOURCE_SILENT],
        [destinations, sources, DESTINATION_SILENT],
      ] as const) {
        const isHost = senders.values.map((address) => hosts.has(address));
        for (let row = 0; row < flags.length; row++) {
          if (!isHost[senders.codes[row]] || flags[row] === 0 || flags[row] & silentFlag) continue;
          const host = getText(senders, row);
          const peer = getText(receivers, row);
          contacts.add(`${host} ${peer} ${this.#flowSummaries.getEndpoints(firstFlow + row).proto}`);
          if (peer !== null && !this.#isLocal(peer) && !isMulticast(peer)) visibleHosts.add(host);
        }
      }
    }
    return { contacts, visibleHosts };
  }

  /** True if any flow with an external endpoint has packets in both directions. */
  #seesBothDirections({ flags, sources, destinations }: Page): boolean {
    const isExternal = (column: TextColumn, row: number): boolean => !this.#isLocal(getText(column, row) ?? '::1');
    return flags.some(
      (flag, row) => flag & BIDIRECTIONAL && (isExternal(sources, row) || isExternal(destinations, row)),
    );
  }
}

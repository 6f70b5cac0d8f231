import type { Relay, RelayList } from '../../../ingest/relay-list.ts';
import { type FlowBatch, getText } from '../../../shared/flows/batch.ts';
import { UDP } from '../../../shared/flows/protocols.ts';
import type { Finding, FlowSide } from '../../analyzer.ts';
import {
  ANSWER_COLUMNS,
  createFindingFactory,
  createStatelessAnalyzer,
  forEachTextMatch,
  getNumberOrNaN,
  isUnanswered,
} from '../analyzer-support.ts';

const DAY = 86_400e6;
const FRESH_DAYS = 30;
/** Exit lists name no ports. Most relays listen on one of these. */
const COMMON_RELAY_PORTS = [443, 9001];

const createFinding = createFindingFactory('tor-relay', 'tor');

/** A confidence factor for the list's age at the flow's start, and a description of the list's date. */
function assessListAge({ published }: RelayList, start: number): { trust: number; list: string } {
  if (published === null) return { trust: 0.95, list: 'an undated list' };
  const list = `the list of ${new Date(published / 1000).toISOString().slice(0, 10)}`;
  const days = Math.abs(start - published) / DAY;
  if (!(days > FRESH_DAYS)) return { trust: 1, list };
  const months = Math.round(days / 30.44);
  const span = months >= 24 ? `${Math.round(months / 12)} years` : months === 1 ? '1 month' : `${months} months`;
  const trust = months < 6 ? 0.85 : months < 24 ? 0.7 : 0.6;
  return { trust, list: `${list}, ${span} ${published < start ? 'before' : 'after'} this flow` };
}

function assessRelayContact(
  batch: FlowBatch,
  row: number,
  relay: Relay,
  relayEnd: FlowSide,
): [strength: number, what: string] {
  const port = getNumberOrNaN(batch, `${relayEnd}_port`, row);
  const isTcp = getNumberOrNaN(batch, 'proto', row) !== UDP;
  const isRelayPort = isTcp && relay.ports.includes(port);
  if (relayEnd === 'src' && !isRelayPort) {
    const role = relay.exit ? 'exit' : 'relay';
    return [0.02, `The connection came from a Tor ${role}, which does not mean that its destination uses Tor`];
  }
  const isCommonPort = isTcp && relay.ports.length === 0 && COMMON_RELAY_PORTS.includes(port);
  if (!isRelayPort && !isCommonPort)
    return [0.2, 'The peer is a Tor relay, but the flow is not to a port that it lists for Tor'];
  if (getText(batch.texts.alpn, row))
    return [0.3, "The flow is to a Tor relay's port, but its ClientHello is not Tor's"];
  const where = isRelayPort ? "a Tor relay's address and port" : 'a Tor exit, on a port that relays favour';
  if (relayEnd === 'dst' && isUnanswered(batch, row))
    return [isRelayPort ? 0.55 : 0.3, `The host tried ${where}, and got no answer`];
  return [isRelayPort ? 0.95 : 0.6, `The host reached ${where}`];
}

function createRelayFinding(
  batch: FlowBatch,
  row: number,
  relayList: RelayList,
  relay: Relay,
  relayEnd: FlowSide,
): Finding {
  const [confidence, text] = assessRelayContact(batch, row, relay, relayEnd);
  const { trust, list } = assessListAge(relayList, getNumberOrNaN(batch, 'start', row));
  const finding = createFinding('Tor', Math.round(100 * confidence * trust) / 100, `${text} (${list}).`);
  return confidence > 0.5 ? { ...finding, host: relayEnd === 'dst' ? 'src' : 'dst' } : finding;
}

/** The confidence depends on the relay's role, the flow's direction, whether the relay replied, and the list's age. */
export const relayListAnalyzer = createStatelessAnalyzer(['alpn', ...ANSWER_COLUMNS], (batch, report, context) => {
  for (const list of context.relays) {
    for (const end of ['dst', 'src'] as const) {
      forEachTextMatch(
        batch.texts[`${end}_ip`],
        (address) => list.relays.get(address),
        (row, relay) => report(row, createRelayFinding(batch, row, list, relay, end)),
      );
    }
  }
});

import { isMulticast, isPrivate } from '../../shared/flows/addresses.ts';
import { type FlowBatch, getText } from '../../shared/flows/batch.ts';
import type { IngestStats } from '../../shared/flows/ingest-stats.ts';
import { hasPayload } from '../../shared/flows/payload.ts';
import { TCP } from '../../shared/flows/protocols.ts';
import { formatCount } from '../../shared/format/format.ts';

/** UDP protocols whose sender stops unless it receives replies. */
const BIDIRECTIONAL_APPS = new Set(['quic', 'dtls', 'wireguard', 'openvpn', 'ipsec']);
const MIN_FLOW_PACKETS = 3;
/** One-way conversations must hold this many packets in total before the source is reported as one-way. */
const MIN_TOTAL_PACKETS = 10;
const MIN_ONE_WAY_FRACTION = 0.2;
/** Bounds the address lookups for each batch. */
const MAX_SAMPLED_ROWS = 2048;

const HIDDEN_EVIDENCE =
  'That hides whether a tunnel was accepted, half of each handshake (the server name or the certificate), and the ' +
  'sizes and directions that show obfs4, encrypted proxies and VPNs inside TLS. Tunnels may be missed.';

/** Detects a source that records one direction of its conversations, as a one-way tap or asymmetric routing does. */
export class DirectionMonitor {
  /** Index 1 counts flows between private addresses, which a filter by local network leaves bidirectional. */
  readonly #counts = [0, 1].map(() => ({ oneWay: 0, twoWay: 0, oneWayPacketCount: 0 }));

  observe(batch: FlowBatch): void {
    const { src_packets: sent, dst_packets: received, proto } = batch.numbers;
    if (!sent || !received) return;
    const stride = Math.ceil(batch.length / MAX_SAMPLED_ROWS);
    for (let row = 0; row < batch.length; row += stride) {
      const packetCount = sent[row] + received[row];
      const isTwoWay = sent[row] > 0 && received[row] > 0;
      const needsReplies =
        proto?.[row] === TCP ? hasPayload(batch, row) : BIDIRECTIONAL_APPS.has(getText(batch.texts.app, row) ?? '');
      if (!isTwoWay && !(needsReplies && packetCount >= MIN_FLOW_PACKETS)) continue;
      const source = getText(batch.texts.src_ip, row);
      const destination = getText(batch.texts.dst_ip, row);
      if (source === null || destination === null || (!isTwoWay && isMulticast(destination))) continue;
      const counts = this.#counts[Number(isPrivate(destination) && isPrivate(source))];
      counts[isTwoWay ? 'twoWay' : 'oneWay'] += stride;
      if (!isTwoWay) counts.oneWayPacketCount += stride * packetCount;
    }
  }

  /** Null unless a substantial fraction of the conversations so far lack one direction. */
  getWarning(): string | null {
    const [external, internal] = this.#counts;
    const { oneWay, twoWay, oneWayPacketCount } = external.oneWay + external.twoWay > 0 ? external : internal;
    const fraction = oneWay / (oneWay + twoWay);
    if (oneWayPacketCount < MIN_TOTAL_PACKETS || fraction < MIN_ONE_WAY_FRACTION) return null;
    const extent =
      twoWay === 0 ? 'its conversations' : `about ${formatCount(Math.round(100 * fraction))}% of its conversations`;
    return `This source saw only one direction of ${extent}. ${HIDDEN_EVIDENCE}`;
  }

  /** Returns `stats` with its visibility note corrected for a one-way source. */
  annotate(stats: IngestStats): IngestStats {
    const warning = this.getWarning();
    if (!warning) return stats;
    // A capture's default text claims that all evidence applies.
    return {
      ...stats,
      visibilityNote: stats.unit === 'packets' ? warning : `${warning} ${stats.visibilityNote}`,
    };
  }
}

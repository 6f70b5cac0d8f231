import { isIcmp } from '../../shared/flows/icmp.ts';
import { GRE, TCP, UDP } from '../../shared/flows/protocols.ts';
import type { FlowInfo, Inspector, InspectorFactory, ObservedRow, Packet } from '../capture/packet.ts';
import { type DatagramHead, readDatagramHead } from './datagram-series.ts';
import { SERIES_DISSECTORS, TCP_DISSECTORS, UDP_DISSECTORS } from './dissector-registry.ts';
import { IcmpRecorder } from './events/icmp-recorder.ts';
import { computeRandomness } from './randomness.ts';
import { GreInspector } from './tunnels/gre.ts';
import { OpenVpnStream } from './tunnels/openvpn.ts';

/** Limits on the payloads inspected in an unidentified flow. The second applies if it has OpenVPN's TCP framing. */
const MAX_INSPECTED_PACKETS = 16;
const MAX_INSPECTED_FRAMED_PACKETS = 96;

/** The state collected for a flow that no dissector has matched yet. */
class UnidentifiedFlow {
  packetCount = 0;
  sourceRandomness: number | null = null;
  destinationRandomness: number | null = null;
  heads: DatagramHead[] | null = null;
  openVpnStream: OpenVpnStream | null = null;
}

/** Runs a protocol's inspector and its event recorder, each for as long as it needs packets. */
class RecordingInspector implements Inspector {
  readonly #inspector: Inspector;
  readonly #recorder: Inspector;
  #isInspecting = true;
  #isRecording = true;

  constructor(inspector: Inspector, recorder: Inspector) {
    this.#inspector = inspector;
    this.#recorder = recorder;
  }

  inspectPacket(packet: Packet): boolean {
    this.#isInspecting &&= this.#inspector.inspectPacket(packet);
    this.#isRecording &&= this.#recorder.inspectPacket(packet);
    return this.#isInspecting || this.#isRecording;
  }

  writeColumns(row: ObservedRow): void {
    this.#inspector.writeColumns(row);
    this.#recorder.writeColumns(row);
  }
}

class FlowInspector implements Inspector, FlowInfo {
  readonly proto: number;
  readonly sourcePort: number;
  readonly destinationPort: number;
  readonly sawHandshake: boolean;
  readonly #recordsEvents: boolean;
  #protocolInspector: Inspector | null = null;
  #unidentified: UnidentifiedFlow | null = null;

  constructor(flow: FlowInfo, recordsEvents: boolean) {
    this.#recordsEvents = recordsEvents;
    this.proto = flow.proto;
    this.sourcePort = flow.sourcePort;
    this.destinationPort = flow.destinationPort;
    this.sawHandshake = flow.sawHandshake;
  }

  inspectPacket(packet: Packet): boolean {
    if (this.#protocolInspector) return this.#protocolInspector.inspectPacket(packet);
    const sideRandomness = packet.isFromSource
      ? this.#unidentified?.sourceRandomness
      : this.#unidentified?.destinationRandomness;
    const isFirstPayload = sideRandomness == null || (this.proto === TCP && packet.sequence === 0);
    const dissectors = this.proto === TCP ? TCP_DISSECTORS : UDP_DISSECTORS;
    if (this.#unidentified?.openVpnStream?.isKeyExchange)
      return this.#recordUnidentifiedPacket(this.#unidentified, packet, isFirstPayload);
    for (const dissect of isFirstPayload ? dissectors.firstPayload : dissectors.laterPayloads) {
      const inspector = dissect(packet, this);
      if (!inspector) continue;
      const recorder = this.#recordsEvents && inspector.createEventRecorder?.(this);
      this.#protocolInspector = recorder ? new RecordingInspector(inspector, recorder) : inspector;
      this.#unidentified = null;
      return this.#protocolInspector.inspectPacket(packet);
    }
    return this.#recordUnidentifiedPacket((this.#unidentified ??= new UnidentifiedFlow()), packet, isFirstPayload);
  }

  #recordUnidentifiedPacket(unidentified: UnidentifiedFlow, packet: Packet, isFirstPayload: boolean): boolean {
    if (isFirstPayload)
      unidentified[packet.isFromSource ? 'sourceRandomness' : 'destinationRandomness'] = computeRandomness(packet);
    let needsMorePackets = true;
    if (this.proto === UDP) (unidentified.heads ??= []).push(readDatagramHead(packet));
    else needsMorePackets = (unidentified.openVpnStream ??= new OpenVpnStream()).inspectPacket(packet);
    if (
      needsMorePackets &&
      ++unidentified.packetCount <
        (unidentified.openVpnStream?.hasFraming ? MAX_INSPECTED_FRAMED_PACKETS : MAX_INSPECTED_PACKETS)
    )
      return true;
    this.#protocolInspector = this.#dissectSeries(unidentified);
    unidentified.heads = unidentified.openVpnStream = null;
    return false;
  }

  #dissectSeries({ heads, openVpnStream }: UnidentifiedFlow): Inspector | null {
    if (!heads) return openVpnStream?.classifyMessages() ?? null;
    for (const dissect of SERIES_DISSECTORS) {
      const inspector = dissect(heads, this);
      if (inspector) return inspector;
    }
    return null;
  }

  writeColumns(row: ObservedRow): void {
    const unidentified = this.#unidentified;
    const inspector = this.#protocolInspector ?? (unidentified && this.#dissectSeries(unidentified));
    if (inspector) return inspector.writeColumns(row);
    if (this.proto === TCP && !this.sawHandshake) row.setText('signs', 'midstream');
    row.setNumber('src_randomness', unidentified?.sourceRandomness ?? NaN);
    row.setNumber('dst_randomness', unidentified?.destinationRandomness ?? NaN);
  }
}

/** Other IP protocols, such as ESP, are identified by their protocol number alone. */
const NO_OP_INSPECTOR: Inspector = { inspectPacket: () => false, writeColumns: () => {} };

export const createInspector: InspectorFactory = (flow, recordsEvents) => {
  if (flow.proto === TCP || flow.proto === UDP) return new FlowInspector(flow, recordsEvents);
  if (recordsEvents && isIcmp(flow.proto)) return new IcmpRecorder();
  return flow.proto === GRE ? new GreInspector() : NO_OP_INSPECTOR;
};

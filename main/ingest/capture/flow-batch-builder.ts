import { createEmptyBatch, type FlowBatch, type TextColumn } from '../../shared/flows/batch.ts';
import { getIcmpCounterpartType, isIcmp } from '../../shared/flows/icmp.ts';
import { getConnectionState } from './connection-state.ts';
import { ENCAPSULATIONS } from './datagram.ts';
import { FeatureTable } from './feature-table.ts';
import { type FlowSummary, MAX_FIRST_PACKETS, type MeterPlan } from './flow-summary.ts';
import { ENCAPSULATION, FIRST_FRAME_NUMBER, type FlowTable, PORTS } from './flow-table.ts';
import { ObservationWriter } from './observation-writer.ts';
import type { OpenFlows } from './open-flows.ts';

/** The columns of one endpoint (source or destination) of the flows. */
class EndpointColumns {
  readonly #ports: Float64Array;
  readonly #packets: Float64Array;
  readonly #bytes: Float64Array;
  readonly #addresses: TextColumn;
  readonly #addressCodes = new Map<number | string, number>();

  constructor({ length, numbers, texts }: FlowBatch, endpoint: 'src' | 'dst') {
    this.#ports = numbers[`${endpoint}_port`] = new Float64Array(length);
    this.#packets = numbers[`${endpoint}_packets`] = new Float64Array(length);
    this.#bytes = numbers[`${endpoint}_bytes`] = new Float64Array(length);
    this.#addresses = texts[`${endpoint}_ip`] = { codes: new Int32Array(length), values: [] };
  }

  writeRow(row: number, table: FlowTable, flow: number, side: number, summary: FlowSummary): void {
    const port = table.words[flow + PORTS + side];
    this.#ports[row] = port < 0 || isIcmp(table.getProto(flow)) ? NaN : port;
    this.#packets[row] = summary.packetCounts[side];
    this.#bytes[row] = summary.byteCounts[side];
    const key = table.getIpv4(flow, side) ?? table.formatAddress(flow, side);
    let code = this.#addressCodes.get(key);
    if (code === undefined)
      this.#addressCodes.set(key, (code = this.#addresses.values.push(table.formatAddress(flow, side)) - 1));
    this.#addresses.codes[row] = code;
  }
}

class FirstPacketColumns {
  readonly #offsets: Uint32Array;
  readonly #sizes: Float32Array;
  readonly #times: Float32Array;

  constructor(length: number) {
    this.#offsets = new Uint32Array(length + 1);
    this.#sizes = new Float32Array(length * MAX_FIRST_PACKETS);
    this.#times = new Float32Array(length * MAX_FIRST_PACKETS);
  }

  writeRow(row: number, { sizes, times, start }: FlowSummary, sourceSide: number): void {
    const offset = this.#offsets[row];
    for (let index = 0; index < sizes.length; index++) {
      this.#sizes[offset + index] = sourceSide === 0 ? sizes[index] : -sizes[index];
      this.#times[offset + index] = times[index] - start;
    }
    this.#offsets[row + 1] = offset + sizes.length;
  }

  getListColumns(): FlowBatch['lists'] {
    const packetCount = this.#offsets.at(-1);
    return {
      packet_sizes: { offsets: this.#offsets, values: this.#sizes.subarray(0, packetCount) },
      packet_times: { offsets: this.#offsets.slice(), values: this.#times.subarray(0, packetCount) },
    };
  }
}

function writeHeaderColumns(observed: ObservationWriter, table: FlowTable, flow: number, sourceSide: number): void {
  const proto = table.getProto(flow);
  const type = table.words[flow + PORTS + sourceSide];
  if (isIcmp(proto) && type >= 0) {
    observed.setNumber('icmp_type', type);
    observed.setNumber(
      'icmp_code',
      getIcmpCounterpartType(proto, type) === undefined ? table.words[flow + PORTS + 1 - sourceSide] : 0,
    );
  }
  const encapsulation = ENCAPSULATIONS[table.words[flow + ENCAPSULATION]];
  if (encapsulation) observed.setText('encapsulation', encapsulation);
}

/** Builds a batch of `flows`, in the given order. Unless `keepOpen` is set, their packet state is discarded. */
export function buildFlowBatch(openFlows: OpenFlows, flows: number[], plan: MeterPlan, keepOpen: boolean): FlowBatch {
  const { table } = openFlows;
  const { length } = flows;
  const batch = createEmptyBatch(length);
  const addNumberColumn = (name: string): Float64Array => (batch.numbers[name] = new Float64Array(length));
  const [start, duration, proto, packets, bytes, firstFrame] = 'start duration proto packets bytes record_number'
    .split(' ')
    .map(addNumberColumn);
  const sources = new EndpointColumns(batch, 'src');
  const destinations = new EndpointColumns(batch, 'dst');
  const observed = new ObservationWriter(batch, plan.isColumnRequired);
  const firstPackets = new FirstPacketColumns(length);
  const flowFeatures = new FeatureTable(plan.features, length);
  const windowFeatures = plan.cuts.map(() => new FeatureTable(plan.windowFeatures, length * 2));
  const requiresState = plan.isColumnRequired('conn_state');

  flows.forEach((flow, row) => {
    observed.row = row;
    observed.isReversed = false;
    openFlows.getInspector(flow)?.writeColumns(observed);
    const sourceSide = openFlows.getSourceSide(flow) ^ Number(observed.isReversed);
    const summary = openFlows.summariseFlow(flow, keepOpen);
    writeHeaderColumns(observed, table, flow, sourceSide);
    const state = requiresState && getConnectionState(summary, table.getProto(flow), sourceSide);
    if (state) observed.setText('conn_state', state);
    start[row] = summary.start;
    duration[row] = summary.end - summary.start;
    proto[row] = table.getProto(flow);
    packets[row] = summary.packetCounts[0] + summary.packetCounts[1];
    bytes[row] = summary.byteCounts[0] + summary.byteCounts[1];
    firstFrame[row] = table.doubles[(flow >> 1) + FIRST_FRAME_NUMBER];
    sources.writeRow(row, table, flow, sourceSide, summary);
    destinations.writeRow(row, table, flow, 1 - sourceSide, summary);
    firstPackets.writeRow(row, summary, sourceSide);
    if (summary.statistics) flowFeatures.addRow(summary.statistics, 0, row, sourceSide);
    for (let cut = 0; cut < windowFeatures.length; cut++) {
      const cutter = summary.cutters[cut];
      if (!cutter) continue;
      for (const window of cutter.getWindows())
        windowFeatures[cut].addRow(window, cutter.getForwardSide(window, sourceSide), row, sourceSide);
    }
  });

  batch.texts.byte_basis = { codes: new Int32Array(length), values: ['payload'] };
  batch.lists = { ...observed.getListColumns(), ...firstPackets.getListColumns() };
  Object.assign(batch.numbers, flowFeatures.getFeatureColumns());
  plan.cuts.forEach((cut, index) => ((batch.windows ??= {})[cut] = windowFeatures[index].toWindowBatch()));
  return batch;
}

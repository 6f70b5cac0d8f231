import { createListColumn, type FlowBatch, getText, type TextColumn } from '../../../shared/flows/batch.ts';
import { TCP, UDP } from '../../../shared/flows/protocols.ts';
import { createConstantTextColumn, mapTexts } from '../../column-operations.ts';
import { parseNdpiApp } from '../../logs/services.ts';
import { clearInapplicablePorts } from '../../protocols.ts';
import {
  type ByteBasis,
  createFieldMap,
  type Layout,
  type LayoutField,
  MILLISECOND_US,
  type TableProducer,
} from '../layout.ts';

const ETHERNET_HEADER_BYTES = 14;
const MIN_FRAME_BYTES = 60;
/** A TCP header without options, and with timestamps. */
const TCP_HEADER_BYTES = [20, 32];
const MAX_SYN_OPTION_BYTES = 24;

const createRequiredTextField = (key: string): LayoutField => ({ key, valueType: 'text', isRequired: true });

/** NFStream pads a series with -1. */
function parseSeries(column: TextColumn | undefined, row: number): number[] {
  return (getText(column, row)?.match(/-?\d+/g) ?? []).map(Number).filter((value) => value >= 0);
}

/** A file does not state its `accounting_mode`, so it is inferred from the size of an empty TCP ACK. */
function inferByteBasis({ numbers }: FlowBatch, sizes: number[][]): ByteBasis | undefined {
  const minSize = sizes.reduce(
    (minimum, flow, row) => (numbers.proto?.[row] === TCP ? flow.reduce((a, b) => Math.min(a, b), minimum) : minimum),
    Infinity,
  );
  return minSize < 20 ? 'payload' : minSize < 40 ? undefined : minSize < 54 ? 'ip' : 'frame';
}

/** Returns undefined if the header size cannot be inferred. */
function inferPayloadSizes(sizes: number[], proto: number, lowerHeaderBytes: number): number[] | undefined {
  if (proto === UDP) return sizes.map((size) => size - lowerHeaderBytes - 8);
  const minSize = sizes.reduce((a, b) => Math.min(a, b), Infinity);
  const isPadded = minSize === MIN_FRAME_BYTES && lowerHeaderBytes + TCP_HEADER_BYTES[0] < MIN_FRAME_BYTES;
  const headerBytes = isPadded ? lowerHeaderBytes + TCP_HEADER_BYTES[0] : minSize;
  if (proto !== TCP || !TCP_HEADER_BYTES.includes(headerBytes - lowerHeaderBytes)) return undefined;
  const startsWithHandshake =
    sizes[0] > minSize &&
    sizes[0] <= headerBytes + MAX_SYN_OPTION_BYTES &&
    sizes[1] <= headerBytes + MAX_SYN_OPTION_BYTES;
  const isHeaderOnly = (size: number): boolean =>
    size === headerBytes || (size === MIN_FRAME_BYTES && headerBytes < size);
  return sizes.map((size, index) =>
    (startsWithHandshake && index < 2) || isHeaderOnly(size) ? 0 : size - headerBytes,
  );
}

function derivePacketSeries(batch: FlowBatch): void {
  const { length, numbers, texts } = batch;
  const sizes = Array.from({ length }, (_, row) => parseSeries(texts.splt_ps, row));
  const basis = inferByteBasis(batch, sizes);
  const packets = sizes.map((packetSizes, row) => {
    const ipHeaderBytes = getText(texts.src_ip, row)?.includes(':') ? 40 : 20;
    const lowerHeaderBytes =
      basis === 'frame'
        ? ETHERNET_HEADER_BYTES + (numbers.vlan_id?.[row] ? 4 : 0) + ipHeaderBytes
        : basis
          ? ipHeaderBytes
          : 0;
    const payloads =
      basis === 'payload'
        ? packetSizes
        : (inferPayloadSizes(packetSizes, numbers.proto?.[row] ?? NaN, lowerHeaderBytes) ?? []);
    const directions = parseSeries(texts.splt_direction, row);
    const gaps = parseSeries(texts.splt_piat_ms, row);
    let time = 0;
    return payloads.flatMap((size, index) => {
      time += gaps[index] * MILLISECOND_US;
      return size > 0 ? [{ size: directions[index] === 1 ? -size : size, time }] : [];
    });
  });
  batch.lists.packet_sizes = createListColumn(packets.map((flow) => flow.map(({ size }) => size)));
  batch.lists.packet_times = createListColumn(packets.map((flow) => flow.map(({ time }) => time)));
  texts.byte_basis = createConstantTextColumn(length, basis);
}

/** Discards applications that nDPI guessed from a port or an address. */
function deriveApplicationColumns({ numbers, texts }: FlowBatch): void {
  if (texts.app) {
    const { codes, values } = mapTexts(texts.app, parseNdpiApp);
    texts.app = { codes: codes.map((code, row) => (numbers.application_is_guessed?.[row] ? -1 : code)), values };
  }
  const fingerprints = texts.client_fingerprint;
  if (!fingerprints) return;
  texts.ja4 = mapTexts(fingerprints, (text) => (/^[tqd]\w{9}_\w{12}_\w{12}$/.test(text) ? text : null));
  texts.ja3 = mapTexts(fingerprints, (text) => (/^[\da-f]{32}$/.test(text) ? text : null));
  // For SSH the same column holds a HASSH.
  texts.ja3.codes = texts.ja3.codes.map((code, row) => (getText(texts.app, row) === 'ssh' ? -1 : code));
}

const LAYOUT: Layout = {
  format: 'NFStream',
  visibilityNote:
    'NFStream gives the application that nDPI saw, server names and fingerprints, and with splt_analysis the first ' +
    'packets’ sizes. A tunnel that nDPI missed shows only by a relay list or its shape.',
  fields: createFieldMap({
    bidirectional_first_seen_ms: 'start',
    bidirectional_duration_ms: { key: 'duration', scale: MILLISECOND_US },
    src_ip: 'src_ip',
    src_port: 'src_port',
    dst_ip: 'dst_ip',
    dst_port: 'dst_port',
    protocol: 'proto',
    bidirectional_packets: 'packets',
    bidirectional_bytes: 'bytes',
    src2dst_packets: 'src_packets',
    dst2src_packets: 'dst_packets',
    src2dst_bytes: 'src_bytes',
    dst2src_bytes: 'dst_bytes',
    application_name: 'app',
    requested_server_name: 'server_name',
    application_is_guessed: { key: 'application_is_guessed', isRequired: true },
    vlan_id: { key: 'vlan_id', isRequired: true },
    client_fingerprint: createRequiredTextField('client_fingerprint'),
    splt_direction: createRequiredTextField('splt_direction'),
    splt_ps: createRequiredTextField('splt_ps'),
    splt_piat_ms: createRequiredTextField('splt_piat_ms'),
  }),
  byteBasis: 'frame',
  postprocess(batch) {
    clearInapplicablePorts(batch);
    deriveApplicationColumns(batch);
    if (batch.texts.splt_ps && batch.texts.splt_direction) derivePacketSeries(batch);
  },
};

export const nfstreamProducer: TableProducer = {
  detectLayout: (keys) => (keys.has('src2dstpackets') && keys.has('bidirectionalpackets') ? LAYOUT : undefined),
};

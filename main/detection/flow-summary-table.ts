import { Dictionary, type FlowBatch, getText, type TextColumn } from '../shared/flows/batch.ts';
import type { FlowEndpoints, FlowSide } from './analyzer.ts';

const ADDRESS_COLUMNS = ['src_ip', 'dst_ip'];
const NUMBER_COLUMNS = ['src_port', 'dst_port', 'proto', 'duration', 'packets', 'src_bytes', 'bytes'];
export const SUMMARY_COLUMNS: readonly string[] = [...ADDRESS_COLUMNS, ...NUMBER_COLUMNS, 'start'];

interface Page {
  firstFlow: number;
  batch: FlowBatch;
  /** 1 where the destination is local and the source is not. */
  inbound: Uint8Array;
}

/** The endpoints, times and sizes of every flow seen, in 45 bytes per flow. */
export class FlowSummaryTable {
  readonly #pages: Page[] = [];
  readonly #isLocal: (address: string) => boolean;
  #length = 0;

  constructor(isLocal: (address: string) => boolean) {
    this.#isLocal = isLocal;
  }

  /** Returns the index of the batch's first flow. */
  add({ length, numbers, texts }: FlowBatch): number {
    const batch: FlowBatch = { length, numbers: { start: numbers.start?.slice() }, texts: {}, lists: {} };
    for (const name of NUMBER_COLUMNS) batch.numbers[name] = numbers[name] && new Float32Array(numbers[name]);
    for (const name of ADDRESS_COLUMNS) batch.texts[name] = texts[name];
    const firstFlow = this.#length;
    this.#pages.push({ firstFlow, batch, inbound: this.#markInboundRows(batch) });
    this.#length += length;
    return firstFlow;
  }

  #markInboundRows({ length, texts: { src_ip: sources, dst_ip: destinations } }: FlowBatch): Uint8Array {
    const rows = new Uint8Array(length);
    if (!sources || !destinations) return rows;
    const fromLocal = sources.values.map((address) => this.#isLocal(address));
    for (let row = 0; row < length; row++) {
      const destination = fromLocal[sources.codes[row]] ? null : getText(destinations, row);
      if (destination !== null && this.#isLocal(destination)) rows[row] = 1;
    }
    return rows;
  }

  #findPage(flow: number): Page {
    let low = 0;
    let high = this.#pages.length - 1;
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.#pages[middle].firstFlow <= flow) low = middle;
      else high = middle - 1;
    }
    return this.#pages[low];
  }

  getEndpoints(flow: number, host?: FlowSide): FlowEndpoints & { sentBytes: number } {
    const { firstFlow, batch, inbound } = this.#findPage(flow);
    const { numbers, texts } = batch;
    const row = flow - firstFlow;
    const isReversed = host ? host === 'dst' : inbound[row] === 1;
    const bytes = numbers.bytes?.[row] ?? NaN;
    const fromSource = numbers.src_bytes?.[row] ?? NaN;
    return {
      host: getText(isReversed ? texts.dst_ip : texts.src_ip, row),
      peer: getText(isReversed ? texts.src_ip : texts.dst_ip, row),
      hostPort: (isReversed ? numbers.dst_port : numbers.src_port)?.[row] ?? NaN,
      peerPort: (isReversed ? numbers.src_port : numbers.dst_port)?.[row] ?? NaN,
      proto: numbers.proto?.[row] ?? NaN,
      start: numbers.start?.[row] ?? NaN,
      duration: numbers.duration?.[row] ?? NaN,
      packets: numbers.packets?.[row] ?? NaN,
      bytes,
      sentBytes: isReversed ? bytes - fromSource : fromSource,
    };
  }

  /**
   * Yields each batch's `host`, `peer` and `peer_port`. `hostOverrides` holds the flows whose host an analyzer
   * specified.
   */
  *generateHostColumns(
    hostOverrides: ReadonlyMap<number, FlowSide>,
  ): Generator<{ firstFlow: number; hostColumns: FlowBatch }> {
    for (const { firstFlow, batch, inbound } of this.#pages) {
      const { length, numbers, texts } = batch;
      const addresses = new Dictionary();
      const [sources, destinations] = ADDRESS_COLUMNS.map((name) => reencodeColumn(texts[name], length, addresses));
      const host = new Int32Array(length);
      const peer = new Int32Array(length);
      const ports = new Float64Array(length);
      for (let row = 0; row < length; row++) {
        const override = hostOverrides.get(firstFlow + row);
        const isReversed = override ? override === 'dst' : inbound[row] === 1;
        host[row] = isReversed ? destinations[row] : sources[row];
        peer[row] = isReversed ? sources[row] : destinations[row];
        ports[row] = (isReversed ? numbers.src_port : numbers.dst_port)?.[row] ?? NaN;
      }
      const { values } = addresses;
      const columns = { host: { codes: host, values }, peer: { codes: peer, values } };
      yield { firstFlow, hostColumns: { length, numbers: { peer_port: ports }, texts: columns, lists: {} } };
    }
  }
}

function reencodeColumn(column: TextColumn | undefined, length: number, dictionary: Dictionary): Int32Array {
  if (!column) return new Int32Array(length).fill(-1);
  const codes = column.values.map((value) => dictionary.encode(value));
  return column.codes.map((code) => (code < 0 ? -1 : codes[code]));
}

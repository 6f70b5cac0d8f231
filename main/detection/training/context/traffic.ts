import { gatherValues } from '../../../ml/dataset.ts';
import { isMulticast } from '../../../shared/flows/addresses.ts';
import { Dictionary, type FlowBatch, getText } from '../../../shared/flows/batch.ts';

/** The batch column for each field of `Traffic`. */
const SOURCE_COLUMNS = {
  start: 'start',
  duration: 'duration',
  srcPort: 'src_port',
  dstPort: 'dst_port',
  proto: 'proto',
  srcBytes: 'src_bytes',
  dstBytes: 'dst_bytes',
  srcPackets: 'src_packets',
  dstPackets: 'dst_packets',
  srcLongest: 'fwd_len_max',
  dstLongest: 'bwd_len_max',
  lengthSpread: 'len_std',
  gapMean: 'iat_mean',
  gapSpread: 'iat_std',
  gapLongest: 'iat_max',
};

export const TRAFFIC_COLUMNS: string[] = ['src_ip', 'dst_ip', 'sensor', ...Object.values(SOURCE_COLUMNS)];

/**
 * The inputs of host context and pooling: no labels, and addresses only as opaque ids. Missing values are NaN.
 * `broadcast` is 1 for a broadcast or multicast. `gateway` is a bit mask: 1 if the source is a gateway, 2 if the
 * destination is.
 */
export type Traffic = Record<keyof typeof SOURCE_COLUMNS | 'src' | 'dst' | 'broadcast' | 'gateway', Float64Array>;

/** Without the netmask, an IPv4 address that ends in 255 is taken for a subnet's broadcast. */
function isBroadcast(address: string): boolean {
  return address.endsWith('.255') || isMulticast(address);
}

/** Batches that share `addresses` can be joined. */
export function extractTraffic(
  batch: FlowBatch,
  addresses = new Dictionary(),
  isGateway?: (address: string) => boolean,
): Traffic {
  const { length, numbers, texts } = batch;
  const absent = new Float64Array(length).fill(NaN);
  const mapAddresses = (key: string, getValue: (address: string) => number, fallback: number): Float64Array => {
    const values = texts[key]?.values.map(getValue);
    return values
      ? new Float64Array(texts[key]?.codes ?? []).map((code) => values[code] ?? fallback)
      : absent.slice().fill(fallback);
  };
  const encodeAddresses = (key: string): Float64Array =>
    texts.sensor
      ? absent.map((_, row) => {
          const address = getText(texts[key], row);
          return address === null ? NaN : addresses.encode(`${getText(texts.sensor, row)} ${address}`);
        })
      : mapAddresses(key, (address) => addresses.encode(address), NaN);
  const [fromGateway, toGateway] = ['src_ip', 'dst_ip'].map((key) =>
    mapAddresses(key, (address) => Number(isGateway?.(address) ?? 0), 0),
  );
  const measures = Object.entries(SOURCE_COLUMNS).map(([name, key]) => [
    name,
    numbers[key] ? new Float64Array(numbers[key]) : absent,
  ]);
  return {
    ...Object.fromEntries(measures),
    src: encodeAddresses('src_ip'),
    dst: encodeAddresses('dst_ip'),
    broadcast: mapAddresses('dst_ip', (address) => Number(isBroadcast(address)), 0),
    gateway: fromGateway.map((source, row) => source + 2 * toGateway[row]),
  };
}

export function mapTraffic(
  traffic: Traffic,
  transform: (column: Float64Array, name: keyof Traffic) => Float64Array,
): Traffic {
  const names = Object.keys(traffic) as (keyof Traffic)[];
  return Object.fromEntries(names.map((name) => [name, transform(traffic[name], name)])) as Traffic;
}

export function selectTrafficRows(traffic: Traffic, rows: ArrayLike<number>): Traffic {
  return mapTraffic(traffic, (column) => gatherValues(column, rows));
}

/** The name under which a model file lists each column of `Traffic`. */
const STORED_NAMES: Record<keyof Traffic, string> = {
  ...SOURCE_COLUMNS,
  src: 'src_ip',
  dst: 'dst_ip',
  broadcast: 'broadcast',
  gateway: 'gateway',
};

/** The stored names of the columns that hold any value. */
export function listAvailableColumns(traffic: Traffic): string[] {
  return Object.entries(traffic).flatMap(([name, column]) =>
    column.some((value) => !Number.isNaN(value)) ? [STORED_NAMES[name as keyof Traffic]] : [],
  );
}

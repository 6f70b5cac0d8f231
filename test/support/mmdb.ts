type Datum = string | number | Datum[] | { [key: string]: Datum };

function encodeDatum(datum: Datum): Buffer {
  const encodeControlBytes = (type: number, size: number) =>
    Buffer.from(size < 29 ? [(type << 5) | size] : [(type << 5) | 29, size - 29]);
  if (typeof datum === 'string') return Buffer.concat([encodeControlBytes(2, datum.length), Buffer.from(datum)]);
  if (typeof datum === 'number')
    return Buffer.concat([encodeControlBytes(6, 4), Buffer.from(datum.toString(16).padStart(8, '0'), 'hex')]);
  if (Array.isArray(datum)) return Buffer.concat([Buffer.of(datum.length, 4), ...datum.map(encodeDatum)]);
  return Buffer.concat([
    encodeControlBytes(7, Object.keys(datum).length),
    ...Object.entries(datum).flat().map(encodeDatum),
  ]);
}

/** Builds an IPv4 MaxMind database with one network: the /8 of `octet`. */
export function createMmdb(octet: number, record: Datum) {
  const nodeCount = 8;
  const tree = Buffer.alloc(nodeCount * 6 + 16);
  for (let node = 0; node < nodeCount; node++) {
    const bit = (octet >> (7 - node)) & 1;
    tree.writeUIntBE(node < nodeCount - 1 ? node + 1 : nodeCount + 16, node * 6 + bit * 3, 3);
    tree.writeUIntBE(nodeCount, node * 6 + (1 - bit) * 3, 3);
  }
  const metadata = {
    node_count: nodeCount,
    record_size: 24,
    ip_version: 4,
    database_type: 'Test',
    build_epoch: 1_714_564_800,
  };
  const format = { binary_format_major_version: 2, binary_format_minor_version: 0, languages: ['en'], description: {} };
  return Buffer.concat([
    tree,
    encodeDatum(record),
    Buffer.from('\xab\xcd\xefMaxMind.com', 'latin1'),
    encodeDatum({ ...metadata, ...format }),
  ]);
}

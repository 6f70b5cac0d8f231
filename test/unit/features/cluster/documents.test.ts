import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { toPlainFlow } from '../../../../main/ingest/flow-row-writer.ts';
import { createEcsBatch, ECS_FIELDS, joinEvents, parseEcsDocument } from '../../../../main/ingest/logs/ecs.ts';

const convertDocuments = (documents: object[]) => {
  const batch = createEcsBatch(joinEvents(documents.map(parseEcsDocument)));
  return Array.from({ length: batch.length }, (_, row) => toPlainFlow(batch, row));
};
const ENDPOINT_FIELDS = {
  source: { ip: '10.0.0.5', port: 50_000 },
  'destination.ip': '2001:DB8:0::1',
  'destination.port': '443',
};

test('a sensor’s events are joined to their connection in any order', () => {
  const zeek = { ...ENDPOINT_FIELDS, '@timestamp': '2025-03-10T01:00:00.000123+01:00', zeek: { uid: 'C1' } };
  const flows = convertDocuments([
    {
      ...zeek,
      event: { dataset: 'ssl' },
      tls: { version: '1.2', version_protocol: 'tls', client: { server_name: 'a.example' } },
    },
    {
      ...zeek,
      event: { dataset: 'conn', duration: 1.5e9 },
      network: { transport: ['tcp'], protocol: ['ssl'] },
      'source.bytes': 10,
      'destination.bytes': 5,
    },
  ]);
  expect(flows).toMatchObject([
    { start: 1_741_564_800_000_123, duration: 1.5e6, dst_ip: '2001:db8::1', dst_port: 443, proto: 6, bytes: 15 },
  ]);
  expect(flows).toMatchObject([{ app: 'tls', server_name: 'a.example', tls_version: 'TLS 1.2', byte_basis: 'ip' }]);
});

test('a NetFlow record starts at event.start, and a time without a zone is UTC', () => {
  const event = { start: '2025-03-10T00:00:00', end: 1_741_564_802_000 };
  const netflow = {
    ...ENDPOINT_FIELDS,
    '@timestamp': '2025-03-10T00:05:00Z',
    event,
    'source.packets': 3,
    network: { packets: 3, iana_number: '17' },
  };
  expect(convertDocuments([netflow, netflow])[1]).toMatchObject({
    start: 1_741_564_800e6,
    duration: 2e6,
    proto: 17,
    packets: 3,
    bytes: null,
  });
});

test('any value in any field is parsed or treated as missing', async () => {
  const property = fc.property(
    fc.dictionary(fc.constantFrom(...ECS_FIELDS), fc.jsonValue({ maxDepth: 2 })),
    (document) => {
      expect(convertDocuments([document])).toHaveLength(1);
    },
  );
  await fc.assert(property, { numRuns: 300 });
});

test('an event is not joined to a connection that has its id and other addresses', () => {
  const zeek = { ...ENDPOINT_FIELDS, '@timestamp': '2025-03-10T01:00:00Z', zeek: { uid: 'C1' } };
  const flows = convertDocuments([
    { ...zeek, event: { dataset: 'zeek.connection' } },
    { ...zeek, event: { dataset: 'zeek.ssl' }, source: { ip: '10.0.0.6', port: 50_000 } },
  ]);
  expect(flows).toMatchObject([{ src_ip: '10.0.0.5' }, { src_ip: '10.0.0.6' }]);
});

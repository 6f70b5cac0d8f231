import { createCipheriv } from 'node:crypto';
import { once } from 'node:events';
import { Duplex, PassThrough } from 'node:stream';
import tls from 'node:tls';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { ObservedRow } from '../../../main/ingest/capture/packet.ts';
import { createInspector } from '../../../main/ingest/inspect/flow-inspector.ts';
import { decodeHex, encodeU16 } from '../../support/traffic/packets.ts';
import {
  alternateSides,
  CHROME_CIPHERS,
  concatBytes,
  createAlpnExtension,
  createBrowserHello,
  createClientHello,
  createDnsQuery,
  createEncryptedRecord,
  createRandomBytes,
  createSniExtension,
  createTlsRecord,
  encodeU16List,
  type Extension,
  scanPackets,
  sendOverTcp,
  sendOverUdp,
  SERVER,
  wireGuard,
} from '../../support/traffic/payloads.ts';

/** Returns the columns for payloads that alternate direction, or that the client sends with `sequenceNumbers`. */
function inspectPayloads(
  proto: number,
  payloads: Uint8Array[],
  { sawHandshake = true, sequenceNumbers = [] as number[] } = {},
) {
  const inspection = createInspector({ proto, sourcePort: 50_000, destinationPort: 40_000, sawHandshake }, true);
  const sentBytes = [0, 0];
  payloads.every((payload, index) => {
    const side = sequenceNumbers.length > 0 ? 0 : index % 2;
    const sequence = sequenceNumbers[index] ?? sentBytes[side];
    sentBytes[side] += payload.length;
    const data = concatBytes('ffff', Buffer.from(payload));
    const { length } = payload;
    return inspection.inspectPacket({
      data,
      offset: 2,
      capturedLength: length,
      length,
      isFromSource: side === 0,
      sequence,
      time: 0,
    });
  });
  const columns: Record<string, unknown> = {};
  const setColumn = (column: string, value: unknown) => void (columns[column] = value);
  inspection.writeColumns({
    setText: setColumn,
    setNumber: setColumn,
    setList: setColumn,
    isColumnRequired: () => true,
    swapEndpoints() {},
  } satisfies ObservedRow);
  return columns;
}

/** The hello of the worked example in FoxIO's JA4 specification, with GREASE added. */
const JA4_EXAMPLE = createClientHello(
  [0x1a1a, ...CHROME_CIPHERS],
  [
    [0x2a2a],
    [0x1b],
    createSniExtension('Example.org'),
    [0x33],
    createAlpnExtension('h2', 'http/1.1'),
    ...[0x4469, 0x17, 0x2d].map((type): Extension => [type]),
    [0x0d, encodeU16List([0x0403, 0x0804, 0x0401, 0x0503, 0x0805, 0x0501, 0x0806, 0x0601])],
    ...[0x05, 0x23, 0x12].map((type): Extension => [type]),
    [0x2b, decodeHex('06 3a3a 0304 0303')],
    [0xff01],
    [0x0b, decodeHex('0100')],
    [0x0a, encodeU16List([0x4a4a, 29, 23])],
    [0x15, Buffer.alloc(1700)],
  ],
);
const JA4_HASHES = '13d1516h2_8daaf6152771_e5627efa2ab1';

describe('TLS', () => {
  test("gives the JA3 of Salesforce's worked example", () => {
    const ciphers = [47, 53, 5, 10, 49161, 49162, 49171, 49172, 50, 56, 19, 4];
    const hello = createClientHello(
      ciphers,
      [createSniExtension('a.example'), [10, encodeU16List([23, 24, 25])], [11, decodeHex('0100')]],
      '0301',
    );
    expect(inspectPayloads(6, [createTlsRecord(22, hello)])).toMatchObject({
      ja3: 'ada70206e40642a3e4461f35503241d5',
      alpn: '',
    });
  });

  test("gives the JA4 of FoxIO's worked example, for any record and segment boundaries", async () => {
    const offsetArbitrary = fc.integer({ min: 8, max: JA4_EXAMPLE.length - 8 });
    await fc.assert(
      fc.property(
        offsetArbitrary,
        offsetArbitrary,
        offsetArbitrary,
        fc.boolean(),
        (recordBoundary, a, b, isReordered) => {
          const stream = concatBytes(
            createTlsRecord(22, JA4_EXAMPLE.subarray(0, recordBoundary)),
            createTlsRecord(22, JA4_EXAMPLE.subarray(recordBoundary)),
          );
          const starts = [0, Math.min(a, b), Math.max(a, b) + 1];
          const order = isReordered ? [0, 2, 1] : [0, 1, 2];
          const segments = order.map((index) => stream.subarray(starts[index], starts[index + 1]));
          expect(inspectPayloads(6, segments, { sequenceNumbers: order.map((index) => starts[index]) })).toMatchObject({
            app: 'tls',
            server_name: 'example.org',
            alpn: 'h2,http/1.1',
            ja4: `t${JA4_HASHES}`,
          });
        },
      ),
    );
  });

  test('parses a ClientHello from OpenSSL', async () => {
    const wire = new PassThrough();
    const socket = Duplex.from({ readable: new PassThrough(), writable: wire });
    const client = tls.connect({ socket, servername: 'real.example', ALPNProtocols: ['h2'] }).on('error', () => {});
    const [hello] = await once(wire, 'data');
    client.destroy();
    expect(inspectPayloads(6, [hello])).toMatchObject({
      server_name: 'real.example',
      ja4: expect.stringMatching(/^t13d\d{4}h2_/),
    });
  });

  test('resynchronises on a stream that starts inside a TLS record', () => {
    const payloads = [
      concatBytes(createRandomBytes(300), createEncryptedRecord(531), createEncryptedRecord(40)),
      createEncryptedRecord(1045),
    ];
    expect(inspectPayloads(6, payloads, { sawHandshake: false })).toMatchObject({
      app: 'tls',
      tls_records: [531, 40, -1045],
    });
  });

  test('a truncated ClientHello gives its SNI but no fingerprint', async () => {
    const [flow] = await scanPackets(sendOverTcp([createTlsRecord(22, JA4_EXAMPLE)]), {}, 220);
    expect(flow.server_name).toBe('example.org');
    expect(flow.ja4).toBeUndefined();
  });
});

/** A client Initial under the keys that RFC 9001, appendix A.1, derives for this connection id. */
function createQuicInitial(packetNumber: number, frames: Buffer) {
  const header = concatBytes(
    'c0 00000001 08 8394c8f03e515708 00 00',
    encodeU16(0x4000 | 1217),
    Buffer.of(packetNumber),
  );
  const nonce = decodeHex('fa044b2f42a3fd3b46fb255c');
  nonce[11] ^= packetNumber;
  const cipher = createCipheriv('aes-128-gcm', decodeHex('1f369613dd76d5467730efcbe3b1a22d'), nonce).setAAD(header);
  const body = concatBytes(cipher.update(Buffer.concat([frames], 1200)), cipher.final(), cipher.getAuthTag());
  const mask = createCipheriv('aes-128-ecb', decodeHex('9f50449e04a0e810283a1e9933adedd2'), null).update(
    body.subarray(3, 19),
  );
  header[0] ^= mask[0] & 0x0f;
  header[header.length - 1] ^= mask[1];
  return concatBytes(header, body);
}

test('reassembles a QUIC ClientHello from several frames and packets', async () => {
  const createCryptoFrame = (startOffset: number, endOffset: number) =>
    concatBytes(
      '06',
      encodeU16(0x4000 | startOffset),
      encodeU16(0x4000 | (endOffset - startOffset)),
      JA4_EXAMPLE.subarray(startOffset, endOffset),
    );
  const packets = [
    createQuicInitial(1, concatBytes(createCryptoFrame(1000, JA4_EXAMPLE.length), '01 0000')),
    createQuicInitial(2, concatBytes(createCryptoFrame(60, 1000), '00 01', createCryptoFrame(0, 60))),
  ];
  expect(await scanPackets(sendOverUdp(packets, 443))).toMatchObject([
    { app: 'quic', server_name: 'example.org', ja4: `q${JA4_HASHES}` },
  ]);
});

test.each([
  ['http', 6, ['GET /a HTTP/1.1\r\nHost: Site.example:8080\r\n\r\n'], 'site.example'],
  ['ssh', 6, ['SSH-2.0-OpenSSH_9.2\r\n'], undefined],
  ['bittorrent', 6, ['\x13BitTorrent protocol'], undefined],
  ['bittorrent', 17, ['d1:ad2:id20:abcdefghij0123456789e1:q4:ping1:t2:aa1:y1:qe'], undefined],
  ['stun', 17, ['\x00\x01\x00\x00\x21\x12\xa4\x42abcdefghijkl'], undefined],
  ['dns', 17, [createDnsQuery('Mail.Example.org').toString('latin1')], 'mail.example.org'],
])('identifies %s on any port', (app, proto, payloads, name) => {
  const columns = inspectPayloads(
    proto,
    payloads.map((payload) => Buffer.from(payload, 'latin1')),
  );
  expect([columns.app, columns.server_name]).toEqual([app, name]);
});

test('randomness is near 1 for ciphertext of any length, and below 0.7 for text', () => {
  const text = Buffer.from('the quick brown fox jumps over the lazy dog, '.repeat(9));
  for (const length of [64, 200, 1400]) {
    const columns = inspectPayloads(6, [createRandomBytes(length), text]);
    expect(columns.src_randomness).toBeCloseTo(1, 1);
    expect(columns.dst_randomness).toBeLessThan(0.7);
  }
});

test('identifies a protocol in at most 1 in 1,000 flows of random bytes', () => {
  const flows = Array.from({ length: 4000 }, (_, index) => {
    const payloads = [...createRandomBytes(1 + (index % 16))].map((size) => createRandomBytes(20 + size));
    return inspectPayloads(index % 32 < 16 ? 6 : 17, payloads);
  });
  expect(flows.filter((columns) => columns.app).length).toBeLessThanOrEqual(4);
});

test('does not throw on corrupt payloads of any parsed protocol', async () => {
  const certificate = '0b 000040 00003d 00003a 3038 3036 020101 3000 300c 310a 3008 0603550403 0c0161 3000 3000';
  const intact = [
    createTlsRecord(22, JA4_EXAMPLE),
    createTlsRecord(22, concatBytes('02 000026 0303', createRandomBytes(32), '00 c02f 00', certificate)),
    concatBytes('16 fefd 0000 000000000000 0070 01 000064 0000 000000 000064 fefd', JA4_EXAMPLE.subarray(6, 104)),
    createQuicInitial(0, concatBytes('06 00 4100', JA4_EXAMPLE.subarray(0, 256))),
    createDnsQuery('a.example'),
    Buffer.from('CONNECT a.example:443 HTTP/1.1\r\n\r\n'),
    decodeHex('05 01 00'),
    concatBytes('000e 38', createRandomBytes(13)),
    wireGuard.initiation(),
  ];
  const corruptedPayloads = fc
    .tuple(fc.constantFrom(...intact), fc.array(fc.tuple(fc.nat(120), fc.nat(255)), { maxLength: 3 }), fc.nat(3000))
    .map(([payload, changes, length]) => {
      const copy = Buffer.from(payload.subarray(0, 1 + length));
      for (const [index, value] of changes) copy[index] = value;
      return copy;
    });
  await fc.assert(
    fc.property(
      fc.constantFrom(6, 17),
      fc.array(corruptedPayloads, { maxLength: 4 }),
      fc.boolean(),
      (proto, payloads, sawHandshake) => {
        const { server_name: name = '' } = inspectPayloads(proto, payloads, { sawHandshake });
        expect((name as string).length).toBeLessThanOrEqual(255);
      },
    ),
    { numRuns: 5000 },
  );
});

test('the sender of the ClientHello is the source if the SYN was not captured', async () => {
  const packets = sendOverTcp(alternateSides(createEncryptedRecord(90), createBrowserHello('a.example')), 40_000, {
    handshake: false,
  });
  expect(await scanPackets(packets)).toMatchObject([{ src_ip: SERVER, server_name: 'a.example' }]);
});

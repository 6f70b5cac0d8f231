import { type FlowBatch, getText, type ListColumn } from '../../shared/flows/batch.ts';
import { TCP } from '../../shared/flows/protocols.ts';
import type { Analyzer, Finding } from '../analyzer.ts';
import { createFindingFactory, getNumberOrNaN } from './analyzer-support.ts';
import { FIRST_PAYLOAD_COLUMNS, startsWithUnexplainedCiphertext } from './ciphertext.ts';
import { FULL_SEGMENT_BYTES, SIZE_MATCH_CONFIDENCE } from './flights.ts';
import { FlowSet } from './host-correlation.ts';

// After Xue et al., "Fingerprinting Obfuscated Proxy Traffic with Encapsulated TLS Handshakes", USENIX Security 2024.
const HELLO = { min: 280, max: 2600 };
/** A HelloRetryRequest, after which the client sends a second ClientHello. */
const RETRY_REQUEST = { min: 93, max: 170 };
/**
 * With a public certificate chain the server's flight is at least `typical`; with a self-signed certificate, at least
 * `min`.
 */
const SERVER_FLIGHT = { min: 700, typical: 2400, max: 12_000 };
/** ChangeCipherSpec and Finished are 64 or 80 bytes in TLS 1.3; with a key exchange, 93 or 126 in TLS 1.2. */
const FINISHED = [64, 80, 93, 126];
/** TLS 1.3 adds 17 bytes to a record. VMess adds 2 more, and WebSocket 6. */
const OUTER_OVERHEADS = [17, 19, 23, 25];

/** What Shadowsocks adds to a chunk, with an AEAD cipher and with a stream cipher. */
const CHUNK_OVERHEADS = [34, 0];

const createFinding = createFindingFactory('tls-in-tls', 'proxy');
const SHAPE = 'have the sizes and directions of a TLS handshake';
const IN_TLS = createFinding(
  'TLS proxy',
  SIZE_MATCH_CONFIDENCE,
  `Inside this TLS connection, the first records ${SHAPE}, as under Trojan or V2Ray.`,
);
const SAME_PROXY = createFindingFactory('tls-in-tls-server', 'proxy')(
  IN_TLS.service,
  0.6,
  "Several of the host's connections to this server and port show a TLS handshake inside their TLS.",
);
const MIN_MATCHING_FLOWS = 3;
const IN_CIPHERTEXT = createFinding(
  'Encrypted proxy',
  SIZE_MATCH_CONFIDENCE,
  `The payload is random from its first byte, and its first packets ${SHAPE}, as under Shadowsocks or VMess.`,
);
const IN_WEBSOCKET = createFinding('WebSocket proxy', 0.55, `The WebSocket's first messages ${SHAPE}, as under V2Ray.`);

/** The first size that the client sends after a hello and a server's flight, or 0 if the sizes from `start` are not those. */
function getSizeAfterHandshakeFlights(
  sizes: ListColumn,
  row: number,
  start: number,
  minServerFlight: number,
  mayRetry = true,
): number {
  const { offsets, values } = sizes;
  const end = offsets[row + 1];
  let at = start;
  let hello = 0;
  let flight = 0;
  for (; at < end && values[at] > 0; at++) hello += values[at];
  if (at - start > 3 || hello < HELLO.min || hello > HELLO.max) return 0;
  for (; at < end && values[at] < 0; at++) flight -= values[at];
  if (mayRetry && flight >= RETRY_REQUEST.min && flight <= RETRY_REQUEST.max)
    return getSizeAfterHandshakeFlights(sizes, row, at, minServerFlight, false);
  return at < end && flight >= minServerFlight && flight <= SERVER_FLIGHT.max ? values[at] : 0;
}

/** The index of the client's first size at or after `start`. */
function findNextClientIndex({ offsets, values }: ListColumn, row: number, start: number): number {
  let at = start;
  while (at < offsets[row + 1] && values[at] < 0) at++;
  return at;
}

function isFinishedSize(size: number, overheads: number[]): boolean {
  return overheads.some((overhead) => FINISHED.includes(size - overhead));
}

function matchTlsRecords(records: ListColumn, row: number): Finding | null {
  // The client's first record is the outer handshake's Finished.
  const finished = findNextClientIndex(records, row, records.offsets[row]);
  const size = getSizeAfterHandshakeFlights(
    records,
    row,
    findNextClientIndex(records, row, finished + 1),
    SERVER_FLIGHT.typical,
  );
  return isFinishedSize(size, OUTER_OVERHEADS) ? IN_TLS : null;
}

/** Telegram is random from its first byte too. It sends AES blocks after a 24-byte header and a length of 1 or 4 bytes. */
export function isMtProtoSize(size: number): boolean {
  return size < FULL_SEGMENT_BYTES && (size % 16 === 9 || size % 16 === 12);
}

function matchPackets(batch: FlowBatch, packets: ListColumn, row: number): Finding | null {
  const isWebSocket = getText(batch.texts.signs, row) === 'upgraded';
  if (!isWebSocket && !startsWithUnexplainedCiphertext(batch, row)) return null;
  const start = isWebSocket ? findNextClientIndex(packets, row, packets.offsets[row] + 1) : packets.offsets[row];
  if (
    !isWebSocket &&
    isFinishedSize(getSizeAfterHandshakeFlights(packets, row, start, SERVER_FLIGHT.min), CHUNK_OVERHEADS)
  )
    return IN_CIPHERTEXT;
  const size = getSizeAfterHandshakeFlights(packets, row, start, SERVER_FLIGHT.typical);
  if (isMtProtoSize(size) && isMtProtoSize(packets.values[packets.offsets[row]])) return null;
  // Padding and coalescing change the sizes here, and few other fully encrypted protocols have this flight pattern.
  return size >= FINISHED[0] + 16 && size <= 400 ? (isWebSocket ? IN_WEBSOCKET : IN_CIPHERTEXT) : null;
}

/** Detects proxies by the message sizes of the inner TLS handshake, with which most proxied connections begin. */
export const tlsInTlsAnalyzer: Analyzer = {
  requiredColumns: ['tls_records', 'tls_version', ...FIRST_PAYLOAD_COLUMNS],
  createSession(context) {
    const tls13Flows = new FlowSet();
    const matchedFlows: number[] = [];
    return {
      processBatch(batch, firstFlow) {
        const { tls_records: records, packet_sizes: packets } = batch.lists;
        if (!packets) return;
        const isTls13 = (row: number): boolean => getText(batch.texts.tls_version, row) === 'TLS 1.3';
        tls13Flows.add(firstFlow, batch.length, isTls13);
        for (let row = 0; row < batch.length; row++) {
          if (getNumberOrNaN(batch, 'proto', row) !== TCP) continue;
          const finding = records && isTls13(row) ? matchTlsRecords(records, row) : matchPackets(batch, packets, row);
          if (finding) context.report(firstFlow + row, finding);
          if (finding === IN_TLS) matchedFlows.push(firstFlow + row);
        }
      },
      finalize() {
        for (const [flow, others] of tls13Flows.joinOnEndpoints(context, matchedFlows)) {
          if (others.length >= MIN_MATCHING_FLOWS) context.report(flow, SAME_PROXY);
        }
      },
    };
  },
};

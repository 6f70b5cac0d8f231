import { RESET_LENGTHS } from '../../ingest/inspect/tunnels/openvpn.ts';
import { type FlowBatch, getList, getText } from '../../shared/flows/batch.ts';
import { TCP } from '../../shared/flows/protocols.ts';
import type { Finding } from '../analyzer.ts';
import { createFindingFactory, createStatelessAnalyzer, getNumberOrNaN, hasProtocolTag } from './analyzer-support.ts';
import { FIRST_PAYLOAD_COLUMNS, isCiphertext } from './ciphertext.ts';
import { getFlightBytes, skipOuterHandshake, splitIntoFlights } from './flights.ts';

const WRAPPED_OPENVPN = createFindingFactory('openvpn-sizes', 'vpn')(
  'OpenVPN',
  0.8,
  "The first messages have the exact sizes and directions of OpenVPN's key exchange, as when it is hidden in TLS or scrambled.",
);
const WHOLE_PACKETS = createFindingFactory('packets-inside', 'vpn')(
  'Unidentified VPN',
  0.6,
  'The encrypted messages have the sizes and directions of a TCP handshake, so they carry whole IP packets.',
);

/** The server's reset also acknowledges: a packet id and a session id more. */
const RESET_ACK_BYTES = 12;
/** Two bytes of length, and then what TLS 1.3, or TLS 1.2 with AES-GCM or ChaCha20, adds to a record. */
const FRAMING_OVERHEADS = { udp: [0], tcp: [2], tls: [2 + 17, 2 + 24, 2 + 16] };
const MIN_FLIGHT_BYTES = { hello: 150, certificates: 700 };

function matchesOpenVpnHandshake(sizes: Float32Array, overheads: number[]): boolean {
  if (!overheads.some((overhead) => RESET_LENGTHS.includes(sizes[0] - overhead))) return false;
  const flights = splitIntoFlights(sizes, 6);
  // TLS session tickets may come before the server's reset.
  const hasServerReset = sizes.subarray(1, 5).includes(-sizes[0] - RESET_ACK_BYTES);
  const [hello, certificates] = [2, 3].map(
    (flightIndex) => getFlightBytes(flights, flightIndex) + getFlightBytes(flights, flightIndex + 2),
  );
  return hasServerReset && hello >= sizes[0] + MIN_FLIGHT_BYTES.hello && certificates >= MIN_FLIGHT_BYTES.certificates;
}

/** A bare acknowledgement is 40 to 72 bytes of IP and TCP, to which a tunnel adds its own. */
const WRAPPED_ACK = { min: 56, max: 170 };
/** How much longer than an acknowledgement the options make a SYN, on Linux, Windows and Apple's systems. */
const SYN_OPTIONS = [8, 12, 20, 24];

/** SYN, SYN-ACK, ACK, a request, and its ACK, which is as long as the first. */
function containsTcpHandshake(sizes: Float32Array): boolean {
  for (let index = 0; index + 4 < sizes.length; index++) {
    const ack = sizes[index + 2];
    if (sizes[index + 4] !== -ack || ack < WRAPPED_ACK.min || ack > WRAPPED_ACK.max) continue;
    const syn = sizes[index] - ack;
    const synAck = -sizes[index + 1] - ack;
    const isSynAck = synAck > 0 && synAck <= syn && synAck % 4 === 0;
    if (SYN_OPTIONS.includes(syn) && isSynAck && sizes[index + 3] > sizes[index]) return true;
  }
  return false;
}

function matchTlsRecords(records: Float32Array): Finding | null {
  if (matchesOpenVpnHandshake(skipOuterHandshake(records), FRAMING_OVERHEADS.tls)) return WRAPPED_OPENVPN;
  return containsTcpHandshake(records) ? WHOLE_PACKETS : null;
}

function matchPackets(batch: FlowBatch, row: number, sizes: Float32Array): Finding | null {
  const app = getText(batch.texts.app, row);
  const overheads = getNumberOrNaN(batch, 'proto', row) === TCP ? FRAMING_OVERHEADS.tcp : FRAMING_OVERHEADS.udp;
  if (app === null && matchesOpenVpnHandshake(sizes, overheads)) return WRAPPED_OPENVPN;
  const isEncrypted =
    app === 'dtls' ? !hasProtocolTag(getText(batch.texts.signs, row), 'webrtc') : isCiphertext(batch, row);
  return isEncrypted && containsTcpHandshake(sizes) ? WHOLE_PACKETS : null;
}

const MIN_SIZE_COUNT = 5;

/**
 * A VPN sends one message for each inner packet, so inner packet sizes are visible under any cipher without padding.
 */
export const encapsulatedPacketAnalyzer = createStatelessAnalyzer(
  ['app', 'alpn', 'tls_records', ...FIRST_PAYLOAD_COLUMNS],
  (batch, report) => {
    const { tls_records: records, packet_sizes: packets } = batch.lists;
    for (let row = 0; packets && row < batch.length; row++) {
      if (packets.offsets[row + 1] - packets.offsets[row] < MIN_SIZE_COUNT || getText(batch.texts.alpn, row)) continue;
      const isTls = getText(batch.texts.app, row) === 'tls';
      const sizes = getList(isTls ? records : packets, row);
      const finding = sizes && (isTls ? matchTlsRecords(sizes) : matchPackets(batch, row, sizes));
      if (finding) report(row, finding);
    }
  },
);

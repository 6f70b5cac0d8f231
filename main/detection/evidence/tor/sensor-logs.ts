import { type FlowBatch, getText } from '../../../shared/flows/batch.ts';
import type { Analyzer, DetectionContext, Finding } from '../../analyzer.ts';
import { createFindingFactory, forEachTextMatch, getNumberOrNaN, isNameLookup } from '../analyzer-support.ts';
import { groupFlowsByHost } from '../host-correlation.ts';
import { offersAlpn } from './ja4.ts';
import { computeRandomNameScore, isRandomName, matchesTorName, MIN_RANDOM_NAME_SCORE } from './random-names.ts';

const createNameFinding = createFindingFactory('tor-name', 'tor');
const ODD_NAME = createNameFinding(
  'Tor',
  0.2,
  'The server name has the shape of those that Tor generates, which proves nothing alone.',
);
const BASE32_NAME = createNameFinding(
  'Tor',
  0.35,
  'The server name is a long run of random characters, like those that Tor generates.',
);
const RELAY_PORT = createFindingFactory('tor-port', 'tor')(
  'Tor',
  0.4,
  'The server listens on a port that Tor relays favour.',
);
const LINK_SHAPE = createFindingFactory('tor-shape', 'tor')(
  'Tor',
  0.3,
  "The connection has a Tor link's shape: a long life, and kilobytes each way.",
);
const createParameterFinding = createFindingFactory('tor-parameters', 'tor');
const NEWER_PARAMETERS = createParameterFinding(
  'Tor',
  0.15,
  'The handshake settled on TLS 1.3 with AES-256 and the key exchange of newer Tor relays, which some web servers share.',
);
const PARAMETERS = createParameterFinding(
  'Tor',
  0.25,
  'The handshake settled on TLS 1.3 with AES-256 over P-256: what Tor relays choose, and few web servers do.',
);
const FRESH_NAMES = createFindingFactory('tor-fresh-names', 'tor')(
  'Tor',
  0.3,
  'The host used several such names, each only once and with no DNS look-up, as Tor does.',
);

const RELAY_PORTS = [9000, 9001, 9002, 9003, 9004, 9100, 9101];
/** Relays have RSA certificates, and take the strongest suite that Tor offers. */
const RELAY_CIPHER = /^TLS_AES_256_GCM_SHA384$|^TLS_(?:EC)?DHE_RSA_WITH_/;
const TLS_13_CIPHER = 'TLS_AES_256_GCM_SHA384';
/** The link handshake alone exceeds these byte counts, and Tor keeps an idle link open for minutes. */
const MIN_LINK_SIZE = { sent: 2000, received: 3500, duration: 30e6 };
const MIN_UNUSUAL_NAME_SCORE = 1;
const MIN_NAME_COUNT = 3;
/** An older Zeek knows the post-quantum group only by its number. */
const POST_QUANTUM = /^(?:x25519mlkem768|unknown-4588)$/i;

interface Candidate {
  flow: number;
  serverName: string;
  /** Evidence other than the server name. */
  findings: Finding[];
}

/** Tor's key shares are P-256 and, over OpenSSL 3.5, X25519MLKEM768. So it reaches X25519 only by a second hello. */
function matchTlsParameters(batch: FlowBatch, row: number): Finding | 'foreign' | null {
  const curve = getText(batch.texts.tls_curve, row) ?? '';
  if (curve === 'x25519' && !/C.*C/.test(getText(batch.texts.tls_history, row) ?? '')) return 'foreign';
  if (getText(batch.texts.tls_cipher, row) !== TLS_13_CIPHER) return null;
  if (curve === 'secp256r1') return PARAMETERS;
  return curve === 'x25519' || POST_QUANTUM.test(curve) ? NEWER_PARAMETERS : null;
}

function collectSupportingFindings(batch: FlowBatch, row: number): Finding[] {
  const findings = RELAY_PORTS.includes(getNumberOrNaN(batch, 'dst_port', row)) ? [RELAY_PORT] : [];
  const parameterFinding = matchTlsParameters(batch, row);
  if (parameterFinding === 'foreign') return findings;
  if (parameterFinding) findings.push(parameterFinding);
  const hasLinkVolume =
    getNumberOrNaN(batch, 'src_bytes', row) >= MIN_LINK_SIZE.sent &&
    getNumberOrNaN(batch, 'dst_bytes', row) >= MIN_LINK_SIZE.received;
  if (hasLinkVolume && getNumberOrNaN(batch, 'duration', row) >= MIN_LINK_SIZE.duration) findings.push(LINK_SHAPE);
  return findings;
}

function getNameFinding(serverName: string): Finding {
  return computeRandomNameScore(serverName) >= MIN_RANDOM_NAME_SCORE &&
    /^www\.(?=.*\d.*[a-z].*\.)[\w-]{10,}\./.test(serverName)
    ? BASE32_NAME
    : ODD_NAME;
}

/** False if the logged handshake rules out Tor. Suricata logs no cipher, so there `serverName` must be clearly random. */
function isPossibleTorHandshake({ texts }: FlowBatch, row: number, serverName: string): boolean {
  if (isNameLookup(getText(texts.app, row)) || getText(texts.alpn, row) !== null) return false;
  // Tor offers no ALPN and never resumes a session.
  if (offersAlpn(getText(texts.ja4, row)) || getText(texts.tls_history, row)?.includes('resumed')) return false;
  const cipher = getText(texts.tls_cipher, row);
  return cipher === null ? getText(texts.app, row) === 'tls' && isRandomName(serverName) : RELAY_CIPHER.test(cipher);
}

/** Several random names add to a flow's score only if it has other evidence too. */
function reportSingleUseNames(candidates: Candidate[], context: DetectionContext): void {
  for (const { flow, findings } of candidates) for (const finding of findings) context.report(flow, finding);
  const likely = candidates.filter(({ findings }) => findings.includes(LINK_SHAPE) || findings.includes(PARAMETERS));
  const supportedFlows = new Set(likely.map(({ flow }) => flow));
  for (const flows of groupFlowsByHost(
    context,
    candidates.map(({ flow }) => flow),
  )) {
    if (flows.length < MIN_NAME_COUNT) continue;
    for (const flow of flows) if (supportedFlows.has(flow)) context.report(flow, FRESH_NAMES);
  }
}

/** Under TLS 1.3, a default sensor log has no certificate or ClientHello, so several weak indicators must agree. */
export const torLogAnalyzer: Analyzer = {
  requiredColumns: ['app', 'server_name', 'alpn', 'ja4', 'tls_cipher', 'tls_curve', 'tls_history', 'dst_bytes'],
  createSession(context) {
    const candidates: Candidate[] = [];
    // Tor never resolves or reuses a name. Two sensors may log one connection, so uses are distinguished by source
    // port.
    const firstPorts = new Map<string, number>();
    const registeredNames = new Set<string>();
    return {
      processBatch(batch, firstFlow) {
        const { app, alpn, server_name: names } = batch.texts;
        const matchRandomName = (text: string): string | false =>
          (matchesTorName(text) ? computeRandomNameScore(text) >= MIN_UNUSUAL_NAME_SCORE : isRandomName(text)) && text;
        forEachTextMatch(names, matchRandomName, (row, serverName) => {
          const port = getNumberOrNaN(batch, 'src_port', row);
          if (!firstPorts.has(serverName)) firstPorts.set(serverName, port);
          if (isNameLookup(getText(app, row)) || !Object.is(firstPorts.get(serverName), port))
            registeredNames.add(serverName);
          // If the ClientHello was parsed, the handshake analyzer decides, and the name is only a hint.
          if (getText(alpn, row) === '') context.report(firstFlow + row, ODD_NAME);
          if (!isPossibleTorHandshake(batch, row, serverName)) return;
          context.report(firstFlow + row, getNameFinding(serverName));
          candidates.push({ flow: firstFlow + row, serverName, findings: collectSupportingFindings(batch, row) });
        });
      },
      finalize: () =>
        reportSingleUseNames(
          candidates.filter(({ serverName }) => !registeredNames.has(serverName)),
          context,
        ),
    };
  },
};

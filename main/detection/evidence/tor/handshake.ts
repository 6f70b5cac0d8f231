import { getText } from '../../../shared/flows/batch.ts';
import {
  createFindingFactory,
  createStatelessAnalyzer,
  forEachTextMatch,
  hasProtocolTag,
} from '../analyzer-support.ts';
import { matchTorJa4 } from './ja4.ts';
import { isRandomName, matchesTorName } from './random-names.ts';

const createFinding = createFindingFactory('tor-handshake', 'tor');
const HELLO_AND_NAME = createFinding(
  'Tor',
  0.97,
  "The ClientHello is Tor's: a random SNI, no ALPN, and Firefox's cipher list sent by OpenSSL.",
);
const HELLO_ONLY = createFinding(
  'Tor',
  0.4,
  "The ClientHello has Tor's cipher list and extensions, but not its kind of SNI.",
);
const CERTIFICATE = createFindingFactory('tor-certificate', 'tor')(
  'Tor',
  0.95,
  "The server's certificate is a Tor relay's: one random www name, issued by another, and nothing else.",
);

const RELAY_SUBJECT = /^CN=www\.[a-z2-7]{8,20}\.net$/;
const RELAY_ISSUER = /^CN=www\.[a-z2-7]{8,20}\.(?:com|net)$/;

/** The JA3 hashes of Tor's hello in 2017 and over OpenSSL 3.0, for sensors that log no more of it. */
const TOR_JA3 = new Set(['e7d705a3286e19ea42f587b344ee6865', '5e6627dc19afa982e6b46b97808cb718']);

/**
 * Matches the plaintext parts of Tor's TLS handshake. A name alone never counts, since anyone can register a similar
 * one.
 */
export const torHandshakeAnalyzer = createStatelessAnalyzer(
  ['signs', 'server_name', 'ja3', 'ja4', 'cert_subject', 'cert_issuer'],
  ({ texts }, report) => {
    const reportHello = (row: number): void =>
      report(row, matchesTorName(getText(texts.server_name, row)) ? HELLO_AND_NAME : HELLO_ONLY);
    forEachTextMatch(texts.signs, (tags) => hasProtocolTag(tags, 'tor-hello'), reportHello);
    forEachTextMatch(texts.ja3, (ja3) => TOR_JA3.has(ja3), reportHello);
    forEachTextMatch(texts.ja4, matchTorJa4, (row, match) => {
      if (match === 'distinctive' || isRandomName(getText(texts.server_name, row))) reportHello(row);
    });
    forEachTextMatch(
      texts.cert_subject,
      (subject) => RELAY_SUBJECT.test(subject) && subject,
      (row, subject) => {
        const issuer = getText(texts.cert_issuer, row) ?? '';
        if (issuer !== subject && RELAY_ISSUER.test(issuer)) report(row, CERTIFICATE);
      },
    );
  },
);

import { getText } from '../../shared/flows/batch.ts';
import {
  createFindingFactory,
  createStatelessAnalyzer,
  forEachTextMatch,
  getNumberOrNaN,
  hasProtocolTag,
} from './analyzer-support.ts';

const createFinding = createFindingFactory('disguised-tls', 'vpn');
const SERVICE = 'Disguised TLS';
const FAKE_CIPHERS_FINDING = createFinding(
  SERVICE,
  0.85,
  'The TLS ClientHello is not genuine: most of the ciphers that it offers do not exist.',
);
const DOMAIN_FRONTING_FINDING = createFinding(
  SERVICE,
  0.7,
  "A browser's TLS ClientHello went to a CDN with no server name. Browsers always send one; domain fronting, as in Psiphon, does not.",
);
/** Below the flag threshold: a browser sends the same hello for any URL with an IP address and a port. */
const NO_SNI_FINDING = createFinding(
  SERVICE,
  0.3,
  "A browser's TLS ClientHello went with no server name to a high port of an outside address, as from a circumvention tool or a URL that names an IP address.",
);

/** The certificates that CDNs show when no name is asked for. */
const CDN_DEFAULT =
  /\bCN=(?:[^,]*\.cloudflaressl\.com|a248\.e\.akamai\.net|[^,]*\.fastly\.net|\*\.cloudfront\.net|\*\.azureedge\.net)/;
/** Above the ports of consoles and dashboards, which people do open by address. */
const HIGH_PORT = 20_000;
const MIN_BYTES = 10_000;

/** Detects circumvention tools that imitate a browser's ClientHello imperfectly. */
export const disguisedTlsAnalyzer = createStatelessAnalyzer(
  ['signs', 'server_name', 'cert_subject'],
  (batch, report, context) => {
    const { signs, server_name: names, cert_subject: subjects, dst_ip: peers } = batch.texts;
    forEachTextMatch(signs, (tags) => hasProtocolTag(tags, 'made-up-ciphers') && FAKE_CIPHERS_FINDING, report);
    forEachTextMatch(
      signs,
      (tags) => hasProtocolTag(tags, 'browser-hello') && !hasProtocolTag(tags, 'encrypted-name'),
      (row) => {
        if (getText(names, row) !== null || context.isLocal(getText(peers, row) ?? '::1')) return;
        if (CDN_DEFAULT.test(getText(subjects, row) ?? '')) report(row, DOMAIN_FRONTING_FINDING);
        else if (
          getNumberOrNaN(batch, 'dst_port', row) >= HIGH_PORT &&
          getNumberOrNaN(batch, 'bytes', row) >= MIN_BYTES
        )
          report(row, NO_SNI_FINDING);
      },
    );
  },
);

import { getText } from '../../shared/flows/batch.ts';
import type { Finding } from '../analyzer.ts';
import {
  createFindingFactory,
  createStatelessAnalyzer,
  forEachTextMatch,
  hasProtocolTag,
  isInbound,
  isNameLookup,
} from './analyzer-support.ts';
import { PROVIDERS, SHARED_DOMAINS } from './providers.ts';

interface NameFindings {
  onLookup: Finding;
  onConnection: Finding;
}

/** The reason kind for contact with a provider's web site or API. */
export const PROVIDER_HINT = 'provider';

const BY_DOMAIN = new Map(PROVIDERS.flatMap((provider) => provider.domains.map((domain) => [domain, provider])));
const ONION = /\.onion$|(?:^|\.)[a-z2-7]{16}(?:[a-z2-7]{40})?\.(?:onion\.\w+|tor2web\.\w+)$/;

function matchHiddenService(name: string): NameFindings | null {
  const isOnion = ONION.test(name);
  if (!isOnion && !name.endsWith('.i2p')) return null;
  const createFinding = isOnion ? createFindingFactory('onion-name', 'tor') : createFindingFactory('i2p-name', 'i2p');
  const [suffix, network] = isOnion ? ['.onion', 'Tor'] : ['.i2p', 'I2P'];
  return {
    onLookup: createFinding(
      `${suffix} look-up`,
      0.7,
      `The host asked DNS for ${name}, a name that exists only inside ${network}.`,
    ),
    onConnection: createFinding(network, 0.98, `The host asked for ${name}, a site inside ${network}.`),
  };
}

function matchProvider(name: string): NameFindings | null {
  const domain = name.slice(name.lastIndexOf('.', name.lastIndexOf('.') - 1) + 1);
  const provider = BY_DOMAIN.get(domain);
  if (!provider) return null;
  const { service, verdict, tunnel } = provider;
  const createHint = (text: string): Finding => createFindingFactory(PROVIDER_HINT, verdict)(service, 0.1, text);
  if (tunnel?.test(name)) {
    const text = `The server name ${name} is one of the tunnel servers of ${service}.`;
    return {
      onLookup: createHint(
        `The host looked up ${name}, a tunnel server of ${service}; the look-up itself is no tunnel.`,
      ),
      onConnection: createFindingFactory('tunnel-server', verdict)(service, 0.85, text),
    };
  }
  if (SHARED_DOMAINS.includes(domain)) return null;
  const site = createHint(`${name} is the web site or API of ${service}: a hint about the host, and no tunnel.`);
  return { onLookup: site, onConnection: site };
}

function matchServerName(name: string): NameFindings | null {
  return matchHiddenService(name) ?? matchProvider(name);
}

/** Matches the name in an SNI, HTTP request or DNS query. */
export const serverNameAnalyzer = createStatelessAnalyzer(['server_name', 'app', 'signs'], (batch, report, context) => {
  const { texts } = batch;
  forEachTextMatch(texts.server_name, matchServerName, (row, { onLookup, onConnection }) => {
    const isQuery = isNameLookup(getText(texts.app, row));
    // An external client chooses the name, so it counts against a local server only if that server proxied the request.
    const isProxied = hasProtocolTag(getText(texts.signs, row), 'accepted') && getText(texts.app, row) !== 'http';
    const isExternalRequest = isInbound(batch, row, context) && !isProxied;
    const finding = isQuery ? onLookup : onConnection;
    if (isExternalRequest && (isQuery || finding.reason.kind !== 'tunnel-server')) {
      const text = `An outside address asked the host for ${getText(texts.server_name, row)}.`;
      report(row, createFindingFactory(finding.reason.kind, finding.verdict)(finding.service, 0.1, text));
    } else report(row, finding);
  });
});

import type { Finding } from '../analyzer.ts';
import { createFindingFactory, createStatelessAnalyzer, forEachTextMatch } from './analyzer-support.ts';
import { PROVIDERS } from './providers.ts';

const createFinding = createFindingFactory('vpn-certificate', 'vpn');

/** The subjects of VPN gateways' factory-default certificates. */
const DEFAULT_SUBJECTS: [subject: RegExp, service: string][] = [
  [/\bOU=FortiGate\b|^(?=.*\bO=Fortinet).*\bCN=(?:FortiGate|F[GW]\w{14})\b/, 'FortiClient'],
  [/\bCN=ASA Temporary Self Signed Certificate/, 'AnyConnect'],
  [/\bCN=[^,]*GlobalProtect/i, 'GlobalProtect'],
  [/\bCN=[^,]*\.(?:softether|opengw)\.net\b/, 'SoftEther'],
  [/\bOU=(?:SSL-?VPN)\b/i, 'SSL VPN'],
];

function matchSubject(subject: string): Finding | undefined {
  const service = DEFAULT_SUBJECTS.find(([pattern]) => pattern.test(subject))?.[1];
  return service ? createFinding(service, 0.7, `The server's certificate is that of a ${service} gateway.`) : undefined;
}

function normalizeOwnerName(name: string): string {
  return name.toLowerCase().replaceAll(' ', '');
}

const ISSUING_PROVIDERS = PROVIDERS.filter(({ verdict, service }) => verdict === 'vpn' && service.length >= 7);

/** A provider buys its web site's certificate from a public authority, and signs those of its tunnel servers itself. */
function matchIssuer(issuer: string): Finding | undefined {
  const owners = [...issuer.matchAll(/\b(?:O|CN)=([^,]+)/g)].map(([, owner]) => normalizeOwnerName(owner));
  const provider = ISSUING_PROVIDERS.find(({ service }) =>
    owners.some((owner) => owner.startsWith(normalizeOwnerName(service))),
  );
  const text = `The server's certificate was signed by ${provider?.service} itself, as those of its tunnel servers are.`;
  return provider && createFinding(provider.service, 0.85, text);
}

export const certificateAnalyzer = createStatelessAnalyzer(['cert_subject', 'cert_issuer'], ({ texts }, report) => {
  forEachTextMatch(texts.cert_subject, matchSubject, report);
  forEachTextMatch(texts.cert_issuer, matchIssuer, report);
});

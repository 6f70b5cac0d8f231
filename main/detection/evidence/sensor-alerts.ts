import { UDP } from '../../shared/flows/protocols.ts';
import type { Verdict } from '../../shared/flows/verdicts.ts';
import type { Finding } from '../analyzer.ts';
import {
  createFindingFactory,
  createStatelessAnalyzer,
  forEachTextMatch,
  getNumberOrNaN,
  isInbound,
} from './analyzer-support.ts';

/** These rules fire on any traffic with a listed address, whoever opened it. */
const LISTED_ADDRESS = /Known Tor (?:Exit|Relay)/i;

/** Patterns for the messages of Emerging Threats and Snort rules, the most specific first. */
const RULES: [signature: RegExp, verdict: Verdict, service: string, strength: number][] = [
  [LISTED_ADDRESS, 'tor', 'Tor', 0.6],
  [/\.onion\b/i, 'tor', '.onion look-up', 0.7],
  [/\.i2p\b/i, 'i2p', '.i2p look-up', 0.7],
  [
    /(?:\bTor\b|VPN|\bI2P\b).*\b(?:DNS|Domain|Lookup)\b|\b(?:DNS|Domain|Lookup)\b.*(?:\bTor\b|VPN|\bI2P\b)/i,
    'vpn',
    'VPN',
    0.1,
  ],
  [
    /^(?:ET|ETPRO|GPL) (?:MALWARE|TROJAN|CNC|EXPLOIT|EXPLOIT_KIT|ATTACK_RESPONSE|SHELLCODE|WORM)\b|^MALWARE-/,
    'attack',
    'Sensor alert',
    0.7,
  ],
  [/\bTor\b/i, 'tor', 'Tor', 0.7],
  [/\bI2P\b/i, 'i2p', 'I2P', 0.7],
  [/OpenVPN/i, 'vpn', 'OpenVPN', 0.7],
  [/WireGuard/i, 'vpn', 'WireGuard', 0.7],
  [/\b(?:POLICY|INFO)\b.*(?:VPN|Psiphon|Ultrasurf)/i, 'vpn', 'VPN', 0.55],
  [/\b(?:POLICY|INFO)\b.*(?:SOCKS|Proxy (?:Connection|CONNECT))/i, 'proxy', 'Proxy', 0.55],
];

function matchSignature(signature: string): Finding | null {
  const rule = RULES.find(([pattern]) => pattern.test(signature));
  if (!rule) return null;
  const [, verdict, service, confidence] = rule;
  return createFindingFactory('sensor-alert', verdict)(service, confidence, `The sensor raised "${signature}".`);
}

function matchSignatures(signatures: string): Finding[] | null {
  const findings = signatures.split('; ').flatMap((signature) => matchSignature(signature) ?? []);
  return findings.length > 0 ? findings : null;
}

export const sensorAlertAnalyzer = createStatelessAnalyzer(['sensor_alert'], (batch, report, context) => {
  forEachTextMatch(batch.texts.sensor_alert, matchSignatures, (row, findings) => {
    // A server that an exit connects to is not using Tor, and nor is a client of a relay's time service.
    const isPassive = isInbound(batch, row, context) || getNumberOrNaN(batch, 'proto', row) === UDP;
    for (const finding of findings) {
      const { reason } = finding;
      report(
        row,
        isPassive && LISTED_ADDRESS.test(reason.text)
          ? { ...finding, reason: { ...reason, confidence: 0.02 } }
          : finding,
      );
    }
  });
});

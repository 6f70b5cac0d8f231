import type { Verdict } from './verdicts.ts';

export const TECHNIQUE_ID = /^T\d{4}(?:\.\d{3})?$/;

/** The MITRE ATT&CK Enterprise techniques that network evidence can support. Users may enter other ids. */
export const TECHNIQUES: Partial<Record<string, string>> = {
  T1001: 'Data Obfuscation',
  'T1001.003': 'Protocol or Service Impersonation',
  T1021: 'Remote Services',
  T1041: 'Exfiltration Over C2 Channel',
  T1046: 'Network Service Discovery',
  T1048: 'Exfiltration Over Alternative Protocol',
  T1071: 'Application Layer Protocol',
  'T1071.001': 'Web Protocols',
  'T1071.004': 'DNS',
  T1090: 'Proxy',
  'T1090.001': 'Internal Proxy',
  'T1090.002': 'External Proxy',
  'T1090.003': 'Multi-hop Proxy',
  'T1090.004': 'Domain Fronting',
  T1095: 'Non-Application Layer Protocol',
  T1105: 'Ingress Tool Transfer',
  T1110: 'Brute Force',
  T1133: 'External Remote Services',
  T1190: 'Exploit Public-Facing Application',
  T1498: 'Network Denial of Service',
  T1499: 'Endpoint Denial of Service',
  T1567: 'Exfiltration Over Web Service',
  T1571: 'Non-Standard Port',
  T1572: 'Protocol Tunneling',
  T1573: 'Encrypted Channel',
  'T1573.001': 'Symmetric Cryptography',
  'T1573.002': 'Asymmetric Cryptography',
  T1595: 'Active Scanning',
};

const SUGGESTIONS: [verdict: Verdict, service: RegExp, techniques: string[]][] = [
  ['tor', /^/, ['T1090.003', 'T1573.002']],
  ['tor', /obfs4/i, ['T1001']],
  ['tor', /meek/i, ['T1090.004']],
  ['i2p', /^/, ['T1090.003', 'T1573']],
  ['vpn', /^/, ['T1572', 'T1573']],
  ['proxy', /^/, ['T1090.002']],
  ['proxy', /TLS|trojan/i, ['T1572', 'T1001.003']],
  ['attack', /\bd?dos\b/i, ['T1498', 'T1499']],
  ['attack', /scan|recon/i, ['T1046', 'T1595']],
  ['attack', /brute|patator/i, ['T1110']],
  ['attack', /exploit|inject|heartbleed/i, ['T1190']],
  ['attack', /\bbot|backdoor/i, ['T1071']],
];

/** Returns the ATT&CK technique ids that would apply if the traffic were hostile. */
export function suggestTechniques(findings: { verdict: Verdict; service: string | null }[]): string[] {
  const matches = SUGGESTIONS.filter(([ruleVerdict, servicePattern]) =>
    findings.some(({ verdict, service }) => verdict === ruleVerdict && servicePattern.test(service ?? '')),
  );
  return [...new Set(matches.flatMap(([, , techniques]) => techniques))];
}

export function getTechniqueTitle(id: string): string {
  const parent = id.includes('.') ? TECHNIQUES[id.split('.')[0]] : undefined;
  return [parent, TECHNIQUES[id]].filter(Boolean).join(': ');
}

export function getTechniqueUrl(id: string): string {
  return `https://attack.mitre.org/techniques/${id.replace('.', '/')}/`;
}

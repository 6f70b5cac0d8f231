import type { PseudonymKey } from '../../../shared/api/reports.ts';
import { PSEUDONYM, type Pseudonyms } from './pseudonyms.ts';

/** Protocol names and abbreviations that notes often hold. */
const TECHNICAL_TERM =
  /^(?:Tor|WireGuard|OpenVPN|IPsec|Nightjar|I2P|SOCKS\d?|HTTPS?|TLS|VPN|DNS|TCP|UDP|SSH|MAC|IP|HR|IT)$/;

/** The entries of the key whose pseudonyms occur in `reportJson`. */
export function listUsedPseudonyms({ key }: Pseudonyms, reportJson: string): PseudonymKey {
  const used = new Set(reportJson.match(PSEUDONYM));
  return key.filter(({ pseudonym }) => used.has(pseudonym)).map(({ pseudonym, text }) => [pseudonym, text]);
}

/** The possible names that occur in `reportJson`, which lacks the sections that are switched off. */
export function listRemainingNames({ possibleNames }: Pseudonyms, reportJson: string): string[] {
  return [...possibleNames].filter((word) => !TECHNICAL_TERM.test(word) && reportJson.includes(word)).sort();
}

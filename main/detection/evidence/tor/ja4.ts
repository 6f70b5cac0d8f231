// JA4 fingerprints, as FoxIO's JA4.md specifies: `t13d181100_<cipher hash>_<extension hash>`.
import { computeSha256 } from '../../../platform/sha256.ts';

const JA4_OVER_TCP = /^t\w{2}[di]\d{2}(?<extensionCount>\d{2})(?<alpn>\w{2})_(?<cipherHash>[0-9a-f]{12})_/;
const NO_ALPN = '00';
/** OpenSSL sends at most this many extensions for Tor. Mozilla's NSS, which has the same ciphers, sends more. */
const MAX_EXTENSION_COUNT = 12;

const ECDHE_CIPHERS = ['c02b', 'c02f', 'cca9', 'cca8', 'c02c', 'c030', 'c00a', 'c009', 'c013', 'c014'];
const TLS_13_CIPHERS = ['1301', '1302', '1303'];
const RENEGOTIATION_SCSV = '00ff';
/** Tor copies Firefox's list, in which RSA with AES-GCM replaced DHE. */
const FALLBACK_CIPHER_LISTS = [
  ['0033', '0039', '002f', '0035'],
  ['009c', '009d', '002f', '0035'],
];

/** The JA4 hashes of Tor's cipher lists, each with the `addedCiphers` of one OpenSSL version. */
function computeCipherHashes(addedCiphers: string[]): string[] {
  return FALLBACK_CIPHER_LISTS.map((fallbackCiphers) =>
    computeSha256([...ECDHE_CIPHERS, ...fallbackCiphers, ...addedCiphers].sort().join()).slice(0, 12),
  );
}

/** The 36 cipher suites that Tor offered over TLS 1.0. */
const TLS_10_CIPHER_HASH = '77f462745360';
const DISTINCTIVE_HASHES = new Set([
  TLS_10_CIPHER_HASH,
  ...computeCipherHashes([RENEGOTIATION_SCSV]),
  ...computeCipherHashes([...TLS_13_CIPHERS, RENEGOTIATION_SCSV]),
]);
/** Newer OpenSSL omits the SCSV. JA4 sorts the cipher suites, so the hash is then also Android's. */
const SHARED_HASHES = new Set(computeCipherHashes(TLS_13_CIPHERS));

/**
 * Null unless `ja4` has C Tor's cipher suites and no ALPN; `shared` if other clients have them too. The extension hash
 * varies with the OpenSSL version, so it is ignored.
 */
export function matchTorJa4(ja4: string): 'distinctive' | 'shared' | null {
  const fields = JA4_OVER_TCP.exec(ja4)?.groups;
  if (fields?.alpn !== NO_ALPN || Number(fields.extensionCount) > MAX_EXTENSION_COUNT) return null;
  if (DISTINCTIVE_HASHES.has(fields.cipherHash)) return 'distinctive';
  return SHARED_HASHES.has(fields.cipherHash) ? 'shared' : null;
}

/** True if `ja4` shows that the client offered ALPN. */
export function offersAlpn(ja4: string | null): boolean {
  return (JA4_OVER_TCP.exec(ja4 ?? '')?.groups?.alpn ?? NO_ALPN) !== NO_ALPN;
}

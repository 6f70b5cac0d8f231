import { createHash } from 'node:crypto';
import { computeSha256 } from '../../../platform/sha256.ts';
import { memoize } from '../../../shared/memoize.ts';

/** Separates the lists in an encoded ClientHello. It is a GREASE value, which the lists never contain. */
export const LIST_SEPARATOR = 0x0a0a;
const FINGERPRINT_CACHE_SIZE = 4096;

const SERVER_NAME = 0;
const STATUS_REQUEST = 5;
const ALPN = 16;
const ENCRYPT_THEN_MAC = 22;
const ENCRYPTED_SNI_EXTENSIONS = [0xffce, 0xfe0d];
const RENEGOTIATION_SCSV = 0x00ff;
const JA4_VERSIONS: Partial<Record<number, string>> = {
  0x0304: '13',
  0x0303: '12',
  0x0302: '11',
  0x0301: '10',
  0x0300: 's3',
  0xfeff: 'd1',
  0xfefd: 'd2',
  0xfefc: 'd3',
};

/** Cipher suite sequences that only Firefox offers: the first since 2013, the others before. */
const FIREFOX_CIPHER_SEQUENCES = [
  'c00a,c009,c013,c014',
  'c00a,c014,0088,0087,0039,0038',
  'c00a,c014,0039,0038,c00f,c005',
];
/** The default suites of Pion, the WebRTC library in Snowflake. */
const PION_CIPHER_PATTERN = /^(c0ac,c0ae,)?c02b,c02f,c00a,c014(,c02c,c030)?$/;

function formatHexValues(values: number[]): string[] {
  return values.map((value) => value.toString(16).padStart(4, '0'));
}

function computeTruncatedHash(text: string): string {
  return text ? computeSha256(text).slice(0, 12) : '000000000000';
}

function formatTwoDigits(count: number): string {
  return String(Math.min(count, 99)).padStart(2, '0');
}

/** IANA assigns cipher suites only under these first bytes; the last two are private use. */
function isAssignedCipher(cipher: number): boolean {
  return [0x00, 0x13, 0x56, 0xc0, 0xc1, 0xcc, 0xd0, 0xe0, 0xfe, 0xff].includes(cipher >> 8);
}

/** Identifies a TLS client implementation, independently of the server. JA3 and JA4 are computed lazily. */
export class Fingerprint {
  readonly protocolTags: string;
  readonly #lists: number[][];
  #ja3?: string;
  #ja4?: [prefix: string, suffix: string];

  /**
   * `encodedFields` holds version, ciphers, extensions, groups, point formats, signature schemes, supported versions.
   */
  constructor(encodedFields: string) {
    const lists = encodedFields.split(String.fromCharCode(LIST_SEPARATOR));
    this.#lists = lists.map((list) => Array.from({ length: list.length }, (_, index) => list.charCodeAt(index)));
    const [, ciphers, extensions] = this.#lists;
    const cipherList = formatHexValues(ciphers).join();
    const hasFirefoxCiphers = FIREFOX_CIPHER_SEQUENCES.some((sequence) => cipherList.includes(sequence));
    const isOpenSsl = ciphers.at(-1) === RENEGOTIATION_SCSV || extensions.includes(ENCRYPT_THEN_MAC);
    const tagMatches = {
      'tor-hello': hasFirefoxCiphers && isOpenSsl && !extensions.includes(ALPN) && !extensions.includes(STATUS_REQUEST),
      'browser-hello':
        extensions.includes(ALPN) && !isOpenSsl && (hasFirefoxCiphers || cipherList.startsWith('1301,1302,1303,c02')),
      'pion-hello': PION_CIPHER_PATTERN.test(cipherList),
      'made-up-ciphers': ciphers.length >= 4 && ciphers.filter(isAssignedCipher).length < ciphers.length / 2,
      'encrypted-name': ENCRYPTED_SNI_EXTENSIONS.some((extension) => extensions.includes(extension)),
    };
    this.protocolTags = Object.entries(tagMatches)
      .flatMap(([tag, isMatch]) => (isMatch ? tag : []))
      .join();
  }

  getJa3(): string {
    const formatFields = (): string[] => this.#lists.slice(0, 5).map((list) => list.join('-'));
    return (this.#ja3 ??= createHash('md5').update(formatFields().join()).digest('hex'));
  }

  /** As FoxIO's JA4.md specifies. `transport` is t for TCP, q for QUIC and d for DTLS. */
  getJa4(transport: string, firstAlpn: string): string {
    const [prefix, suffix] = (this.#ja4 ??= this.#computeJa4Parts());
    let alpnCode = firstAlpn ? firstAlpn[0] + firstAlpn.at(-1) : '00';
    if (!/^[0-9A-Za-z]{2}$/.test(alpnCode))
      alpnCode = Buffer.from(alpnCode, 'latin1')
        .toString('hex')
        .replace(/\B..\B/, '');
    return transport + prefix + alpnCode + suffix;
  }

  #computeJa4Parts(): [string, string] {
    const [[legacyVersion], ciphers, extensions, , , schemes, versions] = this.#lists;
    // Newer DTLS versions have lower numbers.
    const highestVersion =
      versions.length === 0 ? legacyVersion : (legacyVersion > 0xfe00 ? Math.min : Math.max)(...versions);
    const sniCode = extensions.includes(SERVER_NAME) ? 'd' : 'i';
    const hashedExtensions = formatHexValues(
      extensions.filter((extension) => extension !== SERVER_NAME && extension !== ALPN),
    ).sort();
    const extensionText =
      schemes.length > 0 ? `${hashedExtensions.join()}_${formatHexValues(schemes).join()}` : hashedExtensions.join();
    return [
      (JA4_VERSIONS[highestVersion] ?? '00') +
        sniCode +
        formatTwoDigits(ciphers.length) +
        formatTwoDigits(extensions.length),
      `_${computeTruncatedHash(formatHexValues(ciphers).sort().join())}_${computeTruncatedHash(extensionText)}`,
    ];
  }
}

export const getFingerprint: (encodedFields: string) => Fingerprint = memoize(
  (encodedFields) => new Fingerprint(encodedFields),
  FINGERPRINT_CACHE_SIZE,
);

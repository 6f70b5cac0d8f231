/** Tor generates a name for each connection: 4 to 25 characters of base32 (crypto_random_hostname in its source). */
const TOR_NAME = /^www\.([a-z2-7]{4,25})\.com$/;
/** Arti's `random_hostname` (tor-basic-utils) generates 16 to 32 characters, including the prefix and the suffix. */
const ARTI_NAME = /^www\.[a-z0-9-]{8,24}\.(?:com|net|org)$/;

/** How often each letter from a to z occurs in English, per thousand. */
const LETTER_FREQUENCIES = [
  82, 15, 28, 43, 127, 22, 20, 61, 70, 3, 8, 40, 24, 67, 75, 19, 2, 60, 63, 91, 28, 10, 24, 3, 20, 2,
];
const DIGIT_FREQUENCY = 2;

export function matchesTorName(name: string | null): boolean {
  return name !== null && TOR_NAME.test(name);
}

/** True if either C Tor or Arti could have generated `name`. Many registered names match too. */
export function matchesTorOrArtiName(name: string): boolean {
  return TOR_NAME.test(name) || ARTI_NAME.test(name);
}

/** The score from which a name is far more likely to be generated than registered. */
export const MIN_RANDOM_NAME_SCORE = 5;

/** True if `name` has Tor's or Arti's format and is clearly random. */
export function isRandomName(name: string | null): boolean {
  if (name === null || !matchesTorOrArtiName(name)) return false;
  // Hyphens and runs of digits are common in registered names.
  return computeRandomNameScore(name.replaceAll('-', '').replace(/\d+/g, '0')) >= MIN_RANDOM_NAME_SCORE;
}

/** The log-likelihood ratio of uniform base32 against English letter frequencies. */
export function computeRandomNameScore(name: string): number {
  let sum = 0;
  for (const character of name.slice('www.'.length, -'.com'.length)) {
    sum += Math.log(1000 / 32 / (LETTER_FREQUENCIES[character.charCodeAt(0) - 0x61] ?? DIGIT_FREQUENCY));
  }
  return sum;
}

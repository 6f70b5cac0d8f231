import { memoize } from '../../../shared/memoize.ts';
import { readU16 } from '../../capture/bytes.ts';

// RFC 5280, section 4.1. Node's X509Certificate needs the whole certificate, and takes a hundred times as long.
const EXPLICIT_VERSION = 0xa0;
const SEQUENCE = 0x30;
const NAME_CACHE_SIZE = 4096;
/** Keyed by the attribute's object identifier, in hex. */
const ATTRIBUTE_NAMES: Partial<Record<string, string>> = {
  '550403': 'CN',
  '550406': 'C',
  '550407': 'L',
  '550408': 'ST',
  '55040a': 'O',
  '55040b': 'OU',
  '2a864886f70d010901': 'emailAddress',
};

export interface Certificate {
  subject: string;
  issuer: string;
}

/** Returns the offset of the content of the DER element at `offset`. */
function getContentOffset(data: Buffer, offset: number): number {
  return offset + 2 + (data[offset + 1] > 0x80 ? data[offset + 1] - 0x80 : 0);
}

/** Returns the end offset of the DER element at `offset`. NaN if it is 64 kB or longer, or lies outside `data`. */
function getElementEnd(data: Buffer, offset: number): number {
  const lengthByte = data[offset + 1];
  return (
    getContentOffset(data, offset) +
    (lengthByte < 0x80
      ? lengthByte
      : lengthByte === 0x81
        ? data[offset + 2]
        : lengthByte === 0x82
          ? readU16(data, offset + 2)
          : NaN)
  );
}

/** Formats a DER distinguished name with the most specific attribute first, as RFC 4514 and Zeek do. */
const formatDistinguishedName = memoize((encoded: string): string => {
  const data = Buffer.from(encoded, 'latin1');
  const parts: string[] = [];
  for (
    let rdnOffset = getContentOffset(data, 0);
    getElementEnd(data, rdnOffset) <= data.length;
    rdnOffset = getElementEnd(data, rdnOffset)
  ) {
    const typeOffset = getContentOffset(data, getContentOffset(data, rdnOffset));
    const valueOffset = getElementEnd(data, typeOffset);
    if (!(getElementEnd(data, valueOffset) <= data.length)) break;
    const key = ATTRIBUTE_NAMES[data.toString('hex', getContentOffset(data, typeOffset), valueOffset)];
    const text = data.toString('utf8', getContentOffset(data, valueOffset), getElementEnd(data, valueOffset));
    if (key) parts.unshift(`${key}=${text.replaceAll(',', '\\,')}`);
  }
  return parts.join();
}, NAME_CACHE_SIZE);

/** Reads the subject and issuer of the certificate at `start`. Returns null if they extend past `end`. */
export function readCertificate(data: Buffer, start: number, end: number): Certificate | null {
  let serialOffset = getContentOffset(data, getContentOffset(data, start));
  if (data[serialOffset] === EXPLICIT_VERSION) serialOffset = getElementEnd(data, serialOffset);
  const issuerOffset = getElementEnd(data, getElementEnd(data, serialOffset));
  const subjectOffset = getElementEnd(data, getElementEnd(data, issuerOffset));
  if (
    !(getElementEnd(data, subjectOffset) <= end) ||
    data[issuerOffset] !== SEQUENCE ||
    data[subjectOffset] !== SEQUENCE
  )
    return null;
  const readName = (offset: number): string =>
    formatDistinguishedName(data.toString('latin1', offset, getElementEnd(data, offset)));
  return { subject: readName(subjectOffset), issuer: readName(issuerOffset) };
}

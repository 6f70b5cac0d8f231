import { createCipheriv, createHmac } from 'node:crypto';

// RFC 9001, section 5, and RFC 9369 for version 2. An Initial packet's keys are derived from its connection id.
interface VersionParameters {
  salt: Buffer;
  /** The packet type of an Initial. */
  initialPacketType: number;
  labels: { key: Buffer; iv: Buffer; mask: Buffer };
}

const SAMPLE_BYTES = 16;
const TAG_BYTES = 16;

/** The input of HKDF-Expand-Label's only block (RFC 8446, section 7.1). */
function encodeHkdfLabel(name: string, length: number): Buffer {
  return Buffer.from([0, length, name.length + 6, ...Buffer.from(`tls13 ${name}`), 0, 1]);
}

function defineVersion(salt: string, initialPacketType = 0, prefix = 'quic'): VersionParameters {
  const labels = {
    key: encodeHkdfLabel(`${prefix} key`, 16),
    iv: encodeHkdfLabel(`${prefix} iv`, 12),
    mask: encodeHkdfLabel(`${prefix} hp`, 16),
  };
  return { salt: Buffer.from(salt, 'hex'), initialPacketType, labels };
}

const CLIENT_SECRET_LABEL = encodeHkdfLabel('client in', 32);
const VERSION_1 = defineVersion('38762cf7f55934b34d179ae6a4c80cadccbb7f0a');
const VERSION_2 = defineVersion('0dede3def700a6db819381be6e269dcbf9bd2ed9', 1, 'quicv2');
const DRAFT_29 = defineVersion('afbfec289993d24c9e9786f19c6111e04390a899');
const DRAFT_23 = defineVersion('c3eef712c72ebb5a11a7d2432bb46365bef9f502');

function findVersionParameters(versionNumber: number): VersionParameters | null {
  if (versionNumber === 1) return VERSION_1;
  if (versionNumber === 0x6b3343cf) return VERSION_2;
  const draft = versionNumber === 0xfaceb002 ? 27 : versionNumber - 0xff000000;
  return draft < 23 || draft > 34 ? null : draft < 29 ? DRAFT_23 : draft < 33 ? DRAFT_29 : VERSION_1;
}

function computeHmac(key: Buffer, message: Buffer): Buffer {
  return createHmac('sha256', key).update(message).digest();
}

/** Reads consecutive QUIC variable-length integers (RFC 9000, section 16). Returns NaN past the end of `data`. */
export class VarintReader {
  readonly data: Buffer;
  offset: number;

  constructor(data: Buffer, offset: number) {
    this.data = data;
    this.offset = offset;
  }

  readVarint(): number {
    const size = 1 << (this.data[this.offset] >> 6);
    let value = this.data[this.offset] % 64;
    for (let index = 1; index < size; index++) value = value * 256 + this.data[this.offset + index];
    this.offset += size;
    return value;
  }
}

/** Decrypts a client's Initial packets, with the keys derived from the first one. */
export class InitialDecryptor {
  #keys: Record<keyof VersionParameters['labels'], Buffer> | null = null;

  /** Returns the frames of the datagram's first packet, or null unless it is a complete Initial of a known version. */
  decryptFrames(datagram: Buffer): Buffer | null {
    const parameters = findVersionParameters(datagram.readUInt32BE(1));
    if (!parameters || datagram[0] < 0x80 || ((datagram[0] >> 4) & 3) !== parameters.initialPacketType) return null;
    const connectionIdEnd = 6 + datagram[5];
    const reader = new VarintReader(datagram, connectionIdEnd + 1 + datagram[connectionIdEnd]);
    const tokenLength = reader.readVarint();
    reader.offset += tokenLength;
    const size = reader.readVarint();
    const { offset } = reader;
    if (!(size >= 4 + SAMPLE_BYTES && offset + size <= datagram.length)) return null;
    const keys = (this.#keys ??= deriveKeys(parameters, datagram.subarray(6, connectionIdEnd)));
    const mask = createCipheriv('aes-128-ecb', keys.mask, null).update(
      datagram.subarray(offset + 4, offset + 4 + SAMPLE_BYTES),
    );
    const packetNumberBytes = ((datagram[0] ^ mask[0]) & 3) + 1;
    // GCM is CTR mode starting at block 2. The tag is not verified: wrong keys produce frames that fail to parse.
    const counter = Buffer.from([...keys.iv, 0, 0, 0, 2]);
    for (let index = 0; index < packetNumberBytes; index++)
      counter[12 - packetNumberBytes + index] ^= datagram[offset + index] ^ mask[1 + index];
    const ciphertext = datagram.subarray(offset + packetNumberBytes, offset + size - TAG_BYTES);
    return createCipheriv('aes-128-ctr', keys.key, counter).update(ciphertext);
  }
}

function deriveKeys(
  { salt, labels }: VersionParameters,
  connectionId: Buffer,
): Record<keyof VersionParameters['labels'], Buffer> {
  const secret = computeHmac(computeHmac(salt, connectionId), CLIENT_SECRET_LABEL);
  const expandLabel = (info: Buffer): Buffer => computeHmac(secret, info).subarray(0, info[1]);
  return { key: expandLabel(labels.key), iv: expandLabel(labels.iv), mask: expandLabel(labels.mask) };
}

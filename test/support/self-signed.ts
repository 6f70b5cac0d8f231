import { generateKeyPairSync, sign, X509Certificate } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { decodeHex } from './traffic/packets.ts';

function encodeDer(tag: number, ...parts: (Buffer | string)[]) {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const { length } = body;
  const lengthBytes = length < 128 ? [length] : length < 256 ? [0x81, length] : [0x82, length >> 8, length & 255];
  return Buffer.concat([Buffer.from([tag, ...lengthBytes]), body]);
}

const encodeSequence = (...parts: Buffer[]) => encodeDer(0x30, ...parts);
const ECDSA_WITH_SHA256 = encodeSequence(decodeHex('06082a8648ce3d040302'));
const COMMON_NAME = decodeHex('0603550403');
const ALTERNATIVE_NAMES = decodeHex('0603551d11');

/** Writes a self-signed certificate (RFC 5280) for one IPv4 address, and its private key. */
export function writeSelfSignedCertificate(
  directory: string,
  name: string,
  { address = '127.0.0.1', passphrase = undefined as string | undefined } = {},
) {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const subject = encodeSequence(encodeDer(0x31, encodeSequence(COMMON_NAME, encodeDer(0x0c, name))));
  const addresses = encodeSequence(encodeDer(0x87, Buffer.from(address.split('.').map(Number))));
  const tbsCertificate = encodeSequence(
    ...[encodeDer(0xa0, decodeHex('020102')), decodeHex('020101'), ECDSA_WITH_SHA256, subject],
    encodeSequence(encodeDer(0x17, '200101000000Z'), encodeDer(0x18, '99991231235959Z')),
    subject,
    publicKey.export({ type: 'spki', format: 'der' }),
    encodeDer(0xa3, encodeSequence(encodeSequence(ALTERNATIVE_NAMES, encodeDer(0x04, addresses)))),
  );
  const certificate = encodeSequence(
    tbsCertificate,
    ECDSA_WITH_SHA256,
    encodeDer(0x03, decodeHex('00'), sign('sha256', tbsCertificate, privateKey)),
  );
  const cert = new X509Certificate(certificate).toString();
  const key = privateKey.export({
    type: 'pkcs8',
    format: 'pem',
    ...(passphrase && { cipher: 'aes-256-cbc', passphrase }),
  });
  const [certFile, keyFile] = ['crt', 'key'].map((extension) => path.join(directory, `${name}.${extension}`));
  fs.writeFileSync(certFile, cert);
  fs.writeFileSync(keyFile, key);
  return { cert, key, certFile, keyFile };
}

import { execFileAsync, type Sandbox } from './sandbox.ts';

const KEY_TYPES = {
  ec: ['ec', '-pkeyopt', 'ec_paramgen_curve:P-256'],
  rsa: ['rsa:2048'],
};

/**
 * Writes `NAME.crt` and `NAME.key`. Extra subject alternative names pad the certificate to the size of a real chain.
 */
export async function createCertificate(
  sandbox: Sandbox,
  name: string,
  type: keyof typeof KEY_TYPES,
  extraNameCount: number,
) {
  const cert = sandbox.resolvePath(`${name}.crt`);
  const key = sandbox.resolvePath(`${name}.key`);
  const names = Array.from({ length: extraNameCount + 1 }, (_, index) => `DNS:node-${index}.${name}.example`);
  await execFileAsync('openssl', [
    ...['req', '-x509', '-nodes', '-newkey', ...KEY_TYPES[type], '-subj', `/O=Example/CN=${name}.example`],
    ...['-addext', `subjectAltName=${names.join(',')}`, '-keyout', key, '-out', cert],
  ]);
  return { cert, key };
}

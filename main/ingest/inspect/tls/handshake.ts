import type { ObservedRow } from '../../capture/packet.ts';
import { type Certificate, readCertificate } from './certificate.ts';
import {
  CERTIFICATE,
  CLIENT_HELLO,
  type ClientHello,
  readClientHello,
  readServerHello,
  SERVER_HELLO,
  type ServerHello,
  writeClientHello,
} from './hello.ts';
import { writeServerHello } from './server-hello-columns.ts';

/** Two 3-byte lengths: of the certificate chain, and of its first certificate. */
const CHAIN_HEADER_BYTES = 6;

/** The messages parsed from the plaintext part of a TLS or DTLS handshake. */
export class Handshake {
  clientHello: ClientHello | null = null;
  serverHello: ServerHello | null = null;
  certificate: Certificate | null = null;

  /** Parses a handshake message body, which is truncated unless `isComplete`. */
  readMessage(type: number, data: Buffer, start: number, end: number, isComplete: boolean): void {
    if (type === CLIENT_HELLO && !this.clientHello?.fingerprint)
      this.clientHello = readClientHello(data, start, end, isComplete);
    else if (type === SERVER_HELLO) this.serverHello = readServerHello(data, start, end);
    else if (type === CERTIFICATE) this.certificate ??= readCertificate(data, start + CHAIN_HEADER_BYTES, end);
  }

  writeHandshake(row: ObservedRow, transport: 't' | 'd'): void {
    if (this.clientHello) writeClientHello(row, this.clientHello, transport);
    if (this.serverHello) writeServerHello(row, this.serverHello);
    if (!this.certificate) return;
    row.setText('cert_subject', this.certificate.subject);
    row.setText('cert_issuer', this.certificate.issuer);
  }
}

import dgram from 'node:dgram';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import net from 'node:net';
import os from 'node:os';
import { setTimeout } from 'node:timers/promises';
import tls from 'node:tls';
import type { Severity } from '../../shared/flows/verdicts.ts';
import { formatIsoTime } from '../../shared/format/time.ts';
import type { AlertEvent } from './events.ts';
import { FORMATS } from './formats.ts';
import type { SyslogReceiver } from './schema.ts';

const LOCAL0 = 16;
/** Notice, warning, error and critical. */
const LEVELS: Record<Severity, number> = { low: 5, medium: 4, high: 3, critical: 2 };
/** How long to listen for "port unreachable", which is all that UDP ever answers. */
const UDP_ERROR_TIMEOUT_MS = 200;
/** How long a receiver has to close or reset a connection, once all is written. */
const CLOSE_TIMEOUT_MS = 2000;

/** RFC 5424. It has no byte order mark, which CEF and JSON parsers do not expect. */
function formatSyslogMessage(event: AlertEvent, { format }: SyslogReceiver): string {
  const hostname =
    os
      .hostname()
      .replace(/[^!-~]/g, '')
      .slice(0, 255) || '-';
  const priority = LOCAL0 * 8 + LEVELS[event.alert.severity];
  return `<${priority}>1 ${formatIsoTime(event.queuedAt)} ${hostname} nightjar - alert - ${FORMATS[format].write(event)}`;
}

async function sendDatagrams({ host, port }: SyslogReceiver, messages: string[], signal: AbortSignal): Promise<void> {
  const { address, family } = await lookup(host);
  const socket = dgram.createSocket(family === 6 ? 'udp6' : 'udp4');
  const failures: Error[] = [];
  socket.on('error', (error) => failures.push(error));
  using cleanup = new DisposableStack();
  cleanup.defer(() => void socket.close());
  socket.connect(port, address);
  await once(socket, 'connect', { signal });
  for (const message of messages) {
    socket.send(message, (error) => error && failures.push(error));
    // A burst would overflow the receiver's buffer without any error.
    await setTimeout(1, null, { signal });
  }
  await setTimeout(UDP_ERROR_TIMEOUT_MS, null, { signal });
  if (failures.length > 0) throw failures[0];
}

/** Syslog has no acknowledgement, so this waits for the receiver to close the connection. */
async function sendStream(receiver: SyslogReceiver, messages: string[], signal: AbortSignal): Promise<void> {
  const { host, port, transport, framing, authority: ca } = receiver;
  const tlsOptions = { ca, rejectUnauthorized: true, servername: net.isIP(host) ? undefined : host };
  const socket = transport === 'tls' ? tls.connect({ host, port, ...tlsOptions }) : net.connect({ host, port });
  using cleanup = new DisposableStack();
  cleanup.defer(() => void socket.destroy());
  await once(socket, transport === 'tls' ? 'secureConnect' : 'connect', { signal });
  const framed = messages.map((message) =>
    framing === 'count' ? `${Buffer.byteLength(message)} ${message}` : `${message}\n`,
  );
  socket.resume().end(framed.join(''));
  await Promise.race([
    once(socket, 'close', { signal }),
    once(socket, 'finish', { signal }).then(() => setTimeout(CLOSE_TIMEOUT_MS, null, { ref: false })),
  ]);
}

export function sendSyslog(receiver: SyslogReceiver, events: AlertEvent[], signal: AbortSignal): Promise<void> {
  const messages = events.map((event) => formatSyslogMessage(event, receiver));
  return (receiver.transport === 'udp' ? sendDatagrams : sendStream)(receiver, messages, signal);
}

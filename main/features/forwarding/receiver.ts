import { formatEndpoint } from '../../shared/format/format.ts';
import type { Receiver, ReceiverInput } from './schema.ts';

/** A saved Authorization value is reused only for the same origin. */
export function mergeSavedCredentials(input: ReceiverInput, saved: Receiver | undefined): Receiver {
  if (input.transport !== 'webhook') return input;
  const earlier = saved?.transport === 'webhook' ? saved : undefined;
  const url = input.url ?? earlier?.url;
  if (!url) throw new Error('Give the webhook’s address');
  const { origin, protocol, hostname, username, password } = new URL(url);
  const authorization =
    input.authorization ?? (earlier && new URL(earlier.url).origin === origin ? earlier.authorization : undefined);
  const isLoopback = /^(?:localhost|127\.[\d.]+|\[::1\])$/.test(hostname);
  if (protocol === 'http:' && !isLoopback && (authorization || username || password))
    throw new Error('Credentials are sent only over https://');
  return { ...input, url, authorization };
}

/** Contains no secret, so it is safe for the audit log and the screen. */
export function formatReceiverName(receiver: Receiver): string {
  if (receiver.transport === 'webhook') return new URL(receiver.url).origin;
  const { transport, host, port } = receiver;
  return `${transport}://${formatEndpoint(host, port)}`;
}

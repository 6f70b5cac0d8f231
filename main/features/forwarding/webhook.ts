import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import type { AlertEvent } from './events.ts';
import { FORMATS } from './formats.ts';
import type { WebhookReceiver } from './schema.ts';

/** These statuses reject one message, so later ones can still be sent. */
const MESSAGE_ERROR_STATUSES = [400, 413, 422];

/**
 * Returns the reason if the receiver rejects this message. Redirects are not followed, and response bodies are
 * discarded.
 */
export async function postWebhookEvent(
  receiver: WebhookReceiver,
  event: AlertEvent,
  signal: AbortSignal,
): Promise<string | null> {
  const { url, authorization, authority: ca } = receiver;
  const { write, mediaType } = FORMATS[receiver.format];
  const headers = {
    'Content-Type': mediaType,
    'User-Agent': 'Nightjar',
    ...(authorization && { Authorization: authorization }),
  };
  const client = new URL(url).protocol === 'https:' ? https : http;
  const request = client.request(url, { method: 'POST', headers, ca, rejectUnauthorized: true, signal, agent: false });
  const [response] = (await once(request.end(write(event)), 'response')) as [http.IncomingMessage];
  response.destroy();
  const { statusCode = 0 } = response;
  if (statusCode >= 200 && statusCode < 300) return null;
  const statusText = `it answered ${statusCode} ${http.STATUS_CODES[statusCode] ?? ''}`.trim();
  if (MESSAGE_ERROR_STATUSES.includes(statusCode)) return statusText;
  throw new Error(statusText);
}

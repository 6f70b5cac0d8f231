import { formatError } from '../../shared/errors.ts';
import type { AlertEvent } from './events.ts';
import { formatReceiverName } from './receiver.ts';
import type { Receiver } from './schema.ts';
import { sendSyslog } from './syslog.ts';
import { postWebhookEvent } from './webhook.ts';

export const SEND_TIMEOUT_MS = 10_000;

const MESSAGES_BY_CODE: Partial<Record<string, string>> = {
  ECONNREFUSED: 'nothing is listening there',
  ECONNRESET: 'it broke the connection off',
  ENOTFOUND: 'its name is not known',
  ABORT_ERR: 'it did not answer in time',
  EPROTO: 'it does not speak TLS',
  ERR_SSL_WRONG_VERSION_NUMBER: 'it does not speak TLS',
};

/** A webhook takes one event per request. */
export function getBatchSize({ transport }: Receiver): number {
  return transport === 'webhook' ? 1 : 200;
}

/** Returns the reason if the receiver rejects the events, or null on success. Throws if it is unreachable. */
export async function sendEventsAndGetRefusal(receiver: Receiver, events: AlertEvent[]): Promise<string | null> {
  const signal = AbortSignal.timeout(SEND_TIMEOUT_MS);
  try {
    if (receiver.transport === 'webhook') return await postWebhookEvent(receiver, events[0], signal);
    await sendSyslog(receiver, events, signal);
    return null;
  } catch (error) {
    const { code = '' } = error as NodeJS.ErrnoException;
    const errorMessage = /CERT|SIGNATURE/.test(code)
      ? `its certificate is not trusted (${formatError(error)})`
      : (MESSAGES_BY_CODE[code] ?? formatError(error));
    throw new Error(`Cannot send to ${formatReceiverName(receiver)}: ${errorMessage}`, { cause: error });
  }
}

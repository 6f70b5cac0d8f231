import { randomUUID } from 'node:crypto';
import { deleteSecret, readSecret, saveSecret } from '../../platform/secrets.ts';
import { decodeJson, encodeJson } from '../../shared/stored-schema.ts';
import { type ActionResult, runAuditedAction } from '../../storage/actions.ts';
import type { Database } from '../../storage/database.ts';
import { formatReceiverName, mergeSavedCredentials } from './receiver.ts';
import {
  type Receiver,
  type ReceiverInput,
  type SavedReceiver,
  savedReceiverSchema,
  webhookSecretSchema,
} from './schema.ts';

export interface ForwardingState {
  /** Without its secrets. */
  receiver: ReceiverInput;
  name: string;
  hasAuthorization: boolean;
  paused: boolean;
  waiting: number;
  waitingSince: number | null;
  refused: number;
  refusal: string | null;
  sent: number;
  sentAt: number | null;
  /** Why the last attempt failed. */
  errorMessage: string | null;
  retryAt: number;
}

export function readSavedReceiver(db: Database): SavedReceiver | undefined {
  const saved = db.prepare<[], string>('SELECT receiver FROM forwarding').pluck().get();
  return saved ? decodeJson(savedReceiverSchema, saved) : undefined;
}

/** Undefined if its secrets are on another machine, or in a keychain that this process cannot open. */
export async function loadReceiverSecrets(saved: SavedReceiver | undefined): Promise<Receiver | undefined> {
  if (!saved?.secret) return saved;
  const secrets = await readSecret(saved.secret);
  return secrets === null ? undefined : { ...saved, ...decodeJson(webhookSecretSchema, secrets) };
}

async function storeReceiverSecrets(receiver: Receiver): Promise<SavedReceiver> {
  if (receiver.transport !== 'webhook') return receiver;
  const { url, authorization, ...rest } = receiver;
  const secret = `webhook-${randomUUID()}`;
  await saveSecret(secret, encodeJson(webhookSecretSchema, { url, authorization }));
  return { ...rest, url: formatReceiverName(receiver), secret, hasAuthorization: Boolean(authorization) };
}

/** Fills in the saved secrets that `input` omits. */
export async function resolveReceiver(db: Database, input: ReceiverInput): Promise<Receiver> {
  return mergeSavedCredentials(input, await loadReceiverSecrets(readSavedReceiver(db)));
}

/** Null until forwarding is set up. */
export function readForwardingState(db: Database): ForwardingState | null {
  const receiver = readSavedReceiver(db);
  if (!receiver) return null;
  const [{ paused, ...counts }] = db
    .prepare<[], Omit<ForwardingState, 'receiver' | 'name' | 'hasAuthorization' | 'paused'> & { paused: number }>(
      `SELECT paused, sent, sent_at AS sentAt, cause AS errorMessage, retry_at AS retryAt, queue.* FROM forwarding, (
         SELECT count(*) - count(refusal) AS waiting, min(iif(refusal IS NULL, queued_at, NULL)) AS waitingSince,
           count(refusal) AS refused, max(refusal) AS refusal FROM forwarding_queue) queue`,
    )
    .all();
  return {
    ...counts,
    paused: paused === 1,
    name: formatReceiverName(receiver),
    receiver: receiver.transport === 'webhook' ? { ...receiver, url: undefined } : receiver,
    hasAuthorization: receiver.hasAuthorization ?? false,
  };
}

/** Not undoable: sent events cannot be recalled, and replaced secrets are deleted. */
function changeForwarding(db: Database, kind: string, summary: string, write: () => unknown): ActionResult<void> {
  const secret = readSavedReceiver(db)?.secret;
  const result = runAuditedAction(db, { kind: `forwarding.${kind}`, summary, undoable: false }, () => void write());
  if (secret && secret !== readSavedReceiver(db)?.secret) deleteSecret(secret);
  return result;
}

/** Makes all queued and rejected events due immediately. */
export function resetRetries(db: Database): void {
  db.exec('UPDATE forwarding SET retry_at = 0, failures = 0; UPDATE forwarding_queue SET refusal = NULL');
}

/** Only alerts that are raised from now on are sent. What is queued already goes to the new receiver. */
export async function setReceiver(db: Database, input: ReceiverInput): Promise<ActionResult<void>> {
  const receiver = await storeReceiverSecrets(await resolveReceiver(db, input));
  return changeForwarding(db, 'set', `Set alerts to be forwarded to ${formatReceiverName(receiver)}`, () => {
    db.prepare(
      `INSERT INTO forwarding (id, receiver, after_alert) VALUES (1, ?, (SELECT coalesce(max(id), 0) FROM alerts))
       ON CONFLICT DO UPDATE SET receiver = excluded.receiver, cause = NULL`,
    ).run(encodeJson(savedReceiverSchema, receiver));
    resetRetries(db);
  });
}

/** Alerts are still queued during a pause. */
export function pauseForwarding(db: Database, paused: boolean): ActionResult<void> {
  return changeForwarding(db, 'pause', `${paused ? 'Paused' : 'Resumed'} the forwarding of alerts`, () =>
    db.prepare('UPDATE forwarding SET paused = ?, retry_at = 0').run(Number(paused)),
  );
}

export function stopForwarding(db: Database): ActionResult<void> {
  return changeForwarding(db, 'stop', 'Turned the forwarding of alerts off', () =>
    db.exec('DELETE FROM forwarding; DELETE FROM forwarding_queue; DELETE FROM forwarded_alerts'),
  );
}

import { formatError } from '../../shared/errors.ts';
import { pluralize, SECOND } from '../../shared/format/format.ts';
import { getNowMicros } from '../../shared/format/time.ts';
import { decodeJson } from '../../shared/stored-schema.ts';
import { type Database, IDS_SUBQUERY, runTransaction } from '../../storage/database.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { type AlertEvent, createAlertEvent, queuedEventSchema } from './events.ts';
import type { Receiver } from './schema.ts';
import { getBatchSize, SEND_TIMEOUT_MS, sendEventsAndGetRefusal } from './send.ts';
import { loadReceiverSecrets, readForwardingState, readSavedReceiver } from './settings.ts';

const POLL_INTERVAL_MS = 1000;
const READ_BATCH_SIZE = 200;
const MAX_BACKOFF_US = 300 * SECOND;
/** A process that dies while sending holds the queue for this long. */
const LEASE_US = 3 * SEND_TIMEOUT_MS * 1000;

type PendingEvent = [id: number, event: AlertEvent];

/** Reads before it writes, because every write refreshes the window. */
function tryAcquireLease(db: Database, atOnce: boolean): boolean {
  const due = `NOT paused AND claimed_until <= :now AND (:atOnce OR retry_at <= :now)
    AND EXISTS (SELECT 1 FROM forwarding_queue WHERE refusal IS NULL)`;
  const values = { now: getNowMicros(), atOnce: Number(atOnce) };
  if (!db.prepare(`SELECT 1 FROM forwarding WHERE ${due}`).get(values)) return false;
  return db.prepare(`UPDATE forwarding SET claimed_until = :now + ${LEASE_US} WHERE ${due}`).run(values).changes > 0;
}

async function readPendingEvents({ db, flows }: Workspace): Promise<PendingEvent[]> {
  const rows = db
    .prepare<[], { id: number; event: string; queued_at: number }>(
      `SELECT * FROM forwarding_queue WHERE refusal IS NULL ORDER BY id LIMIT ${READ_BATCH_SIZE}`,
    )
    .all()
    .map((row) => ({ ...row, ...decodeJson(queuedEventSchema, row.event) }));
  if (rows.length === 0) return [];
  const stored = new Map(
    (await flows.byId([...new Set(rows.map(({ flowId }) => flowId))])).map((flow) => [flow.id, flow]),
  );
  return rows.map(({ id, alert, flowId, queued_at: at }) => [id, createAlertEvent(alert, at, stored.get(flowId))]);
}

/** An event leaves the queue only once it is sent, so a crash may repeat one but loses none. */
async function sendBatch(db: Database, receiver: Receiver, batch: PendingEvent[]): Promise<void> {
  const refusal = await sendEventsAndGetRefusal(
    receiver,
    batch.map(([, event]) => event),
  );
  const values = { ids: JSON.stringify(batch.map(([id]) => id)), refusal, now: getNowMicros(), count: batch.length };
  const queueStatement = refusal ? 'UPDATE forwarding_queue SET refusal = :refusal' : 'DELETE FROM forwarding_queue';
  const sentColumns = refusal ? '' : ', sent = sent + :count, sent_at = :now';
  runTransaction(db, () => {
    db.prepare(`${queueStatement} WHERE id IN ${IDS_SUBQUERY}`).run(values);
    db.prepare(
      `UPDATE forwarding SET failures = 0, cause = NULL, claimed_until = :now + ${LEASE_US}${sentColumns}`,
    ).run(values);
  });
}

/** Sends queued events in order until the receiver fails. `ignoreBackoff` skips the delay after an earlier failure. */
export async function deliverQueuedEvents(
  workspace: Workspace,
  { ignoreBackoff = false, signal }: { ignoreBackoff?: boolean; signal?: AbortSignal } = {},
): Promise<void> {
  const { db } = workspace;
  if (!tryAcquireLease(db, ignoreBackoff)) return;
  try {
    for (let pending: PendingEvent[] = []; !signal?.aborted;) {
      if (pending.length === 0) pending = await readPendingEvents(workspace);
      if (pending.length === 0 || !db.prepare('SELECT 1 FROM forwarding WHERE NOT paused').get()) break;
      const receiver = await loadReceiverSecrets(readSavedReceiver(db));
      if (!receiver) throw new Error('The webhook’s address is in the desktop app’s keychain, or on another machine');
      await sendBatch(db, receiver, pending.splice(0, getBatchSize(receiver)));
    }
  } catch (error) {
    const backoffSql = `min(${2 * SECOND} << min(failures, 20), ${MAX_BACKOFF_US})`;
    db.prepare(`UPDATE forwarding SET failures = failures + 1, cause = ?, retry_at = ? + ${backoffSql}`).run(
      formatError(error),
      getNowMicros(),
    );
  } finally {
    db.exec('UPDATE forwarding SET claimed_until = 0');
  }
}

/** Why alerts are still queued, or null. */
function getForwardingQueueWarning(db: Database): string | null {
  const { waiting = 0, refused = 0, errorMessage, refusal, name } = readForwardingState(db) ?? {};
  if (waiting > 0 && errorMessage) return `${errorMessage}. ${pluralize(waiting, 'alert')} queued for later`;
  return refused > 0 ? `${name} refused ${pluralize(refused, 'alert')}: ${refusal}` : null;
}

/** Makes one attempt before a command exits, and warns if alerts remain queued. */
export async function deliverNow(
  workspace: Workspace,
  onWarning: (line: string) => void,
  signal?: AbortSignal,
): Promise<void> {
  await deliverQueuedEvents(workspace, { ignoreBackoff: true, signal });
  const warning = getForwardingQueueWarning(workspace.db);
  if (warning) onWarning(warning);
}

/** Polls and delivers the queue while a process has the workspace open. */
export class Forwarder {
  readonly #stop = new AbortController();
  readonly #timer: NodeJS.Timeout;
  #activePoll: Promise<void> | undefined;
  #warning: string | null = null;

  /** `onWarning` is called once for each new reason that alerts remain queued. */
  constructor(workspace: Workspace, onWarning: (line: string) => void = () => {}) {
    const poll = async (): Promise<void> => {
      const warning = await deliverQueuedEvents(workspace, this.#stop).then(
        () => getForwardingQueueWarning(workspace.db),
        formatError,
      );
      if (warning && warning !== this.#warning) onWarning(warning);
      this.#warning = warning;
      this.#activePoll = undefined;
    };
    this.#timer = setInterval(() => void (this.#activePoll ??= poll()), POLL_INTERVAL_MS);
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    this.#stop.abort();
    await this.#activePoll;
  }
}

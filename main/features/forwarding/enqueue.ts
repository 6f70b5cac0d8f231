import { SEVERITIES } from '../../shared/flows/verdicts.ts';
import { getNowMicros } from '../../shared/format/time.ts';
import { encodeJson } from '../../shared/stored-schema.ts';
import type { Database } from '../../storage/database.ts';
import { listAlertFlowIds, readAlerts } from '../alerts/index.ts';
import { queuedEventSchema } from './events.ts';
import { readSavedReceiver } from './settings.ts';

/** Queues the alerts that are new or whose severity has risen. Call it in the transaction that raises them. */
export function enqueueAlerts(db: Database, changedAlertIds: Set<number>): void {
  const receiver = readSavedReceiver(db);
  if (!receiver) return;
  const lastIgnoredId = db.prepare('SELECT after_alert FROM forwarding').pluck().get() as number;
  const recordSeverity = db.prepare(
    'INSERT INTO forwarded_alerts VALUES (?, ?) ON CONFLICT DO UPDATE SET severity = excluded.severity WHERE excluded.severity > severity',
  );
  const insertEvent = db.prepare('INSERT INTO forwarding_queue (event, queued_at) VALUES (?, ?)');
  for (const alert of readAlerts(
    db,
    [...changedAlertIds].filter((id) => id > lastIgnoredId).sort((a, b) => a - b),
  )) {
    const rank = SEVERITIES.indexOf(alert.severity);
    if (
      alert.status !== 'open' ||
      rank < SEVERITIES.indexOf(receiver.minSeverity) ||
      recordSeverity.run(alert.id, rank).changes === 0
    )
      continue;
    insertEvent.run(
      encodeJson(queuedEventSchema, { alert, flowId: listAlertFlowIds(db, alert, 1)[0] }),
      getNowMicros(),
    );
  }
}

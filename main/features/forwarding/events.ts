import { z } from 'zod';
import { FLOW_NUMBERS, FLOW_TEXTS, type PlainFlow } from '../../shared/flows/plain-flow.ts';
import { decodeReasons } from '../../shared/flows/stored-reasons.ts';
import { type Reason, SEVERITIES, VERDICT_TITLES, VERDICTS } from '../../shared/flows/verdicts.ts';
import { getNowMicros } from '../../shared/format/time.ts';
import { defineRecord } from '../../shared/stored-schema.ts';
import type { FullFlow } from '../../storage/flow-store.ts';
import type { Alert } from '../alerts/index.ts';

/** A snapshot of an alert when it was queued, and the id of its most severe flow. */
export interface QueuedEvent {
  alert: Pick<
    Alert,
    | 'id'
    | 'host'
    | 'verdict'
    | 'service'
    | 'sensor'
    | 'severity'
    | 'score'
    | 'flows'
    | 'bytes'
    | 'firstSeen'
    | 'lastSeen'
    | 'peer'
  >;
  flowId: number;
}

const nullableText = z.string().nullable();
/** Not `z.number()`, which refuses a total that has overflowed to Infinity. */
const nullableNumber = z.custom<number | null>();

/** The `event` column of `forwarding_queue`. */
export const queuedEventSchema = defineRecord<QueuedEvent>({
  alert: [
    'alert',
    defineRecord<QueuedEvent['alert']>({
      id: ['id', z.number()],
      host: ['host', nullableText],
      verdict: ['verdict', z.enum(VERDICTS)],
      service: ['service', nullableText],
      sensor: ['sensor', nullableText],
      severity: ['severity', z.enum(SEVERITIES)],
      score: ['score', nullableNumber],
      flows: ['flows', z.number()],
      bytes: ['bytes', nullableNumber],
      firstSeen: ['firstSeen', nullableNumber],
      lastSeen: ['lastSeen', nullableNumber],
      peer: ['peer', nullableText],
    }),
  ],
  flowId: ['flowId', z.number()],
});

/** The input of each output format. */
export interface AlertEvent extends Pick<QueuedEvent, 'alert'> {
  /** Stable across retries. */
  id: string;
  /** The verdict, or `test`. */
  signature: string;
  title: string;
  queuedAt: number;
  flow: PlainFlow;
  file: string | null;
  reasons: Reason[];
}

/** Captured text is cut to this length, so that a message fits what receivers take. */
const MAX_TEXT_LENGTH = 300;
const MAX_REASONS = 4;

function truncateText(text: string): string {
  return text.length > MAX_TEXT_LENGTH ? `${text.slice(0, MAX_TEXT_LENGTH - 1).toWellFormed()}…` : text;
}

/** If the flow has been removed, `stored` is empty and the event uses the alert's own fields. */
export function createAlertEvent(
  alert: QueuedEvent['alert'],
  queuedAt: number,
  stored: Partial<FullFlow> = {},
): AlertEvent {
  const { host, verdict, service, sensor, severity, score } = alert;
  const flowFields: Partial<FullFlow> = {
    start: alert.firstSeen,
    peer: alert.peer,
    ...stored,
    host,
    verdict,
    service,
    sensor,
    severity,
    score,
  };
  const fields = [...FLOW_NUMBERS, ...FLOW_TEXTS, 'verdict'].map((name) => {
    const value = flowFields[name] ?? null;
    return [name, typeof value === 'string' ? truncateText(value) : value];
  });
  const reasons = decodeReasons(stored.reasons).sort((a, b) => b.confidence - a.confidence);
  return {
    id: `${alert.id}-${queuedAt}`,
    signature: verdict,
    title: truncateText(`${service ?? VERDICT_TITLES[verdict]}${host ? ` on ${host}` : ''}`),
    alert,
    queuedAt,
    flow: Object.fromEntries(fields) as PlainFlow,
    file: stored.file ? truncateText(String(stored.file)) : null,
    reasons: reasons.slice(0, MAX_REASONS).map((reason) => ({ ...reason, text: truncateText(reason.text) })),
  };
}

export function createTestEvent(): AlertEvent {
  const emptyFields = {
    host: null,
    service: null,
    sensor: null,
    score: null,
    bytes: null,
    firstSeen: null,
    lastSeen: null,
    peer: null,
  };
  const event = createAlertEvent(
    { ...emptyFields, id: 0, verdict: 'benign', severity: 'low', flows: 0 },
    getNowMicros(),
  );
  return { ...event, signature: 'test', title: 'Test message from Nightjar' };
}

import type { Reason } from './verdicts.ts';

interface ReasonInstance {
  reason: Reason;
  bytes: number;
}

function compareInstances(a: ReasonInstance, b: ReasonInstance): number {
  return (
    b.reason.confidence - a.reason.confidence || b.bytes - a.bytes || a.reason.text.localeCompare(b.reason.text, 'en')
  );
}

/**
 * Returns the clearest instance of each reason kind, strongest first: the one with the highest strength, then the one
 * whose flow has the most bytes. The result does not depend on the order of `flows`.
 */
export function selectClearestReasons(flows: Iterable<{ reasons: Reason[]; bytes: number | null }>): Reason[] {
  const instancesByKind = new Map<string, ReasonInstance>();
  for (const { reasons, bytes } of flows) {
    for (const reason of reasons) {
      const key = `${reason.basis} ${reason.kind}`;
      const instance = { reason, bytes: bytes ?? 0 };
      const best = instancesByKind.get(key);
      if (!best || compareInstances(instance, best) < 0) instancesByKind.set(key, instance);
    }
  }
  return [...instancesByKind.values()].sort(compareInstances).map(({ reason }) => reason);
}

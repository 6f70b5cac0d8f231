// The stored form of a flow's reasons. It is on the path of `scan` and in the page, so it does not use zod.
import type { Reason } from './verdicts.ts';

/** A reason as score files, OpenSearch documents and ECS output hold it. */
export type StoredReason = Record<'kind' | 'text', string> &
  Record<'basis', Reason['basis']> &
  Record<'strength', number>;

export function toStoredReason(reason: Reason): StoredReason {
  return { kind: reason.kind, basis: reason.basis, text: reason.text, strength: reason.confidence };
}

export function fromStoredReason(stored: StoredReason): Reason {
  return { kind: stored.kind, basis: stored.basis, text: stored.text, confidence: stored.strength };
}

/** The value of a flow's `reasons` column. */
export function encodeReasons(reasons: Reason[]): string {
  return JSON.stringify(reasons.map(toStoredReason));
}

/** Parses the value of a flow's `reasons` column. A missing value gives no reasons. */
export function decodeReasons(json: string | number | number[] | null | undefined): Reason[] {
  return (JSON.parse(String(json ?? '[]')) as StoredReason[]).map(fromStoredReason);
}

import { type ErrorCode, formatError, getErrorCode } from '../../shared/errors.ts';
import type { IngestStats } from '../../shared/flows/ingest-stats.ts';

export type ImportOutcome = { name: string } & (
  | { state: 'imported'; sourceId: number; flagged: number; ingestStats: IngestStats }
  | { state: 'known'; sourceId: number; knownAs: string }
  | { state: 'ignored' | 'failed'; cause: string; code?: ErrorCode }
);

export function createFailedOutcome(name: string, error: unknown): ImportOutcome {
  const cause = formatError(error);
  return {
    name,
    state: 'failed',
    cause: cause.startsWith(name) ? cause : `${name}: ${cause}`,
    code: getErrorCode(error),
  };
}

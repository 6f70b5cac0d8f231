import pRetry from 'p-retry';
import { formatError } from '../../shared/errors.ts';

/** The `error` object of an OpenSearch response. */
export interface OpenSearchErrorBody {
  type?: string;
  reason?: string;
  root_cause?: OpenSearchErrorBody[];
  caused_by?: OpenSearchErrorBody;
}

/**
 * The kind `passing` is transient (an overloaded or unreachable node, or a relocating shard) and is retried. `lasting`
 * is permanent.
 */
export class ClusterError extends Error {
  readonly kind: 'passing' | 'too-many-buckets' | 'lasting';

  constructor(message: string, kind: ClusterError['kind']) {
    super(message);
    this.kind = kind;
  }
}

export function getRootCauseMessage(errorBody: OpenSearchErrorBody = {}): string {
  const cause = errorBody.root_cause?.[0] ?? errorBody.caused_by;
  return cause?.reason
    ? getRootCauseMessage(cause)
    : (errorBody.reason || errorBody.type || 'it gave no reason').slice(0, 400);
}

export function isTransientStatus(status: number): boolean {
  return status === 429 || status >= 500;
}

export function createResponseError(status: number, errorBody: OpenSearchErrorBody | undefined): ClusterError {
  const errorJson = JSON.stringify(errorBody ?? {});
  if (status === 401)
    return new ClusterError('The cluster did not accept the user, password or certificate', 'lasting');
  if (errorJson.includes('"too_many_buckets_exception"'))
    return new ClusterError(
      'The answer has more groups than the cluster’s search.max_buckets allows',
      'too-many-buckets',
    );
  const summary = status === 429 ? 'is too busy' : status >= 500 ? 'could not answer in full' : 'refused';
  const isTransient = isTransientStatus(status) || errorJson.includes('"search_context_missing_exception"');
  return new ClusterError(
    `The cluster ${summary} (${status}): ${getRootCauseMessage(errorBody)}`,
    isTransient ? 'passing' : 'lasting',
  );
}

/** Copies only the message, because the client's errors contain the request and its credentials. */
export function createConnectionError(error: unknown, nodes: string[]): ClusterError {
  const errorMessage = formatError(error).replace(/; if the root CA .*/, '');
  if (/certificate|SSL routines|EPROTO/i.test(errorMessage))
    return new ClusterError(`The TLS handshake with the cluster failed: ${errorMessage}`, 'lasting');
  return new ClusterError(`Cannot reach the cluster at ${nodes.join(', ')}: ${errorMessage}`, 'passing');
}

/** Retries transient failures, with exponential backoff from about 0.1 s to 10 s. */
export function retryWithBackoff<Result>(
  retries: number,
  operation: () => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  return pRetry(operation, {
    retries,
    minTimeout: 70,
    maxTimeout: 10_000,
    randomize: true,
    shouldRetry: ({ error }) => error instanceof ClusterError && error.kind === 'passing',
    signal,
  });
}

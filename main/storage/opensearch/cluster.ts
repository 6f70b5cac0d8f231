import fs from 'node:fs';
import { type ConnectionOptions, createSecureContext } from 'node:tls';
import type { Client } from '@opensearch-project/opensearch';
import { formatError } from '../../shared/errors.ts';
import { type Connection, PASSWORD_VARIABLE } from './connection.ts';
import {
  ClusterError,
  createConnectionError,
  createResponseError,
  getRootCauseMessage,
  type OpenSearchErrorBody,
  retryWithBackoff,
} from './errors.ts';

/** Retry limits for transient failures: about 2 s in the UI, and about 3 minutes (a failover) in a worker. */
export const MAX_RETRIES = { ui: 4, worker: 23 };
const REQUEST_TIMEOUT_MS = 300_000;

export interface ClusterRequest {
  method: 'GET' | 'POST' | 'PUT' | 'DELETE';
  /** Path segments, not yet URL-encoded. */
  path: string[];
  querystring?: Record<string, string | number | boolean>;
  body?: object;
  bulkBody?: string;
  /** Error statuses that are returned as responses instead of thrown. */
  acceptedStatuses?: number[];
  /** Disables retries, including those on another node. */
  noRetry?: boolean;
  signal?: AbortSignal;
}

interface ResponseBody {
  error?: OpenSearchErrorBody;
  timed_out?: boolean;
  hits?: unknown;
  _shards?: { total: number; successful: number; failed: number; failures?: { reason?: OpenSearchErrorBody }[] };
}

function buildTlsOptions({ caFile, certFile, keyFile }: Connection, passphrase?: string): ConnectionOptions {
  try {
    const [ca, cert, key] = [caFile, certFile, keyFile].map((file) => (file ? fs.readFileSync(file) : undefined));
    // Set explicitly, so that NODE_TLS_REJECT_UNAUTHORIZED cannot disable verification.
    return { secureContext: createSecureContext({ ca, cert, key, passphrase }), rejectUnauthorized: true };
  } catch (error) {
    throw new Error(`Cannot use the certificate files: ${formatError(error)}`, { cause: error });
  }
}

/** Throws on partial results: a search returns 200 even if it timed out or some shards failed. */
function assertCompleteResponse({ hits, timed_out, _shards }: ResponseBody): void {
  if (!hits || !_shards) return;
  if (timed_out) throw new ClusterError('The search timed out on the cluster, so its answer is partial', 'passing');
  const { total, successful, failed, failures } = _shards;
  if (failed === 0 && successful >= total) return;
  const missingShards = `${Math.max(failed, total - successful)} of ${total} shards`;
  throw new ClusterError(
    `The cluster’s answer lacks ${missingShards}: ${getRootCauseMessage(failures?.[0]?.reason)}`,
    'passing',
  );
}

/** A client for one cluster. The OpenSearch library is loaded on the first request. */
export class Cluster {
  readonly connection: Connection;
  readonly maxRetries: number;
  readonly #getPassword: () => Promise<string | undefined>;
  #client: Promise<Client> | undefined;

  constructor(connection: Connection, password: () => Promise<string | undefined>, maxRetries: number) {
    this.connection = connection;
    this.maxRetries = maxRetries;
    this.#getPassword = password;
  }

  /** Returns a complete response or throws. Retries transient failures. */
  request<Body>(request: ClusterRequest): Promise<Body> {
    return retryWithBackoff(
      request.noRetry ? 0 : this.maxRetries,
      () => this.#sendRequest<Body>(request),
      request.signal,
    );
  }

  [Symbol.dispose](): void {
    this.close();
  }

  close(): void {
    this.#client?.then((client) => client.close()).catch(() => {});
  }

  async #createClient(): Promise<Client> {
    const { nodes, username } = this.connection;
    const password = await this.#getPassword();
    if (username && password === undefined)
      throw new Error(`The password of ${username} is not known here: connect again, or set ${PASSWORD_VARIABLE}`);
    const { Client } = await import('@opensearch-project/opensearch');
    return new Client({
      nodes,
      auth: username ? { username, password: password ?? '' } : undefined,
      ssl: buildTlsOptions(this.connection, password),
      maxRetries: nodes.length - 1,
      requestTimeout: REQUEST_TIMEOUT_MS,
      // Responses are only read, and an attached document may have a field of any name.
      disablePrototypePoisoningProtection: true,
    });
  }

  async #sendRequest<Body>({ path, acceptedStatuses = [], noRetry, signal, ...rest }: ClusterRequest): Promise<Body> {
    signal?.throwIfAborted();
    const client = await (this.#client ??= this.#createClient()).catch((error: unknown) => {
      this.#client = undefined;
      throw error;
    });
    const pendingResponse = client.transport.request(
      { ...rest, path: `/${path.map(encodeURIComponent).join('/')}` },
      { ignore: acceptedStatuses, maxRetries: noRetry ? 0 : undefined },
    );
    const abortRequest = (): void => pendingResponse.abort();
    signal?.addEventListener('abort', abortRequest);
    let body: ResponseBody | string;
    try {
      body = (await pendingResponse).body as ResponseBody | string;
    } catch (error) {
      signal?.throwIfAborted();
      const { name, meta } = error as Error & { meta: { statusCode: number; body?: ResponseBody } };
      throw name === 'ResponseError'
        ? createResponseError(meta.statusCode, meta.body?.error)
        : createConnectionError(error, this.connection.nodes);
    } finally {
      signal?.removeEventListener('abort', abortRequest);
    }
    if (typeof body === 'string') throw new Error('What answers at that address is not OpenSearch');
    assertCompleteResponse(body);
    return body as Body;
  }
}

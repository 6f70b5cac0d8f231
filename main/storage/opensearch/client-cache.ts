import { decodeJson } from '../../shared/stored-schema.ts';
import type { Database } from '../database.ts';
import { Cluster, MAX_RETRIES } from './cluster.ts';
import { readClusterPassword, storedConnectionSchema } from './connection.ts';

/**
 * Caches a workspace's cluster client, and replaces it when the stored connection changes, which another process may
 * do.
 */
export class ClusterClientCache {
  readonly #db: Database;
  readonly #directory: string;
  #cached: { rowJson: string; cluster: Cluster } | null = null;

  constructor(db: Database, directory: string) {
    this.#db = db;
    this.#directory = directory;
  }

  /** Null for a local workspace. */
  getClient(): Cluster | null {
    const row = this.#db.prepare<[], { connection: string }>('SELECT connection, connected_at FROM cluster').get();
    if (this.#cached?.rowJson !== JSON.stringify(row)) this.close();
    if (!row) return null;
    const connection = decodeJson(storedConnectionSchema, row.connection);
    const getPassword = (): Promise<string | undefined> => readClusterPassword(this.#directory, connection);
    return (this.#cached ??= {
      rowJson: JSON.stringify(row),
      cluster: new Cluster(connection, getPassword, MAX_RETRIES.ui),
    }).cluster;
  }

  close(): void {
    this.#cached?.cluster.close();
    this.#cached = null;
  }
}

import fs from 'node:fs';
import path from 'node:path';
import { formatError } from '../shared/errors.ts';
import { type Database, openDatabase } from './database.ts';
import { createLocalFlowStore } from './duckdb/local-store.ts';
import type { SegmentCatalog } from './duckdb/segment-catalog.ts';
import type { FlowStore } from './flow-store.ts';
import { ClusterClientCache } from './opensearch/client-cache.ts';
import { createClusterFlowStore } from './opensearch/cluster-store.ts';
import type { Cluster } from './opensearch/cluster.ts';
import { listSegments } from './segments.ts';

export interface Workspace extends Disposable {
  directory: string;
  /** Analysts' changes must be written through `runAuditedAction`. */
  db: Database;
  /** The local store or, while connected to a cluster, the cluster's. */
  readonly flows: FlowStore;
  /** The segments of the local flow store. */
  catalog: SegmentCatalog;
  readonly cluster: Cluster | null;
  close(): void;
}

export const DATABASE_FILENAME = 'nightjar.sqlite';

export function getDatabasePath(directory: string): string {
  return path.join(directory, DATABASE_FILENAME);
}

/** Even a search needs write access, for SQLite's lock files. */
function ensureWritableDirectory(directory: string): void {
  try {
    fs.mkdirSync(directory, { recursive: true, mode: 0o700 });
    fs.accessSync(directory, fs.constants.W_OK);
  } catch (error) {
    // A recursive mkdir reports a read-only disk as ENOENT.
    if (!/^(EACCES|EPERM|EROFS|ENOENT)$/.test((error as NodeJS.ErrnoException).code ?? '')) throw error;
    throw new Error('the folder is read-only. Allow writing to it, or use another', { cause: error });
  }
}

/** Creates the workspace if it does not exist. */
export function openWorkspace(workspacePath: string): Workspace {
  const directory = path.resolve(workspacePath);
  try {
    ensureWritableDirectory(directory);
    if (fs.readdirSync(directory).length === 0) fs.chmodSync(directory, 0o700);
    const db = openDatabase(getDatabasePath(directory));
    const catalog: SegmentCatalog = {
      listSegments: () => listSegments(db),
      resolvePath: (file) => path.join(directory, file),
    };
    const local = createLocalFlowStore(catalog);
    const link = new ClusterClientCache(db, directory);
    const close = (): void => {
      link.close();
      db.close();
    };
    return {
      directory,
      db,
      catalog,
      get flows() {
        const cluster = link.getClient();
        return cluster ? createClusterFlowStore(cluster) : local;
      },
      get cluster() {
        return link.getClient();
      },
      close,
      [Symbol.dispose]: close,
    };
  } catch (error) {
    throw new Error(`Cannot open the workspace ${directory}: ${formatError(error)}`, { cause: error });
  }
}

/** Creates the subdirectory with owner-only permissions, and returns its path. */
export function ensureSubdirectory(workspace: Pick<Workspace, 'directory'>, name: string): string {
  const directory = path.join(workspace.directory, name);
  fs.mkdirSync(directory, { recursive: true, mode: 0o700 });
  return directory;
}

/** Opens a workspace, runs `callback`, and closes it. */
export async function withWorkspace<Result>(
  directory: string,
  callback: (workspace: Workspace) => Promise<Result>,
): Promise<Result> {
  using workspace = openWorkspace(directory);
  return await callback(workspace);
}

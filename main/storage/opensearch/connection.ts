import { z } from 'zod';
import { readSecret } from '../../platform/secrets.ts';
import { computeSha256 } from '../../platform/sha256.ts';
import { decodeJson, defineRecord } from '../../shared/stored-schema.ts';
import type { Database } from '../database.ts';

/** Connection settings. They contain no secret: certificates and keys are file paths. */
export interface Connection {
  nodes: string[];
  /** Prefix of the names of Nightjar's indices. */
  prefix: string;
  username?: string;
  /** The CA that signed the nodes' certificates. Defaults to the public CAs. */
  caFile?: string;
  certFile?: string;
  keyFile?: string;
}

/** The `connection` column of `cluster`. */
export const storedConnectionSchema = defineRecord<Connection>({
  nodes: ['nodes', z.array(z.string())],
  prefix: ['prefix', z.string()],
  username: ['username', z.string().optional()],
  caFile: ['caFile', z.string().optional()],
  certFile: ['certFile', z.string().optional()],
  keyFile: ['keyFile', z.string().optional()],
});

export const PASSWORD_VARIABLE = 'NIGHTJAR_CLUSTER_PASSWORD';

export function readConnection(db: Database): Connection | null {
  const stored = db.prepare<[], string>('SELECT connection FROM cluster').pluck().get();
  return stored === undefined ? null : decodeJson(storedConnectionSchema, stored);
}

/** The name depends on the node URLs, so that editing a workspace cannot send its secret to another host. */
export function getSecretName(workspaceDirectory: string, { nodes, username, keyFile }: Connection): string {
  const identity = JSON.stringify([workspaceDirectory, nodes, username, keyFile]);
  return `cluster-${computeSha256(identity).slice(0, 32)}`;
}

/** Returns the user's password or, without a username, the client key's passphrase. */
export async function readClusterPassword(
  workspaceDirectory: string,
  connection: Connection,
): Promise<string | undefined> {
  if (!connection.username && !connection.keyFile) return undefined;
  return (
    process.env[PASSWORD_VARIABLE] ?? (await readSecret(getSecretName(workspaceDirectory, connection))) ?? undefined
  );
}

export function assertLocalWorkspace(db: Database): void {
  if (readConnection(db)) {
    throw new Error('This workspace reads its flows from a cluster: add files there with nightjar cluster load');
  }
}

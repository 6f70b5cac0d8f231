import { deleteSecret, saveSecret } from '../../platform/secrets.ts';
import { encodeJson } from '../../shared/stored-schema.ts';
import { type ActionResult, runAuditedAction } from '../../storage/actions.ts';
import { Cluster, MAX_RETRIES } from '../../storage/opensearch/cluster.ts';
import {
  type Connection,
  getSecretName,
  readClusterPassword,
  readConnection,
  storedConnectionSchema,
} from '../../storage/opensearch/connection.ts';
import { ensureIndex, readStateIndexUuid } from '../../storage/opensearch/indices.ts';
import { getSourceIdRange, listSyncedSources } from '../../storage/opensearch/synced-sources.ts';
import { listSources } from '../../storage/sources.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { removeFlowsFromAlerts } from '../alerts/index.ts';
import { deleteInvalidatedLabels } from '../labels/index.ts';

/** Checks that the nodes run OpenSearch, creates the state index if it is missing, and returns that index's UUID. */
async function initializeCluster(connection: Connection, password: string | undefined): Promise<string | null> {
  using cluster = new Cluster(connection, async () => password, MAX_RETRIES.ui);
  const { version } = await cluster.request<{ version?: { number?: string } }>({ method: 'GET', path: [] });
  if (!version?.number) throw new Error('What answers at that address is not OpenSearch');
  await ensureIndex(cluster, 'state');
  return await readStateIndexUuid(cluster);
}

/** Stores the connection only if the cluster responds. `enteredPassword` is stored outside the workspace. */
export async function connectCluster(
  { db, directory }: Workspace,
  connection: Connection,
  enteredPassword?: string,
): Promise<ActionResult<void>> {
  const previousConnection = readConnection(db);
  if (!previousConnection && listSources(db).length > 0)
    throw new Error('This workspace has flows of its own. Connect an empty workspace to the cluster');
  const stateIndexUuid = await initializeCluster(
    connection,
    enteredPassword ?? (await readClusterPassword(directory, connection)),
  );
  if (previousConnection && stateIndexUuid !== db.prepare('SELECT identity FROM cluster').pluck().get())
    throw new Error('That is not the cluster and prefix that this workspace’s alerts came from. Disconnect first');
  const secretName = getSecretName(directory, connection);
  if (enteredPassword !== undefined) await saveSecret(secretName, enteredPassword);
  const action = {
    kind: 'cluster.connect',
    summary: `Connected to the cluster at ${connection.nodes[0]}`,
    undoable: false,
  };
  const actionResult = runAuditedAction(db, action, () => {
    db.prepare('REPLACE INTO cluster VALUES (1, ?, ?, ?)').run(
      encodeJson(storedConnectionSchema, connection),
      stateIndexUuid,
      Date.now(),
    );
  });
  if (previousConnection && getSecretName(directory, previousConnection) !== secretName)
    deleteSecret(getSecretName(directory, previousConnection));
  return actionResult;
}

/**
 * Deletes the cluster's sources and alerts from the workspace. Cases and labels retain their flow snapshots, and the
 * cluster is not modified.
 */
export function disconnectCluster({ db, directory }: Workspace): ActionResult<void> {
  const connection = readConnection(db);
  if (!connection) throw new Error('This workspace has no cluster');
  const actionResult = runAuditedAction(
    db,
    { kind: 'cluster.disconnect', summary: 'Disconnected from the cluster', undoable: false },
    () => {
      deleteInvalidatedLabels(db);
      removeFlowsFromAlerts(
        db,
        listSyncedSources(db).map(({ id }) => getSourceIdRange(id)),
      );
      db.exec('DELETE FROM sources WHERE id IN (SELECT source_id FROM cluster_sources); DELETE FROM cluster');
    },
  );
  deleteSecret(getSecretName(directory, connection));
  return actionResult;
}

import path from 'node:path';
import { readRelayList } from '../../detection/relays/read-relay-list.ts';
import type { RelayList } from '../../ingest/relay-list.ts';
import { getNowMicros } from '../../shared/format/time.ts';
import { type ActionResult, runAuditedAction } from '../../storage/actions.ts';
import type { Database } from '../../storage/database.ts';
import { storeFileByHash } from '../../storage/stored-files.ts';
import type { Workspace } from '../../storage/workspace.ts';

export interface StoredRelayList {
  id: number;
  name: string;
  sha256: string;
  file: string;
  addedAt: number;
  /** When the list was made, if it says so. */
  published: number | null;
  relays: number;
}

export function listRelayLists(db: Database): StoredRelayList[] {
  const columns = 'id, name, sha256, file, added_at AS addedAt, published, relays';
  return db.prepare<[], StoredRelayList>(`SELECT ${columns} FROM relay_lists ORDER BY id`).all();
}

export function loadRelayLists({ db, directory }: Workspace): Promise<RelayList[]> {
  return Promise.all(listRelayLists(db).map(({ file }) => readRelayList(path.join(directory, file))));
}

/** Keeps a copy of the list. Null if the workspace has it already. */
export async function addRelayList(
  workspace: Workspace,
  sourcePath: string,
  name = path.basename(sourcePath),
): Promise<ActionResult<number> | null> {
  const { db } = workspace;
  const { published, relays } = await readRelayList(sourcePath);
  const storedFile = await storeFileByHash(workspace, 'relays', sourcePath);
  if (listRelayLists(db).some(({ sha256 }) => sha256 === storedFile.sha256)) return null;
  const add = db.prepare('INSERT INTO relay_lists VALUES (NULL, :name, :sha256, :file, :addedAt, :published, :relays)');
  return runAuditedAction(
    db,
    { kind: 'relays.add', summary: `Added the relay list ${name}`, details: { sha256: storedFile.sha256 } },
    () =>
      Number(add.run({ ...storedFile, name, addedAt: getNowMicros(), published, relays: relays.size }).lastInsertRowid),
  );
}

/** Its file stays, so that the removal can be undone. */
export function removeRelayList(db: Database, id: number): ActionResult<string> {
  return runAuditedAction(
    db,
    (name) => ({ kind: 'relays.remove', summary: `Removed the relay list ${name}` }),
    () => {
      const name = db.prepare<[number], string>('DELETE FROM relay_lists WHERE id = ? RETURNING name').pluck().get(id);
      if (name === undefined) throw new Error('That relay list has already been removed');
      return name;
    },
  );
}

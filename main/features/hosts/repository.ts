import fs from 'node:fs';
import path from 'node:path';
import type { AddressAssignment } from '../../ingest/hosts/assignment.ts';
import { getNowMicros } from '../../shared/format/time.ts';
import { runAuditedAction } from '../../storage/actions.ts';
import type { Database } from '../../storage/database.ts';
import type { Workspace } from '../../storage/workspace.ts';

/** An asset list, DHCP lease file or GeoIP database. */
export interface HostFile {
  id: number;
  kind: 'assets' | 'leases' | 'geography';
  name: string;
  sha256: string;
  /** The workspace's copy, for a file that is read at each look-up. */
  storedPath: string | null;
  addedAt: number;
  /** What was read from it, and what was skipped, in words. */
  contents: string;
}

/** Newest first. */
export function listHostFiles(db: Database): HostFile[] {
  const columns = 'id, kind, name, sha256, kept_as AS storedPath, added_at AS addedAt, contents';
  return db.prepare<[], HostFile>(`SELECT ${columns} FROM host_files ORDER BY id DESC`).all();
}

export function saveHostFile(
  db: Database,
  file: Omit<HostFile, 'id' | 'addedAt'>,
  assignments: AddressAssignment[],
): void {
  const action = { kind: 'hosts.add', summary: `Added the host file ${file.name}`, details: { sha256: file.sha256 } };
  runAuditedAction(db, { ...action, undoable: false }, () => {
    const { lastInsertRowid: fileId } = db
      .prepare('INSERT INTO host_files VALUES (NULL, :kind, :name, :sha256, :storedPath, :addedAt, :contents)')
      .run({ ...file, addedAt: getNowMicros() });
    const add = db.prepare('INSERT INTO assignments VALUES (?, :address, :name, :user, :mac, :since, :until)');
    for (const assignment of assignments) add.run(fileId, assignment);
  });
}

/** Permanent, since an undo would have to keep the names of people in the audit log. */
export function removeHostFile({ db, directory }: Workspace, id: number): void {
  const file = listHostFiles(db).find((stored) => stored.id === id);
  if (!file) throw new Error('That file has already been removed');
  const action = { kind: 'hosts.remove', summary: `Removed the host file ${file.name}`, undoable: false };
  runAuditedAction(db, action, () => db.prepare('DELETE FROM host_files WHERE id = ?').run(id));
  if (file.storedPath) fs.rmSync(path.join(directory, file.storedPath), { force: true });
}

export type StoredAssignment = AddressAssignment & Pick<HostFile, 'kind'> & { source: string };

/** In order of time. */
export function listAssignments(db: Database, address: string): StoredAssignment[] {
  return db
    .prepare<[string], StoredAssignment>(
      `SELECT address, assignments.name, user, mac, since, until, kind, host_files.name AS source
       FROM assignments JOIN host_files ON id = file_id WHERE address = ? ORDER BY since, assignments.rowid`,
    )
    .all(address);
}

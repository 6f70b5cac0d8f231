import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import type { IncomingMessage } from 'node:http';
import path from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { ZipFile } from 'yazl';
import { deleteStaleTransfers, receiveUpload } from '../../../../main/app/cli/server/transfers.ts';
import { restoreBackup } from '../../../../main/features/backup/restore.ts';
import { writeBackup } from '../../../../main/features/backup/write-backup.ts';
import { importFiles } from '../../../../main/features/sources/import-files.ts';
import { readUnreadFiles, saveUnreadFile } from '../../../../main/features/sources/unread-files.ts';
import { MIGRATIONS } from '../../../../main/storage/migrations/list.ts';
import { listSources } from '../../../../main/storage/sources.ts';
import { withWorkspace } from '../../../../main/storage/workspace.ts';
import { createFlowTable } from '../../../support/flow-table.ts';
import { scratchDirectory } from '../../../support/temp-files.ts';
import { openTempWorkspace } from '../../../support/workspace.ts';

function writeOldUpload(directory: string, name: string, content: string | Buffer) {
  const file = path.join(directory, 'transfers/1', name);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, content);
  fs.utimesSync(path.dirname(file), 0, 0);
  return file;
}

test.each([
  ['a rename', fs.renameSync],
  ['linking', fs.symlinkSync],
])('referenced uploads are kept and backed up after %s', async (_, relocate) => {
  const [before, after, backup, restored] = ['a', 'b', 'c.zip', 'd'].map((name) => path.join(scratchDirectory(), name));
  await withWorkspace(before, async (workspace) => {
    await importFiles(workspace, [writeOldUpload(before, 'one/flows.csv', createFlowTable(1))]);
    writeOldUpload(before, 'one/ssl.log', 'companion');
    saveUnreadFile(workspace.db, writeOldUpload(before, 'two/unknown.csv', 'a,b'), 'unknown columns');
    writeOldUpload(before, 'three/abandoned.csv', 'a,b');
  });
  relocate(before, after);
  await withWorkspace(after, ({ db }) => deleteStaleTransfers(path.join(after, 'transfers/2'), db));
  await withWorkspace(after, (workspace) => writeBackup(workspace, backup));
  await restoreBackup(backup, restored);
  for (const directory of [after, restored]) {
    const uploads = path.join(directory, 'transfers/1');
    expect(fs.globSync('*/*', { cwd: uploads }).sort()).toEqual(['one/flows.csv', 'one/ssl.log', 'two/unknown.csv']);
    expect(listSources(openTempWorkspace(directory).db)[0].path).toBe(path.join(uploads, 'one/flows.csv'));
  }
});

test('an uploaded archive is kept and backed up while a member is a source', async () => {
  const workspace = openTempWorkspace();
  const zip = new ZipFile();
  zip.addBuffer(Buffer.from(createFlowTable(1)), 'logs/flows.csv');
  zip.end();
  const archive = writeOldUpload(workspace.directory, 'one/logs.zip', await buffer(zip.outputStream));
  await importFiles(workspace, [archive]);
  await deleteStaleTransfers(path.join(workspace.directory, 'transfers/1'), workspace.db);
  expect(fs.existsSync(archive)).toBe(true);
  expect(await writeBackup(workspace, path.join(scratchDirectory(), 'backup.zip'))).toMatchObject({
    fileCount: 4,
    missing: [],
  });
});

test('migration repairs the paths of a renamed workspace, and leaves external paths unchanged', () => {
  const directory = scratchDirectory();
  const upload = writeOldUpload(directory, 'one/a.pcap', 'abc');
  fs.writeFileSync(path.join(directory, 'b.pcap'), 'abc');
  const oldDatabase = new Sqlite(path.join(directory, 'nightjar.sqlite'));
  oldDatabase.exec(MIGRATIONS.slice(0, 13).join(';')).pragma('user_version = 13');
  const insert = oldDatabase.prepare("INSERT INTO sources VALUES (NULL, 'name', ?, NULL, ?, '[]', 0, '{}')");
  insert.run('/old/transfers/1/one/a.pcap', 3);
  insert.run('/old/b.pcap', 3);
  insert.run('/elsewhere/b.pcap', 99);
  oldDatabase
    .prepare('INSERT INTO unread_files VALUES (?, ?, 0)')
    .run('/old/transfers/1/one/a.pcap', 'unknown; map them under Sources, or give --mapping');
  oldDatabase.close();
  const { db } = openTempWorkspace(directory);
  expect(db.prepare('SELECT path FROM sources ORDER BY id').pluck().all()).toEqual([
    'transfers/1/one/a.pcap',
    'b.pcap',
    '/elsewhere/b.pcap',
  ]);
  expect(readUnreadFiles(db)).toMatchObject([{ path: upload, cause: 'unknown', code: 'unknown-columns' }]);
});

test('two uploads of one name in one batch are both kept', async () => {
  const root = scratchDirectory();
  const query = new URLSearchParams({ batch: randomUUID(), name: 'dump.pcap' });
  const files = await Promise.all(
    ['first', 'second'].map((body) => receiveUpload(root, query, Readable.from([body]) as IncomingMessage)),
  );
  expect(files.map((file) => [path.basename(file), fs.readFileSync(file, 'utf8')])).toEqual([
    ['dump.pcap', 'first'],
    ['dump.pcap', 'second'],
  ]);
});

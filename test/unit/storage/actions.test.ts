import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { runAuditedAction, undoAction } from '../../../main/storage/actions.ts';
import { listHistory, verifyAuditChain } from '../../../main/storage/audit.ts';
import { readSettings, writeSettings } from '../../../main/storage/settings.ts';
import { openWorkspace } from '../../../main/storage/workspace.ts';
import { scratchDirectory } from '../../support/temp-files.ts';
import { openTempWorkspace } from '../../support/workspace.ts';

function createAuditFixture() {
  const first = openTempWorkspace();
  first.db.exec(`
    CREATE TABLE books (id INTEGER PRIMARY KEY, title TEXT, hits INTEGER DEFAULT 0, cover BLOB);
    CREATE TABLE pages (book INTEGER REFERENCES books ON DELETE CASCADE, text TEXT);
    CREATE TABLE loans (book INTEGER REFERENCES books);`);
  const { db, directory } = openTempWorkspace(first.directory);
  const runSqlAction = (sql: string) =>
    runAuditedAction(db, { kind: 'test', summary: sql, subjects: ['book:1'] }, () => db.exec(sql)).actionId;
  const readAllTables = () => ['books', 'pages'].map((table) => db.prepare(`SELECT * FROM ${table}`).all());
  return { db, directory, runSqlAction, readAllTables };
}

test('an undo restores inserts, updates, replacements and cascaded deletes, even after a restart', () => {
  const { directory, runSqlAction, readAllTables } = createAuditFixture();
  const states = [];
  const actions = [];
  for (const sql of [
    `INSERT INTO books VALUES (1, 'a', 0, x'00ff'); INSERT INTO pages VALUES (1, 'one'), (1, 'two')`,
    `UPDATE books SET title = 'b'`,
    `REPLACE INTO books VALUES (1, 'c', 3, NULL); INSERT INTO pages VALUES (1, 'three')`,
    `DELETE FROM books`,
  ]) {
    states.push(readAllTables());
    actions.push(runSqlAction(sql));
  }
  const { db } = openTempWorkspace(directory);
  for (const action of actions.reverse()) {
    undoAction(db, action);
    expect(readAllTables()).toEqual(states.pop());
  }
  expect(listHistory(db, { subject: 'book:1' }).map((entry) => entry.undone)).toEqual([
    ...Array(4).fill(false),
    ...Array(4).fill(true),
  ]);
  expect(verifyAuditChain(db)).toMatchObject({ entries: 8, fault: null });
});

test('an undo preserves unaudited changes to other columns, and can itself be undone', () => {
  const { db, runSqlAction, readAllTables } = createAuditFixture();
  runSqlAction(`INSERT INTO books (id, title) VALUES (1, 'a')`);
  const renameActionId = runSqlAction(`UPDATE books SET title = 'b'`);
  db.exec('UPDATE books SET hits = 5');
  const undone = undoAction(db, renameActionId);
  expect(readAllTables()[0]).toMatchObject([{ title: 'a', hits: 5 }]);
  expect(() => undoAction(db, renameActionId)).toThrow('already undone');
  expect(undoAction(db, undone.actionId).summary).toMatch(/^Redid: UPDATE/);
  expect(readAllTables()[0]).toMatchObject([{ title: 'b', hits: 5 }]);
});

test.each([`UPDATE books SET title = 'b'`, `INSERT INTO pages VALUES (1, 'later')`, `INSERT INTO loans VALUES (1)`])(
  'an undo is rejected if it would overwrite a later action: %s',
  (laterSql) => {
    const { db, runSqlAction, readAllTables } = createAuditFixture();
    const insertActionId = runSqlAction(`INSERT INTO books (id, title) VALUES (1, 'a')`);
    runSqlAction(laterSql);
    const before = readAllTables();
    expect(() => undoAction(db, insertActionId)).toThrow('changed again since');
    expect(readAllTables()).toEqual(before);
  },
);

test('a failed action leaves neither rows nor history', () => {
  const { db, runSqlAction, readAllTables } = createAuditFixture();
  expect(() => runSqlAction(`INSERT INTO books (id) VALUES (1); INSERT INTO books (id) VALUES (1)`)).toThrow();
  expect([readAllTables(), listHistory(db)]).toEqual([[[], []], []]);
});

test.each([
  [`UPDATE audit SET analyst = 'other' WHERE id = 2`, 'entry 2 was altered'],
  [`DELETE FROM audit WHERE id = 2`, 'entry 2 is missing'],
  [`DELETE FROM audit WHERE id = 3`, 'entries after 2 are missing'],
])('the audit log rejects, or else detects: %s', (tamperSql, expectedFault) => {
  const { db } = openTempWorkspace();
  for (const analyst of ['a', 'b\ud800', 'c'])
    runAuditedAction(db, { kind: 'settings', summary: analyst }, () => writeSettings(db, { analyst }));
  expect([readSettings(db).analyst, verifyAuditChain(db).fault]).toEqual(['c', null]);
  expect(() => db.exec(tamperSql)).toThrow('append-only');
  db.exec(`DROP TRIGGER audit_is_never_changed; DROP TRIGGER audit_is_never_cut; ${tamperSql}`);
  expect(verifyAuditChain(db).fault).toBe(expectedFault);
});

test('a workspace has owner-only permissions, and a newer version is rejected with its version number', () => {
  const directory = path.join(scratchDirectory(), 'new');
  openTempWorkspace(directory).db.pragma('user_version = 999');
  for (const name of ['', ...fs.readdirSync(directory)])
    expect(fs.statSync(path.join(directory, name)).mode & 0o077).toBe(0);
  expect(() => openWorkspace(directory)).toThrow(/new: it was made by a newer Nightjar \(its version is 999/);
});

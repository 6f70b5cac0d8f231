// Must run in its own mount namespace, as `npm run test:faults` does, so that it can mount small file systems.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { withWorkspace } from '../../main/storage/workspace.ts';
import { startAppDriver } from '../support/app-driver.ts';
import { runNightjar } from '../support/command.ts';
import { scratchDirectory } from '../support/temp-files.ts';
import { createOfficeFlowSpecs, saveFlows } from '../support/traffic/office-flows.ts';
import { expectConsistentWorkspace, listOrphanedFiles } from './invariants.ts';

const DISK_FULL_MESSAGE = 'the disk is full. Free some space and try again';

/** Creates a workspace with 400 flows and a case on an 8 MB tmpfs. */
function createSmallDiskWorkspace() {
  const disk = scratchDirectory();
  const otherDirectory = scratchDirectory();
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=8m', 'small', disk]);
  onTestFinished(() => void execFileSync('umount', ['--lazy', disk]));
  const workspace = path.join(disk, 'workspace');
  const runCommand = (...args: string[]) => runNightjar([...args, '--workspace', workspace]);
  expect(runCommand('import', saveFlows(otherDirectory, createOfficeFlowSpecs(400))).status).toBe(0);
  expect(runCommand('case', 'create', '--title', 'Before').stdout).toBe('1\n');
  /** Resizes a filler file so that `kilobytes` of the disk remain free. */
  function setFreeSpace(kilobytes: number) {
    const fillerFile = path.join(disk, 'filler');
    fs.rmSync(fillerFile, { force: true });
    const { bavail, bsize } = fs.statfsSync(disk);
    fs.writeFileSync(fillerFile, Buffer.alloc(Math.max(0, bavail * bsize - kilobytes * 1024)));
  }
  return { disk, otherDirectory, workspace, runCommand, setFreeSpace };
}

test('an import that fills the disk at any stage reports it and leaves no files; with free space it succeeds', async () => {
  const { otherDirectory, workspace, runCommand, setFreeSpace } = createSmallDiskWorkspace();
  const file = saveFlows(otherDirectory, createOfficeFlowSpecs(4000), 'more.csv');
  let failureCount = 0;
  for (let freeKilobytes = 0; ; freeKilobytes += 64, failureCount++) {
    setFreeSpace(freeKilobytes);
    const { status, stderr } = runCommand('import', file);
    if (status === 0) break;
    expect([status, stderr], `with ${freeKilobytes} kB`).toEqual([
      1,
      expect.stringMatching(new RegExp(`^nightjar: .*${DISK_FULL_MESSAGE}\n$`)),
    ]);
    setFreeSpace(Infinity);
    await withWorkspace(workspace, async (opened) => {
      await expectConsistentWorkspace(opened);
      expect([await opened.flows.count({ where: { kind: 'and', of: [] } }), listOrphanedFiles(opened)]).toEqual([
        400,
        [],
      ]);
    });
  }
  expect(failureCount).toBeGreaterThan(3);
  setFreeSpace(Infinity);
  expect(runCommand('query', '*', '--count').stdout).toBe('4400\n');
});

test('on a full disk the app rejects writes, still searches and backs up, and recovers once space is free', async () => {
  const { otherDirectory, workspace, setFreeSpace } = createSmallDiskWorkspace();
  const app = await startAppDriver(workspace);
  onTestFinished(app.close);
  const addNote = (text: string) => app.mutate('cases.addNote', { id: 1, text });
  await addNote('Kept');
  setFreeSpace(0);
  await expect(addNote('Refused')).rejects.toThrow(DISK_FULL_MESSAGE);
  expect(await app.query('flows.totals', { query: 'bytes>0' })).toMatchObject({ flows: 400 });
  const backup = path.join(otherDirectory, 'backup.zip');
  await app.mutate('backups.save', { path: backup });
  expect((await app.query('jobs.list')).at(-1).warnings).toEqual([expect.stringContaining(DISK_FULL_MESSAGE)]);
  await expect(app.mutate('backups.restore', { path: backup })).rejects.toThrow(DISK_FULL_MESSAGE);
  await expect(app.mutate('backups.save', { path: `${workspace}.zip` })).rejects.toThrow(DISK_FULL_MESSAGE);
  expect(fs.readdirSync(path.dirname(workspace)).sort()).toEqual(['filler', 'workspace']);
  setFreeSpace(Infinity);
  await addNote('Kept too');
  await withWorkspace(workspace, async (opened) => {
    await expectConsistentWorkspace(opened);
    expect(opened.db.prepare('SELECT text FROM case_notes').pluck().all()).toEqual(['Kept', 'Kept too']);
  });
});

test('a read-only directory is reported, and the workspace is intact once it is writable again', () => {
  const { disk, workspace, runCommand } = createSmallDiskWorkspace();
  execFileSync('mount', ['-o', 'remount,bind,ro', disk]);
  expect(runCommand('case', 'note', '1', 'Refused')).toMatchObject({
    status: 1,
    stderr: `nightjar: Cannot open the workspace ${workspace}: the folder is read-only. Allow writing to it, or use another\n`,
  });
  expect(runNightjar(['case', 'create', '--title', 'New', '--workspace', path.join(disk, 'new')]).stderr).toMatch(
    'the folder is read-only',
  );
  execFileSync('mount', ['-o', 'remount,bind,rw', disk]);
  expect(runCommand('query', '*', '--count').stdout).toBe('400\n');
});

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { writeBackup } from '../../../../main/features/backup/write-backup.ts';
import { addEvidence } from '../../../../main/features/cases/add-evidence.ts';
import { createCase } from '../../../../main/features/cases/case-actions.ts';
import { exportCase } from '../../../../main/features/exports/export-case.ts';
import { runSavePacketsJob } from '../../../../main/features/exports/save-packets.ts';
import { runExportFlowsJob } from '../../../../main/features/hunt/export-flows.ts';
import { exportLabels } from '../../../../main/features/labels/csv-export.ts';
import { draftReport } from '../../../../main/features/reports/draft.ts';
import { saveReport } from '../../../../main/features/reports/save.ts';
import { importFiles } from '../../../../main/features/sources/import-files.ts';
import { assertReplaceable, type OutputKind } from '../../../../main/platform/output-file.ts';
import { getEntryPath, getResourcePath } from '../../../../main/platform/paths.ts';
import { copyFileSafely } from '../../../../main/platform/replace-file.ts';
import { parseQuery } from '../../../../main/shared/query/parse.ts';
import { listSources } from '../../../../main/storage/sources.ts';
import { runNightjar } from '../../../support/command.ts';
import { createFlowTable } from '../../../support/flow-table.ts';
import { scratchDirectory, writeTempFile } from '../../../support/temp-files.ts';
import { openTempWorkspace } from '../../../support/workspace.ts';

test('import stores every file after its stdout and stderr are closed', async () => {
  const directory = scratchDirectory();
  const workspace = openTempWorkspace();
  for (let index = 1; index <= 5; index++)
    fs.writeFileSync(path.join(directory, `${index}.csv`), createFlowTable(index));
  const child = spawn(process.execPath, [
    getEntryPath('app/cli/nightjar'),
    'import',
    directory,
    '--workspace',
    workspace.directory,
  ]);
  child.stdout.destroy();
  child.stderr.destroy();
  expect(await once(child, 'exit')).toEqual([0, null]);
  expect(listSources(workspace.db)).toHaveLength(5);
});

test('no command replaces a file of another kind', () => {
  const { db, directory } = openTempWorkspace();
  createCase(db, { title: 'Audit' });
  const table = writeTempFile('flows.csv', createFlowTable(1));
  const file = writeTempFile('notes.json', '{"notes":"keep"}\n');
  for (const args of [
    ['backup', file, '--workspace', directory],
    ['flows', table, '--out', file],
    ['train', table, '--target', 'label', '--out', file],
    ['report', '1', '--out', file, '--workspace', directory],
    ['case', 'export', '1', '--format', 'stix', '--out', file, '--workspace', directory],
  ]) {
    expect(runNightjar(args)).toMatchObject({ status: 1, stderr: expect.stringContaining('was not replaced') });
    expect(fs.readFileSync(file, 'utf8')).toBe('{"notes":"keep"}\n');
  }
}, 120_000);

test('an input is not replaced through a link or its directory', () => {
  const table = writeTempFile('flows.csv', createFlowTable(1));
  const link = path.join(scratchDirectory(), 'link.csv');
  fs.symlinkSync(table, link);
  for (const input of [link, path.dirname(table)])
    expect(runNightjar(['flows', input, '--out', table]).stderr).toContain('is also an input');
  expect(fs.readFileSync(table, 'utf8')).toBe(createFlowTable(1));
});

test('each output is replaceable by its own kind and by no other', async () => {
  const workspace = openTempWorkspace();
  const capture = getResourcePath('sample/office.pcap.gz');
  await importFiles(workspace, [capture]);
  const where = parseQuery('verdict:tor', { timeZone: 'UTC' });
  const { result: caseId } = await addEvidence(workspace, { title: 'Audit' }, { where, query: 'verdict:tor' });
  const { report } = await draftReport(workspace, {
    subject: { caseId },
    template: 'technical',
    pseudonymise: false,
    sections: {},
  });
  const request = { workspace: workspace.directory, where, fields: [] };
  type Writer = [OutputKind, (file: string) => unknown];
  const writers: Writer[] = [
    ['backup', (file) => writeBackup(workspace, file)],
    ['labels', (file) => exportLabels(workspace.db, file)],
    ['packets', (file) => runSavePacketsJob({ ...request, path: file })],
    ...(['csv', 'json', 'parquet'] as const).map((format): Writer => [
      'flows',
      (file) => runExportFlowsJob({ ...request, format, path: file }),
    ]),
    ...['parquet', 'cicflowmeter'].map((format): Writer => [
      'flows',
      (file) => runNightjar(['flows', capture, '--format', format, '--out', file]),
    ]),
    ...(['zip', 'stix', 'misp', 'ecs', 'observables'] as const).map((format): Writer => [
      `case-${format}`,
      (file) => exportCase(workspace, caseId, format, file),
    ]),
    ...(['docx', 'html', 'md', 'json'] as const).map((format): Writer => [
      `report-${format}`,
      (file) => saveReport(report, format, file),
    ]),
  ];
  for (const [kind, write] of writers) {
    const file = path.join(scratchDirectory(), 'output');
    await write(file);
    assertReplaceable(file, kind);
    for (const [otherKind] of writers.filter(([other]) => other !== kind))
      expect(() => assertReplaceable(file, otherKind), `${otherKind} over ${kind}`).toThrow('was not replaced');
  }
  expect(() => assertReplaceable(path.join(workspace.directory, 'flows/1.parquet'), 'flows')).toThrow(
    'belongs to a workspace',
  );
}, 120_000);

test('a saved copy replaces only a file of its format', async () => {
  const [original, existingPdf, table] = ['%PDF-1.7 new', '%PDF-1.4 old', 'a,b\n'].map((text) =>
    writeTempFile('file', text),
  );
  await copyFileSafely(original, existingPdf);
  expect(fs.readFileSync(existingPdf, 'utf8')).toBe('%PDF-1.7 new');
  await expect(copyFileSafely(original, table)).rejects.toThrow('was not replaced');
});

test('the command line names the option that resolves a reading error', () => {
  const table = writeTempFile('unknown.csv', 'from,to,size\n10.0.0.1,10.0.0.2,5\n');
  for (const args of [['scan'], ['flows'], ['import', '--workspace', scratchDirectory()]])
    expect(runNightjar([...args, table]).stderr).toContain('give --mapping');
});

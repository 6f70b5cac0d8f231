import path from 'node:path';
import { expect, test } from 'vitest';
import { getCase } from '../../../../main/features/cases/case-rows.ts';
import { exportCase } from '../../../../main/features/exports/export-case.ts';
import { importCase } from '../../../../main/features/exports/import-case-archive.ts';
import { readReportChoices, writeReportChoices } from '../../../../main/features/reports/choices.ts';
import {
  issueReport,
  listIssuedReports,
  readIssuedKey,
  readIssuedReport,
} from '../../../../main/features/reports/issued-reports.ts';
import { readPseudonymKey } from '../../../../main/features/reports/pseudonyms/key-store.ts';
import type { Workspace } from '../../../../main/storage/workspace.ts';
import { scratchDirectory } from '../../../support/temp-files.ts';
import { openTempWorkspace } from '../../../support/workspace.ts';
import { createDraft, createReportCase } from '../reports/report-helpers.ts';

const SUBJECT = { caseId: 1 };

async function transferCase(source: Workspace) {
  const archive = path.join(scratchDirectory(), 'case.zip');
  await exportCase(source, 1, 'zip', archive);
  const destination = openTempWorkspace();
  await importCase(destination, archive);
  return destination;
}

test('importing a case archive restores its issued reports, pseudonym keys and report choices', async () => {
  const source = await createReportCase();
  for (const pseudonymise of [false, true])
    await issueReport(source, SUBJECT, await createDraft(source, { pseudonymise }));
  const choices = { template: 'counsel', pseudonymise: true, sections: { notes: false } } as const;
  writeReportChoices(source.db, SUBJECT, choices);
  const destination = await transferCase(source);
  const { uuid } = getCase(source.db, 1);
  expect(readReportChoices(destination.db, SUBJECT)).toEqual(choices);
  expect(readPseudonymKey(destination.db, uuid)).toEqual(readPseudonymKey(source.db, uuid));
  expect(readIssuedKey(destination.db, 2)).toContainEqual(['Host-1', '10.44.0.1']);
  expect(listIssuedReports(destination.db, SUBJECT)).toEqual(listIssuedReports(source.db, SUBJECT));
  for (const id of [1, 2]) expect(await readIssuedReport(destination, id)).toEqual(await readIssuedReport(source, id));
}, 30_000);

test('an archive whose issued report has an invalid section id is refused', async () => {
  const source = await createReportCase();
  const reportDraft = await createDraft(source);
  reportDraft.report.sections[0].id = 'a" b';
  await issueReport(source, SUBJECT, reportDraft);
  await expect(transferCase(source)).rejects.toThrow('is not valid at “sections.0.id”');
}, 30_000);

import { expect, test } from 'vitest';
import { createCase } from '../../../../main/features/cases/case-actions.ts';
import { readCase } from '../../../../main/features/cases/case-details.ts';
import { addNote } from '../../../../main/features/cases/notes-and-tasks.ts';
import { readReportChoices, writeReportChoices } from '../../../../main/features/reports/choices.ts';
import { groupFindings } from '../../../../main/features/reports/findings.ts';
import { findingsSection } from '../../../../main/features/reports/sections/findings.ts';
import { summarySection } from '../../../../main/features/reports/sections/summary.ts';
import { getReportFileStem, REPORT_TEMPLATES } from '../../../../main/shared/api/reports.ts';
import type { Reason } from '../../../../main/shared/flows/verdicts.ts';
import { renderNote } from '../../../../main/shared/format/markdown.ts';
import { createTimeFormatter } from '../../../../main/shared/format/time.ts';
import { withWorkspace } from '../../../../main/storage/workspace.ts';
import { openTempWorkspace } from '../../../support/workspace.ts';
import { createWireGuardFlows, importFlows } from '../alerts/alert-helpers.ts';
import { addQueryEvidence } from '../cases/case-helpers.ts';
import { FORMATS, renderAndRead } from './report-helpers.ts';

test('each sentence counts only the flows that it applies to', async () => {
  const workspace = openTempWorkspace();
  await importFlows(workspace, createWireGuardFlows('10.0.0.1', 4));
  await addQueryEvidence(workspace, { title: 'Tunnels' }, '*');
  const record = await readCase(workspace, 1);
  const createEstimate = (text: string): Reason => ({
    kind: 'category-model',
    basis: 'inference',
    text,
    confidence: 0,
  });
  const createObservation = (text: string, confidence: number): Reason => ({
    kind: 'sizes',
    basis: 'observation',
    text,
    confidence,
  });
  Object.assign(record.flows[0], {
    category: 'chat',
    reasons: [createEstimate('Chat.'), createObservation('9 fit.', 0.95)],
  });
  Object.assign(record.flows[1], {
    category: 'voip',
    reasons: [createEstimate('A call.'), createObservation('5 fit.', 0.6)],
  });
  Object.assign(record.flows[2], { category: 'voip', reasons: [createEstimate('A call.')] });
  Object.assign(record.flows[3], { category: null, reasons: [] });
  const reportData = {
    ...{
      record,
      findings: groupFindings(record),
      timeFormatter: createTimeFormatter('UTC'),
      pseudonymised: false,
      isForCounsel: false,
    },
    ...{ markdownBlocks: { summary: [], conclusion: [], notes: [] }, buildRemainingImages: () => Promise.resolve([]) },
  };
  const text = JSON.stringify([await summarySection.write(reportData), await findingsSection.write(reportData)]);
  expect(text).toContain('Chat. (In 1 of 4 flows.)');
  expect(text).toContain('A call. (In 2 of 4 flows.)');
  expect(text).toContain('9 fit. (Strong sign, in 1 of 4 flows; the same with other details in 1 more.)');
  expect(text).toContain('bears the marks of a VPN (WireGuard), in 2 flows');
  expect(text).toContain('resembles a VPN (WireGuard), in 2 flows');
});

test('report options are stored per case', async () => {
  const { db, directory } = openTempWorkspace();
  createCase(db, { title: 'First' });
  createCase(db, { title: 'Second' });
  const choices = { template: 'counsel', pseudonymise: true, sections: { notes: false } } as const;
  writeReportChoices(db, { caseId: 1 }, choices);
  await withWorkspace(directory, (reopened) => {
    expect(readReportChoices(reopened.db, { caseId: 1 })).toEqual(choices);
    for (const subject of [{ caseId: 2 }, {}]) expect(readReportChoices(reopened.db, subject).pseudonymise).toBe(false);
    return Promise.resolve();
  });
});

test('named, pseudonymised and issued reports get different file names', () => {
  const stems = REPORT_TEMPLATES.flatMap((template) =>
    [false, true].flatMap((pseudonymised) =>
      [undefined, 'ab'.repeat(32)].map((sha256) =>
        getReportFileStem({ caseId: 3 }, { template, pseudonymised, sha256 }),
      ),
    ),
  );
  expect(new Set(stems).size).toBe(8);
  expect(stems).toContain('case-3-report-counsel-pseudonymised');
});

test('a task list renders check boxes in a note and in each format, and other brackets are unchanged', async () => {
  const note = '- [x] **Image** the disk\n- [ ] Call back\n- \\[x] escaped\n\n[x] no list';
  expect(renderNote(note, () => undefined)).toContain('<li class="task-item">☐ Call back</li>');
  const workspace = openTempWorkspace();
  createCase(workspace.db, { title: 'Tasks' });
  addNote(workspace.db, 1, note);
  for (const format of FORMATS)
    expect((await renderAndRead(workspace, format)).text, format).toMatch(
      /☑ .*☐ Call back.*\[x\] escaped.*\[x\] no list/s,
    );
});

import path from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { addNote, addTask } from '../../../../main/features/cases/notes-and-tasks.ts';
import { exportCase } from '../../../../main/features/exports/export-case.ts';
import { importCase } from '../../../../main/features/exports/import-case-archive.ts';
import { runImportHostFileJob } from '../../../../main/features/hosts/import-host-file.ts';
import { listHostFiles, removeHostFile } from '../../../../main/features/hosts/repository.ts';
import { toPrintRequest } from '../../../../main/features/reports/formats/html.ts';
import { issueReport, readIssuedKey } from '../../../../main/features/reports/issued-reports.ts';
import { Pseudonyms } from '../../../../main/features/reports/pseudonyms/pseudonyms.ts';
import { retainMentionedNames } from '../../../../main/features/reports/pseudonyms/retained-names.ts';
import { scratchDirectory, writeTempFile } from '../../../support/temp-files.ts';
import { openTempWorkspace } from '../../../support/workspace.ts';
import { createWireGuardFlows, importFlows } from '../alerts/alert-helpers.ts';
import { addQueryEvidence } from '../cases/case-helpers.ts';
import { createDraft, FORMATS, renderAndRead } from './report-helpers.ts';

const PSEUDONYMISED = { pseudonymise: true };

/** A case on 10.0.0.1, which is assigned to the first of `users`. */
async function createAttributedCase(users: string[], title = 'A tunnel', assetFileName = 'assets.csv') {
  const workspace = openTempWorkspace();
  await importFlows(workspace, createWireGuardFlows('10.0.0.1', 2));
  const rows = users.map((user, index) => `10.0.0.${index + 1},"${user}"`);
  await runImportHostFileJob({
    workspace: workspace.directory,
    path: writeTempFile(assetFileName, ['ip,user', ...rows].join('\n')),
  });
  await addQueryEvidence(workspace, { title }, '*');
  return workspace;
}

function maskText(users: string[], text: string) {
  return new Pseudonyms(users.map((user) => ({ kind: 'User', text: user }))).mask(text);
}

const removeAccents = (text: string) => text.normalize('NFD').replace(/\p{M}/gu, '');
const givenNames = fc.constantFrom('Yu', 'Bo', 'Zoë', 'Inés', 'Jean-Luc', 'Mark', 'Grace', 'Rose');
const surnames = fc.constantFrom('Ng', 'Wu', 'Öztürk', 'Peña', 'Okafor-Díaz', 'O’Hara', 'Page', 'Young', 'Long');
const listSpellings = (givenName: string, surname: string) =>
  [
    ...[`${givenName} ${surname}`, `${surname}, ${givenName}`, givenName, surname, surname.toUpperCase()],
    ...[
      `${givenName[0]}. ${surname}`,
      `${givenName[0]}.${surname}`.toLowerCase(),
      `${givenName}_${surname}`.toLowerCase(),
    ],
  ].flatMap((spelling) => [spelling, removeAccents(spelling), spelling.normalize('NFD')]);

test('each spelling of a known name becomes exactly one pseudonym', async () => {
  await fc.assert(
    fc.property(givenNames, surnames, fc.nat(2), (givenName, surname, layoutIndex) => {
      const user = [`${givenName} ${surname}`, `${surname}, ${givenName}`, `CORP\\${givenName}.${surname}`][
        layoutIndex
      ];
      for (const spelling of listSpellings(givenName, surname))
        expect(maskText([user], `We asked ${spelling} twice.`), spelling).toBe('We asked User-1 twice.');
    }),
    { seed: 13, numRuns: 150 },
  );
});

test('no known name survives in any format, and the rest of the report does not depend on the name', async () => {
  const renderReports = async (givenName: string, surname: string) => {
    const name = `${givenName} ${surname}`;
    const workspace = await createAttributedCase([name], `Laptop of ${name}`, `${surname} desk.csv`);
    addNote(
      workspace.db,
      1,
      listSpellings(givenName, surname)
        .map((spelling) => `Ask ${spelling} again.`)
        .join('\n\n'),
    );
    addTask(workspace.db, 1, `Call ${surname}`);
    const { report } = await createDraft(workspace, PSEUDONYMISED);
    // A PDF is printed from this request alone, title and footer included.
    const outputs = [JSON.stringify(toPrintRequest(report))];
    for (const format of FORMATS) outputs.push((await renderAndRead(workspace, format, PSEUDONYMISED)).markup);
    const { text } = await renderAndRead(workspace, 'md', PSEUDONYMISED);
    return { outputs: outputs.join('\n'), wording: text.replace(/\b[\da-f]{12,}\b|\d{4}-[\d-]+ [\d:]+/g, '') };
  };
  const countWord = (text: string, word: string) =>
    text.split(/[^\p{L}\p{N}]+/u).filter((candidate) => candidate === word).length;
  const baseline = await renderReports('Quillon', 'Vexley');
  await fc.assert(
    fc.asyncProperty(givenNames, surnames, async (givenName, surname) => {
      const { outputs, wording } = await renderReports(givenName, surname);
      expect(wording).toBe(baseline.wording);
      // The baseline holds "Page" in its footer.
      for (const word of `${givenName} ${surname} ${removeAccents(`${givenName} ${surname}`)}`.match(/\p{L}{2,}/gu) ??
        [])
        expect(countWord(outputs, word), word).toBe(countWord(baseline.outputs, word));
    }),
    { seed: 13, numRuns: 6, endOnFailure: true, examples: [['Nightjar', 'Strong']] },
  );
}, 120_000);

test.each([
  ['Jürgen Weiß', 'Juergen Weiss, jweiss2 and WEISS’s desk', 'User-1, User-1 and User-1’s desk'],
  ['Łucja Sørli', 'lucja or Sorli or Soerli', 'User-1 or User-1 or User-1'],
  ['Anke van Dijk', 'A. van Dijk drove a van', 'User-1 drove a van'],
  ['Ann Long', 'Along a long road came Long', 'Along a long road came User-1'],
  ['Sam Brown', 'it’s brown, says s. brown', 'it’s brown, says User-1'],
  ['Wei He', 'He said that Mr. He left', 'He said that Mr. User-1 left'],
  ['山田 太郎', '山田さんの端末', 'User-1さんの端末'],
  ['Not known', 'Not known, and not asked', 'Not known, and not asked'],
  ['Sales and Marketing', 'Sales rose, and Sales and Marketing agreed', 'Sales rose, and User-1 agreed'],
])('with the user %s, “%s” becomes “%s”', (user, text, expected) => {
  expect(maskText([user], text)).toBe(expected);
});

test('a surname that two users share is attributed to neither', () => {
  expect(maskText(['Mei Xu', 'Lan Xu'], 'Mei Xu, Lan Xu, Xu')).toBe('User-1, User-2, User-3');
});

test('common words in a user column change no sentence, and a user is one pseudonym', async () => {
  const workspace = await createAttributedCase(['Ada Host-Flow', 'Not in use', 'Research and Development', 'case']);
  addNote(workspace.db, 1, 'It was not in the rack, and not on the desk.');
  const { text } = await renderAndRead(workspace, 'md', PSEUDONYMISED);
  expect(text).toContain('It was not in the rack, and not on the desk.');
  expect(text).toContain('Assigned to: User-1 (from File-');
  expect(text).toContain('Opened case 1 with 2 flows');
  expect(text).not.toContain('User-2');
});

test('the draft lists possible unmasked names in the enabled sections', async () => {
  const workspace = await createAttributedCase(['Rose Young']);
  addNote(workspace.db, 1, 'Yesterday Thaddeus and Bill asked young about the VPN.');
  expect((await createDraft(workspace, PSEUDONYMISED)).possibleNames).toEqual(['Bill', 'Thaddeus', 'young']);
  expect((await createDraft(workspace, { ...PSEUDONYMISED, sections: { notes: false } })).possibleNames).toEqual([]);
});

test('pseudonyms keep their numbers when the case changes, and an issued report keeps its key', async () => {
  const workspace = await createAttributedCase(['Ida Voss', 'Kofi Mensah', 'Lena Brandt']);
  addNote(workspace.db, 1, 'Brandt called from lb@mail.example.');
  const first = await createDraft(workspace, PSEUDONYMISED);
  expect((await createDraft(workspace, PSEUDONYMISED)).digest).toBe(first.digest);
  const { result: issuedId } = await issueReport(workspace, { caseId: 1 }, first);
  addTask(workspace.db, 1, 'Ask Mensah');
  const { key } = await createDraft(workspace, PSEUDONYMISED);
  expect(key).toEqual([...first.key, ['User-4', 'Kofi Mensah']]);
  expect(readIssuedKey(workspace.db, issuedId)).toEqual(first.key);
});

test('names that a case holds or mentions stay pseudonymised after the asset list is removed', async () => {
  const workspace = await createAttributedCase(['Ida Voss', 'Kofi Mensah', 'Lena Brandt']);
  addNote(workspace.db, 1, 'Mensah lent it to Voss.');
  const [{ id: fileId }] = listHostFiles(workspace.db);
  retainMentionedNames(workspace.db, fileId);
  removeHostFile(workspace, fileId);
  expect((await renderAndRead(workspace, 'md', PSEUDONYMISED)).text).toContain('User-2 lent it to User-1.');
  expect(workspace.db.prepare('SELECT name FROM retained_names').pluck().all()).not.toContain('Lena Brandt');
});

test('names that only the exporting workspace knew stay pseudonymised after the case is imported', async () => {
  const workspace = await createAttributedCase(['Ida Voss', 'Kofi Mensah', 'Lena Brandt']);
  addNote(workspace.db, 1, 'Mensah lent it to Voss.');
  const file = path.join(scratchDirectory(), 'case.zip');
  await exportCase(workspace, 1, 'zip', file);
  const targetWorkspace = openTempWorkspace();
  await importCase(targetWorkspace, file);
  expect((await renderAndRead(targetWorkspace, 'md', PSEUDONYMISED)).text).toContain('User-2 lent it to User-1.');
  expect(targetWorkspace.db.prepare('SELECT name FROM retained_names').pluck().all()).not.toContain('Lena Brandt');
});

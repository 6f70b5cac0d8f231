import { computeFileSha256 } from '../../platform/sha256.ts';
import type { Database } from '../../storage/database.ts';
import type { Workspace } from '../../storage/workspace.ts';
import type { CaseRecord } from '../cases/index.ts';
import {
  appendPseudonymKey,
  findMentionedNames,
  getIssuedReportPath,
  getSubjectKey,
  type KnownName,
  listIssuedReports,
  listKnownNames,
  readIssuedKey,
  readPseudonymKey,
  readReportChoices,
  retainNames,
  writeReportChoices,
} from '../reports/index.ts';
import type { ArchivedCase } from './archive-format.ts';

type ArchivedReports = Pick<ArchivedCase, 'issuedReports' | 'reportChoices' | 'pseudonyms' | 'mentionedNames'>;

/** The known names that the case's text mentions. Another workspace needs them to pseudonymise that text. */
function listMentionedNames(db: Database, record: CaseRecord): KnownName[] {
  const texts = [
    ...[record.title, record.summary, record.conclusion, ...record.tags],
    ...record.notes.map(({ text }) => text),
    ...record.tasks.map(({ title }) => title),
    ...record.attachments.flatMap(({ name, caption }) => [name, caption]),
    ...record.observables.flatMap(({ value, note }) => [value, note]),
    ...record.citations.flatMap(({ title, query }) => [title, query]),
    ...record.history.map(({ summary }) => summary),
  ];
  const names = listKnownNames(db, [record]).filter(({ kind }) => kind !== 'Host' && kind !== 'Address');
  return findMentionedNames(
    names,
    texts.filter((text) => text !== null),
  );
}

/** The report data of a case and of the cases merged into it, oldest first. */
export function readArchivedReports(db: Database, record: CaseRecord): ArchivedReports {
  const caseId = record.id;
  const issuedReports = listIssuedReports(db, { caseId }).toReversed();
  return {
    issuedReports: issuedReports.map((report) => ({ ...report, pseudonymKey: readIssuedKey(db, report.id) })),
    reportChoices: readReportChoices(db, { caseId }),
    pseudonyms: readPseudonymKey(db, getSubjectKey(db, { caseId })),
    mentionedNames: listMentionedNames(db, record),
  };
}

/** Returns the path of an issued report's file. Throws if the file is missing or does not match `sha256`. */
export async function verifyReportFile(workspace: Workspace, sha256: string): Promise<string> {
  const file = getIssuedReportPath(workspace, sha256);
  const actualSha256 = await computeFileSha256(file).catch(() => null);
  if (actualSha256 !== sha256)
    throw new Error(
      `The issued report ${sha256} ${actualSha256 ? 'no longer matches its hash' : 'is missing from the workspace'}`,
    );
  return file;
}

export function insertArchivedReports(db: Database, caseId: number, archived: ArchivedReports): void {
  const insertReport = db.prepare(
    `INSERT INTO issued_reports (case_id, title, template, pseudonymised, reviewer, issued_by, issued_at, sha256)
     VALUES (:caseId, :title, :template, :pseudonymised, :reviewer, :issuedBy, :issuedAt, :sha256)`,
  );
  for (const report of archived.issuedReports) insertReport.run({ ...report, caseId });
}

/**
 * Call it after `insertArchivedReports` and outside `runAuditedAction`, so that the import's audit entry contains no
 * key.
 */
export function restoreReportState(db: Database, caseId: number, archived: ArchivedReports): void {
  const subjectKey = getSubjectKey(db, { caseId });
  // An earlier import of this case that was undone leaves its rows behind.
  db.prepare('DELETE FROM report_pseudonyms WHERE subject = ?').run(subjectKey);
  appendPseudonymKey(db, subjectKey, 0, archived.pseudonyms);
  retainNames(db, archived.mentionedNames);
  if (archived.reportChoices) writeReportChoices(db, { caseId }, archived.reportChoices);
  const updateKey = db.prepare('UPDATE issued_reports SET pseudonym_key = ? WHERE case_id = ? AND sha256 = ?');
  for (const { pseudonymKey, sha256 } of archived.issuedReports)
    if (pseudonymKey) updateKey.run(JSON.stringify(pseudonymKey), caseId, sha256);
}

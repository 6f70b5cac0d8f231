import fs from 'node:fs';
import path from 'node:path';
import { replaceFile } from '../../platform/replace-file.ts';
import { computeSha256 } from '../../platform/sha256.ts';
import type { PseudonymKey, ReportSubject, ReportTemplate } from '../../shared/api/reports.ts';
import { type ActionResult, runAuditedAction } from '../../storage/actions.ts';
import type { Database } from '../../storage/database.ts';
import { ensureSubdirectory, type Workspace } from '../../storage/workspace.ts';
import { getActorAndTime } from '../cases/index.ts';
import type { Report, ReportVersion, Signature } from './model.ts';

type ActorAndTime = ReturnType<typeof getActorAndTime>;

export interface IssuedReport {
  id: number;
  title: string;
  template: ReportTemplate;
  pseudonymised: number;
  reviewer: string | null;
  issuedBy: string;
  issuedAt: number;
  sha256: string;
}

function getCaseId(subject: ReportSubject): number | null {
  return 'caseId' in subject ? subject.caseId : null;
}

function getAuditSubjects(subject: ReportSubject): string[] {
  return 'caseId' in subject ? [`case:${subject.caseId}`] : [];
}

export function getIssuedReportPath(workspace: Workspace, sha256: string): string {
  return path.join(ensureSubdirectory(workspace, 'reports'), `${sha256}.json`);
}

export function storeReportFile(workspace: Workspace, sha256: string, json: string): Promise<void> {
  return replaceFile(getIssuedReportPath(workspace, sha256), (temporaryPath) =>
    fs.promises.writeFile(temporaryPath, json, { mode: 0o400, flush: true }),
  );
}

/** An issued report's hash is computed from this text. */
export function toReportJson(report: ReportVersion): string {
  return `${JSON.stringify({ ...report, sha256: undefined }, null, 1)}\n`;
}

export function createSignature({ pseudonymised }: Pick<Report, 'pseudonymised'>, { by, at }: ActorAndTime): Signature {
  return { by: pseudonymised ? 'Name withheld' : by, at: new Date(at / 1000).toISOString() };
}

export function findSignOff(db: Database, digest: string): ActorAndTime | undefined {
  return db
    .prepare<[string], ActorAndTime>('SELECT reviewer AS "by", at FROM report_sign_offs WHERE digest = ?')
    .get(digest);
}

/** A sign-off applies to the content with this `digest`. Any change needs a new one. */
export function signOffReport(
  db: Database,
  subject: ReportSubject,
  digest: string,
  reviewer: string,
): ActionResult<void> {
  const action = {
    kind: 'reports.sign-off',
    summary: `Recorded the sign-off of a report by ${reviewer}`,
    details: { digest },
  };
  return runAuditedAction(db, { ...action, subjects: getAuditSubjects(subject), undoable: false }, () => {
    db.prepare('REPLACE INTO report_sign_offs VALUES (?, ?, ?)').run(digest, reviewer, getActorAndTime(db).at);
  });
}

/** Freezes a draft. The result is the issued report's id. */
export async function issueReport(
  workspace: Workspace,
  subject: ReportSubject,
  { report, digest, key }: { report: Report; digest: string; key: PseudonymKey },
): Promise<ActionResult<number>> {
  const { db } = workspace;
  const actorAndTime = getActorAndTime(db);
  const json = toReportJson({ ...report, issued: createSignature(report, actorAndTime) });
  const sha256 = computeSha256(json);
  await storeReportFile(workspace, sha256, json);
  const action = {
    kind: 'reports.issue',
    summary: `Issued a report with SHA-256 ${sha256.slice(0, 12)}…`,
    details: { sha256 },
  };
  return runAuditedAction(db, { ...action, subjects: getAuditSubjects(subject), undoable: false }, () => {
    const { title, template, pseudonymised } = report;
    const row = [
      getCaseId(subject),
      title,
      template,
      Number(pseudonymised),
      findSignOff(db, digest)?.by ?? null,
      actorAndTime.by,
      actorAndTime.at,
      sha256,
      pseudonymised ? JSON.stringify(key) : null,
    ];
    return Number(
      db.prepare('INSERT INTO issued_reports VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)').run(row).lastInsertRowid,
    );
  });
}

/** Newest first, with those of the cases merged into this one. */
export function listIssuedReports(db: Database, subject: ReportSubject): IssuedReport[] {
  return db
    .prepare<[number | null], IssuedReport>(
      `WITH RECURSIVE family (id) AS (SELECT ? UNION SELECT cases.id FROM cases JOIN family ON merged_into = family.id)
       SELECT issued.id, title, template, pseudonymised, reviewer, issued_by AS issuedBy, issued_at AS issuedAt, sha256
       FROM issued_reports issued JOIN family ON case_id IS family.id ORDER BY issued.id DESC`,
    )
    .all(getCaseId(subject));
}

/** Null for a named report, and for one that was issued before keys were stored. */
export function readIssuedKey(db: Database, id: number): PseudonymKey | null {
  const json = db
    .prepare<[number], string | null>('SELECT pseudonym_key FROM issued_reports WHERE id = ?')
    .pluck()
    .get(id);
  return JSON.parse(json ?? 'null') as PseudonymKey | null;
}

export async function readIssuedReport(workspace: Workspace, id: number): Promise<ReportVersion> {
  const sha256 = workspace.db
    .prepare<[number], string>('SELECT sha256 FROM issued_reports WHERE id = ?')
    .pluck()
    .get(id);
  if (!sha256) throw new Error(`There is no issued report ${id}`);
  const json = await fs.promises.readFile(getIssuedReportPath(workspace, sha256), 'utf8');
  if (computeSha256(json) !== sha256) throw new Error(`Issued report ${id} no longer matches its hash`);
  return { ...(JSON.parse(json) as Report), sha256 };
}

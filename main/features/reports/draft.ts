import { computeSha256 } from '../../platform/sha256.ts';
import type { PseudonymKey, ReportRequest } from '../../shared/api/reports.ts';
import { createTimeFormatter } from '../../shared/format/time.ts';
import { readSettings } from '../../storage/settings.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { prepareCaseReport } from './case-report.ts';
import { CASE_SECTIONS } from './case-sections.ts';
import { getSubjectKey } from './choices.ts';
import { createSignature, findSignOff } from './issued-reports.ts';
import type { Report } from './model.ts';
import { PERIOD_SECTIONS, preparePeriodReport } from './period-report.ts';
import { appendPseudonymKey, readPseudonymKey } from './pseudonyms/key-store.ts';
import { listRemainingNames, listUsedPseudonyms } from './pseudonyms/review.ts';
import type { PreparedReport, ReportOptions, Section } from './section.ts';

export interface ReportDraft {
  report: Report;
  /** The hash of the report's content, without its creation time. A sign-off applies to one digest. */
  digest: string;
  sectionToggles: { id: string; title: string; isEnabled: boolean }[];
  /** The real name for each pseudonym. It is never part of the report. */
  key: PseudonymKey;
  /** Words of typed text that remain in a pseudonymised report, and may be names. */
  possibleNames: string[];
}

async function composeDraft<Data extends ReportOptions>(
  { db }: Workspace,
  request: ReportRequest,
  availableSections: Section<Data>[],
  { reportData, pseudonyms, ...cover }: PreparedReport<Data>,
): Promise<ReportDraft> {
  const ids = availableSections.map(({ id }) => id);
  const unknownId = Object.keys(request.sections).find((id) => !ids.includes(id));
  if (unknownId) throw new Error(`This report has no section “${unknownId}”; it has ${ids.join(', ')}`);
  const sectionToggles = availableSections.map(({ id, title, isTechnical }) => ({
    id,
    title,
    isEnabled: request.sections[id] ?? !(isTechnical && reportData.isForCounsel),
  }));
  const sections: Report['sections'] = [];
  for (const { id, title, write } of availableSections.filter((_, index) => sectionToggles[index].isEnabled)) {
    const content = await write(reportData);
    if (content.blocks.length > 0) sections.push({ id, title, ...content });
  }
  const body = {
    ...cover,
    template: request.template,
    timeZone: reportData.timeFormatter.zone,
    pseudonymised: request.pseudonymise,
    sections,
  };
  const json = JSON.stringify(body);
  const digest = computeSha256(json);
  const signOff = findSignOff(db, digest);
  const signedOff = signOff ? createSignature(body, signOff) : null;
  return {
    report: { ...body, madeAt: new Date().toISOString(), signedOff, issued: null },
    digest,
    sectionToggles,
    key: pseudonyms ? listUsedPseudonyms(pseudonyms, json) : [],
    possibleNames: pseudonyms ? listRemainingNames(pseudonyms, json) : [],
  };
}

export async function draftReport(workspace: Workspace, request: ReportRequest): Promise<ReportDraft> {
  const { subject, pseudonymise, template, timeZone = readSettings(workspace.db).timeZone } = request;
  const options = {
    timeFormatter: createTimeFormatter(timeZone),
    pseudonymised: pseudonymise,
    isForCounsel: template === 'counsel',
  };
  const subjectKey = getSubjectKey(workspace.db, subject);
  const storedKey = pseudonymise ? readPseudonymKey(workspace.db, subjectKey) : [];

  async function composeAndStoreKey<Data extends ReportOptions>(
    sections: Section<Data>[],
    prepared: PreparedReport<Data>,
  ): Promise<ReportDraft> {
    const draft = await composeDraft(workspace, request, sections, prepared);
    const newEntries = prepared.pseudonyms?.newEntries ?? [];
    // If another process extended the key meanwhile, this draft's numbers may collide with its numbers.
    const isStored = appendPseudonymKey(workspace.db, subjectKey, storedKey.length, newEntries);
    return isStored ? draft : draftReport(workspace, request);
  }

  return 'caseId' in subject
    ? composeAndStoreKey(CASE_SECTIONS, await prepareCaseReport(workspace, subject.caseId, options, storedKey))
    : composeAndStoreKey(PERIOD_SECTIONS, await preparePeriodReport(workspace, subject, options, storedKey));
}

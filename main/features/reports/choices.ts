import { z } from 'zod';
import { REPORT_TEMPLATES, type ReportChoices, type ReportSubject } from '../../shared/api/reports.ts';
import { decodeJson, defineRecord, encodeJson } from '../../shared/stored-schema.ts';
import type { Database } from '../../storage/database.ts';
import { getCase } from '../cases/index.ts';

export const choicesSchema = z.object({
  template: z.enum(REPORT_TEMPLATES),
  pseudonymise: z.boolean(),
  sections: z.record(z.string(), z.boolean().optional()),
});

export const storedChoicesSchema = defineRecord<ReportChoices>({
  template: ['template', choicesSchema.shape.template],
  pseudonymise: ['pseudonymise', z.boolean()],
  sections: ['sections', choicesSchema.shape.sections],
});

const DEFAULT_CHOICES: ReportChoices = { template: 'technical', pseudonymise: false, sections: {} };

/** What a subject's choices and pseudonyms are stored under: the case's UUID, or `period` for all period summaries. */
export function getSubjectKey(db: Database, subject: ReportSubject): string {
  return 'caseId' in subject ? getCase(db, subject.caseId).uuid : 'period';
}

export function readReportChoices(db: Database, subject: ReportSubject): ReportChoices {
  const select = db.prepare<[string], string>('SELECT choices FROM report_choices WHERE subject = ?');
  const json = select.pluck().get(getSubjectKey(db, subject));
  return json ? decodeJson(storedChoicesSchema, json) : DEFAULT_CHOICES;
}

export function writeReportChoices(db: Database, subject: ReportSubject, choices: ReportChoices): void {
  db.prepare('REPLACE INTO report_choices VALUES (?, ?)').run(
    getSubjectKey(db, subject),
    encodeJson(storedChoicesSchema, choices),
  );
}

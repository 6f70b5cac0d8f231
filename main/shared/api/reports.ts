/** Keyed by file extension. */
export const REPORT_FORMATS = { pdf: 'PDF', docx: 'Word', html: 'HTML', md: 'Markdown', json: 'JSON' } as const;
export type ReportFormat = keyof typeof REPORT_FORMATS;

export const REPORT_TEMPLATES = ['technical', 'counsel'] as const;
export type ReportTemplate = (typeof REPORT_TEMPLATES)[number];

/** One case, or all that were open during a period. `to` is not included, and an absent end is open. */
export type ReportSubject = { caseId: number } | { from?: number; to?: number };

export type PseudonymKey = [pseudonym: string, name: string][];

/** What the analyst chose for a subject's report. */
export interface ReportChoices {
  template: ReportTemplate;
  pseudonymise: boolean;
  /** Overrides of the template's default sections. */
  sections: Partial<Record<string, boolean>>;
}

export interface ReportRequest extends ReportChoices {
  subject: ReportSubject;
  /** By default, the workspace's. */
  timeZone?: string;
}

/** The suggested file name without its extension. It differs by template, by pseudonymising and by issued `sha256`. */
export function getReportFileStem(
  subject: ReportSubject,
  { template, pseudonymised, sha256 }: { template: ReportTemplate; pseudonymised: boolean; sha256?: string },
): string {
  return [
    'caseId' in subject ? `case-${subject.caseId}-report` : 'case-summary',
    template === 'counsel' && 'counsel',
    pseudonymised && 'pseudonymised',
    sha256 && `issued-${sha256.slice(0, 8)}`,
  ]
    .filter(Boolean)
    .join('-');
}

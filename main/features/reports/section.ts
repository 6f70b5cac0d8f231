import { formatIsoTimeOrNull, type TimeFormatter } from '../../shared/format/time.ts';
import type { CaseRecord, Extent } from '../cases/index.ts';
import type { Finding } from './findings.ts';
import type { Block, Content, Report } from './model.ts';
import type { Pseudonyms } from './pseudonyms/pseudonyms.ts';

export interface ReportOptions {
  timeFormatter: TimeFormatter;
  pseudonymised: boolean;
  /** For HR and counsel: plain words, no scores, and no estimate of what travelled inside a tunnel. */
  isForCounsel: boolean;
}

/** The input of a case report's sections. It is already pseudonymised, if that was requested. */
export interface CaseReportData extends ReportOptions {
  record: CaseRecord;
  findings: Finding[];
  /** The analyst's Markdown, as blocks. `notes` is in the order of the record's. */
  markdownBlocks: { summary: Block[]; conclusion: Block[]; notes: Block[][] };
  /** The attached images that no note embeds: each with its caption, or a note on why it is withheld. */
  buildRemainingImages: () => Promise<Block[]>;
}

export interface Section<Data> {
  id: string;
  title: string;
  /** Off in the template for HR and counsel, unless it is asked for. */
  isTechnical?: boolean;
  /** A section with no blocks is left out. */
  write: (reportData: Data) => Content | Promise<Content>;
}

/** The cover fields of a report, and the input of its sections. */
export interface PreparedReport<Data> extends Pick<Report, 'title' | 'reference' | 'tlp' | 'facts'> {
  pseudonyms: Pseudonyms | null;
  reportData: Data;
}

// Parts of the `data` of a JSON report's sections. Every key is written out, because the format is documented.

export function encodeExtent({ flows, bytes, first, last }: Extent): object {
  return { flows, bytes, first: formatIsoTimeOrNull(first), last: formatIsoTimeOrNull(last) };
}

// These types are the JSON report format itself, and an issued report is stored and hashed in it. Their property names
// are therefore fixed: `report-schema.ts` and a test of the format's keys both state them.
import type { Tlp } from '../../shared/api/cases.ts';
import type { ReportTemplate } from '../../shared/api/reports.ts';
import type { Reason } from '../../shared/flows/verdicts.ts';

/** Text is never markup: each format escapes it. A line feed is a line break. */
export interface Span {
  text: string;
  bold?: boolean;
  italic?: boolean;
  strike?: boolean;
  code?: boolean;
}

export interface Column {
  title: string;
  /** Relative to the other columns'. */
  width: number;
  align?: 'right' | 'center';
}

export interface Picture {
  /** A data: URL of a PNG or JPEG. */
  source: string;
  width: number;
  height: number;
}

/** Stacked counts: columns along time, or a bar for each label. */
export interface Chart {
  title: string;
  layout: 'columns' | 'bars';
  /** The title of the label axis. */
  axis: string;
  labels: string[];
  series: { name: string; color: string; values: number[] }[];
}

export type Block =
  /** Level 1 stands just under the section's title. */
  | { type: 'heading'; level: number; spans: Span[] }
  | { type: 'paragraph'; spans: Span[]; quiet?: boolean }
  | { type: 'list'; start?: number; items: Block[][] }
  | { type: 'table'; columns: Column[]; rows: Span[][][] }
  | { type: 'facts'; facts: [label: string, value: string][] }
  | { type: 'code'; text: string }
  | { type: 'quote'; blocks: Block[] }
  | { type: 'reasons'; basis: Reason['basis']; title: string; items: string[] }
  | ({ type: 'image'; caption: string } & Picture)
  | ({ type: 'chart' } & Chart)
  | { type: 'rule' };

export interface Content {
  blocks: Block[];
  /** The section's data for programs, without truncation. Only the JSON format includes it. */
  data?: unknown;
}

export interface Signature {
  by: string;
  /** ISO 8601. */
  at: string;
}

/** The content of a report, independent of its output format. */
export interface Report {
  title: string;
  /** Such as "Case 7". */
  reference: string;
  template: ReportTemplate;
  tlp: Tlp;
  timeZone: string;
  pseudonymised: boolean;
  facts: [label: string, value: string][];
  sections: ({ id: string; title: string } & Content)[];
  /** ISO 8601. */
  madeAt: string;
  signedOff: Signature | null;
  issued: Signature | null;
}

/** A draft, or an issued report with the SHA-256 of its JSON. */
export type ReportVersion = Report & { sha256?: string };

/** One function for each block type. */
export type BlockWriters<Output, Extra extends unknown[] = []> = {
  [Type in Block['type']]: (block: Extract<Block, { type: Type }>, ...extra: Extra) => Output;
};

export function writeBlock<Output, Extra extends unknown[]>(
  writers: BlockWriters<Output, Extra>,
  block: Block,
  ...extra: Extra
): Output {
  return (writers[block.type] as (block: Block, ...extra: Extra) => Output)(block, ...extra);
}

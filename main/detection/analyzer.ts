import type { RelayList } from '../ingest/relay-list.ts';
import type { FlowBatch } from '../shared/flows/batch.ts';
import type { Category, Reason, Verdict } from '../shared/flows/verdicts.ts';

export type FlowSide = 'src' | 'dst';

/** One analyzer's evidence about one flow. With a confidence below 0.5 it is a hint, which cannot flag a flow alone. */
export interface Finding {
  /** A `benign` finding discounts model predictions, never observations. */
  verdict: Verdict;
  /** The tunnel's or attack's name, such as `WireGuard`. */
  service: string;
  reason: Reason;
  category?: Category;
  /** The endpoint that the finding applies to. By default the local endpoint, or else the source. */
  host?: FlowSide;
  /** True for a prediction that needs no corroboration, such as that of a user's model. */
  isStandalone?: boolean;
}

/** A flow from its host's perspective. Missing values are null or NaN. */
export interface FlowEndpoints {
  host: string | null;
  peer: string | null;
  hostPort: number;
  peerPort: number;
  proto: number;
  start: number;
  duration: number;
  packets: number;
  bytes: number;
}

/** State shared by all analyzers. Flows are indexed from 0 across batches, in input order. */
export interface DetectionContext {
  readonly relays: readonly RelayList[];
  isLocal(address: string): boolean;
  /** A gateway's address is shared by many machines, so its flows are not correlated. */
  isGateway(address: string): boolean;
  getEndpoints(flow: number): FlowEndpoints;
  /** The findings reported for the flow so far. */
  getFindings(flow: number): readonly Finding[];
  /** The flows that have any finding so far. */
  listReportedFlows(): Iterable<number>;
  /** Equal findings are stored once, so round the numbers in their text. */
  report(flow: number, finding: Finding): void;
  /** Sets the application category, which is shown only if the flow is flagged. */
  setCategory(flow: number, category: Category, reason?: Reason): void;
}

/** An analyzer's state for one source. It receives every batch, then one `finalize` call. */
export interface AnalyzerSession {
  /** Row `i` is flow `firstFlow + i`. Do not retain the batch. */
  processBatch(batch: FlowBatch, firstFlow: number): void;
  /** Reports findings that depend on a host's other flows. */
  finalize?(): void | Promise<void>;
}

/** A rule or model that reads flow batches and reports findings. */
export interface Analyzer {
  /** The columns and window cuts that it reads. Any of them may be absent from a batch. */
  requiredColumns: readonly string[];
  createSession(context: DetectionContext): AnalyzerSession;
}

import type { CaseStatus, ObservableType, Outcome, Tlp } from '../../shared/api/cases.ts';
import type { IngestStats } from '../../shared/flows/ingest-stats.ts';
import type { PlainFlow } from '../../shared/flows/plain-flow.ts';
import type { Reason, Severity, Verdict } from '../../shared/flows/verdicts.ts';
import type { HistoryEntry } from '../../storage/audit.ts';
import type { Alert } from '../alerts/index.ts';
import type { HostDescription } from '../hosts/index.ts';

// Times are epoch microseconds. Notes, summaries and conclusions are Markdown. Property names are also SQL aliases, and
// the field names in the pseudonymiser's rules.

export interface CaseFields {
  title: string;
  summary: string;
  status: CaseStatus;
  severity: Severity;
  assignee: string | null;
  tlp: Tlp;
  tags: string[];
  /** ATT&CK ids. */
  techniques: string[];
}

export interface Case extends CaseFields {
  id: number;
  /** The same in every workspace that holds the case. */
  uuid: string;
  createdBy: string;
  createdAt: number;
  outcome: Outcome | null;
  /** Retained when the case is reopened, as the draft of the next conclusion. */
  conclusion: string | null;
  closedAt: number | null;
  mergedInto: number | null;
}

export interface Task {
  id: number;
  title: string;
  assignee: string | null;
  doneBy: string | null;
  doneAt: number | null;
}

export interface Note {
  id: number;
  text: string;
  author: string;
  writtenAt: number;
  editedAt: number | null;
  /** If set, the note describes an event, and the timeline shows it at this time. */
  happenedAt: number | null;
}

export interface Attachment {
  id: number;
  name: string;
  sha256: string;
  size: number;
  /** The media type, if the file is an image that a note can display. */
  imageType: string | null;
  caption: string | null;
  addedBy: string;
  addedAt: number;
}

export interface Extent {
  flows: number;
  bytes: number | null;
  first: number | null;
  last: number | null;
}

export interface Observable extends Extent {
  type: ObservableType;
  value: string;
  /** Which end of the flows an address is. */
  role: 'host' | 'peer' | null;
  /** The verdicts of the flagged flows that contain it. */
  verdicts: Verdict[];
  /** True for an indicator of compromise. By default, only the external peers of local hosts' flagged flows are. */
  indicator: boolean;
  note: string | null;
}

export type CitedAlert = Pick<Alert, 'id' | 'host' | 'verdict' | 'service' | 'severity' | 'score' | 'sensor' | 'flows'>;

/** An alert or a search, as of the time it was cited. Its extent covers the flows that it has now. */
export interface Citation extends Extent {
  id: number;
  title: string;
  alert: CitedAlert | null;
  query: string | null;
  citedBy: string;
  citedAt: number;
}

/** A flow as it was scored when it was cited. */
export type SnapshotFields = PlainFlow & {
  /** Its id in the workspace that first cited it. */
  flow_id: number;
  /** The `key` of its source. */
  source: string;
};

export type CitedFlow = SnapshotFields & {
  /** The id of the snapshot. */
  id: number;
  citationId: number;
  /** Flows with equal reasons share one array. */
  reasons: Reason[];
};

export interface CitedSource {
  /** Its SHA-256 or, for a live feed, its name. */
  key: string;
  name: string;
  sha256: string | null;
  size: number | null;
  relatedLogs: { name: string; sha256: string }[];
  importedAt: number;
  ingestStats: IngestStats;
}

export interface CitedModel {
  name: string;
  /** The hash of the model file, which identifies its version. */
  sha256: string;
  purpose: string;
  limits: string[];
  /** For a user's model: the name of its training data. */
  trainedOn?: string;
}

/** The version, models and relay lists in use when flows were cited. */
export interface CitedScoring {
  nightjar: string;
  models: CitedModel[];
  relayLists: { name: string; sha256: string; published: number | null }[];
  /** True if some flows had not yet been rescored with these lists and models. */
  stale: boolean;
}

/** The attribution of a set of addresses, from the host files and network settings at one time. */
export interface Attribution {
  addresses: Partial<Record<string, HostDescription>>;
  /** Absent from imported contexts, whose `addresses` lists every endpoint. */
  networks?: { localNetworks: string[]; gateways: string[] };
}

/** Stored once for each set of flows that were cited together. */
export interface SnapshotContext extends Attribution {
  sources: CitedSource[];
  scoring: CitedScoring;
  /** The endpoints that the flows' own source reported as local. */
  localAddresses?: string[];
}

export type StoredContext = SnapshotContext & { id: number; imported: boolean };

export type CitedHost = HostDescription & Extent & { address: string; role: 'host' | 'peer'; verdicts: Verdict[] };

/** `id` is null for an action in another workspace, from before the case was imported. */
export type CaseEvent = Pick<HistoryEntry, 'at' | 'analyst' | 'kind' | 'summary' | 'undone' | 'undoable' | 'hash'> & {
  id: number | null;
};

/** A case without its flows. */
export interface CaseOutline extends Case {
  extent: Extent;
  tasks: Task[];
  notes: Note[];
  attachments: Attachment[];
  observables: Observable[];
  citations: Citation[];
  /** Hosts and then peers, by descending flow count. A host with no holders is unattributed. */
  hosts: CitedHost[];
  sources: CitedSource[];
  scorings: CitedScoring[];
  /** Oldest first. Includes the history of the cases merged into this one. */
  history: CaseEvent[];
}

export interface CaseRecord extends CaseOutline {
  /** By start time. A flow that is cited twice occurs once, under its alert if it has one. */
  flows: CitedFlow[];
}

import { z } from 'zod';
import { OUTCOMES } from '../../shared/api/cases.ts';
import { canonicalizeAddress } from '../../shared/flows/addresses.ts';
import { FLOW_NUMBERS, FLOW_TEXTS } from '../../shared/flows/plain-flow.ts';
import { type Reason, VERDICTS } from '../../shared/flows/verdicts.ts';
import { defineRecord } from '../../shared/stored-schema.ts';
import {
  citedAlertSchema,
  fieldsSchema,
  hostSchema,
  markdownSchema,
  observableSchema,
  pastEventsSchema,
  scoringSchema,
  sha256Schema,
  sourcesSchema,
  timeSchema,
} from '../cases/index.ts';
import { NAME_KINDS, storedChoicesSchema } from '../reports/index.ts';
import { templateSchema } from './report-schema.ts';

export const MANIFEST_FILE = 'manifest.json';
export const CASE_FILE = 'case.json';
export const FLOWS_FILE = 'flows.jsonl';
export const ARCHIVE_FORMAT = { format: 'nightjar-case', version: 2 } as const;

export function getAttachmentEntry(sha256: string): string {
  return `attachments/${sha256}`;
}

export function getReportEntry(sha256: string): string {
  return `reports/${sha256}.json`;
}

const text = z.string();
const address = text.refine((value) => canonicalizeAddress(value) === value).nullable();

export const manifestSchema = defineRecord({
  format: ['format', z.literal(ARCHIVE_FORMAT.format)],
  version: ['version', z.int()],
  nightjar: ['nightjar', text.optional()],
  files: [
    'files',
    z.array(
      defineRecord({
        path: ['path', text],
        sha256: ['sha256', sha256Schema],
        size: ['size', z.number()],
      }),
    ),
  ],
});

const tasks = z.array(
  defineRecord({
    title: ['title', text],
    assignee: ['assignee', text.nullable()],
    doneBy: ['doneBy', text.nullable()],
    doneAt: ['doneAt', timeSchema.nullable()],
  }),
);

const notes = z.array(
  defineRecord({
    text: ['text', text],
    author: ['author', text],
    writtenAt: ['writtenAt', timeSchema],
    editedAt: ['editedAt', timeSchema.nullable()],
    happenedAt: ['happenedAt', timeSchema.nullable()],
  }),
);

const attachments = z.array(
  defineRecord({
    name: ['name', text],
    sha256: ['sha256', sha256Schema],
    caption: ['caption', text.nullable()],
    addedBy: ['addedBy', text],
    addedAt: ['addedAt', timeSchema],
  }),
);

const observables = z.array(
  defineRecord({
    type: ['type', observableSchema.shape.type],
    value: ['value', observableSchema.shape.value],
    indicator: ['indicator', z.boolean()],
    note: ['note', markdownSchema.nullable()],
  }).refine(({ type, value }) => type !== 'ip' || canonicalizeAddress(value)),
);

const citations = z.array(
  defineRecord({
    id: ['id', z.number()],
    title: ['title', text],
    alert: ['alert', citedAlertSchema.nullable()],
    query: ['query', text.nullable()],
    citedBy: ['citedBy', text],
    citedAt: ['citedAt', timeSchema],
  }),
);

const contexts = z.array(
  defineRecord({
    id: ['id', z.number()],
    sources: ['sources', sourcesSchema],
    scoring: ['scoring', scoringSchema],
    addresses: ['addresses', z.record(text, hostSchema.optional())],
  }),
);

const issuedReports = z.array(
  defineRecord({
    title: ['title', text],
    template: ['template', templateSchema],
    pseudonymised: ['pseudonymised', z.int().min(0).max(1)],
    reviewer: ['reviewer', text.nullable()],
    issuedBy: ['issuedBy', text],
    issuedAt: ['issuedAt', timeSchema],
    sha256: ['sha256', sha256Schema],
    pseudonymKey: [
      'pseudonymKey',
      z
        .array(z.tuple([text, text]))
        .nullable()
        .default(null),
    ],
  }),
);

const pseudonyms = z.array(
  defineRecord({
    kind: ['kind', z.enum(NAME_KINDS)],
    text: ['text', text],
    pseudonym: ['pseudonym', text],
    isKnown: ['isKnown', z.boolean()],
  }),
);

const exportedObjects = z.array(
  defineRecord({
    id: ['id', z.uuid()],
    format: ['format', z.enum(['stix', 'misp'])],
    key: ['key', text],
    content: ['content', z.record(text, z.unknown())],
    isRevoked: ['isRevoked', z.boolean()],
    version: ['version', z.int().min(0).max(253e12)],
    changeHash: ['changeHash', text],
  }),
);

/** The properties with defaults are absent from format 1. */
export const caseSchema = defineRecord({
  title: ['title', fieldsSchema.shape.title],
  summary: ['summary', text],
  status: ['status', fieldsSchema.shape.status],
  severity: ['severity', fieldsSchema.shape.severity],
  assignee: ['assignee', fieldsSchema.shape.assignee],
  tlp: ['tlp', fieldsSchema.shape.tlp],
  tags: ['tags', fieldsSchema.shape.tags],
  techniques: ['techniques', fieldsSchema.shape.techniques],
  uuid: ['uuid', z.uuid()],
  createdBy: ['createdBy', text],
  createdAt: ['createdAt', timeSchema],
  closedAt: ['closedAt', timeSchema.nullable()],
  outcome: ['outcome', z.enum(OUTCOMES).nullable()],
  conclusion: ['conclusion', text.nullable()],
  tasks: ['tasks', tasks],
  notes: ['notes', notes],
  attachments: ['attachments', attachments],
  observables: ['observables', observables],
  citations: ['citations', citations],
  contexts: ['contexts', contexts],
  issuedReports: ['issuedReports', issuedReports.default([])],
  reportChoices: ['reportChoices', storedChoicesSchema.optional()],
  pseudonyms: ['pseudonyms', pseudonyms.default([])],
  mentionedNames: [
    'mentionedNames',
    z.array(defineRecord({ kind: ['kind', z.enum(NAME_KINDS)], text: ['text', text] })).default([]),
  ],
  exportedObjects: ['exportedObjects', exportedObjects.default([])],
  history: ['history', pastEventsSchema],
});

export type ArchivedCase = z.infer<typeof caseSchema>;

function mapNamesToSchema<Name extends string, Schema>(names: readonly Name[], schema: Schema): Record<Name, Schema> {
  return Object.fromEntries(names.map((name) => [name, schema])) as Record<Name, Schema>;
}

/** The keys of `flow` and `rest` are column names. */
export const flowLineSchema = defineRecord({
  citation: ['citation', z.number()],
  context: ['context', z.number()],
  key: ['key', text],
  flow: [
    'flow',
    z.object({
      ...mapNamesToSchema(FLOW_NUMBERS, z.number().nullable()),
      ...mapNamesToSchema(FLOW_TEXTS, text.nullable()),
      ...mapNamesToSchema(['src_ip', 'dst_ip', 'host', 'peer'], address),
      start: timeSchema.nullable(),
      flow_id: z.number(),
      source: text,
      verdict: z.enum(VERDICTS),
    }),
  ],
  reasons: [
    'reasons',
    z.array(
      defineRecord<Reason>({
        kind: ['kind', text],
        basis: ['basis', z.enum(['observation', 'inference'])],
        text: ['text', text],
        confidence: ['strength', z.number()],
      }),
    ),
  ],
  rest: ['rest', z.record(text, z.unknown())],
});

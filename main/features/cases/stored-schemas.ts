// The JSON that case tables and case archives hold.
import { z } from 'zod';
import { SEVERITIES, VERDICTS } from '../../shared/flows/verdicts.ts';
import { defineRecord } from '../../shared/stored-schema.ts';
import { ingestStatsSchema, relatedFilesSchema } from '../../storage/source-schema.ts';
import type { HostDescription, StoredAssignment } from '../hosts/index.ts';
import type * as Cases from './case-record.ts';

const text = z.string();
const texts = z.array(text);
const nullableText = text.nullable();
export const sha256Schema = text.regex(/^[\da-f]{64}$/);
/** Epoch microseconds, up to the year 9999. */
export const timeSchema = z.number().min(-1e16).max(253e15);

const holderSchema = defineRecord<StoredAssignment>({
  address: ['address', text],
  name: ['name', nullableText],
  user: ['user', nullableText],
  mac: ['mac', nullableText],
  since: ['since', timeSchema.nullable()],
  until: ['until', timeSchema.nullable()],
  kind: ['kind', z.enum(['assets', 'leases', 'geography'])],
  source: ['source', text],
});

export const hostSchema = defineRecord<HostDescription>({
  isLocal: ['isLocal', z.boolean()],
  isGateway: ['isGateway', z.boolean()],
  holders: ['holders', z.array(holderSchema)],
  country: ['country', nullableText],
  owner: ['owner', nullableText],
});

const networksSchema = defineRecord<NonNullable<Cases.Attribution['networks']>>({
  localNetworks: ['localNetworks', texts],
  gateways: ['gateways', texts],
});

export const attributionSchema = defineRecord<Cases.Attribution>({
  addresses: ['addresses', z.record(text, hostSchema.optional())],
  networks: ['networks', networksSchema.optional()],
});

const sourceSchema = defineRecord<Cases.CitedSource>({
  key: ['key', text],
  name: ['name', text],
  sha256: ['sha256', sha256Schema.nullable()],
  size: ['size', z.number().nullable()],
  relatedLogs: ['companions', relatedFilesSchema],
  importedAt: ['importedAt', timeSchema],
  ingestStats: ['accounting', ingestStatsSchema],
});

export const citedModelSchema = defineRecord<Cases.CitedModel>({
  name: ['name', text],
  sha256: ['sha256', text],
  purpose: ['purpose', text],
  limits: ['limits', texts],
  trainedOn: ['trainedOn', text.optional()],
});

const relayListSchema = defineRecord<Cases.CitedScoring['relayLists'][number]>({
  name: ['name', text],
  sha256: ['sha256', sha256Schema],
  published: ['published', timeSchema.nullable()],
});

export const scoringSchema = defineRecord<Cases.CitedScoring>({
  nightjar: ['nightjar', text],
  models: ['models', z.array(citedModelSchema)],
  relayLists: ['relayLists', z.array(relayListSchema)],
  stale: ['stale', z.boolean()],
});

export const sourcesSchema = z.array(sourceSchema);

export const contextSchema = defineRecord<Cases.SnapshotContext>({
  sources: ['sources', sourcesSchema],
  scoring: ['scoring', scoringSchema],
  addresses: ['addresses', z.record(text, hostSchema.optional())],
  networks: ['networks', networksSchema.optional()],
  localAddresses: ['localAddresses', texts.optional()],
});

export const citedAlertSchema = defineRecord<Cases.CitedAlert>({
  id: ['id', z.number()],
  host: ['host', nullableText],
  verdict: ['verdict', z.enum(VERDICTS)],
  service: ['service', nullableText],
  severity: ['severity', z.enum(SEVERITIES)],
  score: ['score', z.number().nullable()],
  sensor: ['sensor', nullableText],
  flows: ['flows', z.number()],
});

/** The history of a case from before it was imported. */
export const pastEventsSchema = z.array(
  defineRecord<Omit<Cases.CaseEvent, 'id' | 'undoable'>>({
    at: ['at', timeSchema],
    analyst: ['analyst', text],
    kind: ['kind', text],
    summary: ['summary', text],
    undone: ['undone', z.boolean()],
    hash: ['hash', text],
  }),
);

// The entries of the state index, which loaders, workers and workspaces share.
import { z } from 'zod';
import type { WindowCut } from '../../shared/flows/batch.ts';
import { defineRecord } from '../../shared/stored-schema.ts';
import { ingestStatsSchema, relatedFilesSchema } from '../source-schema.ts';
import type { NewSource } from '../sources.ts';
import type { Cluster } from './cluster.ts';
import { FLOW_IDS_PER_SOURCE } from './flow-records.ts';
import { ensureIndex, getIndexName, type ManagedIndex } from './indices.ts';
import { readSortedPages } from './search.ts';

/** The unit of scoring context: a loaded file, or one period of attached indices. */
export interface ClusterSource extends Omit<NewSource, 'ingestStats'> {
  /** Null for a period, and for a file until its load completes. */
  ingestStats: NewSource['ingestStats'] | null;
  /** The serialised options that a file was read with. */
  readOptions?: string;
  /** Column names of a file's windows, by cut. */
  windows?: Partial<Record<WindowCut, string[]>>;
  /** `from` and `to` are Unix time in milliseconds. */
  period?: { pattern: string; from: number; to: number };
}

/** External indices, which are never written to. */
export interface Attachment {
  pattern: string;
  /** Length of a period. */
  hours: number;
  shards: number;
  /** Unix time in milliseconds. Earlier documents are not scored. */
  since?: number;
}

/** Scoring progress of one partition of one source. */
export interface Checkpoint {
  sourceId: number;
  part: number;
  partCount: number;
  /** The scoring key: a digest of the lists, settings and models. */
  scoredWith: string;
  /** Number of documents in the source when scoring started. */
  documentCount: number;
  /** The last host scored. Hosts are scored in lexicographic order. */
  lastHost: string | null;
  isDone: boolean;
  flowCount: number;
  flaggedCount: number;
}

interface EntryTypes {
  source: ClusterSource;
  attachment: Attachment;
  checkpoint: Checkpoint;
}

const periodSchema = defineRecord<NonNullable<ClusterSource['period']>>({
  pattern: ['pattern', z.string()],
  from: ['from', z.number()],
  to: ['to', z.number()],
});

/** The `entry` of each kind of document in the state index. */
export const ENTRY_SCHEMAS: { [Kind in keyof EntryTypes]: z.ZodType<EntryTypes[Kind]> } = {
  source: defineRecord<ClusterSource>({
    id: ['id', z.number()],
    name: ['name', z.string()],
    path: ['path', z.string().nullable()],
    sha256: ['sha256', z.string().nullable()],
    size: ['size', z.number().nullable()],
    relatedLogs: ['companions', relatedFilesSchema],
    ingestStats: ['accounting', ingestStatsSchema.nullable()],
    readOptions: ['reading', z.string().optional()],
    windows: ['windows', z.record(z.string(), z.array(z.string())).optional()],
    period: ['period', periodSchema.optional()],
  }),
  attachment: defineRecord<Attachment>({
    pattern: ['pattern', z.string()],
    hours: ['hours', z.number()],
    shards: ['shards', z.number()],
    since: ['since', z.number().optional()],
  }),
  checkpoint: defineRecord<Checkpoint>({
    sourceId: ['source', z.number()],
    part: ['part', z.number()],
    partCount: ['parts', z.number()],
    scoredWith: ['scoredWith', z.string()],
    documentCount: ['documents', z.number()],
    lastHost: ['lastHost', z.string().nullable()],
    isDone: ['done', z.boolean()],
    flowCount: ['flows', z.number()],
    flaggedCount: ['flagged', z.number()],
  }),
};

type StateDocument = Record<'entry', unknown>;

const MAX_SOURCES = Math.floor(Number.MAX_SAFE_INTEGER / FLOW_IDS_PER_SOURCE);

/**
 * Returns entries in order of last write. The sequence numbers of the index's single shard give that order regardless
 * of clock skew.
 */
export async function listStateEntries<Kind extends keyof EntryTypes>(
  cluster: Cluster,
  kind: Kind,
): Promise<EntryTypes[Kind][]> {
  const scope = { index: getIndexName(cluster, 'state'), query: { term: { kind } } };
  const pages = readSortedPages<StateDocument>(cluster, scope, {
    sort: [{ _seq_no: 'asc' }],
    _source: ['entry'],
  });
  const hits = (await Array.fromAsync(pages)).flat();
  // Deduplicate: an entry that is written between two page requests appears on both pages.
  return [...new Map(hits.map(({ _id, _source }) => [_id, ENTRY_SCHEMAS[kind].parse(_source.entry)])).values()];
}

export async function openCatalogue(cluster: Cluster): Promise<Catalogue> {
  return new Catalogue(cluster, await ensureIndex(cluster, 'state'));
}

export class Catalogue {
  readonly #cluster: Cluster;
  readonly #index: ManagedIndex;

  constructor(cluster: Cluster, index: ManagedIndex) {
    this.#cluster = cluster;
    this.#index = index;
  }

  async readEntry<Kind extends keyof EntryTypes>(kind: Kind, key: string): Promise<EntryTypes[Kind] | undefined> {
    const request = { method: 'GET' as const, path: this.#getDocumentPath(kind, key), acceptedStatuses: [404] };
    const { _source } = await this.#cluster.request<{ _source?: StateDocument }>(request);
    return _source && ENTRY_SCHEMAS[kind].parse(_source.entry);
  }

  async saveEntry<Kind extends keyof EntryTypes>(
    kind: Kind,
    key: string,
    entry: EntryTypes[Kind],
    operation?: 'create',
  ): Promise<void> {
    await this.#cluster.request({
      method: 'PUT',
      path: this.#getDocumentPath(kind, key),
      querystring: { refresh: true, op_type: operation ?? 'index' },
      body: { kind, entry: z.encode<z.ZodType>(ENTRY_SCHEMAS[kind], entry) },
      acceptedStatuses: operation && [409],
    });
  }

  async removeEntry(kind: keyof EntryTypes, key: string): Promise<void> {
    await this.#cluster.request({
      method: 'DELETE',
      path: this.#getDocumentPath(kind, key),
      querystring: { refresh: true },
      acceptedStatuses: [404],
    });
  }

  /** Atomically returns the counter's next value, from 1. Each write to a document increments its version. */
  async incrementCounter(counter: string): Promise<number> {
    const request = {
      method: 'PUT' as const,
      path: this.#getDocumentPath('counter', counter),
      body: { kind: 'counter' },
    };
    return (await this.#cluster.request<{ _version: number }>(request))._version;
  }

  /** Returns the source stored under `key`, creating it if it is missing. If machines race, the first write wins. */
  async registerSource(key: string, source: Omit<ClusterSource, 'id'>): Promise<ClusterSource> {
    const existingSource = await this.readEntry('source', key);
    if (existingSource) return existingSource;
    const id = await this.incrementCounter('source');
    if (id > MAX_SOURCES) throw new Error(`One prefix holds at most ${MAX_SOURCES} files and periods: begin another`);
    await this.saveEntry('source', key, { ...source, id }, 'create');
    return this.registerSource(key, source);
  }

  #getDocumentPath(kind: string, key: string): string[] {
    return [this.#index, '_doc', `${kind}:${key}`];
  }
}

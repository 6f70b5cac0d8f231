import { EVENT_QUERY_FIELDS, type Field, STORED_FIELDS } from '../../shared/query/fields.ts';
import type { Cluster } from './cluster.ts';
import { createResponseError, type OpenSearchErrorBody } from './errors.ts';

/**
 * The name of an index that Nightjar created. Only `ensureIndex` returns this type and writes require it, so external
 * indices cannot be written to.
 */
export type ManagedIndex = string & { readonly isOwn: true };

type IndexKind = 'state' | 'flows' | 'verdicts';

const INDEX_FORMAT_VERSION = 1;
export const DEFAULT_SHARD_COUNT = 2;
/** `ignore_above` is Lucene's maximum term length, in four-byte characters. */
const KEYWORD_MAPPING = { type: 'keyword', ignore_above: 8191 };
const INDEXED_NUMBER_FIELDS = ['id', 'source', 'start'];

/**
 * Addresses sort as text, as in a local workspace. Numbers outside INDEXED_NUMBER_FIELDS are searched by their doc
 * values.
 */
function buildFieldMapping({ name, type, choices }: Field): object {
  if (type === 'number') return { type: 'double', index: INDEXED_NUMBER_FIELDS.includes(name) };
  if (type === 'address') return { ...KEYWORD_MAPPING, fields: { ip: { type: 'ip', doc_values: false } } };
  return choices
    ? KEYWORD_MAPPING
    : { ...KEYWORD_MAPPING, fields: { folded: { ...KEYWORD_MAPPING, normalizer: 'lowercase', doc_values: false } } };
}

function buildTypeMappings(types: Record<string, string>): object {
  return Object.fromEntries(Object.entries(types).map(([name, type]) => [name, { type }]));
}

const MAPPING_PROPERTIES: Record<IndexKind, object> = {
  state: buildTypeMappings({ kind: 'keyword' }),
  flows: {
    ...buildTypeMappings({
      '@timestamp': 'date',
      'network.transport': 'keyword',
      'network.protocol': 'keyword',
      'network.bytes': 'long',
    }),
    ...buildTypeMappings({
      'source.ip': 'ip',
      'source.port': 'long',
      'destination.ip': 'ip',
      'destination.port': 'long',
    }),
    ...buildTypeMappings({
      'network.community_id': 'keyword',
      'nightjar.flow.id': 'long',
      'nightjar.flow.source': 'long',
    }),
    'nightjar.flow.server_name': KEYWORD_MAPPING,
  },
  verdicts: {
    ...Object.fromEntries(
      [...STORED_FIELDS, ...EVENT_QUERY_FIELDS].map((field) => [field.name, buildFieldMapping(field)]),
    ),
    '@timestamp': { type: 'date' },
    shuffle: { type: 'long', index: false },
  },
};

export function getIndexName({ connection }: Cluster, kind: IndexKind, suffix?: string): string {
  return [connection.prefix, kind, suffix].filter(Boolean).join('-');
}

interface IndexMetadata {
  mappings: { _meta?: { nightjar?: number }; properties?: object };
  settings: { index: { uuid: string } };
}

/** Returns the index's metadata, or null if it does not exist. Throws if the name is an alias or an external index. */
async function readIndexMetadata(cluster: Cluster, index: string): Promise<IndexMetadata | null> {
  const response = await cluster.request<Partial<Record<string, IndexMetadata>>>({
    method: 'GET',
    path: [index],
    acceptedStatuses: [404],
  });
  if (response.error) return null;
  const formatVersion = response[index]?.mappings._meta?.nightjar;
  if (formatVersion === undefined)
    throw new Error(`The index ${index} is not Nightjar’s, and is left alone: choose another prefix`);
  if (formatVersion !== INDEX_FORMAT_VERSION)
    throw new Error(`The index ${index} was made by another version of Nightjar`);
  return response[index] ?? null;
}

/** Ids are unique only within one state index, so its UUID identifies the cluster and prefix. */
export async function readStateIndexUuid(cluster: Cluster): Promise<string | null> {
  return (await readIndexMetadata(cluster, getIndexName(cluster, 'state')))?.settings.index.uuid ?? null;
}

/** A verdict index from an earlier release lacks the newer query fields, which would then match nothing. */
async function addMissingFields(cluster: Cluster, index: string, { mappings }: IndexMetadata): Promise<void> {
  const missing = Object.entries(MAPPING_PROPERTIES.verdicts).filter(
    ([name]) => !(name in (mappings.properties ?? {})),
  );
  if (missing.length > 0)
    await cluster.request({
      method: 'PUT',
      path: [index, '_mapping'],
      body: { properties: Object.fromEntries(missing) },
    });
}

/** Creates the index if it is missing. It gets one replica once the cluster has a second node. */
export async function ensureIndex(
  cluster: Cluster,
  kind: IndexKind,
  { suffix, shards = DEFAULT_SHARD_COUNT }: { suffix?: string; shards?: number } = {},
): Promise<ManagedIndex> {
  const index = getIndexName(cluster, kind, suffix);
  const metadata = await readIndexMetadata(cluster, index);
  if (metadata && kind === 'verdicts') await addMissingFields(cluster, index, metadata);
  if (metadata) return index as ManagedIndex;
  const { error } = await cluster.request<{ error?: OpenSearchErrorBody }>({
    method: 'PUT',
    path: [index],
    body: {
      settings: {
        number_of_shards: kind === 'state' ? 1 : shards,
        auto_expand_replicas: '0-1',
        refresh_interval: '60s',
      },
      mappings: { _meta: { nightjar: INDEX_FORMAT_VERSION }, dynamic: false, properties: MAPPING_PROPERTIES[kind] },
    },
    acceptedStatuses: [400],
  });
  // Another worker may have created the index concurrently.
  if (error && !(await readIndexMetadata(cluster, index))) throw createResponseError(400, error);
  return index as ManagedIndex;
}

/** Makes completed writes searchable. */
export async function refreshIndex(cluster: Cluster, index: ManagedIndex): Promise<void> {
  await cluster.request({ method: 'POST', path: [index, '_refresh'] });
}

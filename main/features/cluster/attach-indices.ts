import { type Attachment, openCatalogue } from '../../storage/opensearch/catalogue.ts';
import type { Cluster } from '../../storage/opensearch/cluster.ts';
import { buildNotQuery, countDocuments } from '../../storage/opensearch/search.ts';
import { HAS_TIME_AND_ADDRESSES_QUERY } from './attached-reader.ts';

export const PERIOD_HOURS: number[] = [1, 2, 3, 4, 6, 8, 12, 24];

const REQUIRED_FIELD_TYPES = { '@timestamp': ['date', 'date_nanos'], 'source.ip': ['ip'], 'destination.ip': ['ip'] };

export interface AttachResult {
  indexCount: number;
  documentCount: number;
  /** Documents that lack a timestamp, a source address or a destination address. */
  unusableCount: number;
}

/** Validates the indices that match `attachment.pattern`, and records them in the state index for workers to score. */
export async function attachIndices(cluster: Cluster, attachment: Attachment): Promise<AttachResult> {
  const { pattern, hours } = attachment;
  if (!/^[^\s\\/?"<>|#:_.-][^\s\\/?"<>|#:]*$/.test(pattern))
    throw new Error(`${pattern} is not an index name or pattern, such as filebeat-*`);
  if (!PERIOD_HOURS.includes(hours)) throw new Error(`A period is ${PERIOD_HOURS.join(', ')} hours`);
  const catalogue = await openCatalogue(cluster);
  const { indices = [], fields } = await cluster.request<{
    indices?: string[];
    fields: Partial<Record<string, object>>;
  }>({
    method: 'GET',
    path: [pattern, '_field_caps'],
    querystring: { fields: Object.keys(REQUIRED_FIELD_TYPES).join() },
  });
  if (indices.length === 0) throw new Error(`No index matches ${pattern}`);
  const reservedIndex = indices.find((index) => index.startsWith(`${cluster.connection.prefix}-`));
  if (reservedIndex)
    throw new Error(`${pattern} matches ${reservedIndex}, and indices with that prefix are Nightjar’s own`);
  for (const [field, expectedTypes] of Object.entries(REQUIRED_FIELD_TYPES)) {
    const actualTypes = Object.keys(fields[field] ?? { missing: true });
    if (actualTypes.some((type) => !expectedTypes.includes(type)))
      throw new Error(
        `${pattern} does not hold ECS flows: ${field} must be of type ${expectedTypes[0]}, and is ${actualTypes.join(' or ')}`,
      );
  }
  const existingAttachment = await catalogue.readEntry('attachment', pattern);
  if (existingAttachment && existingAttachment.hours !== hours)
    throw new Error(`${pattern} is attached already, in periods of ${existingAttachment.hours} h`);
  const [documentCount, unusableCount] = await Promise.all(
    [HAS_TIME_AND_ADDRESSES_QUERY, buildNotQuery(HAS_TIME_AND_ADDRESSES_QUERY)].map((query) =>
      countDocuments(cluster, { index: pattern, query }),
    ),
  );
  await catalogue.saveEntry('attachment', pattern, attachment);
  return { indexCount: indices.length, documentCount, unusableCount };
}

/** Removes the attachment from the state index. Existing verdicts are retained. */
export async function detachIndices(cluster: Cluster, pattern: string): Promise<void> {
  const catalogue = await openCatalogue(cluster);
  if (!(await catalogue.readEntry('attachment', pattern))) throw new Error(`${pattern} is not attached`);
  await catalogue.removeEntry('attachment', pattern);
}

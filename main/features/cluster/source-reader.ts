import type { FlowBatch } from '../../shared/flows/batch.ts';
import type { ClusterSource } from '../../storage/opensearch/catalogue.ts';
import type { SearchScope } from '../../storage/opensearch/search.ts';

/** At most one page of flows. `keys` is null for context flows, which get no verdict. */
export interface FlowPage {
  batch: FlowBatch;
  keys: string[] | null;
}

/** Reads one source's flows for a worker. Its documents have the ECS fields `source.ip` and `destination.ip`. */
export interface SourceReader {
  source: ClusterSource;
  scope: SearchScope;
  /** Number of documents in `scope`. */
  documentCount: number;
  verdictIndex: { suffix: string; shards?: number };
  serverNameFields: string[];
  readPages(query: object): AsyncIterable<FlowPage>;
  allocateFlowIds(batch: FlowBatch): Promise<ArrayLike<number>>;
}

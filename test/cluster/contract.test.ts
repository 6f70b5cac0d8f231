import { onTestFinished } from 'vitest';
import { writeDocuments } from '../../main/storage/opensearch/bulk.ts';
import { createClusterFlowStore } from '../../main/storage/opensearch/cluster-store.ts';
import { Cluster, MAX_RETRIES } from '../../main/storage/opensearch/cluster.ts';
import { FLOW_IDS_PER_SOURCE } from '../../main/storage/opensearch/flow-records.ts';
import { ensureIndex, refreshIndex } from '../../main/storage/opensearch/indices.ts';
import { buildVerdictWrites } from '../../main/storage/opensearch/verdict-writes.ts';
import { defineStoreContractTests } from '../support/store/contract.ts';
import { createFlowBatch } from '../support/store/stored-flows.ts';
import { createUniquePrefix, NODES, requestNode } from './cluster-helpers.ts';

defineStoreContractTests(async () => {
  const prefix = createUniquePrefix();
  const cluster = new Cluster({ nodes: NODES.urls, prefix }, async () => undefined, MAX_RETRIES.worker);
  onTestFinished(async () => {
    cluster.close();
    await requestNode('DELETE', `${prefix}-*`);
  });
  let sourceCount = 0;
  return {
    store: createClusterFlowStore(cluster),
    async add(flows) {
      const source = { id: ++sourceCount, name: 'made' };
      const batch = createFlowBatch(flows);
      const ids = flows.map((_, row) => source.id * FLOW_IDS_PER_SOURCE + row);
      const index = await ensureIndex(cluster, 'verdicts', { suffix: String(source.id % 2) });
      await writeDocuments(cluster, index, buildVerdictWrites(source, { batch, keys: ids.map(String), ids }, batch));
      await refreshIndex(cluster, index);
      return flows.map((flow, row) => ({ ...flow, id: ids[row] }));
    },
  };
});

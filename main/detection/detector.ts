import { normalizeBatch } from '../ingest/normalize/normalize.ts';
import type { RelayList } from '../ingest/relay-list.ts';
import { createNetworkMatcher, PRIVATE_NETWORKS } from '../shared/flows/addresses.ts';
import type { FlowBatch } from '../shared/flows/batch.ts';
import { collectLocalAddresses } from '../shared/flows/local-ends.ts';
import { memoize } from '../shared/memoize.ts';
import type { Analyzer, DetectionContext } from './analyzer.ts';
import { BUILTIN_ANALYZERS } from './builtin-analyzers.ts';
import { FindingStore } from './finding-store.ts';
import { FlowSummaryTable, SUMMARY_COLUMNS } from './flow-summary-table.ts';
import { PARTICIPATION_COLUMNS, ParticipationCheck } from './participation.ts';
import { generateScoreBatches } from './scores.ts';

export interface DetectorSettings {
  relays?: readonly RelayList[];
  /** Networks or addresses. The private ranges when there are none. */
  localNetworks?: readonly string[];
  /** The networks or addresses of NATs, proxies and resolvers. */
  gateways?: readonly string[];
  /** Run after the built-in analyzers, such as a user's model. */
  analyzers?: readonly Analyzer[];
}

/** Scores the flows of one source, or of several that show the same hosts. */
export interface Detector {
  /** The columns and window cuts that it reads. */
  requiredColumns: ReadonlySet<string>;
  processBatch(batch: FlowBatch): void;
  /** The `SCORE_COLUMNS` of each observed batch, in order. Call it once, after the last batch. */
  finalize(): Promise<Generator<FlowBatch>>;
}

const ADDRESS_CACHE_SIZE = 1 << 18;

/** Shared by detectors, since allocating the cache costs more than scoring a small source. */
const getMatcherByKey = memoize(
  (networks: string) => memoize(createNetworkMatcher(networks.split('\n')), ADDRESS_CACHE_SIZE),
  4,
);

function getNetworkMatcher(networks: readonly string[]): (address: string) => boolean {
  return networks.length === 0 ? () => false : getMatcherByKey(networks.join('\n'));
}

export function createDetector(settings: DetectorSettings = {}): Detector {
  const analyzers = [...BUILTIN_ANALYZERS, ...(settings.analyzers ?? [])];
  const isInLocalNetwork = getNetworkMatcher(
    settings.localNetworks?.length ? settings.localNetworks : PRIVATE_NETWORKS,
  );
  const reportedLocal = new Set<string>();
  const isLocal = (address: string): boolean => reportedLocal.has(address) || isInLocalNetwork(address);
  const flowSummaries = new FlowSummaryTable(isLocal);
  const participation = new ParticipationCheck(flowSummaries, isLocal);
  const findingStore = new FindingStore();
  const context: DetectionContext = {
    relays: settings.relays ?? [],
    isLocal,
    isGateway: getNetworkMatcher(settings.gateways ?? []),
    getEndpoints: (flow) => flowSummaries.getEndpoints(flow),
    getFindings: (flow) => findingStore.get(flow).findings,
    listReportedFlows: () => findingStore.reportedFlows.slice(),
    report: (flow, finding) => findingStore.addFinding(flow, finding),
    setCategory: (flow, category, reason) => findingStore.setCategory(flow, category, reason),
  };
  const sessions = analyzers.map((analyzer) => analyzer.createSession(context));
  return {
    requiredColumns: new Set([
      ...SUMMARY_COLUMNS,
      ...PARTICIPATION_COLUMNS,
      'local_ends',
      ...analyzers.flatMap((analyzer) => analyzer.requiredColumns),
    ]),
    processBatch(input) {
      // Flows that an earlier release stored are not normalized.
      const batch = normalizeBatch(input);
      collectLocalAddresses(batch, reportedLocal);
      const firstFlow = flowSummaries.add(batch);
      participation.processBatch(batch, firstFlow);
      for (const session of sessions) session.processBatch(batch, firstFlow);
    },
    async finalize() {
      for (const session of sessions) await session.finalize?.();
      participation.apply(findingStore);
      return generateScoreBatches(flowSummaries, findingStore, context.isGateway);
    },
  };
}

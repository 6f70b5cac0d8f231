import type { Period } from '../../shared/flows/address-owners.ts';
import {
  MATCH_ALL,
  matchAll,
  matchAny,
  matchTimeRange,
  matchValue,
  negateQuery,
  type Query,
} from '../../shared/query/tree.ts';
import type { FlowGroup, FlowTotals, Measure } from '../../storage/flow-store.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { type SearchRange, type SearchSummary, summarizeSubset, SUMMARY_FIELDS } from '../hunt/index.ts';
import { describeHost, type HostDescription } from './describe-host.ts';

const MAX_PEERS = 20;
const HOST_MEASURES: Measure[] = ['bytes', 'first', 'last', 'lastSeen'];

export type PeerGroup = FlowGroup & { peer: HostDescription | null };

export interface HostActivity extends SearchSummary {
  /** For the period of its flows in the range. */
  host: HostDescription;
  allTimeTotals: FlowTotals;
  /** Grouped by source, destination and verdict: the flagged groups and then the others, each by descending bytes. */
  peers: PeerGroup[];
  /** The most groups of each kind that `peers` lists, if some were left out. */
  peerLimit: number | null;
}

function getPeriod({ first, lastSeen }: FlowTotals): Period {
  return { first, last: lastSeen };
}

/** Everything that a host's page shows of its flows, from one scan. */
export async function readHostActivity(
  workspace: Workspace,
  address: string,
  range: SearchRange,
  facets: string[],
): Promise<HostActivity> {
  const { db, flows } = workspace;
  await using subset = await flows.openSubset({
    where: matchAny(matchValue('src_ip', address), matchValue('dst_ip', address)),
    fields: [...SUMMARY_FIELDS, 'duration', 'src_ip', 'dst_ip', ...facets],
  });
  const where = matchTimeRange(range);
  const isBenign = matchValue('verdict', 'benign');
  const queryPeers = (verdicts: Query): Promise<FlowGroup[]> =>
    subset.groups({
      where: matchAll(where, verdicts),
      by: ['src_ip', 'dst_ip', 'verdict'],
      order: 'bytes',
      measures: ['first', 'lastSeen'],
      limit: MAX_PEERS,
    });
  const [summary, allTimeTotals, ...peerLists] = await Promise.all([
    summarizeSubset(db, subset, { where, range, facets, measures: HOST_MEASURES }),
    (range.from ?? range.to) == null ? null : subset.totals({ where: MATCH_ALL, measures: HOST_MEASURES }),
    queryPeers(negateQuery(isBenign)),
    queryPeers(isBenign),
  ]);
  const peerLimit = peerLists.some(({ length }) => length === MAX_PEERS) ? MAX_PEERS : null;
  const describePeer = async (group: FlowGroup): Promise<PeerGroup> => {
    const peer = group.key[0] === address ? group.key[1] : group.key[0];
    return { ...group, peer: peer === null ? null : await describeHost(workspace, String(peer), getPeriod(group)) };
  };
  return {
    ...summary,
    host: await describeHost(workspace, address, getPeriod(summary.totals)),
    allTimeTotals: allTimeTotals ?? summary.totals,
    peers: await Promise.all(peerLists.flat().map(describePeer)),
    peerLimit,
  };
}

import { groupConversations } from '../../../ingest/reconcile/conversations.ts';
import { selectContributors } from '../../../ingest/reconcile/coverage.ts';
import { spansCaptures } from '../../../ingest/reconcile/remeter.ts';
import type { ExistingFlow, LocatedRecord } from './find-records.ts';

/** A conversation that gains or loses records. */
export interface Change {
  records: LocatedRecord[];
  /** The record whose source the flow is listed under. */
  owner: LocatedRecord;
  /** The flow that keeps its id, and so its decisions and labels. Undefined if the conversation needs a new id. */
  target?: ExistingFlow;
  /** True if the added records only repeat `target`, which then needs neither rewriting nor rescoring. */
  isRepeat: boolean;
}

export interface Plan {
  changes: Change[];
  /** The flows that cease to exist, each with the conversation that takes its place. */
  absorbed: Map<ExistingFlow, Change>;
}

function isWholeFlow(records: LocatedRecord[]): boolean {
  const { flow } = records[0];
  return !flow.isOutdated && records.length === flow.recordCount && records.every((record) => record.flow === flow);
}

/** A log's repeat may come with events that the stored record lacks, so it is always merged. */
function onlyRepeats(records: LocatedRecord[], target: ExistingFlow): boolean {
  const own = records.filter(({ flow }) => flow === target);
  return (
    records[0].kind === 'capture' &&
    !target.isOutdated &&
    own.length === target.recordCount &&
    records.every(({ flow }) => flow === target || flow.state === 'staged') &&
    selectContributors(records).every(({ flow }) => flow === target) &&
    spansCaptures(records) === spansCaptures(own)
  );
}

/** Regroups `records`, and decides which flow each changed conversation becomes: its oldest stored one, if any. */
export function planChanges(records: LocatedRecord[]): Plan {
  const targets = new Set<ExistingFlow>();
  const changes = groupConversations(records).flatMap((members): Change[] => {
    if (isWholeFlow(members)) return [];
    const owners = members.filter(({ flow, sourceId }) => sourceId === flow.segment.sourceId && !targets.has(flow));
    const stored = owners.filter(({ flow }) => flow.state === 'stored').sort((a, b) => a.flow.id - b.flow.id);
    const owner = stored.at(0) ?? owners.find(({ flow }) => flow.state === 'staged');
    if (!owner) return [{ records: members, owner: members[0], isRepeat: false }];
    targets.add(owner.flow);
    return [{ records: members, owner, target: owner.flow, isRepeat: onlyRepeats(members, owner.flow) }];
  });
  const absorbed = new Map<ExistingFlow, Change>();
  for (const change of changes)
    for (const { flow } of change.records) if (!targets.has(flow) && !absorbed.has(flow)) absorbed.set(flow, change);
  return { changes, absorbed };
}

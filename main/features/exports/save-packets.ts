import { copyPackets, type FlowSpan, searchCaptures } from '../../ingest/capture/packet-export.ts';
import type { Source } from '../../ingest/reader.ts';
import type { JobContext } from '../../platform/job-context.ts';
import { computeFileSha256 } from '../../platform/sha256.ts';
import { CodedError } from '../../shared/errors.ts';
import { getNumber, getText } from '../../shared/flows/batch.ts';
import { pluralize } from '../../shared/format/format.ts';
import { matchAll, matchValue, type Query } from '../../shared/query/tree.ts';
import type { FlowStore } from '../../storage/flow-store.ts';
import { findSourceByHash, getSource, listSources, type StoredSource } from '../../storage/sources.ts';
import { withWorkspace, type Workspace } from '../../storage/workspace.ts';
import { readCase } from '../cases/index.ts';
import { listFeedCaptures } from '../feeds/index.ts';
import { findPacketSources } from './merged-flows.ts';

const MAX_FLOWS = 1_000_000;

export interface SavePacketsInput {
  workspace: string;
  where: Query;
  path: string;
  /** Additional paths for captures that have moved since their import. */
  alsoTry?: string[];
}

export type SavedPackets = { packets: number; flows: number; flowsWithoutPackets: number };

/** For a feed's flow, `record_id` is the name of the file that holds its first packet. */
type CapturedFlow = FlowSpan & { flow_id: number | null; packets: number | null; record_id?: string | null };

interface SourceFlows {
  /** It has no `id` if a case cites it and it has been removed. */
  source: Pick<StoredSource, 'name' | 'path' | 'sha256'> & { id?: number };
  flows: CapturedFlow[];
}

interface LocatedPackets {
  captures: Source[];
  flows: CapturedFlow[];
}

async function readFlowSpans(flows: FlowStore, where: Query): Promise<CapturedFlow[]> {
  const spans: CapturedFlow[] = [];
  const textColumns = ['src_ip', 'dst_ip', 'record_id'];
  const numberColumns = ['src_port', 'dst_port', 'proto', 'start', 'duration', 'packets'];
  for await (const { length, numbers, texts } of flows.batches({
    where,
    columns: [...textColumns, ...numberColumns],
  })) {
    for (let row = 0; row < length; row++) {
      const cells = [
        ...textColumns.map((name) => [name, getText(texts[name], row)]),
        ...numberColumns.map((name) => [name, getNumber(numbers[name], row)]),
      ];
      spans.push({ ...Object.fromEntries(cells), flow_id: getNumber(numbers.id, row) } as CapturedFlow);
    }
  }
  return spans;
}

/** The workspace stores no packets, so they are read from the imported file, which is identified by its hash. */
async function locateCapture(
  { name, path, sha256 }: Pick<StoredSource, 'name' | 'path' | 'sha256'>,
  candidatePaths: string[],
): Promise<Source> {
  for (const candidate of [...candidatePaths, path ?? '']) {
    if ((await computeFileSha256(candidate).catch(() => '')) === sha256) return { path: candidate, name };
  }
  throw new CodedError('capture-moved', `The capture ${name} has moved or changed since it was imported`);
}

/** Finds the flows' packets in a feed's `captures`, starting at the earliest file in which one of the flows began. */
async function searchFeed(captures: Source[], flows: CapturedFlow[], jobContext: JobContext): Promise<LocatedPackets> {
  const firstFileNames = new Set(flows.map((flow) => flow.record_id));
  const firstIndex = Math.max(
    0,
    captures.findIndex(({ name }) => firstFileNames.has(name)),
  );
  const searchOrder = [...captures.slice(firstIndex), ...captures.slice(0, firstIndex)];
  const { matchingCaptures, packetCounts } = await searchCaptures(searchOrder, flows, jobContext);
  const foundFlows = flows.filter((flow) => packetCounts.has(flow));
  const partialCount = foundFlows.filter(
    (flow) => !flow.isMerged && (packetCounts.get(flow) ?? 0) < (flow.packets ?? 0),
  ).length;
  if (partialCount > 0)
    jobContext.onWarning?.(
      `Some packets of ${pluralize(partialCount, 'flow')} were not saved: the feed's files no longer hold them`,
    );
  return { captures: captures.filter((capture) => matchingCaptures.has(capture)), flows: foundFlows };
}

/** A feed's format lists every format that it has read. */
const hasPackets = ({ ingestStats }: Pick<StoredSource, 'ingestStats'>): boolean => /\bpcap/.test(ingestStats.format);

/** Lists each merged flow under the sources that hold its packets, in place of the one that it is stored under. */
async function regroupMergedFlows(workspace: Workspace, groups: SourceFlows[]): Promise<SourceFlows[]> {
  const packetSources = await findPacketSources(
    workspace,
    groups.flatMap(({ flows }) => flows),
  );
  const regrouped = groups.map(({ source, flows }) => ({
    source,
    flows: flows.filter((flow) => !packetSources.has(flow)),
  }));
  const groupsById = new Map(regrouped.map((group) => [group.source.id, group]));
  for (const [flow, sourceIds] of packetSources) {
    flow.isMerged = true;
    for (const id of sourceIds) {
      if (!groupsById.has(id))
        groupsById.set(id, regrouped[regrouped.push({ source: getSource(workspace.db, id), flows: [] }) - 1]);
      groupsById.get(id)?.flows.push(flow);
    }
  }
  return regrouped.filter(({ flows }) => flows.length > 0);
}

/** Saves the packets of `groups`. `totalFlowCount` also includes the flows from logs and tables. */
async function saveGroups(
  workspace: Workspace,
  groups: SourceFlows[],
  totalFlowCount: number,
  { path, alsoTry: candidatePaths = [] }: Pick<SavePacketsInput, 'path' | 'alsoTry'>,
  jobContext: JobContext,
): Promise<SavedPackets> {
  const located: LocatedPackets[] = [];
  const searchedFlows = new Set<CapturedFlow>();
  for (const { source, flows } of await regroupMergedFlows(workspace, groups)) {
    if (source.sha256) {
      located.push({ captures: [await locateCapture(source, candidatePaths)], flows });
      continue;
    }
    const feedCaptures = source.id === undefined ? null : await listFeedCaptures(workspace, source.id, candidatePaths);
    if (!feedCaptures) continue;
    located.push(await searchFeed(feedCaptures, flows, jobContext));
    for (const flow of flows) searchedFlows.add(flow);
  }
  const foundFlows = new Set(located.flatMap((part) => part.flows));
  const flows = [...foundFlows];
  const missingFlowCount = searchedFlows.difference(foundFlows).size;
  const missingMessage = `No capture that is still in the feed's folder holds the packets of ${pluralize(missingFlowCount, 'flow')}`;
  if (flows.length === 0)
    throw missingFlowCount > 0
      ? new CodedError('capture-moved', missingMessage)
      : new Error('These flows came from logs, tables, a pipe or a removed feed, so there is no capture to copy from');
  const packets = await copyPackets(
    located.flatMap((part) => part.captures),
    flows,
    path,
    jobContext,
  );
  const flowsWithoutPackets = totalFlowCount - flows.length;
  if (missingFlowCount > 0) jobContext.onWarning?.(missingMessage);
  if (flowsWithoutPackets > missingFlowCount)
    jobContext.onWarning?.(
      `${pluralize(flowsWithoutPackets - missingFlowCount, 'flow')} from logs or tables had no packets to save`,
    );
  return { packets, flows: flows.length, flowsWithoutPackets };
}

export function runSavePacketsJob(input: SavePacketsInput, jobContext: JobContext = {}): Promise<SavedPackets> {
  return withWorkspace(input.workspace, async (workspace) => {
    const counts = (await workspace.flows.groups({ where: input.where, by: ['source'] })).map(({ key, flows }) => ({
      source: getSource(workspace.db, Number(key[0])),
      flowCount: flows,
    }));
    const captured = counts.filter(({ source }) => hasPackets(source));
    const [totalFlowCount, capturedFlowCount] = [counts, captured].map((subset) =>
      subset.reduce((sum, { flowCount }) => sum + flowCount, 0),
    );
    if (totalFlowCount === 0) throw new Error('No flow matches');
    if (capturedFlowCount > MAX_FLOWS)
      throw new Error('Packets can be saved for at most 1,000,000 flows at a time: narrow the query');
    const groups: SourceFlows[] = [];
    for (const { source } of captured) {
      const where = matchAll(input.where, matchValue('source', [source.id]));
      groups.push({ source, flows: await readFlowSpans(workspace.flows, where) });
    }
    // A running feed may have stored more flows since they were counted.
    const readFlowCount = groups.reduce((sum, { flows }) => sum + flows.length, 0);
    return saveGroups(workspace, groups, totalFlowCount - capturedFlowCount + readFlowCount, input, jobContext);
  });
}

/** Uses the case's flow snapshots, so it needs the capture files but not their imported sources. */
export function runSaveCasePacketsJob(
  input: Omit<SavePacketsInput, 'where'> & { caseId: number },
  jobContext: JobContext = {},
): Promise<SavedPackets> {
  return withWorkspace(input.workspace, async (workspace) => {
    const { db } = workspace;
    const { sources, flows } = await readCase(workspace, input.caseId);
    const groups = sources.filter(hasPackets).map(({ key, name, sha256, importedAt }): SourceFlows => {
      const stored = sha256
        ? findSourceByHash(db, sha256)
        : listSources(db).find((source) => source.name === name && source.importedAt === importedAt);
      return {
        source: { id: stored?.id, name, sha256, path: stored?.path ?? null },
        flows: flows.filter((flow) => flow.source === key) as CapturedFlow[],
      };
    });
    if (groups.length === 0) throw new Error('No flow of this case came from a capture');
    return saveGroups(workspace, groups, flows.length, input, jobContext);
  });
}

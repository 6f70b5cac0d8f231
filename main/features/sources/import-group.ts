import type { JobContext } from '../../platform/job-context.ts';
import type { IngestStats } from '../../shared/flows/ingest-stats.ts';
import { pluralize } from '../../shared/format/format.ts';
import { runAuditedAction } from '../../storage/actions.ts';
import { saveSource } from '../../storage/sources.ts';
import { Staging } from '../../storage/staging.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { commitReconciled, deleteSourceRows, type Reconciliation, type StagedSource } from '../scoring/index.ts';
import { checkAlreadyImported, findReplacedSourceIds } from './earlier-imports.ts';
import { createFailedOutcome, type ImportOutcome } from './import-outcome.ts';
import { matchReimportedFlows, remapFlowIds } from './remap-flow-ids.ts';
import type { describeFile } from './source-file.ts';

/** A group is committed when it reaches one of these, which bounds its memory and the work that a crash loses. */
const GROUP_LIMITS = { sources: 2000, flows: 1 << 20, bytes: 2 ** 31 };

export interface GroupMember extends StagedSource {
  file: Awaited<ReturnType<typeof describeFile>>;
  ingestStats: IngestStats;
}

/** Staged sources that are reconciled with each other and with the workspace, and committed in one transaction. */
export class ImportGroup {
  readonly staging: Staging;
  readonly members: GroupMember[] = [];
  readonly #workspace: Workspace;
  readonly #replace: boolean;
  readonly #sizes = new Set<number>();
  readonly #hashes = new Set<string>();
  #flowCount = 0;
  #byteCount = 0;

  constructor(workspace: Workspace, { replace = false }: { replace?: boolean }) {
    this.#workspace = workspace;
    this.#replace = replace;
    this.staging = new Staging(workspace);
  }

  add(member: GroupMember): void {
    this.members.push(member);
    this.#sizes.add(member.size);
    this.#hashes.add(member.file.sha256);
    this.#flowCount += member.ingestStats.flows;
    this.#byteCount += member.size;
  }

  /** True if it holds the same file. `getSha256` is called only if the size matches. */
  async hasFile(size: number, getSha256: () => Promise<string>): Promise<boolean> {
    return this.#sizes.has(size) && this.#hashes.has(await getSha256());
  }

  /** A table is not reconciled, so it gains nothing by waiting. */
  get isComplete(): boolean {
    return (
      this.#replace ||
      this.members.at(-1)?.kinds.length === 0 ||
      this.members.length >= GROUP_LIMITS.sources ||
      this.#flowCount >= GROUP_LIMITS.flows ||
      this.#byteCount >= GROUP_LIMITS.bytes
    );
  }

  /** Returns each member's outcome. Only cancellation throws. */
  async commit(jobContext: JobContext): Promise<ImportOutcome[]> {
    const { db } = this.#workspace;
    const outcomes = new Map<GroupMember, ImportOutcome>();
    let added: GroupMember[] = [];
    let removedSourceIds: number[] = [];
    const getRequest = (): { added: GroupMember[]; removedSourceIds: number[] } => {
      for (const member of this.#replace ? [] : this.members) {
        // Another process may have imported the same file meanwhile.
        const outcome = checkAlreadyImported(db, member.source, member.file);
        if (outcome) outcomes.set(member, outcome);
      }
      added = this.members.filter((member) => !outcomes.has(member));
      if (this.#replace) removedSourceIds = findReplacedSourceIds(db, added[0].source, added[0].file);
      return { added, removedSourceIds };
    };
    const prepare = (reconciliation: Reconciliation): Promise<() => ImportOutcome[]> =>
      this.#prepareCommit(added, removedSourceIds, reconciliation);
    try {
      if (this.members.length === 0) return [];
      const imported = await commitReconciled(this.#workspace, this.staging, { getRequest, prepare }, jobContext);
      added.forEach((member, index) => outcomes.set(member, imported[index]));
    } catch (error) {
      jobContext.signal?.throwIfAborted();
      for (const member of this.members)
        if (!outcomes.has(member)) outcomes.set(member, createFailedOutcome(member.source.name, error));
    }
    return this.members.map((member) => outcomes.get(member) as ImportOutcome);
  }

  async #prepareCommit(
    added: GroupMember[],
    removedSourceIds: number[],
    reconciliation: Reconciliation,
  ): Promise<() => ImportOutcome[]> {
    const { db } = this.#workspace;
    const segmentsBySource = Map.groupBy(reconciliation.segments, ({ sourceId }) => sourceId);
    const idMappings =
      removedSourceIds.length > 0
        ? await matchReimportedFlows(this.#workspace, removedSourceIds, {
            sourceId: added[0].id,
            flows: this.staging.openFlowStore(added[0].segments),
          })
        : [];
    for (const mapping of idMappings) mapping.id = reconciliation.resolveStagedId(mapping.id);
    const saveMember = ({ id, name, source, file, ingestStats: readStats, segments }: GroupMember): ImportOutcome => {
      const overlap = reconciliation.overlaps.get(id);
      const ingestStats = { ...readStats, warnings: [...readStats.warnings] };
      if (overlap) ingestStats.overlap = { repeated: overlap.repeated, joined: overlap.joined };
      if (overlap?.estimated)
        ingestStats.warnings.push(
          `${pluralize(overlap.estimated, 'flow')} overlap stored ones in part, and their packets could not be read again, so their totals are estimates.`,
        );
      const details = { sha256: file.sha256, flows: ingestStats.flows };
      const action = { kind: 'sources.import', summary: `Imported ${name}`, subjects: [`source:${id}`], details };
      runAuditedAction(db, { ...action, undoable: false }, () => saveSource(db, { id, name, ...file, ingestStats }));
      const flagged = (segmentsBySource.get(id) ?? []).reduce(
        (sum, segment) => sum + segment.flagged,
        overlap?.flagged ?? 0,
      );
      const warnings = ingestStats.warnings.concat(segments.at(0)?.modelSkipped ?? []);
      return { name: source.name, state: 'imported', sourceId: id, flagged, ingestStats: { ...ingestStats, warnings } };
    };
    return () => {
      // The replacement has the same hash, which is unique.
      for (const id of removedSourceIds) db.prepare('UPDATE sources SET sha256 = NULL WHERE id = ?').run(id);
      const outcomes = added.map(saveMember);
      reconciliation.apply();
      if (removedSourceIds.length > 0) remapFlowIds(db, idMappings, removedSourceIds, added[0].id);
      for (const id of removedSourceIds) deleteSourceRows(db, id);
      return outcomes;
    };
  }
}

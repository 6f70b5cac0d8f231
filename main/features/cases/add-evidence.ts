import manifest from '../../../package.json' with { type: 'json' };
import { type BuiltinCard, readBuiltinCards } from '../../detection/builtin/cards.ts';
import { getResourcePath } from '../../platform/paths.ts';
import { computeFileSha256 } from '../../platform/sha256.ts';
import { formatPercent } from '../../shared/format/format.ts';
import type { Database } from '../../storage/database.ts';
import { listPromotedModels, type StoredModel } from '../../storage/model-registry.ts';
import { listSyncedSources } from '../../storage/opensearch/synced-sources.ts';
import { withWorkspace, type Workspace } from '../../storage/workspace.ts';
import { describeModel } from '../models/index.ts';
import { computeScoringKey, listRelayLists, listStaleSourceIds } from '../scoring/index.ts';
import type { CitedModel, CitedScoring } from './case-record.ts';
import { type CaseDestination, citeEvidence, type Evidence } from './citations.ts';

type AddEvidenceResult = ReturnType<typeof citeEvidence>;

async function describeBuiltinModel({ name, purpose, limits }: BuiltinCard): Promise<CitedModel> {
  return { name, sha256: await computeFileSha256(getResourcePath(`models/${name}.model`)), purpose, limits };
}

function describePromotedModel(db: Database, model: StoredModel): CitedModel {
  const { title, source, groupedBy, stages } = describeModel(db, model).card;
  const limits = stages.map(({ target, groupCvScores }) =>
    groupCvScores
      ? `It predicted ${target} correctly for ${formatPercent(groupCvScores.accuracy, 1)} of flows from unseen ${groupedBy} of its own training data.`
      : `Its accuracy for ${target} on unseen data has not been measured.`,
  );
  return {
    name: model.name,
    sha256: model.sha256,
    purpose: `${title}, trained on ${source}.`,
    limits,
    trainedOn: source,
  };
}

async function describeScoring(db: Database): Promise<CitedScoring> {
  const builtinModels = await Promise.all(readBuiltinCards().map(describeBuiltinModel));
  return {
    nightjar: manifest.version,
    models: [...builtinModels, ...listPromotedModels(db).map((model) => describePromotedModel(db, model))],
    relayLists: listRelayLists(db).map(({ name, sha256, published }) => ({ name, sha256, published })),
    stale:
      listStaleSourceIds(db).length > 0 ||
      listSyncedSources(db).some(({ scoredWith }) => scoredWith !== computeScoringKey(db)),
  };
}

/** Adds evidence to a case, and records the models and relay lists in use. */
export async function addEvidence(
  workspace: Workspace,
  destination: CaseDestination,
  evidence: Evidence,
): AddEvidenceResult {
  return citeEvidence(workspace, destination, evidence, await describeScoring(workspace.db));
}

export function runAddEvidenceJob(input: {
  workspace: string;
  destination: CaseDestination;
  evidence: Evidence;
}): AddEvidenceResult {
  return withWorkspace(input.workspace, (workspace) => addEvidence(workspace, input.destination, input.evidence));
}

import manifest from '../../../package.json' with { type: 'json' };
import { createDetector, type Detector, type DetectorSettings } from '../../detection/detector.ts';
import { computeSha256 } from '../../platform/sha256.ts';
import { getLocalNetworks } from '../../shared/flows/addresses.ts';
import type { Database } from '../../storage/database.ts';
import { listPromotedModels } from '../../storage/model-registry.ts';
import { listSegments } from '../../storage/segments.ts';
import { readSettings } from '../../storage/settings.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { type LoadedModel, loadPromotedModel } from './promoted-models.ts';
import { listRelayLists, loadRelayLists } from './relay-lists.ts';

export interface ScoringConfig {
  settings: DetectorSettings;
  models: LoadedModel[];
  /** Changes whenever anything that could change a score does. */
  key: string;
}

export function computeScoringKey(db: Database): string {
  const { localNetworks, gateways } = readSettings(db);
  const files = [...listRelayLists(db), ...listPromotedModels(db)].map(({ sha256 }) => sha256);
  const basis = [manifest.version, localNetworks, gateways, files];
  return computeSha256(JSON.stringify(basis)).slice(0, 16);
}

export async function loadScoringConfig(workspace: Workspace): Promise<ScoringConfig> {
  const key = computeScoringKey(workspace.db);
  const { localNetworks, gateways } = readSettings(workspace.db);
  const settings = {
    localNetworks: getLocalNetworks(localNetworks),
    gateways,
    relays: await loadRelayLists(workspace),
  };
  const models = await Promise.all(
    listPromotedModels(workspace.db).map((model) => loadPromotedModel(workspace.directory, model)),
  );
  return { key, settings, models };
}

/** `onSkip` receives the reason if a user's model cannot score the source. */
export function createSourceDetector({ settings, models }: ScoringConfig, onSkip: (reason: string) => void): Detector {
  return createDetector({ ...settings, analyzers: models.flatMap((model) => model.createAnalyzers(onSkip)) });
}

/** The sources whose scores were made with other lists, settings or models. */
export function listStaleSourceIds(db: Database): number[] {
  const key = computeScoringKey(db);
  return [...new Set(listSegments(db).flatMap(({ scoredWith, sourceId }) => (scoredWith === key ? [] : sourceId)))];
}

import fs from 'node:fs';
import path from 'node:path';
import { createModelAnalyzer } from '../../detection/training/model-analyzer.ts';
import { loadModel, saveModel } from '../../detection/training/model-io.ts';
import type { Model } from '../../detection/training/model.ts';
import { loadLearner } from '../../ml/kinds.ts';
import { splitModelName } from '../../ml/model-file.ts';
import { formatError } from '../../shared/errors.ts';
import type { StoredModel } from '../../storage/model-registry.ts';
import { Staging } from '../../storage/staging.ts';
import { withWorkspace, type Workspace } from '../../storage/workspace.ts';
import { getModelRole } from '../scoring/index.ts';
import { addModel } from './repository.ts';

type ModelIdentity = Pick<StoredModel, 'name' | 'origin'>;

const MAX_NAME_LENGTH = 200;

function getPromotionError(model: Model): string | null {
  try {
    createModelAnalyzer(model, 'this model');
    return null;
  } catch (error) {
    return formatError(error);
  }
}

async function registerModelFile(
  workspace: Workspace,
  file: string,
  model: Model,
  identity: ModelIdentity,
): ReturnType<typeof addModel> {
  const learner = await loadLearner(model.card.kind);
  const rules = model.stages.map(({ flowClassifier, contextClassifier }) => {
    const { state } = contextClassifier?.classifier ?? flowClassifier;
    return state === undefined ? [] : (learner.listRules?.(state) ?? []);
  });
  return addModel(workspace, file, {
    ...identity,
    role: getModelRole(model),
    card: model.card,
    rules,
    promotionError: getPromotionError(model),
  });
}

export async function registerTrainedModel(
  workspace: Workspace,
  model: Model,
  identity: ModelIdentity,
): Promise<StoredModel> {
  using staging = new Staging(workspace);
  const file = path.join(staging.directory, 'model');
  await saveModel(file, model);
  return (await registerModelFile(workspace, file, model, identity)).model;
}

/** Imports a model file, after checking that it can score a row. */
export async function runAddModelJob({ workspace, file }: { workspace: string; file: string }): Promise<StoredModel> {
  const loaded = await loadModel(file).catch((error: unknown) => {
    throw new Error(formatError(error).replace(file, () => path.basename(file)));
  });
  const { content, name = path.basename(file, '.model') } = splitModelName(await fs.promises.readFile(file));
  const { model, isNew } = await withWorkspace(workspace, async (opened) => {
    using staging = new Staging(opened);
    const copy = path.join(staging.directory, 'model');
    await fs.promises.writeFile(copy, content);
    return await registerModelFile(opened, copy, loaded, { name: name.slice(0, MAX_NAME_LENGTH), origin: 'imported' });
  });
  if (!isNew) throw new Error(`The workspace already has that model, as ${model.name}`);
  return model;
}

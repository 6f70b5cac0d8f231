import path from 'node:path';
import type { Analyzer } from '../../detection/analyzer.ts';
import { mapClassesToVerdicts } from '../../detection/training/class-mappings.ts';
import type { Model } from '../../detection/training/model.ts';
import { formatError } from '../../shared/errors.ts';
import type { ModelRole, StoredModel } from '../../storage/model-registry.ts';

/** A user's model that can score any number of sources. */
export interface LoadedModel {
  role: ModelRole;
  /** `onSkip` receives the reason if the model cannot score the source. */
  createAnalyzers(onSkip: (reason: string) => void): Analyzer[];
}

export function getModelRole({ stages }: Model): ModelRole {
  return mapClassesToVerdicts(stages[0].classes).some(({ verdict }) => verdict) ? 'verdict' : 'category';
}

function formatSkipReason(name: string, error: unknown): string {
  return `Scored by built-in detection, without the model ${name}: ${formatError(error)}`;
}

/** After an error in any batch, the analyzer reports nothing for the whole source. */
function disableOnError(analyzer: Analyzer, onError: (error: unknown) => void): Analyzer {
  return {
    requiredColumns: analyzer.requiredColumns,
    createSession(context) {
      let session: ReturnType<Analyzer['createSession']> | null = analyzer.createSession(context);
      return {
        processBatch(batch, firstFlow) {
          try {
            session?.processBatch(batch, firstFlow);
          } catch (error) {
            session = null;
            onError(error);
          }
        },
        finalize: () => session?.finalize?.(),
      };
    },
  };
}

/** A source that lacks the model's features is still scored by the other analyzers. */
export async function prepareModel(model: Model, name: string): Promise<LoadedModel> {
  const { createModelAnalyzer } = await import('../../detection/training/model-analyzer.ts');
  const analyzer = createModelAnalyzer(model, name);
  return {
    role: getModelRole(model),
    createAnalyzers: (onSkip) => [disableOnError(analyzer, (error) => onSkip(formatSkipReason(name, error)))],
  };
}

/** A corrupt model file is skipped too, so that it does not stop imports. */
export async function loadPromotedModel(directory: string, { file, name, role }: StoredModel): Promise<LoadedModel> {
  try {
    const { loadModel } = await import('../../detection/training/model-io.ts');
    return await prepareModel(await loadModel(path.join(directory, file)), name);
  } catch (error) {
    return {
      role,
      createAnalyzers(onSkip) {
        onSkip(formatSkipReason(name, error));
        return [];
      },
    };
  }
}

import { Stack } from '@mui/material';
import type { ReactNode } from 'react';
import type { ModelCard, StageCard } from '../../../main/detection/training/model.ts';
import { formatBytes, formatCount } from '../../../main/shared/format/format.ts';
import { DescriptionList } from '../../components/DescriptionList.tsx';
import { Mono } from '../../components/Mono.tsx';
import { Panel } from '../../components/Panel.tsx';
import { ClassCounts } from './ClassCounts.tsx';
import { ExcludedFeaturesTable } from './ExcludedFeaturesTable.tsx';
import type { ListedModel } from './views.ts';

function describeHostContext({ usesHostContext, poolsBy }: StageCard): string {
  const context = usesHostContext ? 'Each flow is read beside its host’s other flows.' : 'Not used.';
  return poolsBy ? `${context} Predictions for one ${poolsBy} inform each other.` : context;
}

/** A model's training data, features and hyperparameters. */
export function TrainingConfigPanel({
  model,
  card,
  stage,
}: {
  model: ListedModel;
  card: ModelCard;
  stage: StageCard;
}): ReactNode {
  const settings = Object.entries({ ...card.settings, seed: card.seed }).map(([name, value]) => `${name}=${value}`);
  return (
    <>
      <Panel title="How it was trained">
        <Stack sx={{ gap: 1 }}>
          <ClassCounts stage={stage} />
          <DescriptionList
            columnCount={1}
            items={{
              'Rows without a label': stage.unlabelledCount > 0 ? formatCount(stage.unlabelledCount) : null,
              'Host context': describeHostContext(stage),
              [`Features that a source must have (${card.features.length})`]: card.features.join(', '),
              Settings: <Mono>{settings.join(' ')}</Mono>,
              File: `${formatBytes(model.size)}. It holds ${card.containsTrainingRows ? 'training rows’ features' : 'no training rows'}.`,
              'SHA-256': <Mono>{model.sha256}</Mono>,
            }}
          />
        </Stack>
      </Panel>
      <ExcludedFeaturesTable exclusions={card.excludedFeatures} />
    </>
  );
}

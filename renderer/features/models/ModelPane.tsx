import { Tab, Tabs } from '@mui/material';
import { useSuspenseQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import type { ModelTestResult } from '../../../main/features/models/test-model.ts';
import { pluralize } from '../../../main/shared/format/format.ts';
import { api } from '../../bridge/api.ts';
import { Panel } from '../../components/Panel.tsx';
import { Time } from '../../components/Time.tsx';
import { ModelActions } from './ModelActions.tsx';
import { Notes } from './Notes.tsx';
import { PaneHeader } from './PaneHeader.tsx';
import { FeatureImportance } from './scores/FeatureImportance.tsx';
import { LossCurves } from './scores/LossCurves.tsx';
import { Rules } from './scores/Rules.tsx';
import { Validation } from './scores/Validation.tsx';
import { TrainingConfigPanel } from './TrainingConfigPanel.tsx';
import type { ListedModel } from './views.ts';

const ORIGIN_TITLES = { trained: 'Trained', labelling: 'Trained by the labelling queue', imported: 'Imported' };

export function ModelPane({ model }: { model: ListedModel }): ReactNode {
  const { card, rules } = useSuspenseQuery(api.models.describe.queryOptions({ id: model.id })).data;
  const [stageIndex, setStageIndex] = useState(0);
  const [testResult, setTestResult] = useState<ModelTestResult>();
  const stage = card.stages[stageIndex];
  const testScores = testResult?.stages.at(stageIndex);
  const test = testResult && testScores && { source: testResult.source, scores: testScores };
  return (
    <>
      <PaneHeader
        title={model.name}
        actions={
          <ModelActions model={model} containsTrainingRows={card.containsTrainingRows} onTested={setTestResult} />
        }
      >
        {card.title}, from {pluralize(card.rowCount, 'row')} of {card.source}. {ORIGIN_TITLES[model.origin]}{' '}
        <Time timeUs={model.addedAt} precision="minute" />
      </PaneHeader>
      <Notes
        notes={(testResult?.notes ?? []).concat(
          model.promotionError ? `It cannot be promoted: ${model.promotionError}.` : [],
        )}
      />
      {card.stages.length > 1 && (
        <Tabs aria-label="Stage" value={stageIndex} onChange={(_, index: number) => setStageIndex(index)}>
          <Tab label={`Stage 1: verdict (${card.stages[0].target})`} />
          <Tab label={`Stage 2: category (${card.stages[1].target})`} />
        </Tabs>
      )}
      <Validation key={test?.source} {...stage} groupedBy={card.groupedBy} test={test} />
      {rules[stageIndex].length > 0 && <Rules key={stageIndex} rules={rules[stageIndex]} />}
      {stage.importance && stage.importance.length > 0 && <FeatureImportance importance={stage.importance} />}
      {stage.epochs.length > 0 && (
        <Panel title="Training by epoch" subtitle="The final fit">
          <LossCurves epochs={stage.epochs} />
        </Panel>
      )}
      <TrainingConfigPanel model={model} card={card} stage={stage} />
    </>
  );
}

import ModelIcon from '@mui/icons-material/ModelTraining';
import ImportIcon from '@mui/icons-material/UploadFileOutlined';
import { Button, LinearProgress, Stack } from '@mui/material';
import { useSuspenseQueries } from '@tanstack/react-query';
import { type ReactNode, Suspense } from 'react';
import { api, client } from '../../bridge/api.ts';
import { files } from '../../bridge/host.ts';
import { useCommands } from '../../components/commands.tsx';
import { EmptyState } from '../../components/EmptyState.tsx';
import { Page } from '../../components/Page.tsx';
import { useToastOnError } from '../../components/use-action.ts';
import { BuiltInPane } from './BuiltInPane.tsx';
import { ComparisonPane } from './ComparisonPane.tsx';
import { ModelList } from './ModelList.tsx';
import { ModelPane } from './ModelPane.tsx';
import { JobPane } from './training/JobPane.tsx';
import { TrainingPane } from './training/TrainingPane.tsx';
import { type ModelLists, type ModelsView, useModelsView } from './views.ts';

function NoModel(): ReactNode {
  const [, setView] = useModelsView();
  return (
    <EmptyState
      icon={ModelIcon}
      title="Train a model on your own traffic"
      actions={<Button onClick={() => setView(['new', 'model'])}>Train a model</Button>}
    >
      Built-in detection needs no training. A model of your own, learnt from a labelled table or from this workspace’s
      labels, works beside it. You see its score on data that it never saw, and the verdicts that it would change,
      before you promote it.
    </EmptyState>
  );
}

function ViewPane({ view: [viewType, key], modelLists }: { view: ModelsView; modelLists: ModelLists }): ReactNode {
  const model = modelLists.models.find(({ id }) => viewType === 'model' && String(id) === key);
  const comparison = modelLists.comparisons.find(({ id }) => viewType === 'comparison' && String(id) === key);
  const card = modelLists.builtIn.find(({ name }) => viewType === 'built-in' && name === key);
  if (viewType === 'new') return <TrainingPane isComparison={key === 'comparison'} />;
  if (viewType === 'job') return <JobPane key={key} id={Number(key)} />;
  if (comparison) return <ComparisonPane key={key} comparison={comparison} />;
  if (card) return <BuiltInPane card={card} />;
  const shownModel = model ?? modelLists.models.at(0);
  return shownModel ? <ModelPane key={shownModel.id} model={shownModel} /> : <NoModel />;
}

export default function ModelsScreen(): ReactNode {
  const [{ data: models }, { data: comparisons }, { data: builtIn }] = useSuspenseQueries({
    queries: [
      api.models.list.queryOptions(),
      api.training.comparisons.queryOptions(),
      api.models.builtIn.queryOptions(),
    ],
  });
  const [requestedView, setView] = useModelsView();
  const attempt = useToastOnError();
  const promotedModels = models.filter((model) => model.inUse);
  const view = requestedView ?? ['model', String((promotedModels.at(0) ?? models.at(0))?.id)];
  const modelLists = { models, comparisons, builtIn };

  async function importModel(): Promise<void> {
    for (const path of await files.choose({ title: 'Import a model' })) {
      await attempt(client.models.import.mutate({ path }).then(({ id }) => setView(['model', String(id)])));
    }
  }

  const [openTrainingForm, openComparisonForm] = ['model', 'comparison'].map(
    (formType) => (): void => setView(['new', formType]),
  );
  useCommands('Models', [
    { title: 'Train a model', keys: ['n'], run: openTrainingForm },
    { title: 'Compare kinds of model', keys: ['c'], run: openComparisonForm },
    { title: 'Import a model', run: () => void importModel() },
  ]);

  const actions = (
    <>
      <Button startIcon={<ImportIcon />} onClick={importModel}>
        Import a model
      </Button>
      <Button onClick={openComparisonForm}>Compare…</Button>
      <Button variant="contained" onClick={openTrainingForm}>
        Train…
      </Button>
    </>
  );
  const scorerNames = ['built-in detection', ...promotedModels.map(({ name }) => name)].join(' and ');
  return (
    <Page title="Models" subtitle={`Flows are scored by ${scorerNames}`} actions={actions} disablePadding>
      <Stack direction="row" sx={{ flex: 1, minHeight: 0 }}>
        <ModelList modelLists={modelLists} view={view} />
        <Stack sx={{ flex: 1, minWidth: 0, gap: 1.5, p: 2, overflow: 'auto', '& > *': { flexShrink: 0 } }}>
          <Suspense fallback={<LinearProgress aria-label="Loading" />}>
            <ViewPane view={view} modelLists={modelLists} />
          </Suspense>
        </Stack>
      </Stack>
    </Page>
  );
}

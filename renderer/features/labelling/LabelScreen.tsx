import { useQuery } from '@tanstack/react-query';
import { Fragment, type ReactNode, useState } from 'react';
import { useSearchParams } from 'react-router';
import { LABEL_TASKS, type LabelTask, TASK_TITLES } from '../../../main/shared/api/labels.ts';
import { toTitle } from '../../../main/shared/format/format.ts';
import { api } from '../../bridge/api.ts';
import { useCommands } from '../../components/commands.tsx';
import { MenuButton } from '../../components/forms/MenuButton.tsx';
import { Page } from '../../components/Page.tsx';
import { ScreenTabs } from '../../components/ScreenTabs.tsx';
import { CsvMenu } from '../labels/CsvMenu.tsx';
import type { LabellingMethod } from './labelling-state.ts';
import { LABEL_TABS } from './tabs.ts';

/** State that persists in `localStorage` under `storageKey`. */
function useStoredState<Value>(storageKey: string, initial: Value): [Value, (value: Value) => void] {
  const [value, setValue] = useState(
    () => (JSON.parse(localStorage.getItem(storageKey) ?? 'null') as Value | null) ?? initial,
  );
  function storeValue(newValue: Value): void {
    localStorage.setItem(storageKey, JSON.stringify(newValue));
    setValue(newValue);
  }
  return [value, storeValue];
}

export default function LabelScreen(): ReactNode {
  const [params, setParams] = useSearchParams();
  const tab = LABEL_TABS.find(({ name }) => name === params.get('tab')) ?? LABEL_TABS[0];
  const openTab = (name: string): void => setParams({ tab: name });
  const [task, setTask] = useStoredState<LabelTask>('label-task', 'traffic');
  const [method, setMethod] = useStoredState<LabellingMethod>('label-method', {});
  // Categories are shown only for flagged flows, so that task defaults to them.
  const [flaggedOnlyByTask, setFlaggedOnlyByTask] = useStoredState<Partial<Record<LabelTask, boolean>>>(
    'label-flagged-only',
    { category: true },
  );
  const flaggedOnly = flaggedOnlyByTask[task] ?? false;
  const summary = useQuery(api.labels.summary.queryOptions({ task })).data;

  const taskChoices = LABEL_TASKS.map((other) => ({
    label: TASK_TITLES[other],
    checked: other === task,
    run: () => setTask(other),
  }));
  const scopeChoices = [false, true].map((isFlaggedOnly) => ({
    label: isFlaggedOnly ? 'Flagged flows' : 'All flows',
    checked: isFlaggedOnly === flaggedOnly,
    run: () => setFlaggedOnlyByTask({ ...flaggedOnlyByTask, [task]: isFlaggedOnly }),
  }));
  useCommands('Label', [
    {
      title: 'Switch between the queue and the grid',
      keys: ['v'],
      run: () => openTab(tab.name === 'queue' ? 'grid' : 'queue'),
    },
    ...LABEL_TABS.map(({ name }) => ({ title: `Label: ${toTitle(name)}`, run: () => openTab(name) })),
    ...taskChoices.map(({ label, run }) => ({ title: `Label by ${label.toLowerCase()}`, run })),
  ]);

  const tabs = <ScreenTabs label="Labelling" tabs={LABEL_TABS} value={tab.name} onChange={openTab} />;
  const actions = !tab.isTaskIndependent && (
    <>
      <MenuButton options={taskChoices}>{TASK_TITLES[task]}</MenuButton>
      <MenuButton options={scopeChoices}>{scopeChoices[Number(flaggedOnly)].label}</MenuButton>
      <CsvMenu task={task} />
    </>
  );
  return (
    <Page title="Label" subtitle={tabs} actions={actions} disablePadding>
      <Fragment key={`${task} ${flaggedOnly}`}>
        {summary && <tab.Component labelling={{ task, method, setMethod, flaggedOnly, summary, openTab }} />}
      </Fragment>
    </Page>
  );
}

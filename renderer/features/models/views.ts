import { useCallback } from 'react';
import { type NavigateOptions, useSearchParams } from 'react-router';
import type { JobStatus } from '../../../main/platform/jobs/runner.ts';
import { isJobActive, type Outputs } from '../../bridge/api.ts';

export type ListedModel = Outputs['models']['list'][number];

export interface ModelLists {
  models: ListedModel[];
  comparisons: Outputs['training']['comparisons'];
  builtIn: Outputs['models']['builtIn'];
}

const VIEW_TYPES = ['model', 'comparison', 'built-in', 'job', 'new'] as const;

/** The pane that the screen shows, as in `/models?model=3`. */
export type ModelsView = [type: (typeof VIEW_TYPES)[number], key: string];

export function useModelsView(): [ModelsView | undefined, (view: ModelsView, options?: NavigateOptions) => void] {
  const [params, setParams] = useSearchParams();
  const viewType = VIEW_TYPES.find((name) => params.has(name));
  const setView = useCallback(
    ([name, key]: ModelsView, options?: NavigateOptions) => setParams({ [name]: key }, options),
    [setParams],
  );
  return [viewType && [viewType, params.get(viewType) ?? ''], setView];
}

export function isActiveTrainingJob(job: JobStatus): boolean {
  return (job.name === 'trainModel' || job.name === 'compareModels') && isJobActive(job);
}

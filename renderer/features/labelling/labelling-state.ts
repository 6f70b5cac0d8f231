import { useQuery } from '@tanstack/react-query';
import type { LabelSummary } from '../../../main/features/labels/label-queries.ts';
import type { LabelTask } from '../../../main/shared/api/labels.ts';
import { api, createJobQueryOptions, type Inputs, type Outputs } from '../../bridge/api.ts';

export type LabellingMethod = Omit<Inputs['labelling']['review'], 'task'>;

/** The state that every tab of the Label screen receives. */
export interface LabellingState {
  task: LabelTask;
  method: LabellingMethod;
  setMethod: (method: LabellingMethod) => void;
  flaggedOnly: boolean;
  summary: LabelSummary;
  openTab: (tab: string) => void;
}

/** Returns the learning curve and suspect labels. The previous result is kept while a new one is computed. */
export function useLabelReview({ task, method }: LabellingState): Outputs['labelling']['review'] | undefined {
  return useQuery(createJobQueryOptions(api.labelling.review, { task, ...method })).data;
}

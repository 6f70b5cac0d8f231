import type { ComponentType } from 'react';
import { ImageQueue } from '../images/ImageQueue.tsx';
import { HistoryTab } from './HistoryTab.tsx';
import type { LabellingState } from './labelling-state.ts';
import { ModelTab } from './model/ModelTab.tsx';
import { SimulateTab } from './model/SimulateTab.tsx';
import { GridTab } from './queue/GridTab.tsx';
import { QueueTab } from './queue/QueueTab.tsx';
import { ReviewTab } from './ReviewTab.tsx';

interface LabelTab {
  name: string;
  Component: ComponentType<{ labelling: LabellingState }>;
  /** True if the tab does not label flows, so that the task selector does not apply. */
  isTaskIndependent?: boolean;
}

/** In display order. A tab's URL is `/label?tab=NAME`. */
export const LABEL_TABS: LabelTab[] = [
  { name: 'queue', Component: QueueTab },
  { name: 'grid', Component: GridTab },
  { name: 'history', Component: HistoryTab },
  { name: 'review', Component: ReviewTab },
  { name: 'model', Component: ModelTab },
  { name: 'images', Component: ImageQueue, isTaskIndependent: true },
  { name: 'simulate', Component: SimulateTab, isTaskIndependent: true },
];

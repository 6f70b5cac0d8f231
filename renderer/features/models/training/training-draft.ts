import { useState } from 'react';
import type { ModelKind } from '../../../../main/ml/kinds.ts';
import type { Settings } from '../../../../main/ml/learner.ts';
import type { Inputs } from '../../../bridge/api.ts';

export type TrainingSetRequest = Inputs['training']['preview'];

/** The form's values. Numbers are kept as strings until they are submitted. */
export interface TrainingDraft {
  trainingSet?: TrainingSetRequest;
  context: boolean;
  name: string;
  kind: ModelKind;
  settings: Record<string, string | boolean>;
  validate: boolean;
  kinds: ModelKind[];
  folds: string;
  seed: string;
}

export interface DraftProps {
  draft: TrainingDraft;
  updateDraft: (changes: Partial<TrainingDraft>) => void;
}

/** Persists across mounts, so that the form starts with its previous values. */
let lastDraft: TrainingDraft = {
  context: true,
  name: '',
  kind: 'auto',
  settings: {},
  validate: true,
  kinds: ['forest', 'boost', 'local-knn', 'logistic'],
  folds: '10',
  seed: '1',
};

function storeDraft(changes: Partial<TrainingDraft>): TrainingDraft {
  lastDraft = { ...lastDraft, ...changes };
  return lastDraft;
}

export function useTrainingDraft(): DraftProps {
  const [draft, setDraft] = useState(lastDraft);
  return { draft, updateDraft: (changes) => setDraft(storeDraft(changes)) };
}

/** Returns the non-empty settings, each converted to the type of its default. */
export function parseSettings({ settings }: TrainingDraft, defaults: Settings): Settings {
  const enteredSettings = Object.entries(settings).filter(([, value]) => value !== '');
  return Object.fromEntries(
    enteredSettings.map(([name, value]) => [name, typeof defaults[name] === 'number' ? Number(value) : value]),
  );
}

/** Moves a column between the features and the excluded columns. */
export function moveColumn(trainingSet: TrainingSetRequest, header: string, to: 'keep' | 'drop'): TrainingSetRequest {
  const from = to === 'keep' ? 'drop' : 'keep';
  if (trainingSet[from]?.includes(header))
    return { ...trainingSet, [from]: trainingSet[from].filter((other) => other !== header) };
  return { ...trainingSet, [to]: [...(trainingSet[to] ?? []), header] };
}

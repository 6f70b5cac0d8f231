import type { ModelSpec } from '../../../main/detection/builtin/model.ts';
import type { Settings } from '../../../main/ml/learner.ts';
import type { FlowBatch } from '../../../main/shared/flows/batch.ts';
import type { Recording } from '../manifest.ts';

export interface TrainingExample {
  features: number[];
  label: string;
  /** The recording or capture. A group is never divided between training and test data. */
  group: string;
  /** The source dataset. Scores are reported for each origin except SYNTHETIC_ORIGIN. */
  origin: string;
}

/** The origin of derived or synthetic rows, which extend the training data beyond the lab's programs. */
export const SYNTHETIC_ORIGIN = 'variations';
export const LAB_ORIGIN = 'the lab';

/** The training data, settings and model card text of one built-in model. */
export interface ModelDefinition {
  modelSpec: ModelSpec;
  purpose: string;
  data: string;
  limits: string[];
  settings: Settings;
  /** The minimum probability at which detection uses a prediction, and the class that applies below it. */
  threshold: { probability: number; fallbackClass: string };
  extractExamples(recording: Recording, flows: FlowBatch): TrainingExample[];
  loadExtraExamples?(): Promise<TrainingExample[]>;
}

export function createExampleFactory(recording: Recording, label: string) {
  return (features: number[], origin = LAB_ORIGIN): TrainingExample => ({
    features,
    label,
    group: recording.file,
    origin,
  });
}

export const TOR_CREDIT = 'ISCXTor2016 (Habibi Lashkari, Draper-Gil, Mamun and Ghorbani, ICISSP 2017)';

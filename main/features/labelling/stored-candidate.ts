import { z } from 'zod';
import type { LabelTask } from '../../shared/api/labels.ts';
import { VERDICTS } from '../../shared/flows/verdicts.ts';
import { decodeJson, defineRecord, encodeJson, type RecordFields } from '../../shared/stored-schema.ts';
import type { Database } from '../../storage/database.ts';
import type { PromotionPreview, VerdictChange } from '../models/index.ts';

/** A flow's outcome now, and with the candidate promoted. */
export interface PredictionChange {
  before: string;
  after: string;
}

/** A model trained on the labels, with its results on flows that it was not trained on. */
export interface Candidate {
  name: string;
  /** Relative to the workspace. */
  file: string;
  labelCount: number;
  /** The scoring that it was compared with. */
  scoringKey: string;
  tested: (PredictionChange & { snapshotId: number })[];
  /** A random sample of the flows whose outcome it would change. */
  spotChecks: (PredictionChange & { flowId: number })[];
  /** The number of another task's findings that promoting it would remove. */
  displacedCount: number;
  preview: PromotionPreview;
}

const verdictChangeSchema = defineRecord<VerdictChange>({
  from: ['from', z.enum(VERDICTS)],
  to: ['to', z.enum(VERDICTS)],
  flowCount: ['flows', z.int()],
  hostCount: ['hosts', z.int()],
  topHosts: ['topHosts', z.array(z.string())],
});
const skippedSourceSchema = defineRecord<PromotionPreview['skipped'][number]>({
  source: ['source', z.string()],
  reason: ['why', z.string()],
});
const previewSchema = defineRecord<PromotionPreview>({
  flowCount: ['flows', z.int()],
  changes: ['changes', z.array(verdictChangeSchema)],
  recategorisedCount: ['recategorised', z.int()],
  skipped: ['skipped', z.array(skippedSourceSchema)],
});
const changeFields: RecordFields<PredictionChange> = { before: ['before', z.string()], after: ['after', z.string()] };
const testedFlowSchema = defineRecord<Candidate['tested'][number]>({
  ...changeFields,
  snapshotId: ['copyId', z.int()],
});
const spotCheckSchema = defineRecord<Candidate['spotChecks'][number]>({ ...changeFields, flowId: ['flowId', z.int()] });
const candidateSchema = defineRecord<Candidate>({
  name: ['name', z.string()],
  file: ['file', z.string()],
  labelCount: ['labels', z.int()],
  scoringKey: ['scoringKey', z.string()],
  tested: ['tested', z.array(testedFlowSchema)],
  spotChecks: ['spotChecks', z.array(spotCheckSchema)],
  displacedCount: ['displaced', z.int()],
  preview: ['preview', previewSchema],
});

export function readCandidate(db: Database, task: LabelTask): Candidate | null {
  const json = db.prepare<[LabelTask], string>('SELECT trial FROM label_candidates WHERE task = ?').pluck().get(task);
  return json === undefined ? null : decodeJson(candidateSchema, json);
}

export function saveCandidate(db: Database, task: LabelTask, candidate: Candidate): void {
  db.prepare('REPLACE INTO label_candidates VALUES (?, ?)').run(task, encodeJson(candidateSchema, candidate));
}
